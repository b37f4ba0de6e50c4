"""Plays batches on a pool. A batch is one table playing a run of deals, with bots loaded afresh.

Results are entered in the order of the batches, not in the order that they finish. That is what
makes a run the same on any pool.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

from gops.game.contest import Result
from gops.game.faults import Kind
from gops.game.referee import Referee
from gops.game.seeds import deal_seeds
from gops.hosting.limits import Timing
from gops.hosting.pool import Job, Pool
from gops.hosting.table import INTERRUPTS, Table
from gops.records.format import contest_line
from gops.stats.scoreboard import FaultCount, FaultSummary, Lineup, Scoreboard, Tally, TallyBuilder


@dataclass(frozen=True)
class BatchResult:
    tally: Tally
    lines: bytes
    """The contests as lines of the record, if `keep_lines` asked for them."""
    printed: dict[str, str]
    """The start of what each bot printed."""
    timings: dict[str, Timing]
    turns: int = field(default=0, kw_only=True)
    deal_seconds: float = field(default=0.0, kw_only=True)
    """How long a contest took by the wall clock. The first, which is slower, counts only alone."""
    timeouts: dict[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)
    """More on each bot's first timeout. It differs from run to run, so it is only shown."""


@dataclass(frozen=True, kw_only=True)
class Batch(Job[BatchResult]):
    seed: int
    deals: range
    groups: tuple[int, int] = (1, 1 << 62)
    """How many groups the run's deals fall into, and how many deals there are."""
    keep_lines: bool = False
    seeds_by_name: bool = False
    """Each bot's random numbers follow its name, and the seats change with each contest."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(bot.name for bot in self.bots[: len(self.lineup)])

    def play(self, table: Table) -> Iterator[Result]:
        names = self.names if self.seeds_by_name else None
        referee = Referee(table.players, self.setup, interrupts=INTERRUPTS, seed_names=names)
        return map(referee.play_reseated, deal_seeds(self.seed, self.deals))

    def run(self, table: Table) -> BatchResult:
        return self.summarise(self.play(table), table)

    def summarise(self, contests: Iterator[Result], table: Table) -> BatchResult:
        builder, lines = TallyBuilder(self.names, self.groups), []
        games, times = 0, [perf_counter()]
        for deal, result in zip(self.deals, contests, strict=False):
            games += len(result.games)
            times.append(perf_counter())
            builder.add(deal, result.seed, result.totals, result.faults, result.players)
            if self.keep_lines:
                lines.append(contest_line(result))
            if builder.has_disqualified_bot:
                break
        table.finish()  # a bot may print as it exits
        printed = {name: proxy.printed for name, proxy in table.proxies.items()}
        timings = {name: timer.timing for name, timer in table.timers.items()}
        tally, times = builder.tally(), times[1:] if len(times) > 2 else times
        details = {name: proxy.fault_details for name, proxy in table.proxies.items()}
        timeouts = {
            self.names[seat]: details.get(self.names[seat], {}).get(first.message, ())
            for (seat, kind), first in tally.faults.items()
            if kind == "timeout"
        }
        return BatchResult(
            tally,
            b"".join(lines),
            printed,
            timings,
            turns=games * self.setup.rules.cards,
            deal_seconds=(times[-1] - times[0]) / max(len(times) - 1, 1),
            timeouts=timeouts,
        )


class Reporter:
    """This base class ignores everything."""

    def warn(self, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        """Receive news that needs no action."""

    def playing(self, contests: int) -> AbstractContextManager[object]:
        """Return a context that is held while contests are played."""
        return nullcontext()

    def advance(self, contests: int) -> None:
        pass

    def printed(self, texts: Mapping[str, str]) -> None:
        """Receive what each bot printed in one batch."""

    def should_stop(self) -> bool:
        return False


class Reproduction(NamedTuple):
    """What it takes to repeat the first of a bot's faults of one kind."""

    summary: FaultSummary
    batch: Batch
    warm_up: range


class Runner:
    """`should_stop` is called several times a second."""

    def __init__(
        self, pool: Pool, scoreboard: Scoreboard, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        self.scoreboard, self._pool, self._should_stop = scoreboard, pool, should_stop
        self.was_stopped = False
        self._faulty_batches: dict[tuple[Lineup, int, Kind], Batch] = {}
        """The first batch with each kind of fault, for each seat of each table."""

    def play(
        self, batches: Iterator[Batch], kept: Callable[[Batch], BatchResult | None] = lambda _: None
    ) -> Iterator[tuple[Batch, BatchResult | None]]:
        """Yield each batch once it is on the scoreboard.

        A batch with a disqualified bot is not played, and has no result. Nor is one played if
        `kept` has its result.
        """

        def submit(batch: Batch) -> Future[BatchResult]:
            future: Future[BatchResult] = Future()
            if not (result := kept(batch)):
                return self._pool.submit(batch)
            future.set_result(result)
            return future

        is_counted = self.scoreboard.is_counted
        queue: deque[tuple[Batch, Future[BatchResult] | None]] = deque()
        while True:
            while len(queue) < 4 * self._pool.size + 16 and (batch := next(batches, None)):
                queue.append((batch, submit(batch) if is_counted(batch.lineup) else None))
            if not queue:
                return
            (batch, pending), result = queue[0], None
            if pending and is_counted(batch.lineup):
                if self._should_stop():
                    self.was_stopped = True
                    for waiting in filter(None, (job for _, job in queue)):
                        waiting.cancel()
                    return
                try:
                    result = pending.result(timeout=0.2)
                except TimeoutError:
                    continue
                self.scoreboard.add(batch.lineup, result.tally)
                for seat, kind in result.tally.faults:
                    self._faulty_batches.setdefault((batch.lineup, seat, kind), batch)
                for queued, job in queue if result.tally.faults else ():
                    if job and not is_counted(queued.lineup):
                        job.cancel()
            queue.popleft()
            yield batch, result

    def reproductions(self) -> Iterator[Reproduction]:
        play = None if self.was_stopped else lambda batch: self._pool.submit(batch).result()
        for summary in self.scoreboard.fault_summaries():
            seat = summary.lineup.index(summary.bot)
            batch = self._faulty_batches[summary.lineup, seat, summary.kind]
            yield Reproduction(summary, batch, find_warm_up(batch, seat, summary.faults, play))


def find_warm_up(
    batch: Batch, seat: int, fault: FaultCount, play: Callable[[Batch], BatchResult] | None
) -> range:
    """Return the deals of a batch that must be played first to repeat a fault.

    There are none, unless a bot carries something from one contest to the next. If the contest
    cannot be tried alone with `play`, all earlier deals are returned, which is always enough.
    """
    earlier = range(batch.deals.start, fault.deal)
    if earlier and play:
        alone = play(replace(batch, deals=range(fault.deal, fault.deal + 1))).tally.faults
        if any(at == seat and each.message == fault.message for (at, _), each in alone.items()):
            return range(0)
    return earlier
