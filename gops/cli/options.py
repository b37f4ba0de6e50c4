"""Declares options, and checks their values.

The values are checked here because Typer's own messages name Python types, and differ between its
versions.
"""

import math
import re
from enum import StrEnum
from typing import Annotated, Any

import typer

from gops.display.text import listed, shortened
from gops.game.rules import KING

# Headings in the help. An option with no group goes under COMMON.
COMMON = "Options"
RULES = "Rules of the game"
RARE = "Less common options"

_MAX_PACE = 3600
_LARGEST_LIMIT_TO_MENTION = 100_000


class Format(StrEnum):
    table = "table"
    json = "json"


class TieRule(StrEnum):
    carry = "carry"
    discard = "discard"


class GoalOption(StrEnum):
    points = "points"
    win = "win"


class BadValue(typer.BadParameter):
    """Its message follows the name of the option."""

    def __init__(self, wanted: str, typed: str) -> None:
        super().__init__(f"must be {wanted}, not '{shortened(typed[:200], 30)}'")


def flag(name: str, help: str, group: str = COMMON) -> Any:
    return typer.Option(name, help=help, rich_help_panel=group)


def option(metavar: str, help: str, group: str = COMMON) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=group)


def choice(choices: type[StrEnum], help: str, group: str = COMMON) -> Any:
    def parse(typed: str) -> StrEnum:
        try:
            return choices(typed)
        except ValueError:
            raise BadValue(listed(list(choices), "or"), typed) from None

    metavar = f"[{'|'.join(choices)}]"
    return typer.Option(parser=parse, metavar=metavar, help=help, rich_help_panel=group)


def whole_number(low: float, high: float, help: str, group: str = COMMON) -> Any:
    def parse(typed: str) -> int:
        try:
            value = int(re.sub(r"\.0+$", "", str(typed)))  # a default arrives as a number
        except ValueError:
            raise BadValue(_range_text("a whole number", low, high), typed) from None
        if not low <= value <= high:
            raise BadValue(_range_text("a whole number", low, high, value), typed)
        return value

    return typer.Option(parser=parse, metavar="N", help=help, rich_help_panel=group)


def number(metavar: str, low: float, high: float, help: str, group: str = COMMON) -> Any:
    def parse(typed: str) -> float:
        try:
            value = float(typed)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise BadValue(_range_text("a number", low, high, value), typed)
        return value

    return typer.Option(parser=parse, metavar=metavar, help=help, rich_help_panel=group)


def _range_text(kind: str, low: float, high: float, value: float = 0) -> str:
    """Mention a huge upper limit only to someone who went over it."""
    if high <= _LARGEST_LIMIT_TO_MENTION or value > high:
        return f"{kind} from {low} to {high}"
    return kind if low == -math.inf else f"{kind} from {low} up"


CARDS = whole_number(1, KING, "Give each player only N cards. The full game has 13.", RULES)
TIES = choice(TieRule, "Carry a tied prize to the next turn (the default), or discard it.", RULES)
GOAL_HELP = "Aim for the biggest margin in points (the default), or for the best chance to win."
JOBS_HELP = "Use N processes. The default is one for each CPU core."
FORMAT = choice(Format, "Print a table (the default) or JSON.", RARE)

SandboxFlag = Annotated[
    bool, flag("--sandbox", "Keep bots away from your files and the network.", RARE)
]
Pace = Annotated[float, number("SECONDS", 0, _MAX_PACE, "Wait this long after each turn.", RARE)]
