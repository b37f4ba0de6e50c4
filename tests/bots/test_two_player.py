"""Two-player play from the fitted estimate of the chance of winning."""

import hashlib
from functools import cache

import numpy as np
import pytest

from gops import Rules, State, make_view, play_game, play_match
from gops.bots._two_player import best_mix, payoffs
from gops.solver import win_model
from gops.solver.matrix_game import solve_matrix
from tests.conftest import ROOT
from tests.solver.best_response_for_win import best_reply_score, champion_beliefs

TIES = ["carry", "discard"]


def duel(view):
    mix = best_mix(view)
    return view.rng.choices(list(mix), list(mix.values()))[0]


def test_its_estimate_finds_nothing_to_gain_from_the_opening_in_the_docs():
    page = (ROOT / "docs/reference/openings.md").read_text("utf-8")
    rows = page.partition("To win the game")[2].split("```")[1].splitlines()[3:]
    assert len(rows) == 13
    for prize, row in enumerate(rows, 1):
        mix = np.array([0 if cell == "." else int(cell) for cell in row.split()[1:]])
        chances = mix / mix.sum() @ payoffs(State.new().turn_up(prize).view(0))
        assert chances.min() > 0.497


def best_reply_by_recursion(rules):
    """What the best reply scores, from the very calls that the bot makes."""

    @cache
    def score(state):
        if state.over:
            return (1 + np.sign(state.scores[1] - state.scores[0])) / 2
        if state.prize is None:
            return np.mean([score(state.turn_up(prize)) for prize in state.prizes_left])
        mix = best_mix(state.view(0)) if len(state.hands[0]) > 1 else {state.hands[0][0]: 1}
        return max(
            sum(chance * score(state.play([bid, reply])) for bid, chance in mix.items())
            for reply in state.hands[1]
        )

    return score(State.new(2, rules.cards, rules.ties))


@pytest.mark.slow
@pytest.mark.parametrize("ties", TIES)
def test_an_exact_best_reply_gains_little(ties):
    measured = best_reply_score(Rules(4, ties), champion_beliefs)
    assert measured == pytest.approx(best_reply_by_recursion(Rules(4, ties)), abs=1e-6)
    assert 0.5 < best_reply_score(Rules(6, ties), champion_beliefs) < 0.515


@pytest.mark.parametrize("ties", TIES)
def test_the_matrix_has_every_card_and_agrees_with_the_mix(ties):
    def bid(view):
        matrix, mix = np.array(payoffs(view)), best_mix(view)
        assert matrix.shape == (len(view.hand), len(view.hand))
        assert -0.001 < matrix.min() <= matrix.max() < 1.001
        worst = min(np.array([mix.get(card, 0) for card in view.hand]) @ matrix)
        assert worst == pytest.approx(solve_matrix(matrix.tolist())[0], abs=1e-5)
        return view.rng.choice(view.hand)

    assert play_match([bid, bid], target=100, ties=ties, seed=1, strict=True).complete


def test_points_decide_between_bids_that_are_sure_to_win():
    for scores in ((60, 0), (0, 60)):
        view = make_view(12, hands=[(1, 13), (2, 12)], prizes_left=[1], scores=scores)
        assert best_mix(view) == {13: 1}


def test_a_seed_gives_the_same_games_on_any_processor():
    games = [play_game([duel, duel], ties=ties, seed=1).games for ties in TIES]
    games += [play_match([duel, duel], seed=1).games]
    bids = repr([[game.bids for game in contest] for contest in games])
    assert hashlib.sha256(bids.encode()).hexdigest()[:12] == "9f8f7543965f"


def test_the_data_is_small():
    assert win_model.DATA.stat().st_size < 4_000_000
