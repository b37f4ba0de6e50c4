"""A batch is one table playing a run of deals. Its bots are loaded afresh for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter

from gops.game.contest import Result
from gops.game.seeds import deal_seeds
from gops.hosting.limits import Timing
from gops.hosting.pool import Job
from gops.hosting.table import Table
from gops.records.format import contest_line
from gops.stats.scoreboard import Tally, TallyBuilder


@dataclass(frozen=True)
class BatchResult:
    tally: Tally
    lines: bytes
    """The contests as lines of the record, if `keep_lines` asked for them."""
    printed: dict[str, str]
    """The start of what each bot printed."""
    timings: dict[str, Timing]
    seconds: float
    """Wall-clock time, including loading."""


@dataclass(frozen=True, kw_only=True)
class Batch(Job[BatchResult]):
    seed: int
    deals: range
    groups: tuple[int, int] = (1, 1 << 62)
    """How many groups the run's deals fall into, and how many deals there are."""
    keep_lines: bool = False
    seeds_by_name: bool = False
    """Each bot's random numbers follow its name, and not its seat."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(bot.name for bot in self.bots[: len(self.lineup)])

    def play(self, table: Table) -> Iterator[Result]:
        play = table.contest_player(self.setup, self.names if self.seeds_by_name else None)
        return map(play, deal_seeds(self.seed, self.deals))

    def run(self, table: Table) -> BatchResult:
        return self.summarise(self.play(table), table)

    def summarise(self, contests: Iterator[Result], table: Table) -> BatchResult:
        builder, lines = TallyBuilder(self.names, self.groups), []
        for deal, result in zip(self.deals, contests, strict=False):
            builder.add(deal, result.seed, result.totals, result.faults)
            if self.keep_lines:
                lines.append(contest_line(result))
            if builder.has_disqualified_bot:
                break
        table.close()  # a bot may print as it exits
        seconds = perf_counter() - table.opened_at
        printed = {name: proxy.printed for name, proxy in table.proxies.items()}
        timings = {name: timer.timing for name, timer in table.timers.items()}
        return BatchResult(builder.tally(), b"".join(lines), printed, timings, seconds)
