"""A person's wins and losses, from saved contests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from gops.bots._levels import TOP_LEVEL
from gops.entrants.references import built_in, level_of
from gops.entrants.specs import BotSpec, Human
from gops.game.contest import Result
from gops.records.saves import Plan

Outcome: TypeAlias = Literal["win", "draw", "loss"]
Save: TypeAlias = tuple[Plan, Result]

STREAK = 3


class PersonalRecord(NamedTuple):
    player: str
    against: tuple[str, ...]
    played: int
    wins: int
    draws: int
    losses: int


def people_in(plan: Plan) -> list[str]:
    return [player.name for player in plan.players if isinstance(player, Human)]


def screen_names(plan: Plan) -> dict[str, str]:
    """Map each stored name to the one that people see: `champion 2` may be `Level 1b`."""
    names = [player.name for player in plan.players]
    shown = [_level_name(player) or player.name for player in plan.players]
    is_clear = people_in(plan) and len(set(shown)) == len(shown)
    return dict(zip(names, shown if is_clear else names, strict=True))


def _level_name(player: BotSpec | Human) -> str | None:
    level = level_of(player) if isinstance(player, BotSpec) else None
    found = re.fullmatch(r"champion(?: ([1-7]))?", player.name)
    return f"Level {level}{' abcdefg'[int(found[1] or 0)]}".strip() if level and found else None


def personal_records(saves: Iterable[Save], shown: bool) -> list[PersonalRecord]:
    """Return a record for each person and set of opponents, as `shown` on screen or as stored."""
    outcomes: dict[tuple[str, tuple[str, ...]], Counter[Outcome]] = defaultdict(Counter)
    for person, against, outcome in _outcomes(saves, shown):
        outcomes[person, against][outcome] += 1
    return [
        PersonalRecord(*key, count.total(), count["win"], count["draw"], count["loss"])
        for key, count in sorted(outcomes.items())
    ]


def streak(person: str, newest_first: Iterable[Save]) -> Outcome | None:
    """Return the outcome that a person's last three contests share, if the opponents were alike."""
    own = (each for each in _outcomes(newest_first, shown=False) if each[0] == person)
    latest = list(islice(own, STREAK))
    return latest[0][2] if len(latest) == STREAK and len(set(latest)) == 1 else None


def _outcomes(saves: Iterable[Save], shown: bool) -> Iterator[tuple[str, tuple[str, ...], Outcome]]:
    for plan, result in saves:
        winners = result.winners
        shared: Outcome = "draw" if len(winners) > 1 else "win"
        for person in people_in(plan) if result.complete else ():
            against = sorted(_label(each, shown) for each in plan.players if each.name != person)
            yield person, tuple(against), shared if person in winners else "loss"


def _label(player: BotSpec | Human, shown: bool) -> str:
    """Name an opponent as a command would: with its params, and with no number for its seat."""
    if isinstance(player, Human):
        return player.name
    name, params = player.name, dict(player.params)
    if shown and _level_name(player):
        name = f"Level {params.pop('level', TOP_LEVEL)}"
    elif level_of(player) == TOP_LEVEL:
        params.pop("level", None)
    stem = re.split(r"[./]", player.reference.partition(":")[0].removesuffix(".py"))[-1]
    if (unnumbered := re.sub(r" \d+$", "", name)) in (stem, built_in(stem).name):
        name = unnumbered
    return " ".join([name, *(f"{key}={_spelled(params[key])}" for key in sorted(params))])


def _spelled(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
