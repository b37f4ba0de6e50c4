"""Solves one turn, given the values of the positions that can follow it."""

from collections.abc import Callable
from functools import lru_cache, partial
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from gops.errors import InputError
from gops.game.rules import CARDS_IN, Card, CardSet, Ties, card_set
from gops.game.state import State
from gops.solver.matrix_game import solve_matrix
from gops.solver.patterns import canonical_hands, distinct_bids

Goal: TypeAlias = Literal["points", "win"]

Values: TypeAlias = Callable[[CardSet, CardSet, CardSet, int], float]
"""Takes my hand, your hand, the face-down prizes and the pot. Returns my margin still to come."""


class Position(NamedTuple):
    """A turn about to be bid for. `prizes_left` does not hold the prize that is showing."""

    mine: CardSet
    yours: CardSet
    prizes_left: CardSet
    stake: int
    ties: Ties
    lead: int = 0
    """My points minus yours. It matters only when the goal is to win."""


Payoffs: TypeAlias = Callable[[Position], list[list[float]]]
"""A turn's matrix, with a row for each of my `distinct_bids` and a column for each of yours."""


def position_of(state: State, seat: int = 0) -> Position:
    """Return a two-player turn as `seat` sees it."""
    mine, yours = card_set(state.hands[seat]), card_set(state.hands[1 - seat])
    lead = state.scores[seat] - state.scores[1 - seat]
    return Position(mine, yours, card_set(state.prizes_left), state.stake, state.rules.ties, lead)


class Solution(NamedTuple):
    value: float
    mix: dict[Card, float]
    """The chance of each bid that best play makes."""
    costs: dict[Card, float]
    """The expected loss from each card in hand against the opponent's best mix."""


def checked_goal(goal: object) -> Goal:
    if goal == "points":
        return "points"
    if goal == "win":
        return "win"
    raise InputError(f"goal must be 'points' or 'win', not {goal!r}")


def points_payoffs(values: Values, position: Position) -> list[list[float]]:
    mine, yours, prizes, stake, ties, _ = position
    tied_pot = stake if ties == "carry" else 0

    def payoff(bid: Card, reply: Card) -> float:
        won = stake if bid > reply else -stake if bid < reply else 0
        if not prizes:
            return won
        return won + values(mine ^ 1 << bid, yours ^ 1 << reply, prizes, 0 if won else tied_pot)

    bids, replies = CARDS_IN[distinct_bids(mine, yours)], CARDS_IN[distinct_bids(yours, mine)]
    return [[payoff(bid, reply) for reply in replies] for bid in bids]


def solve_payoffs(position: Position, payoffs_of: Payoffs) -> Solution:
    mine, yours = position.mine, position.yours
    # Both players solve the same matrix, so that one best-response pass measures both seats.
    if mine < yours:
        payoffs = payoffs_of(position._replace(mine=yours, yours=mine, lead=-position.lead))
        value, your_mix, my_mix = solve_matrix(payoffs)
        value, payoffs = -value, [[-cell for cell in each] for each in zip(*payoffs, strict=True)]
    else:
        payoffs = payoffs_of(position)
        value, my_mix, your_mix = solve_matrix(payoffs)

    bids = CARDS_IN[distinct_bids(mine, yours)]
    rows = dict(zip(bids, payoffs, strict=True))
    costs, cost = {}, 0.0
    for card in CARDS_IN[mine]:
        if card in rows:  # any other card is equivalent to the card below it
            cost = max(0.0, value - sum(map(mul, your_mix, rows[card])))
        costs[card] = cost
    mix = {bid: chance for bid, chance in zip(bids, my_mix, strict=True) if chance > 1e-9}
    return Solution(value, mix, costs)


def exact_margins(position: Position) -> list[list[float]]:
    return points_payoffs(partial(exact_value, position.ties), position)


def exact_value(ties: Ties, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int) -> float:
    """Solve by recursion. Each extra card costs about 10x more."""
    if mine == yours:
        return 0.0
    if mine < yours:
        return -exact_value(ties, yours, mine, prizes, pot)
    high, low = canonical_hands(mine, yours)
    turns = [Position(high, low, prizes ^ 1 << top, pot + top, ties) for top in CARDS_IN[prizes]]
    return sum(map(_turn_value, turns)) / len(turns)


@lru_cache(maxsize=1 << 16)
def _turn_value(position: Position) -> float:
    return solve_payoffs(position, exact_margins).value
