"""Solves one turn when the goal is to win.

The solver works with my *edge*: the chance that I win minus the chance that I lose. Swapping the
players negates the edge. Users see the chance of winning instead, with a draw counted as half.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeAlias

from gops.game.rules import CARDS_IN, Card, CardSet, Ties
from gops.solver.margin_model import estimated_margins
from gops.solver.matrix_game import solve_matrix
from gops.solver.patterns import canonical_hands, distinct_bids
from gops.solver.position import Payoffs, Position, Solution, solve_payoffs

Edges: TypeAlias = Callable[[CardSet, CardSet, CardSet, int, int], float]
"""Takes my hand, your hand, the face-down prizes, the pot and my lead. Returns my edge."""

DECIDED = 0.99
EDGE_PER_POINT = 2.0**-16
"""The weight of a point in the choice between bids that are equally likely to win."""


def win_payoffs(edges: Edges, position: Position) -> list[list[float]]:
    mine, yours, prizes, stake, ties, lead = position
    tied_pot = stake if ties == "carry" else 0

    def payoff(bid: Card, reply: Card) -> float:
        won = stake if bid > reply else -stake if bid < reply else 0
        if not prizes:
            return max(-1, min(lead + won, 1))
        pot = 0 if won else tied_pot
        return edges(mine ^ 1 << bid, yours ^ 1 << reply, prizes, pot, lead + won)

    bids, replies = CARDS_IN[distinct_bids(mine, yours)], CARDS_IN[distinct_bids(yours, mine)]
    return [[payoff(bid, reply) for reply in replies] for bid in bids]


def break_ties_by_margin(payoffs_of: Payoffs, position: Position) -> list[list[float]]:
    """Return the payoffs. If either player almost surely wins, add a small term for points."""
    payoffs = payoffs_of(position)
    maximin, minimax = max(map(min, payoffs)), min(map(max, zip(*payoffs, strict=True)))
    if maximin < DECIDED and minimax > -DECIDED:
        return payoffs
    return [
        [edge + EDGE_PER_POINT * margin for edge, margin in zip(*rows, strict=True)]
        for rows in zip(payoffs, estimated_margins(position), strict=True)
    ]


def solve_for_win(position: Position, payoffs_of: Payoffs) -> Solution:
    """Solve a turn, giving the value and the costs as chances of winning."""
    edge, mix, costs = solve_payoffs(position, payoffs_of)
    bids = CARDS_IN[distinct_bids(position.mine, position.yours)]
    safe = [row for row, edges in enumerate(payoffs_of(position)) if min(edges) > edge - 1e-9]
    if len(safe) > 1:  # any mix of these is as good as any other, so points decide
        margins = estimated_margins(position)
        chances = solve_matrix([margins[row] for row in safe])[1]
        mix = {bids[row]: each for row, each in zip(safe, chances, strict=True) if each > 1e-9}
    chance = max(0.0, min((1 + edge) / 2, 1.0))
    return Solution(chance, mix, {card: cost / 2 for card, cost in costs.items()})


def exact_edges(position: Position) -> list[list[float]]:
    return win_payoffs(partial(exact_edge, position.ties), position)


def exact_edge(
    ties: Ties, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int, lead: int
) -> float:
    """Solve by recursion. Each extra card costs about 10x more."""
    if abs(lead) > sum(CARDS_IN[prizes]) + pot:
        return 1.0 if lead > 0 else -1.0
    if mine < yours:
        return -exact_edge(ties, yours, mine, prizes, pot, -lead)
    hands = canonical_hands(mine, yours)
    turns = [Position(*hands, prizes ^ 1 << top, pot + top, ties, lead) for top in CARDS_IN[prizes]]
    return sum(map(_turn_edge, turns)) / len(turns)


@lru_cache(maxsize=1 << 16)
def _turn_edge(position: Position) -> float:
    return solve_matrix(exact_edges(position))[0]
