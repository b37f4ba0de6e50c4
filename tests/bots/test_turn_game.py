from functools import partial
from random import Random

import numpy as np
import pytest

from gops import State
from gops.bots._champion import network
from gops.bots._champion.network import Positions
from gops.bots._champion.policy import MultiplayerTurn
from gops.bots._champion.turn_game import SEARCH_STEPS, TurnGame
from gops.bots.champion import Champion

TURN_NETWORK = partial(network.run, "turn")


def random_states(seats, games):
    rng = Random(seats)
    for _ in range(games):
        state = State.new(seats)
        for _ in range(12):
            state = state.turn_up(rng.choice(state.prizes_left))
            yield state
            state = state.play([rng.choice(hand) for hand in state.hands])


def positions_of(states):
    rows = [MultiplayerTurn(state.view(0)).position for state in states]
    return Positions(*map(np.concatenate, zip(*rows, strict=True)))


def mean_regret(game, mixes):
    values = game.action_values(mixes)
    return (np.where(game.legal, values, -np.inf).max(1) - (values * mixes).sum(1)).mean()


@pytest.mark.parametrize("seats", range(3, 8))
def test_the_search_gives_legal_mixes_that_are_nearer_an_equilibrium(seats):
    game = TurnGame(positions_of(random_states(seats, 5)), TURN_NETWORK)
    mixes = game.solve(SEARCH_STEPS[seats])
    assert mixes.sum(1) == pytest.approx(1, abs=1e-5)
    assert not mixes[game.legal == 0].any()
    assert mean_regret(game, mixes) < 0.7 * mean_regret(game, game.first_guess)


@pytest.mark.parametrize("seats", [3, 7])
def test_searching_many_games_at_once_changes_no_mix(seats):
    positions, steps = positions_of(random_states(seats, 1)), SEARCH_STEPS[seats]
    together = TurnGame(positions, TURN_NETWORK).solve(steps)
    for game in range(12):
        alone = TurnGame(positions.rows([game]), TURN_NETWORK).solve(steps)
        assert np.array_equal(alone[..., 0], together[..., game])


@pytest.mark.parametrize("seats", [3, 5])
def test_each_champion_plays_the_mix_that_the_others_expect_of_it(seats):
    for state in list(random_states(seats, 1))[1:]:
        expected = MultiplayerTurn(state.view(0)).safe_mixes().tolist()
        played = [list(Champion(False).mix(state.view(seat)).values()) for seat in range(seats)]
        assert played == expected
