"""The options that several commands share, and short ways to declare an option."""

from typing import Annotated, Any, Literal, TypeAlias

import typer

from gops.game.rules import KING, MAX_SEATS, MIN_SEATS
from gops.game.seeds import MAX_SEED

# Headings in the help. An option with no group goes under COMMON.
COMMON = "Options"
RULES = "Rules of the game"
RARE = "Less common options"

_MAX_PACE = 3600


Format: TypeAlias = Literal["table", "json"]


def flag(name: str, help: str, group: str = COMMON) -> Any:
    return typer.Option(name, help=help, rich_help_panel=group)


def option(metavar: str, help: str, group: str = COMMON) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=group)


def choice(help: str, group: str = COMMON) -> Any:
    return typer.Option(help=help, rich_help_panel=group)


def whole_number(low: int | None, high: int | None, help: str, group: str = COMMON) -> Any:
    return number("N", low, high, help, group)


def number(
    metavar: str, low: float | None, high: float | None, help: str, group: str = COMMON
) -> Any:
    return typer.Option(min=low, max=high, metavar=metavar, help=help, rich_help_panel=group)


def jobs(most: int) -> Any:
    return whole_number(1, most, "Do N things at a time. The default is one for each core.", RARE)


CARDS = whole_number(1, KING, "Give each player only N cards. The full game has 13.", RULES)
TIES = choice("Carry a tied prize to the next turn (the default), or discard it.", RULES)
GOAL = choice("Aim for the biggest margin in points (the default), or for the best chance to win.")
SEED = whole_number(0, MAX_SEED, "Repeat the deals of an earlier run. Each run prints its seed.")
SEATS = whole_number(MIN_SEATS, MAX_SEATS, "Play with N players, at most 7. Bots fill empty seats.")
MATCH = flag("--match", "Play for a match: several games, up to 200 points.")
CONFIG = option("FILE", "Use the players, rules and limits of this tournament file.")
FORMAT = choice("Print a table (the default) or JSON.", RARE)

SandboxFlag = Annotated[
    bool | None,
    flag(
        "--sandbox/--no-sandbox",
        "Keep all bots, or none, from your files and the network. The default is hand-ins.",
        RARE,
    ),
]
Pace = Annotated[float, number("SECONDS", 0, _MAX_PACE, "Wait this long after each turn.", RARE)]
