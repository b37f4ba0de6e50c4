from itertools import product
from math import prod

import numpy as np
import pytest

from gops.bots._champion.turn_game import TrickProbabilities
from gops.game.rules import turn_winner


def random_mixes(seats):
    """Each seat bids one of three cards. They come from five, so that many bids tie."""
    rng, mixes = np.random.default_rng(seats), np.zeros((seats, 13, 1))
    for mix in mixes:
        mix[rng.choice([0, 1, 6, 11, 12], 3, False), 0] = rng.dirichlet([1] * 3)
    return mixes


def chances_by_counting(their_mixes, ties):
    chances = np.zeros(13)
    for bids in product(*map(np.flatnonzero, their_mixes)):
        chance = prod(mix[bid, 0] for mix, bid in zip(their_mixes, bids, strict=True))
        for card in range(13):
            chances[card] += chance * (turn_winner([bid + 1 for bid in (card, *bids)], ties) == 0)
    return pytest.approx(chances, abs=1e-12)


@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize("seats", range(3, 8))
def test_the_chance_of_taking_the_stake_is_that_of_every_set_of_bids(seats, ties):
    mixes = random_mixes(seats)
    tricks = TrickProbabilities(mixes, np.array([ties == "discard"]))
    for seat in (0, seats - 1):
        theirs = np.delete(mixes, seat, 0)
        assert tricks.against_all()[seat, :, 0] == chances_by_counting(theirs, ties)
        theirs = np.delete(mixes, [seat, 1], 0)
        assert tricks.against_all_but_one()[1, seat, :, 0] == chances_by_counting(theirs, ties)


@pytest.mark.parametrize("discard", [False, True])
@pytest.mark.parametrize("seats", range(3, 8))
def test_the_gradient_predicts_a_small_change(seats, discard):
    mixes, discard = random_mixes(seats), np.array([discard])
    weights, direction = np.random.default_rng(0).normal(size=(2, *mixes.shape))
    before, after = (
        (TrickProbabilities(mixes + step * direction, discard).against_all() * weights).sum()
        for step in (-1e-6, 1e-6)
    )
    gradient = TrickProbabilities(mixes, discard).gradient(weights)
    assert (gradient * direction).sum() == pytest.approx((after - before) / 2e-6, rel=1e-6)
