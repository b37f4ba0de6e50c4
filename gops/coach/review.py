"""Rates each bid, and sums the verdicts: one contest's luck, and a bot's weaknesses over many."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from gops.coach.advice import Coach, Verdict
from gops.coach.hints import Hints, positions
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
            _, stake, bids, _ = result.games[game - 1].plain_turns[turn - 1]
            for seat in seats:
                at = seat.index
                view = new_view(shown, state.hands[at], seat)
                advice = self.coach.advise_view(view, self.goal, with_value=False)
                advice = advice.for_fixed_order() if setup.prizes else advice
                hint = next(hints[at]).card if at in hints else None
                verdicts.append(Verdict(game, turn, at, stake, bids[at], advice, state, hint))
        return verdicts


class LuckBreakdown(NamedTuple):
    """The three parts add up to `total`, even after rounding for display."""

    seat: int
    goal: Goal
    total: float
    mistakes: float
    """The cost of the opponent's bids, less the cost of this player's."""
    bids: float
    """Luck in which cards met."""
    prizes: float
    """Luck in the order of the prizes."""


def final_margin(result: Result, seat: int, goal: Goal) -> float:
    """Return a seat's final lead in points. For the win, return 0.5, 0 or -0.5."""
    lead = result.totals[seat] - result.totals[1 - seat]
    return lead if goal == "points" else max(-0.5, min(lead, 0.5))


def round_for_display(amount: float, goal: Goal) -> float:
    return round(amount, 2 if goal == "points" else 4) + 0.0  # adding 0.0 turns -0.0 into 0.0


def luck_breakdown(
    result: Result, setup: Setup, verdicts: Sequence[Verdict], coach: Coach, goal: Goal
) -> LuckBreakdown:
    """Explain a finished contest for the player who has more points.

    A position's value changes only when a prize is turned up and when the bids are revealed. So
    whatever the mistakes and the prizes do not explain is luck in which cards met.
    """
    seat = result.totals.index(max(result.totals))
    costs = [0.0, 0.0]
    for verdict in verdicts:
        costs[verdict.seat] += verdict.cost
    total = final_margin(result, seat, goal)
    mistakes = round_for_display(
        round_for_display(costs[1 - seat], goal) - round_for_display(costs[seat], goal), goal
    )
    prizes = round_for_display(_luck_of_prizes(result, setup, seat, coach, goal), goal)
    bids = round_for_display(total - mistakes - prizes, goal)
    return LuckBreakdown(seat, goal, total, mistakes, bids, prizes)


def _luck_of_prizes(result: Result, setup: Setup, seat: int, coach: Coach, goal: Goal) -> float:
    """Add up how much better each prize was than the average of those that might have come."""
    luck = 0.0
    for state, (shown, pot, turns, games) in positions(result, setup):
        values = {}
        for prize in (shown, *state.prizes_left):
            sitting = Seat(seat, setup.start(2), setup.target, 0)  # a Seat remembers its last prize
            view = new_view((prize, pot, turns, games), state.hands[seat], sitting)
            values[prize] = coach.advise_view(view, goal).value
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


class Weaknesses(NamedTuple):
    bot: str
    goal: Goal
    contests: int
    reviewed: int
    forfeited: int
    """How many reviewed contests it forfeited. Its bids after a forfeit are left out."""
    exact: bool
    overall: BidCosts
    by_turn: dict[int, BidCosts]
    by_stake: dict[int, BidCosts]
    """All stakes above the highest prize share the last key."""
    by_pot: dict[int, BidCosts]
    """Keyed by whether there was a pot."""
    margin: float | None
    """Its mean margin, over the two-player contests that nobody forfeited."""
    mistakes: float | None
    """The part of `margin` that came from mistakes."""
    worst: list[tuple[int, Verdict]]
    """Its costliest bids, each with the number of its contest."""


def sample_size(setup: Setup) -> int:
    """Return how many contests to review, so that they hold about _GAMES_SAMPLED games."""
    games_per_contest = 1 + 2 * (setup.target or 0) // sum(setup.rules.suit)
    return max(1, _GAMES_SAMPLED // games_per_contest)


def find_weaknesses(
    bot: str, contests: int, sample: Sequence[tuple[int, Result, list[Verdict]]], goal: Goal
) -> Weaknesses:
    """Summarise a review. `sample` has each contest's number, result and verdicts."""
    own: list[tuple[int, Verdict]] = []
    margins, mistakes = [], []
    for number, result, verdicts in sample:
        seat = result.players.index(bot)
        own += [
            (number, each)
            for each in verdicts
            if each.seat == seat and seat not in result.forfeited_by(each.game, each.turn)
        ]
        if result.complete and not result.faults and len(result.players) == 2:
            margins.append(final_margin(result, seat, goal))
            mistakes.append(sum(-v.cost if v.seat == seat else v.cost for v in verdicts))
    bids = [verdict for _, verdict in own]
    return Weaknesses(
        bot=bot,
        goal=goal,
        contests=contests,
        reviewed=len(sample),
        forfeited=sum(1 for _, result, _ in sample for fault in result.faults if fault.bot == bot),
        exact=all(each.advice.exact for _, _, verdicts in sample for each in verdicts),
        overall=_bid_costs(bids),
        by_turn=_bid_costs_by(bids, lambda each: each.turn),
        by_stake=_bid_costs_by(bids, lambda each: min(each.stake, each.state.rules.cards + 1)),
        by_pot=_bid_costs_by(bids, lambda each: each.state.pot > 0),
        margin=fmean(margins) if margins else None,
        mistakes=fmean(mistakes) if mistakes else None,
        worst=_worst(own),
    )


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
