"""Advice for three to seven players. Best play is not known there, so all of it is estimated.

The figures come from `champion`'s networks, and are always chances of winning.
"""

from math import fsum
from random import Random

from gops.bots._champion.policy import MultiplayerTurn
from gops.bots.champion import Champion
from gops.game.state import View
from gops.solver.position import Solution

_REPEATS = 8  # each call of `action_values` samples only a few sets of bids
_USUAL_BID = 0.03  # a card that the mix picks this often has no cost


def solve_turn(view: View, with_value: bool) -> Solution:
    """A card's cost is how much less often it wins than `champion`'s mix does.

    Without `with_value`, the position's own value is rougher, which saves time.
    """
    turn, mix = MultiplayerTurn(view), Champion(adapt=False).mix(view)
    if turn.is_decided or len(view.hand) == 1:
        return Solution(turn.win_probability(), mix, dict.fromkeys(view.hand, 0.0))
    theirs, rng = turn.safe_mixes()[1:], Random(0)
    samples = [turn.action_values(theirs, rng).tolist() for _ in range(_REPEATS)]
    values = {card: fsum(each) / _REPEATS for card, *each in zip(view.hand, *samples, strict=True)}
    value = fsum(mix[card] * values[card] for card in view.hand)
    costs = {
        card: max(value - values[card], 0.0) if mix[card] < _USUAL_BID else 0.0
        for card in view.hand
    }
    return Solution(turn.win_probability() if with_value else value, mix, costs)
