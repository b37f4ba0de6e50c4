"""The batches of `gops check`, each within a time budget, and what they find out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

from gops.entrants.specs import BotSpec
from gops.game.contest import BidFunction, Player, Result, Setup
from gops.game.faults import STRIKE_KINDS, Kind
from gops.game.referee import Halt, Referee
from gops.game.rules import Card, Game
from gops.game.seeds import deal_seeds
from gops.game.state import Seat, View
from gops.hosting.limits import Limits, Timing
from gops.hosting.table import INTERRUPTS, Table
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
    """If it is predictable, its score against a rival who knows its bids."""
    predicted_share: float = 0.0
    """The share of its bids that a copy with other random numbers made too."""
    sample: Sample = ()
    """For comparing its play with that of other bots. It is empty if the bot had a fault there."""
    scores: list[Score] = field(default_factory=list)
    has_strike: bool = False
    """A timeout or a crash ended the check, since each further one would cost seconds."""
    out_of_time: bool = False

    @property
    def fit(self) -> bool:
        return not self.problems and not any(finding.fatal for finding in self.findings.values())


_CLEARLY_RANDOM = 6
"""Testing stops when this many predictions, and a third of all, have been wrong."""


@dataclass(frozen=True)
class CheckResult(BatchResult):
    contests: list[Result]
    playing_seconds: float
    """Wall-clock time, from when all the bots had loaded."""
    predictions: Sequence[bool] = ()
    """For each bid that had a choice of cards, whether a copy of the bot made the same one."""
    fault_details: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By a fault's message, a traceback or a program's error output."""


@dataclass(frozen=True, kw_only=True)
class CheckBatch(Batch):
    """Ends early when the budget is spent, or at the first timeout or crash."""

    budget: float = 0.0
    """How many seconds the first bot may think in all."""

    def run(self, table: Table) -> CheckResult:
        began, contests = perf_counter(), []
        table.players[0] = self._within_budget(table.players[0], table)
        with suppress(Halt):
            for result in self.play(table):
                contests.append(result)
                if any(fault.kind in STRIKE_KINDS for fault in result.faults):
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


@dataclass(frozen=True, kw_only=True)
class PredictionBatch(CheckBatch):
    """The last of `bots` has no seat. It is a copy of the first, and predicts that bot's bids.

    In every second contest, the first rival is told the prediction and outbids it. The other
    contests reach positions that such a rival never allows, such as those where the bot is ahead.
    """

    _predictions: list[bool] = field(default_factory=list, init=False)

    def run(self, table: Table) -> CheckResult:
        return replace(super().run(table), predictions=self._predictions)

    def play(self, table: Table) -> Iterator[Result]:
        bot, rival, *others, copy = table.players
        predictor = _Predictor(bot, copy, self._predictions)
        informed_rival = rival.wrapped(lambda seat: predictor.outbid)
        for number, seed in enumerate(deal_seeds(self.seed, self.deals)):
            players = [bot.wrapped(predictor.start), rival if number % 2 else informed_rival]
            yield Referee([*players, *others], self.setup, interrupts=INTERRUPTS).play(seed)


class _Predictor:
    """Shows each position to a bot and to its copy, which has another seed."""

    def __init__(self, bot: Player, copy: Player, predictions: list[bool]) -> None:
        self._bot, self._copy, self._prediction = bot, copy, 0
        self._predictions = predictions

    def start(self, seat: Seat) -> BidFunction:
        def start_copy() -> BidFunction:
            other_seed = (seat.seed or 0) ^ 0x5EED5EED
            return self._copy.start(Seat(seat.index, seat.start, seat.target, other_seed))

        get_bid, predict = self._bot.start(seat), start_copy()

        def bid(view: View) -> Any:
            nonlocal predict
            card = get_bid(view)
            # One extra bid, so that generators that both made as they loaded are not in step.
            if not self._prediction:
                predict(view)
                predict = start_copy()
            self._prediction = predict(view)
            if len(view.hand) > 1:
                self._predictions.append(card == self._prediction)
            if self._predictions.count(False) > _CLEARLY_RANDOM + len(self._predictions) / 3:
                raise Halt
            return card

        return bid

    def outbid(self, view: View) -> Card:
        return next((card for card in view.hand if card > self._prediction), view.hand[0])
