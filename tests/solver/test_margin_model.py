from functools import partial

import numpy as np
import pytest

from gops import Rules
from gops.game.rules import card_set
from gops.solver import margin_model
from gops.solver.position import Position, points_payoffs, solve_payoffs
from tests.solver.best_response import expert_beliefs, points_given_away


def test_the_margin_model_is_small():
    assert margin_model.DATA.stat().st_size <= 5_000_000


def best_reply_by_recursion(rules, values):
    """What the bot that believes `values` gives away, from the very calls that it makes."""
    known = {}

    def worth(mine, yours, prizes, pot):
        if prizes and (mine, yours, prizes, pot) not in known:
            turns = [turn(mine, yours, prizes - {top}, pot + top) for top in prizes]
            known[mine, yours, prizes, pot] = np.mean(turns)
        return known.get((mine, yours, prizes, pot), 0)

    def turn(mine, yours, prizes, stake):
        position = Position(*map(card_set, (mine, yours, prizes)), stake, rules.ties)
        mix = solve_payoffs(position, lambda each: points_payoffs(values, each)).mix
        carried = stake * (rules.ties == "carry")
        return min(
            sum(
                chance
                * (
                    np.sign(bid - reply) * stake
                    + worth(mine - {bid}, yours - {reply}, prizes, carried * (bid == reply))
                )
                for bid, chance in mix.items()
            )
            for reply in yours
        )

    return -worth(*[frozenset(rules.suit)] * 3, 0)


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["carry", "discard"])
def test_an_exact_best_reply_gains_little_on_expert(ties):
    expected = best_reply_by_recursion(Rules(4, ties), partial(margin_model.estimate, ties))
    assert expected > 0
    assert points_given_away(Rules(4, ties), expert_beliefs) == pytest.approx(expected, abs=1e-5)
    assert points_given_away(Rules(7, ties), expert_beliefs) < 0.15
