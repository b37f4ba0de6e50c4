import numpy as np
import pytest

pytest.importorskip("torch")

from gops import Rules, State
from gops.bots._champion.network import CARD_MASKS, play, turn_up
from gops.game.rules import CARDS_IN
from gops.training import self_play


@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize("cards", [2, 4, 13])
@pytest.mark.parametrize("seats", range(3, 8))
def test_whole_games_follow_the_rules_of_state(seats, cards, ties):
    rng, shift = np.random.default_rng(seats), 13 - cards
    games = self_play.new_games(30, seats, Rules(cards, ties))
    states = [State.new(seats, cards, ties)] * 30
    while not self_play.is_last_turn(games):
        prizes = self_play.sample(rng, CARD_MASKS[games.prizes])
        bids = self_play.sample(rng, CARD_MASKS[games.hands] * 3.0 ** np.arange(13))  # many ties
        games = play(turn_up(games, prizes), bids)
        steps = zip(states, prizes + 1, bids + 1 - shift, strict=True)
        states = [state.turn_up(prize).play(made) for state, prize, made in steps]
        for state, hands, points, left, pot in zip(states, *games[:4], strict=True):
            assert state.hands == tuple(CARDS_IN[hand >> shift << 1] for hand in hands)
            assert (state.scores, state.pot) == (tuple(points), pot)
            assert state.prizes_left == CARDS_IN[left << 1]
    for state, rewards in zip(states, self_play.rewards(games), strict=True):
        end = state.turn_up(state.prizes_left[0]).play([hand[0] for hand in state.hands])
        shares = [(seat in end.winners) / len(end.winners) for seat in range(seats)]
        assert rewards == pytest.approx(shares, abs=1e-6)


def test_training_games_always_leave_a_choice_and_a_card_for_each_prize():
    rng = np.random.default_rng(0)
    for _ in range(200):
        games = self_play.training_games(rng, 4, 3)
        (size,) = set(CARD_MASKS[games.prizes].sum(-1))
        assert size >= 2
        assert (CARD_MASKS[games.hands].sum(-1) == size).all()
