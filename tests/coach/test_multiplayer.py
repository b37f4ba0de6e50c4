import pytest

from gops import State, advise, make_view, play_match
from gops.bots.champion import Champion
from gops.coach.advice import Coach
from gops.coach.review import Reviewer
from gops.game.contest import Setup
from gops.game.rules import Rules


@pytest.mark.parametrize("seats", range(3, 8))
def test_advice_is_champions_mix_with_estimated_chances(seats):
    state = State.new(seats, cards=7).turn_up(7)
    view = state.view(0, seed=1)
    generator, advice = view.rng.getstate(), advise(view)
    assert (advice.bids, advice.exact) == (Champion(adapt=False).mix(view), False)
    assert advice.value == pytest.approx(1 / seats, abs=0.02)
    assert all(0 <= advice.costs[card] <= 1 for card in view.hand)
    assert advice == advise(state) == advise(state, "win")
    assert view.rng.getstate() == generator


def test_the_only_winning_bid_is_found():
    view = make_view(13, hands=[[1, 13], [2, 5], [3, 4]], prizes_left=[1])
    advice = advise(view)
    assert (advice.value, advice.costs[13], advice.costs[1]) == pytest.approx((1, 0, 1), abs=0.05)


def test_no_bid_costs_anything_once_the_game_is_decided():
    view = make_view(
        5, hands=[[1, 7, 13], [2, 5, 6], [3, 4, 8]], prizes_left=[1, 2], scores=[0, 50, 0]
    )
    assert (advise(view).value, advise(view).costs) == (0, {1: 0, 7: 0, 13: 0})


def test_a_review_sees_what_the_player_saw_in_a_match(tmp_path):
    views = []
    players = ["random", lambda view: views.append(view) or view.hand[0], "one-up"]
    result = play_match(players, cards=4, target=12, seed=1)
    reviewer = Reviewer(Coach(tmp_path, print), "win", Setup(Rules(4), 12))
    verdicts = reviewer.verdicts(result, result.players[1:2])
    assert [each.advice.costs for each in verdicts] == [advise(view).costs for view in views]


@pytest.mark.parametrize("cards", [3, 5, 13])
@pytest.mark.parametrize("seats", [3, 4, 7])
def test_a_likely_card_has_no_cost(cards, seats):
    for prize in (1, 2, cards):
        advice = advise(State.new(seats, cards).turn_up(prize))
        named = [card for card in advice.bids if advice.bids[card] >= max(advice.bids.values()) / 2]
        assert [advice.costs[card] for card in named] == [0] * len(named)
