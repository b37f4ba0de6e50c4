"""Chooses a bid at a table of two, from the payoffs of each pair of bids on this turn."""

from bisect import bisect_right
from functools import partial

from gops import View
from gops.game.rules import CARDS_IN, Card, CardSet
from gops.solver.patterns import distinct_bids
from gops.solver.position import Payoffs, Position, position_of, solve_payoffs
from gops.solver.win_values import break_ties_by_margin


def sample_bid(view: View, payoffs: Payoffs) -> int:
    mix = solve_payoffs(position_of(view.state), payoffs).mix
    return view.rng.choices(list(mix), list(mix.values()))[0]


def payoffs(view: View) -> list[list[float]]:
    """Return my chance of winning, with a row for each of my cards and a column for theirs.

    In a decided contest, each entry also has a term for the margin, under 0.001, to break ties.
    """
    position, payoffs_of = _turn(view)
    edges, columns = payoffs_of(position), _distinct_bid_indices(position.yours, position.mine)
    return [
        [(1 + edges[row][column]) / 2 for column in columns]
        for row in _distinct_bid_indices(position.mine, position.yours)
    ]


def best_mix(view: View) -> dict[Card, float]:
    """Return the chance of each bid in the mix that does best against the best reply."""
    return solve_payoffs(*_turn(view)).mix


def _turn(view: View) -> tuple[Position, Payoffs]:
    from gops.solver.win_model import estimated_turn  # NumPy must wait for the first bid

    position, payoffs_of = estimated_turn(view.state, 0, view.totals, view.target)
    return position, partial(break_ties_by_margin, payoffs_of)


def _distinct_bid_indices(mine: CardSet, yours: CardSet) -> list[int]:
    """For each of my cards, return the index of the distinct bid that it is equivalent to."""
    bids = CARDS_IN[distinct_bids(mine, yours)]
    return [bisect_right(bids, card) - 1 for card in CARDS_IN[mine]]
