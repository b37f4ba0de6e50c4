"""Advice for three to seven players. Best play is not known there, so all of it is estimated.

The figures come from `champion`'s networks, and are always chances of winning.
"""

from collections.abc import Iterator, Sequence
from math import fsum
from random import Random

from gops.bots._champion.policy import MultiplayerTurn
from gops.bots.champion import Champion
from gops.coach.advice import Advice, Verdict
from gops.game.contest import Result, Setup
from gops.game.state import Seat, View, new_view
from gops.solver.position import Solution

_REPEATS = 8  # each call of `action_values` samples only a few sets of bids
_USUAL_BID = 0.03  # a card that the mix picks this often has no cost, so a hint is never criticised


def advise_table(view: View) -> Advice:
    """Advise the player who has this view. It draws nothing from `view.rng`."""
    solution = _solution(view)._replace(value=MultiplayerTurn(view).win_probability())
    return Advice(solution, "estimate", "win")


def review_table(result: Result, setup: Setup, seats: Sequence[int]) -> Iterator[Verdict]:
    """Rate each bid of these seats against opponents who play as `champion` does."""
    start = setup.start(len(result.players))
    reviewed = [Seat(seat, start, setup.target, 0) for seat in seats]
    for played, game in enumerate(result.games):
        state = start
        for number, (prize, stake, bids, _) in enumerate(game.plain_turns):
            state = state.turn_up(prize)
            public = (prize, state.pot, game.plain_turns[:number], result.games[:played])
            for seat in reviewed:
                view = new_view(public, state.hands[seat.index], seat)
                advice = Advice(_solution(view), "estimate", "win")
                bid = bids[seat.index]
                yield Verdict(played + 1, number + 1, seat.index, stake, bid, advice, state)
            state = state.play(bids)


def _solution(view: View) -> Solution:
    """A card's cost is how much less often it wins than `champion`'s mix does."""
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
    return Solution(value, mix, costs)
