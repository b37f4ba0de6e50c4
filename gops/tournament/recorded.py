"""Reads a tournament back from its results folder. No bot is run, and nothing is written."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from gops.config.reading import MAX_DEALS, MAX_TABLES
from gops.config.settings import PairingName, Settings
from gops.entrants.specs import BotSpec
from gops.errors import InputError
from gops.game.faults import Kind
from gops.game.rules import MAX_SEATS, MIN_SEATS
from gops.game.seeds import MAX_SEED
from gops.records.format import TOURNAMENT_RECORD
from gops.records.reader import PARSE_ERRORS, REPAIR_ADVICE, Record, damaged_header
from gops.stats.scoreboard import Scoreboard
from gops.stats.standings import Notice
from gops.stats.tally import TallyBuilder
from gops.tournament.batch import Batch
from gops.tournament.schedule import Schedule


class RecordedRun(NamedTuple):
    """A record, and all that is known of its run besides the contests."""

    record: Record
    ids: dict[str, str]
    skipped: dict[str, str]
    notices: list[Notice]
    commands: dict[tuple[str, Kind], str]
    """The command that the run gave for each bot's first fault of each kind."""
    published: tuple[bool, int] | None = None
    """`complete` and `played`, as standings.json has them."""

    @property
    def names(self) -> list[str]:
        return [bot["name"] for bot in self.record.header["bots"]]


class Recount(NamedTuple):
    schedule: Schedule
    scoreboard: Scoreboard
    complete: bool
    first_faults: dict[tuple[tuple[int, ...], int, Kind], int]
    """The number of the first contest with each kind of fault, by table and bot."""


def open_run(path: Path, warn: Callable[[str], None]) -> RecordedRun:
    """Only standings.json has the faults' commands, and a version 1 run's ids and skipped bots."""
    record = Record(path)
    if not record.is_tournament:
        raise InputError(
            f"{path} is a saved game, not the results of a tournament; to see it, use `gops replay`"
        )
    try:
        _check_header(record.header)
        run = RecordedRun(
            record,
            _texts(record.header.get("ids", {})),
            _texts(record.header.get("skipped", {})),
            _notices(record.header),
            {},
        )
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None
    published = record.path.with_name("standings.json")
    if record.path.name != TOURNAMENT_RECORD or not published.exists():
        return run
    with suppress(*PARSE_ERRORS):
        stored = json.loads(published.read_bytes())
        if stored["seed"] == record.header["seed"]:
            return _with_published(run, stored)
    warn(f"{published} is damaged, or is from another run, so only the record is used.")
    return run


def _check_header(header: dict[str, Any]) -> None:
    names = [bot["name"] for bot in header["bots"]]
    ranges = {
        "version": (1, header["version"]),
        "seed": (0, MAX_SEED),
        "deals": (1, MAX_DEALS),
        "seats": (MIN_SEATS, min(len(names), 2 if header["pairing"] == "knockout" else MAX_SEATS)),
        "max_tables": (1, MAX_TABLES),
    }
    if not (
        all(
            type(header[k]) is int and low <= header[k] <= high for k, (low, high) in ranges.items()
        )
        and all(isinstance(text, str) for text in (header["name"], *names))
        and all(isinstance(bot["sources"], dict) for bot in header["bots"])
        and len(set(names)) == len(names)
        and header["pairing"] in get_args(PairingName)
    ):
        raise ValueError


def _texts(stored: dict[str, Any]) -> dict[str, str]:
    return {str(name): str(text) for name, text in stored.items()}


def _notices(stored: dict[str, Any]) -> list[Notice]:
    return [
        Notice(each["kind"], list(map(str, each["bots"])), str(each["message"]))
        for each in stored.get("notices", [])
    ]


def _with_published(run: RecordedRun, stored: dict[str, Any]) -> RecordedRun:
    ids = {row["name"]: row["id"] for row in stored["standings"] if "id" in row}
    absent = [*stored["disqualified"], *stored["skipped"]]
    ids |= {each["bot"]: each["id"] for each in absent if "id" in each}
    return run._replace(
        ids=run.ids | _texts(ids),
        skipped=_texts({each["bot"]: each["reason"] for each in stored["skipped"]}),
        notices=_notices(stored),
        commands={(each["bot"], each["kind"]): str(each["reproduce"]) for each in stored["faults"]},
        published=(bool(stored["complete"]), int(stored["played"])),
    )


def recount(run: RecordedRun) -> Recount:
    """Follow the schedule through the record, and raise at any line that is not the one due."""
    record, header = run.record, run.record.header
    keys = ("name", "seed", "deals", "seats", "pairing", "max_tables")
    settings = Settings(setup=record.setup, **{key: header[key] for key in keys})
    bots = list(map(BotSpec, run.names))
    schedule = Schedule(settings, bots, header["seed"], version=header["version"])
    count, lines = Recount(schedule, schedule.new_scoreboard(), True, {}), record.lines()
    scoreboard = count.scoreboard
    for batch, _ in schedule.all_batches(scoreboard):
        if scoreboard.is_counted(batch.lineup) and not _enter(batch, record, lines, count):
            _require_published_contests(run, scoreboard)
            return count._replace(complete=False)
    for number, _ in lines:
        raise InputError(
            f"{record.path}:{number + 1}: this line comes after the tournament's last contest; "
            f"{REPAIR_ADVICE}"
        )
    return count


def _enter(
    batch: Batch, record: Record, lines: Iterator[tuple[int, bytes]], count: Recount
) -> bool:
    """Put a batch on the scoreboard, as far as it is recorded. Return whether all of it is."""
    builder, names = TallyBuilder(batch.names, batch.groups), batch.names
    for (deal, seed), (number, line) in zip(batch.seeded_deals(), lines, strict=False):
        result = record.parse(number, line)
        totals = dict(zip(result.players, result.totals, strict=True))
        if result.seed != seed or totals.keys() != set(names):
            raise InputError(
                f"{record.path}:{number + 1}: a contest is missing, repeated or out of place, "
                f"or the header is damaged; {REPAIR_ADVICE}"
            )
        builder.add(deal, seed, tuple(totals[name] for name in names), result.faults)
        for fault in result.faults:
            bot = batch.lineup[names.index(fault.bot)]
            count.first_faults.setdefault((batch.lineup, bot, fault.kind), number)
        if builder.has_disqualified_bot:
            break
    tally = builder.tally()
    if tally.played:
        count.scoreboard.add(batch.lineup, tally)
    return tally.played == len(batch.deals) or builder.has_disqualified_bot


def _require_published_contests(run: RecordedRun, scoreboard: Scoreboard) -> None:
    """Tell a record that has lost its end from that of a run which was stopped."""
    tables = scoreboard.tables
    played = sum(tables[lineup].played for lineup in filter(scoreboard.is_counted, tables))
    if run.published not in (None, (False, played)):
        raise InputError(
            f"{run.record.path} is damaged: it ends before the last contest that standings.json "
            f"counts; {REPAIR_ADVICE}"
        )
