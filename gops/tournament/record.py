"""A tournament's record: its header, and the batches that `--resume` and `--reuse` keep.

The header has all that decides the results, and who entered. Each whole batch of unchanged bots is
kept. A bot may carry something from deal to deal, so a part of a batch never is.
"""

import json
import math
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import asdict
from itertools import chain
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct, field

from gops.config.schema import MAX_DEALS, MAX_TABLES
from gops.config.settings import PairingName, Settings
from gops.entrants.files import Fingerprint, changed_files, fingerprint
from gops.entrants.specs import BotSpec, ProgramBot, as_entered
from gops.errors import InputError
from gops.game.rules import MAX_SEATS, MIN_SEATS
from gops.game.seeds import MAX_SEED, deal_seeds
from gops.hosting.sandbox import sandbox_for
from gops.hosting.table import has_own_process
from gops.records.folder import ResultsFolder
from gops.records.format import (
    FORMAT_VERSIONS,
    encode_params,
    json_line,
    make_header,
    write_atomically,
)
from gops.records.reader import (
    ContestFilter,
    DamagedContestError,
    Record,
    Selection,
    damaged_header,
)
from gops.stats.scoreboard import TallyBuilder
from gops.stats.standings import Notice
from gops.tournament.runner import Batch, BatchResult
from gops.tournament.schedule import Schedule

_SETUP = ("rules", "target", "prizes", "tie_turns")
TABLE_SETTINGS = (*_SETUP, "seed", "seats", "limits", "isolate")
"""What decides the contests of a table, besides its bots."""
RUN_SETTINGS = (*TABLE_SETTINGS, "deals", "name", "pairing", "max_tables")


class Entrant(Struct):
    name: str
    bot: str | list[str]
    params: dict[str, Any]
    build: list[str] = []
    hand_in: bool = False
    sources: dict[str, str] = {}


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
    limits: dict[str, float] = {}
    files: Fingerprint = field(default_factory=lambda: fingerprint([]))
    ids: dict[str, str] = {}
    platforms: dict[str, str] | None = None
    earlier_ids: dict[str, list[str]] = {}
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
    hand_ins = {
        b.name: b.hand_in for b, *_ in settings.entries if isinstance(b, BotSpec) and b.hand_in
    }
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
        bots=[_bot_json(bot, settings) for bot in schedule.bots],
        files=fingerprint(schedule.bots),
        ids=settings.ids,
        platforms={name: each.platform for name, each in hand_ins.items()},
        earlier_ids={name: each.earlier_ids for name, each in hand_ins.items() if each.earlier_ids},
        skipped=skipped,
        notices=list(map(asdict, notices)),
    )
    return dict(json.loads(json_line(header)))


def _bot_json(bot: BotSpec, settings: Settings) -> dict[str, Any]:
    stored: dict[str, Any] = {"name": bot.name, "bot": bot.reference}
    if isinstance(entered := as_entered(bot), ProgramBot):
        stored |= {"bot": entered.command, "build": entered.build}
    has_process = has_own_process(bot, settings.isolate)
    stored["sandbox"] = bool(has_process and sandbox_for(bot, settings.sandbox))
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


Warn: TypeAlias = Callable[[str], None]
BatchKey: TypeAlias = tuple[tuple[str, ...], int]
Spans: TypeAlias = dict[BatchKey, range]
"""The bytes of a record that hold each whole batch, by the batch's players and first deal."""


def _table(names: tuple[str, ...]) -> tuple[str, ...]:
    """The order of the list decides the seats only at a table of two."""
    return names if len(names) == 2 else tuple(sorted(names))


def batch_key(batch: Batch) -> BatchKey:
    return _table(batch.names), batch.deals.start


def earlier_seed(record: Record) -> int:
    """Return the seed of a record whose batches are to be kept, or raise if they cannot be."""
    header = read_header(record)
    if header.version < FORMAT_VERSIONS["tournament"]:
        raise InputError(
            f"{record.path} cannot be resumed or reused, because it is a version {header.version} "
            "record, which does not list all its bots' files. Finish it with the gops that began "
            "it, or start again in a new folder. `gops standings` and `gops replay` still read it."
        )
    return header.seed


class KeptBatches:
    """The batches of a record that need not be played again."""

    def __init__(self, record: Record, spans: Spans) -> None:
        self.record, self.spans = record, spans

    def result(self, batch: Batch) -> BatchResult | None:
        """A batch that is cut short by the time is the start of the whole one."""
        if not (span := self.spans.get(batch_key(batch))):
            return None
        builder = TallyBuilder(batch.names, batch.groups)
        lines = b"".join(self.record.read(span)).split(b"\n")[:-1][: len(batch.deals)]
        for deal, line in zip(batch.deals, lines, strict=False):
            contest = self.record.decode(0, line)
            builder.add(deal, contest.seed, contest.totals, contest.forfeits, contest.players)
        return BatchResult(builder.tally(), b"\n".join([*lines, b""]), {}, {})


class OwnRecord(KeptBatches):
    """The record that a run writes. A new one is resumed from its header.

    Kept batches stay where they are, and played ones go at the end, so a run that is killed loses
    nothing. `finish` puts them in order, if a gap was filled.
    """

    def __init__(self, folder: ResultsFolder, record: Record, spans: Spans) -> None:
        super().__init__(record, spans)
        self._folder, self._in_order = folder, list[tuple[int, range]]()
        self._end = max((span.stop for span in spans.values()), default=record.header_size)

    def add(self, batch: Batch, result: BatchResult) -> None:
        if not (span := self.spans.pop(batch_key(batch), None)):
            self._folder.write_lines(result.lines, at=self._end)
            span = range(self._end, self._end + len(result.lines))
            self._end = span.stop
        self._in_order.append((batch.deals.stop, span[: len(result.lines)]))

    def finish(self, deals: int | None, edited: Collection[str]) -> None:
        """With `deals`, make it the record of a run of that many deals.

        No version of an `edited` file played all the games, so none may match its digest.
        """
        self.record.header["files"]["digests"] |= dict.fromkeys(edited, "edited")
        self._folder.write_lines(b"", at=self._end)
        spans = [span for stop, span in self._in_order if not deals or stop <= deals]
        ends = [self.record.header_size, *(span.stop for span in spans)]
        if deals or edited or ends != [*(span.start for span in spans), self._end]:
            header = json_line(self.record.header | ({"deals": deals} if deals else {}))
            with self._folder.writing():
                write_atomically(self.record.path, chain([header], self.record.read(*spans)))


def batches_to_resume(record: Record, schedule: Schedule, now: dict[str, Any], warn: Warn) -> Spans:
    """Raise unless the tournament is the one that the record began."""
    before, after = read_header(record).names, [bot.name for bot in schedule.bots]
    lacks_minutes = record.header["deals"] == MAX_DEALS != now["deals"]
    keys = [key for key in RUN_SETTINGS if key != "deals" or not lacks_minutes]
    reasons = [
        *differences(record.header, now, keys),
        *(f"the bot '{name}' is gone" for name in before if name not in after),
        *(f"the bot '{name}' is new" for name in after if name not in before),
        *_changed_bots(record, schedule, now).values(),
    ]
    if before != after and {*before} == {*after}:
        reasons.append("the `bots` are in another order")
    if before != after and (seeding := schedule.settings.seeding):
        reasons.append(f"the `seeding` comes from {seeding}, which may have changed")
    if lacks_minutes:
        reasons.append("it was begun with a time limit, so give --minutes again")
    if reasons:
        raise InputError(
            *(f"cannot resume {record.path.parent}: {each}" for each in reasons),
            "Undo the change. Or replace --resume with --reuse and a new --out folder, to keep the "
            "games of the unchanged bots. To ignore a file, leave it out of the bot's `files`.",
        )
    spans = _whole_batches(record, schedule, {*after}, warn)
    if not spans:
        seeds = {result.seed for _, result in Selection(record, ContestFilter(), lambda _: None)}
        if seeds and seeds.isdisjoint(deal_seeds(schedule.seed, range(1000))):
            raise damaged_header(record.path)  # going on would write over every contest
    return spans


def batches_to_reuse(record: Record, schedule: Schedule, now: dict[str, Any], warn: Warn) -> Spans:
    is_knockout = "knockout" in (record.header["pairing"], now["pairing"])  # it has extra deals
    keys = (*TABLE_SETTINGS, "deals") if is_knockout else TABLE_SETTINGS
    if reasons := list(differences(record.header, now, keys)):
        warn(f"Nothing can be reused from {record.path.parent}: {'; '.join(reasons)}.")
        return {}
    changed = _changed_bots(record, schedule, now)
    for change in changed.values():
        warn(f"{change}. Its tables are played again.")
    before, after = read_header(record).names, [bot.name for bot in schedule.bots]
    is_moved = [*filter(after.__contains__, before)] != [*filter(before.__contains__, after)]
    if is_moved and schedule.settings.seats == 2:
        warn("The `bots` are in another order. A table whose seats have changed is played again.")
    return _whole_batches(record, schedule, {*after} - {*changed}, warn)


def _changed_bots(record: Record, schedule: Schedule, now: dict[str, Any]) -> dict[str, str]:
    """Describe, by name, each bot that is in both runs and is no longer the same."""
    before = {bot["name"]: bot for bot in record.header["bots"]}
    in_both = [bot for bot in schedule.bots if bot.name in before]
    files, changed = changed_files(in_both, read_header(record).files), {}
    for bot in now["bots"]:
        name = bot["name"]
        found = list(differences(before.get(name, bot), bot, ("bot", "build", "params", "sandbox")))
        if found := found + ([files[name]] if name in files else []):
            changed[name] = f"'{name}' has changed: {'; '.join(found)}"
    return changed


def _whole_batches(record: Record, schedule: Schedule, names: set[str], warn: Warn) -> Spans:
    """Find the batches of these bots, in any order, and check every line against the rules."""
    cuts = {deal_seeds(schedule.seed, deals[:1])[0]: deals for deals in schedule.all_cuts()}
    spans: Spans = {}
    due: deque[tuple[tuple[str, ...], int]] = deque()  # the rest of the batch that is being read
    end = record.header_size
    for number, line in record.lines():
        if not line.endswith(b"\n"):  # a killed run normally leaves half a last line
            break
        end += len(line)
        try:
            result = record.parse(number, line)
        except DamagedContestError:
            warn(f"{record.path}:{number + 1}: this contest is damaged, so its batch is not kept.")
            due.clear()
            continue
        players, seed = _table(result.players), result.seed
        if seed in cuts and names.issuperset(players):
            deals, start, builder = cuts[seed], end - len(line), TallyBuilder(players, (1, 1))
            due = deque((players, each) for each in deal_seeds(schedule.seed, deals))
        if not due or due.popleft() != (players, seed):
            due.clear()
            continue
        builder.add(0, seed, result.totals, result.faults, result.players)
        if not due or builder.has_disqualified_bot:
            spans.setdefault((players, deals.start), range(start, end))
            due.clear()
    return spans
