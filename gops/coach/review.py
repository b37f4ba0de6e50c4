"""Rates each bid, and sums the verdicts: one contest's luck, and a bot's weaknesses over many."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple

from gops.coach.advice import Coach, Hints, Verdict, positions
from gops.game.contest import Result, Setup
from gops.game.state import Seat, new_view
from gops.solver.position import Goal, position_of

_GAMES_SAMPLED = 100
_WORST_BIDS_SHOWN = 3


class Reviewer(NamedTuple):
    coach: Coach
    goal: Goal
    setup: Setup
    people: Collection[str] = ()
    """Their bids cost nothing where `hint` names the same card."""

    def verdicts(self, result: Result, only: Collection[str] = ()) -> list[Verdict]:
        """Rate everyone's bids, or `only` these players', against the others' best mix."""
        setup, names, verdicts = self.setup, result.players, []
        start = setup.start(len(names))
        seats = [Seat(names.index(name), start, setup.target, 0) for name in only or names]
        people = (seat.index for seat in seats if names[seat.index] in self.people)
        hints = {seat: iter(Hints(result, setup, seat).up_to(result)) for seat in people}
        for state, shown in positions(result, setup):
            game, turn = len(shown[3]) + 1, len(shown[2]) + 1
            _, _, bids, _ = result.games[game - 1].plain_turns[turn - 1]
            for seat in seats:
                at = seat.index
                view = new_view(shown, state.hands[at], seat)
                advice = self.coach.advise_view(view, self.goal, with_value=False)
                advice = advice.for_fixed_order() if setup.prizes else advice
                hint = next(hints[at]).card if at in hints else None
                is_own = at not in result.forfeited_by(game, turn)
                verdicts.append(Verdict(game, turn, at, bids[at], advice, state, is_own, hint))
        return verdicts


def final_margin(result: Result, seat: int, goal: Goal) -> float:
    """Return a seat's final lead in points. For the win, return 0.5, 0 or -0.5."""
    lead = result.totals[seat] - result.totals[1 - seat]
    return lead if goal == "points" else max(-0.5, min(lead, 0.5))


def round_for_display(amount: float, goal: Goal) -> float:
    return round(amount, 2 if goal == "points" else 4) + 0.0  # adding 0.0 turns -0.0 into 0.0


class LuckBreakdown:
    """Explains a finished contest for the `seat` with more points. The rounded parts add up.

    A position's value changes only when a prize is turned up and when the bids are revealed. So
    whatever the `mistakes` and the `prizes` do not explain is luck in which `bids` met.
    """

    def __init__(self, result: Result, verdicts: Sequence[Verdict], reviewer: Reviewer) -> None:
        self.seat = seat = result.totals.index(max(result.totals))
        self.goal = goal = reviewer.goal
        rounded = partial(round_for_display, goal=goal)
        costs = [rounded(sum(v.cost for v in verdicts if v.seat == each)) for each in (0, 1)]
        self.total = final_margin(result, seat, goal)
        self.mistakes = rounded(costs[1 - seat] - costs[seat])
        self.prizes = rounded(_luck_of_prizes(result, seat, reviewer))
        self.bids = rounded(self.total - self.mistakes - self.prizes)


def _luck_of_prizes(result: Result, seat: int, reviewer: Reviewer) -> float:
    """Add up how much better each prize was than the average of those that might have come."""
    luck, coach, setup = 0.0, reviewer.coach.fast(), reviewer.setup
    for state, (shown, pot, turns, games) in positions(result, setup):
        values = {}
        for prize in (shown, *state.prizes_left):
            sitting = Seat(seat, setup.start(2), setup.target, 0)  # a Seat remembers its last prize
            view = new_view((prize, pot, turns, games), state.hands[seat], sitting)
            values[prize] = coach.advise_view(view, reviewer.goal).value
        luck += values[shown] - fmean(values.values())
    return luck


class BidCosts(NamedTuple):
    """The cost of some bids, split by whether each was above or below best play's mean bid."""

    bids: int
    too_high: float
    too_low: float

    @property
    def cost(self) -> float:
        return self.too_high + self.too_low

    @property
    def direction(self) -> Literal["too high", "too low", "both ways", ""]:
        if self.too_high > 2 * self.too_low:
            return "too high"
        if self.too_low > 2 * self.too_high:
            return "too low"
        return "both ways" if self.cost else ""


def sample_size(setup: Setup) -> int:
    """Return how many contests to review, so that they hold about _GAMES_SAMPLED games."""
    games_per_contest = 1 + 2 * (setup.target or 0) // sum(setup.rules.suit)
    return max(1, _GAMES_SAMPLED // games_per_contest)


class Weaknesses:
    """Sums up the review of a bot. `sample` has each contest's number, result and verdicts."""

    def __init__(
        self, bot: str, contests: int, sample: list[tuple[int, Result, list[Verdict]]], goal: Goal
    ) -> None:
        self.bot, self.goal, self.contests, self.reviewed = bot, goal, contests, len(sample)
        self.forfeited = sum(fault.bot == bot for _, result, _ in sample for fault in result.faults)
        self.exact = all(each.advice.exact for _, _, verdicts in sample for each in verdicts)
        own: list[tuple[int, Verdict]] = []
        margins, mistakes = [], []
        for number, result, verdicts in sample:
            seat = result.players.index(bot)
            own += [(number, each) for each in verdicts if each.seat == seat and each.is_own]
            if result.complete and not result.faults and len(result.players) == 2:
                margins.append(final_margin(result, seat, goal))
                mistakes.append(sum(-v.cost if v.seat == seat else v.cost for v in verdicts))
        self.margin = fmean(margins) if margins else None
        """Its mean margin, over the two-player contests that nobody forfeited."""
        self.mistakes = fmean(mistakes) if mistakes else None
        """The part of `margin` that came from mistakes."""
        bids = [verdict for _, verdict in own]
        self.overall, self.worst = _bid_costs(bids), _worst(own)
        self.by_turn = _bid_costs_by(bids, lambda each: each.turn)
        self.by_stake = _bid_costs_by(bids, lambda v: min(v.state.stake, v.state.rules.cards + 1))
        self.by_pot = _bid_costs_by(bids, lambda each: each.state.pot > 0)


def _bid_costs(verdicts: Sequence[Verdict]) -> BidCosts:
    too_high = too_low = 0.0
    for verdict in verdicts:
        if verdict.bid > sum(card * chance for card, chance in verdict.advice.bids.items()):
            too_high += verdict.cost
        else:
            too_low += verdict.cost
    return BidCosts(len(verdicts), too_high, too_low)


def _bid_costs_by(
    verdicts: Iterable[Verdict], key_of: Callable[[Verdict], int]
) -> dict[int, BidCosts]:
    groups = defaultdict(list)
    for verdict in verdicts:
        groups[key_of(verdict)].append(verdict)
    return {key: _bid_costs(groups[key]) for key in sorted(groups)}


def _worst(own: Iterable[tuple[int, Verdict]]) -> list[tuple[int, Verdict]]:
    """Return the costliest bids in distinct positions. Tables share deals, so positions repeat."""
    worst: dict[object, tuple[int, Verdict]] = {}
    for number, verdict in sorted(own, key=lambda each: (-each[1].cost, each[0])):
        if verdict.cost and len(worst) < _WORST_BIDS_SHOWN:
            state, seat = verdict.state, verdict.seat
            position = position_of(state, seat) if len(state.hands) == 2 else (state, seat)
            worst.setdefault(position, (number, verdict))
    return list(worst.values())
