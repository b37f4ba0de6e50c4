import numpy as np
import pytest

from gops import play_game
from gops.bots._champion import network
from gops.bots._champion.policy import MultiplayerTurn


@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize("seats", range(3, 8))
def test_a_turn_follows_the_rules_of_state(seats, ties):
    views = []

    def recorder(view):
        views.append(view)
        return view.rng.choice(view.hand)

    play_game([recorder, *["face-value"] * (seats - 1)], ties=ties, seed=seats, strict=True)
    rng = np.random.default_rng(seats)
    for view in views:
        bids = np.stack([rng.choice(hand[-3:], 20) for hand in view.hands], 1)  # many ties
        before = MultiplayerTurn(view).position.rows(np.zeros(20, int))
        after = network.play(before, bids - 1)
        for made, gains, pot in zip(bids, after.points - before.points, after.stake, strict=True):
            state = view.state.play(made)
            assert (state.scores, state.pot) == (tuple(gains + view.scores), pot)
