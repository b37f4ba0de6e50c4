"""Reads a tournament back from its folder, and counts it again."""

import json
from collections.abc import Callable, Iterator
from itertools import count, groupby, takewhile
from math import inf
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.errors import InputError
from gops.game.faults import Kind
from gops.game.seeds import deal_seeds
from gops.home import TOURNAMENT_RECORD
from gops.hosting.limits import Limits
from gops.records.reader import PARSE_ERRORS, Record
from gops.stats.scoreboard import Lineup, Scoreboard, TallyBuilder
from gops.stats.standings import Absent, FaultRow, Notice
from gops.tournament.record import Header, read_header
from gops.tournament.schedule import Schedule


class _Ranked(Struct):
    name: str
    rank: int
    id: str | None = None


class Published(Struct):
    """What is read back from standings.json. A season's has only `standings`."""

    standings: list[_Ranked]
    seed: int | None = None
    complete: bool = True
    played: int = 0
    faults: list[FaultRow] = []
    disqualified: list[Absent] = []
    skipped: list[Absent] = []
    notices: list[Notice] = []


def read_published(folder: Path) -> Published | None:
    """Return None if standings.json is damaged."""
    try:
        return msgspec.convert(json.loads((folder / "standings.json").read_bytes()), Published)
    except PARSE_ERRORS:
        return None


class RecordedRun(NamedTuple):
    """A record, and all that is known of its run besides the contests."""

    record: Record
    header: Header
    commands: dict[tuple[str, Kind], str]
    """The command that the run gave for each bot's first fault of each kind."""
    published: tuple[bool, int] | None = None
    """`complete` and `played`, as standings.json has them."""


class Recount(NamedTuple):
    schedule: Schedule
    scoreboard: Scoreboard
    complete: bool
    first_faults: dict[tuple[Lineup, int, Kind], int]
    """The number of the first contest with each kind of fault, by table and bot."""


def open_run(path: Path, warn: Callable[[str], None]) -> RecordedRun:
    """Only standings.json has the faults' commands, and a version 1 run's ids and skipped bots."""
    record = Record(path)
    header, file = read_header(record), record.path.with_name("standings.json")
    if record.path.name != TOURNAMENT_RECORD or not file.exists():
        return RecordedRun(record, header, {})
    stored = read_published(file.parent)
    if not stored or stored.seed != header.seed:
        warn(f"{file} is damaged, or is from another run, so only the record is used.")
        return RecordedRun(record, header, {})
    header.ids |= {row.name: row.id for row in stored.standings if row.id}
    header.ids |= {each.bot: each.id for each in (*stored.disqualified, *stored.skipped) if each.id}
    header.skipped = {each.bot: each.reason for each in stored.skipped}
    header.notices = stored.notices
    commands = {(each.bot, each.kind): each.reproduce for each in stored.faults}
    return RecordedRun(record, header, commands, (stored.complete, stored.played))


def recount(run: RecordedRun, check_bids: bool = True, deals: float = inf) -> Recount:
    """Add up a record, and raise if a contest is damaged, missing or repeated.

    Each table must have its deals in order, from the first. The order of the tables, and of the
    seats at each, does not matter. Only the first `deals` count, and only whole passes.
    """
    record, header, names = run.record, run.header, run.header.names
    keys = ("name", "seed", "deals", "seats", "pairing", "max_tables")
    limits = Limits(*(header.limits.get(key, inf) for key in Limits._fields))
    settings = Settings(setup=record.setup, limits=limits, **{k: getattr(header, k) for k in keys})
    has_passes = header.version >= 3
    schedule = Schedule(settings, list(map(BotSpec, names)), header.seed, is_old=not has_passes)
    scoreboard, numbers = schedule.new_scoreboard(), {name: at for at, name in enumerate(names)}
    first_faults: dict[tuple[Lineup, int, Kind], int] = {}
    groups = (schedule.groups, 0 if has_passes else schedule.max_deals)
    contests = ((at, record.decode(at, line)) for at, line in record.lines())
    for players, stretch in groupby(contests, lambda each: sorted(each[1].players)):
        lineup = tuple(sorted(numbers.get(name, -1) for name in players))
        seated = tuple(names[bot] for bot in lineup)
        builder = TallyBuilder(seated, groups)
        first = scoreboard.tables[lineup].played if lineup in scoreboard.tables else 0
        for (number, contest), (deal, seed) in zip(stretch, _deals(header.seed, first)):  # noqa: B905
            if deal >= deals:
                break
            if check_bids:
                record.replay(number, contest)
            is_table = lineup[0] >= 0 and len(lineup) == header.seats
            if not is_table or contest.seed != seed or deal >= schedule.max_deals:
                raise record.damaged(
                    number, "a contest is missing, repeated or out of place, or line 1 is damaged"
                )
            builder.add(deal, seed, contest.totals, contest.forfeits, contest.players)
            for fault in contest.faults:
                first_faults.setdefault((lineup, numbers[fault.bot], fault.kind), number)
        if first < deals:
            scoreboard.add(lineup, builder.tally())
    is_league = header.pairing != "knockout"
    if is_league and not scoreboard.tables.keys() <= {*schedule.lineups}:
        raise record.damaged(0, "the header does not fit the tables that were played")
    if has_passes and is_league and deals == inf:
        played = schedule.deals_played(scoreboard)
        if played < header.deals and any(map(scoreboard.is_counted, schedule.lineups)):
            ends = takewhile(played.__ge__, (cut.stop for cut in schedule.all_cuts()))
            return recount(run, False, max(ends, default=0))
    return Recount(schedule, scoreboard, _is_complete(run, schedule, scoreboard), first_faults)


def _deals(seed: int, first: int) -> Iterator[tuple[int, int]]:
    for start in count(first, 64):
        yield from enumerate(deal_seeds(seed, range(start, start + 64)), start)


def _is_complete(run: RecordedRun, schedule: Schedule, scoreboard: Scoreboard) -> bool:
    """Only standings.json can tell a record that has lost contests from one that was stopped."""
    played = {lineup: table.played for lineup, table in scoreboard.tables.items()}
    round = next(schedule.rounds(scoreboard), None)
    if not round or all(
        played.get(lineup, 0) >= round.deals.stop
        for lineup in filter(scoreboard.is_counted, round.lineups)
    ):
        return True
    counted = sum(played[lineup] for lineup in filter(scoreboard.is_counted, played))
    if run.published not in (None, (False, counted)):
        raise InputError(
            f"{run.record.path} is damaged: it lacks contests that standings.json counts; "
            f"{run.record.advice}"
        )
    return False
