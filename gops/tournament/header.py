"""The first line of a tournament's record: all that decides the results, and who entered."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from gops.config.schema import MAX_DEALS, MAX_TABLES
from gops.config.settings import PairingName
from gops.entrants.digests import Fingerprint, fingerprint
from gops.entrants.specs import BotSpec, ProgramBot, as_entered
from gops.errors import InputError
from gops.game.rules import MAX_SEATS, MIN_SEATS
from gops.game.seeds import MAX_SEED
from gops.records.format import encode_params, json_line, make_header
from gops.records.reader import Record, damaged_header
from gops.stats.standings import Notice
from gops.tournament.schedule import Schedule

_SETUP = ("rules", "target", "prizes", "tie_turns")
TABLE_SETTINGS = (*_SETUP, "seed", "deals", "seats", "limits", "isolate", "sandbox")
"""What decides the contests of a table, besides its bots."""
RUN_SETTINGS = (*TABLE_SETTINGS, "name", "pairing", "max_tables")


class Entrant(Struct):
    name: str
    bot: str | list[str]
    params: dict[str, Any]
    build: list[str] = []
    hand_in: bool = False
    sources: dict[str, str] = {}

    @property
    def is_hand_in(self) -> bool:
        return self.hand_in or "its hand-in" in self.sources  # as versions 1 and 2 mark it


class Header(Struct):
    """The keys that are read back. `Record.setup` has the rules."""

    version: int
    name: str
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)]
    deals: Annotated[int, Meta(ge=1, le=MAX_DEALS)]
    seats: Annotated[int, Meta(ge=MIN_SEATS, le=MAX_SEATS)]
    pairing: PairingName
    max_tables: Annotated[int, Meta(ge=1, le=MAX_TABLES)]
    bots: list[Entrant]
    files: Fingerprint = field(default_factory=lambda: fingerprint([]))
    ids: dict[str, str] = {}
    skipped: dict[str, str] = {}
    notices: list[Notice] = []

    def __post_init__(self) -> None:
        if not self.seats <= len({*self.names}) == len(self.bots):
            raise ValueError
        if self.pairing == "knockout" and self.seats > 2:
            raise ValueError

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self.bots]


def read_header(record: Record) -> Header:
    if not record.is_tournament:
        raise InputError(
            f"{record.path} is a saved game, not the results of a tournament; to see it, use "
            "`gops replay`"
        )
    try:
        return msgspec.convert(record.header, Header)
    except msgspec.ValidationError:
        raise damaged_header(record.path) from None


def header_for(
    schedule: Schedule, skipped: dict[str, str], notices: list[Notice]
) -> dict[str, Any]:
    """Return the header of a new record, as it reads back."""
    settings = schedule.settings
    header = make_header(
        "tournament",
        settings.setup,
        name=settings.name,
        seed=schedule.seed,
        deals=settings.deals,
        seats=settings.seats,
        pairing=settings.pairing,
        max_tables=settings.max_tables,
        limits={key: each for key, each in settings.limits._asdict().items() if each < math.inf},
        isolate=settings.isolate,
        sandbox=bool(settings.sandbox),
        bots=list(map(_bot_json, schedule.bots)),
        files=fingerprint(schedule.bots),
        ids=settings.ids,
        skipped=skipped,
        notices=list(map(asdict, notices)),
    )
    return dict(json.loads(json_line(header)))


def _bot_json(bot: BotSpec) -> dict[str, Any]:
    stored: dict[str, Any] = {"name": bot.name, "bot": bot.reference}
    if isinstance(entered := as_entered(bot), ProgramBot):
        stored |= {"bot": entered.command, "build": entered.build}
    return stored | {"params": encode_params(bot.params), "hand_in": bool(bot.hand_in)}


def differences(
    was: Mapping[str, Any], now: Mapping[str, Any], keys: Collection[str]
) -> Iterator[str]:
    """Describe how these keys differ between two headers, or between two of their bots."""
    for key in keys:
        old, new = was.get(key), now.get(key)
        if isinstance(old, dict) and isinstance(new, dict) and key != "params":
            yield from differences(old, new, old | new)
        elif json.dumps(old) != json.dumps(new):  # unlike ==, this tells 1 from true
            name = key if key != "deals" else "matches" if now["target"] else "games"
            yield f"`{name}` was {json.dumps(old)} and is now {json.dumps(new)}"
