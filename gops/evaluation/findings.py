"""The batches of `gops check`, each within a time budget, and what they find out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from gops.entrants.specs import BotSpec
from gops.game.contest import BidFunction, Player, Result, Setup
from gops.game.faults import STRIKE_KINDS, Kind
from gops.game.referee import Halt
from gops.game.rules import Game
from gops.game.state import Seat, View
from gops.hosting.limits import Limits, Timing
from gops.hosting.table import Table
from gops.stats.intervals import Rate, win_rate
from gops.stats.scoreboard import FaultCount
from gops.tournament.runner import Batch, BatchResult

Sample: TypeAlias = Sequence[tuple[Game, ...]]
"""The games of each contest in a fixed series."""


class Finding(NamedTuple):
    """The faults at one line of a bot: the first of them, and every table size that had one."""

    kind: Kind
    faults: FaultCount
    batch: Batch
    seats: list[int]
    fatal: bool
    warm_up: range = range(0)


class Score(NamedTuple):
    """How the bot did against one rival."""

    rival: str
    played: int
    rate: Rate
    margin: float


def score_against(rival: str, contests: Sequence[Result]) -> Score:
    wins = margin = 0.0
    for result in contests:
        mine, *theirs = result.totals
        margin += mine - sum(theirs) / len(theirs)
        if result.players[0] in result.winners:
            wins += 1 / len(result.winners)
    played = len(contests)
    return Score(rival, played, win_rate([wins], [played], played), margin / played)


@dataclass
class CheckReport:
    bot: BotSpec
    limits: Limits
    setup: Setup
    problems: tuple[str, ...] = ()
    """Why it does not load."""
    problem_details: tuple[str, ...] = ()
    """The output of its failed build."""
    warnings: list[str] = field(default_factory=list)
    findings: dict[tuple[Kind, str], Finding] = field(default_factory=dict)
    fault_details: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By a fault's message, a traceback or a program's error output."""
    played: int = 0
    seats: set[int] = field(default_factory=set)
    timing: Timing = field(default_factory=Timing)
    repeats: bool | None = None
    """Whether a seed repeats its play, if that was tested."""
    is_stateless: bool = True
    """It plays a contest the same way, whatever it played before."""
    when_predicted: Score | None = None
    """If it is predictable, its score against a rival who studies it."""
    sample: Sample = ()
    """For comparing its play with that of other bots. It is empty if the bot had a fault there."""
    scores: list[Score] = field(default_factory=list)
    has_strike: bool = False
    """A timeout or a crash ended the check, since each further one would cost seconds."""
    out_of_time: bool = False

    @property
    def fit(self) -> bool:
        return not self.problems and not any(finding.fatal for finding in self.findings.values())


@dataclass(frozen=True)
class CheckResult(BatchResult):
    contests: list[Result]
    playing_seconds: float
    """Wall-clock time, from when all the bots had loaded."""
    fault_details: dict[str, tuple[str, ...]]
    """By a fault's message, a traceback or a program's error output."""


@dataclass(frozen=True, kw_only=True)
class CheckBatch(Batch):
    """Ends early when the budget is spent, or after `max_strikes` timeouts or crashes."""

    budget: float = math.inf
    """How many seconds the first bot may think in all."""
    max_strikes: int = 1

    def run(self, table: Table) -> CheckResult:
        began, contests, strikes = perf_counter(), [], 0
        table.players[0] = self._within_budget(table.players[0], table)
        with suppress(Halt):
            for result in self.play(table):
                contests.append(result)
                strikes += any(fault.kind in STRIKE_KINDS for fault in result.faults)
                if strikes >= self.max_strikes:
                    break
        seconds = perf_counter() - began
        summary = vars(self.summarise(iter(contests), table))
        proxy = table.proxies.get(self.names[0])
        details = proxy.fault_details if proxy else {}
        return CheckResult(
            **summary, contests=contests, playing_seconds=seconds, fault_details=details
        )

    def _within_budget(self, player: Player, table: Table) -> Player:
        began, timer = perf_counter(), table.timers[player.name]

        def start(seat: Seat) -> BidFunction:
            get_bid = player.start(seat)

            def bid(view: View) -> Any:
                elapsed = perf_counter() - began
                # A busy machine, or slow rivals, may stretch the budget up to three times.
                if elapsed > self.budget and (
                    elapsed > 3 * self.budget or timer.timing.seconds > self.budget
                ):
                    raise Halt
                return get_bid(view)

            return bid

        return player.wrapped(start)
