"""`--reuse`: copies batches from an earlier record, if their bots and settings have not changed."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from gops.errors import InputError
from gops.game.faults import Fault
from gops.game.seeds import deal_seeds
from gops.hosting.jobs import Job, JobResult
from gops.hosting.pool import Pending, Pool
from gops.hosting.timing import Timing
from gops.records.format import LINE_START, json_line
from gops.records.reader import PARSE_ERRORS, Record, damaged_header
from gops.stats.tally import TallyBuilder
from gops.tournament.batch import Batch, BatchResult
from gops.tournament.checksums import Checksums, read_checksums, record_digest, unchanged_since
from gops.tournament.header import champion_version, describe_change, header_for
from gops.tournament.schedule import Schedule, has_versions

_SETTINGS = ("seed", "rules", "target", "deals", "seats", "limits", "sandbox")
_GAMES_CHECKED = 20


def open_earlier_record(folder: Path) -> Record:
    record = Record(folder)
    if not (folder.is_dir() and record.is_tournament):
        raise InputError(
            f"{folder} is not the results folder of a tournament; give --reuse the --out folder of "
            "an earlier run"
        )
    return record


class ReusingPool:
    """A pool that answers a batch from the earlier record if it can, and otherwise plays it."""

    def __init__(
        self,
        pool: Pool,
        record: Record,
        schedule: Schedule,
        checksums: Checksums,
        warn: Callable[[str], None],
    ) -> None:
        self._pool, self._record, self._schedule = pool, record, schedule
        self._offsets: dict[tuple[bytes, int], int] = {}
        """Where each batch starts in the record, by its players and its first seed."""
        self._unchanged: set[str] = set()
        self._is_intact = False
        try:
            reasons = list(self._changed_settings()) or self._find_unchanged(checksums)
        except PARSE_ERRORS:
            raise damaged_header(record.path) from None
        if len(self._unchanged) < schedule.settings.seats:
            why = "; ".join(reasons[:10]) or "it holds none of these tables"
            warn(f"Nothing can be reused from {record.path.parent}: {why}.")
        elif reasons:
            warn(f"Playing only the tables that are new, or where {'; '.join(reasons)}.")

    @property
    def size(self) -> int:
        return self._pool.size

    def submit(self, job: Job[JobResult]) -> Pending[JobResult]:
        if isinstance(job, Batch) and (result := self._recorded(job)):
            copied: Future[Any] = Future()
            copied.set_result(result)
            return copied
        return self._pool.submit(job)

    def close(self) -> None:
        self._pool.close()

    def _changed_settings(self) -> Iterator[str]:
        before, now = self._record.header, header_for(self._schedule)
        if before["version"] == 1 or not self._schedule.seeds_by_name:
            yield (
                "it is a version 1 record from an earlier gops, which gave bots different random "
                "numbers"
            )
            return
        for key in _SETTINGS:
            if before.get(key) != now.get(key):
                name = key if key != "deals" else "matches" if now["target"] else "games"
                yield f"`{name}` {describe_change(before.get(key), now.get(key))}"

    def _find_unchanged(self, checksums: Checksums) -> list[str]:
        """Return why each bot that is in both runs must play again."""
        folder, reasons = self._record.path.parent, {}
        before = {bot["name"]: bot for bot in self._record.header["bots"]}
        same_data = unchanged_since(folder, checksums).data
        header = header_for(self._schedule)
        is_new_champion = header.get("champion", 1) != champion_version(self._record)
        for spec, bot in zip(self._schedule.bots, header["bots"], strict=True):
            name, keys = bot["name"], ("bot", "params", "sources")
            if name not in before:
                continue
            if any(json.dumps(bot[key]) != json.dumps(before[name][key]) for key in keys):
                reasons[name] = f"{name} has changed"
            elif is_new_champion and has_versions(spec):
                reasons[name] = f"{name} plays differently in this version of gops"
            elif name not in same_data and checksums.data[name]:
                reasons[name] = f"the data of {name} has changed"
            else:
                self._unchanged.add(name)
        self._is_intact = read_checksums(folder).record == record_digest(folder)
        self._index_batches()
        return [*reasons.values(), *self._check_by_playing()]

    def _index_batches(self) -> None:
        schedule, previous = self._schedule, b""
        firsts = range(0, schedule.settings.deals, schedule.batch_size)
        first_seeds = {deal_seeds(schedule.seed, range(deal, deal + 1))[0] for deal in firsts}
        with self._record.path.open("rb") as file:
            offset = len(file.readline())
            for line in file:
                if start := LINE_START.match(line):
                    seed, players = int(start[1]), start[2]
                    if players != previous or seed in first_seeds:
                        self._offsets.setdefault((players, seed), offset)
                    previous = players
                offset += len(line)

    def _check_by_playing(self) -> Iterator[str]:
        """Play a few recorded games of each bot again, in case it has changed unseen.

        A library or a built-in may have been upgraded, or a data file's name may be computed.
        """
        numbers = {bot.name: number for number, bot in enumerate(self._schedule.bots)}
        contests = _GAMES_CHECKED // self._schedule.games_per_contest
        deals = range(min(contests, self._schedule.settings.deals))
        tables = [
            tuple(json.loads(players)) for players in dict.fromkeys(p for p, _ in self._offsets)
        ]
        checks, unchecked = [], set(self._unchanged)
        for is_wanted in (unchecked.issuperset, unchecked.intersection):  # the fewest tables first
            for names in tables:
                if self._unchanged.issuperset(names) and is_wanted(names):
                    lineup = tuple(numbers[name] for name in names)
                    batch = replace(self._schedule.batch(lineup, deals), keep_lines=True)
                    if recorded := self._recorded(batch):
                        checks.append((names, recorded.lines, self._pool.submit(batch)))
                        unchecked.difference_update(names)
        for names, lines, pending in checks:
            if pending.result().lines != lines:
                self._unchanged.difference_update(names)
                yield f"{' or '.join(names)} no longer plays as it did"

    def _recorded(self, batch: Batch) -> BatchResult | None:
        """Return nothing unless the record holds the whole batch, undamaged."""
        deals, players = list(batch.seeded_deals()), json_line(batch.names).strip()
        offset = self._offsets.get((players, deals[0][1]))
        if offset is None or not self._unchanged.issuperset(batch.names):
            return None
        with self._record.path.open("rb") as file:
            file.seek(offset)
            lines = list(islice(file, len(deals)))
        builder, count = TallyBuilder(batch.names, batch.groups), 0
        for (deal, seed), line in zip(deals, lines, strict=False):
            start = LINE_START.match(line)
            if not start or (int(start[1]), start[2]) != (seed, players) or line[-1:] != b"\n":
                return None
            faults: tuple[Fault, ...] = ()
            if not (self._is_intact and b'"faults":[],"games":' in line):
                try:
                    faults = self._record.parse(0, line).faults
                except InputError:
                    return None
            builder.add(deal, seed, tuple(map(int, start[3].split(b","))), faults)
            count += 1
            if builder.has_disqualified_bot:
                break
        if count < len(deals) and not builder.has_disqualified_bot:
            return None
        timings = dict.fromkeys(batch.names, Timing())
        return BatchResult(builder.tally(), b"".join(lines[:count]), {}, timings, 0.0)
