import numpy as np
import pytest

from gops import Rules, advise, make_view, play_game, play_match
from gops.coach.advice import Coach, checked_position, possible_leads
from gops.coach.review import Reviewer
from gops.display.cards import read_card
from gops.errors import InputError
from gops.game.contest import Setup
from tests.solver import reference, reference_win


def test_advise_gives_the_published_value(workdir):
    position = "advise --hand 2,4 --opponent A,3 --prize K --prizes-left Q --ties discard"
    assert workdir.json(*position.split()) == {
        "value": 12.52,
        "exact": True,
        "bids": {"2": 0.48, "4": 0.52},
    }


@pytest.mark.parametrize(
    ("position", "why"),
    [
        (([2, 2], [1, 3], 13, [12], 0, "carry"), "the 2 is in your hand twice"),
        (([2, 4], [1], 13, [12], 0, "carry"), "same size"),
        (([2, 4], [1, 3], 13, [], 0, "carry"), "prizes left must be 1, not 0"),
        (([2, 4], [1, 3], 13, [13], 0, "carry"), "the 13 is in the prizes twice"),
        (([], [], 13, [], 0, "carry"), "empty"),
        (([2], [1], 13, [], -1, "carry"), "negative"),
        (([2], [1], 13, [], 3, "discard"), "never a pot"),
        (([2], [1], 13, [], 500, "carry"), "a pot of 500 is impossible"),
        (([2], [1], 1, [], 1, "carry"), "a pot of 1 is impossible"),
        (([*range(1, 13)], [*range(2, 14)], 1, [*range(2, 13)], 13, "carry"), "needs a tie"),
    ],
)
def test_an_impossible_position_is_told_why(position, why):
    with pytest.raises(InputError, match=why):
        checked_position(*position)


def test_every_position_of_a_real_game_is_possible():
    def bid(view):
        checked_position(*view.hands, view.prize, view.prizes_left, view.pot, "carry")
        return view.rng.choice(view.hand[:2])

    assert not any(play_game([bid, bid], seed=seed).faults for seed in range(30))


def test_review_blames_neither_a_best_bid_nor_bad_luck(tmp_path):
    games = [play_game(["random", "random"], cards=4, seed=seed).games[0] for seed in range(12)]
    result = play_game(["random", "random"], cards=4)._replace(games=tuple(games))
    verdicts = Reviewer(Coach(tmp_path, print), "points", Setup(Rules(4))).verdicts(result)
    for verdict in verdicts:
        game, done = games[verdict.game - 1], verdict.turn - 1
        mine, yours = (tuple(sorted(game.bids[s][done:])) for s in (verdict.seat, 1 - verdict.seat))
        payoffs = reference.payoffs(
            mine, yours, tuple(sorted(game.prizes[done + 1 :])), verdict.state.stake, "carry"
        )
        value, row = reference.game_value(payoffs), payoffs[mine.index(verdict.bid)]
        assert verdict.cost <= value - np.min(row) + 1e-6
        assert verdict.cost >= value - np.max(row) - 0.005
        assert not (verdict.cost and verdict.bid in verdict.advice.solution.mix)
    assert any(verdict.cost > 0.5 for verdict in verdicts)


def test_review_marks_the_worst_bid_and_totals_each_player(workdir):
    workdir.run(
        "play", "human:Player One", "expert", "--prizes", "1-K", "--seed", 1, typed="K\n2\nquit\n"
    )
    human, expert = workdir.json("replay", "--review")["review"]
    assert (expert["total"], human["bids"][0]["exact"]) == (0, False)
    assert human["total"] == pytest.approx(sum(bid["cost"] for bid in human["bids"]), abs=1e-3)
    assert human["bids"][0]["cost"] > 5
    shown = workdir.run("replay", "--review", "--full", "--goal", "points").stdout
    (worst,) = [line for line in shown.splitlines() if " !" in line]
    assert worst.split()[:3] == ["1", "1", "K"]
    assert human["bids"][0]["best"][str(read_card(worst.split()[4]))] > 0


LAST_TWO = ("advise", "--hand", "2,4", "--opponent", "A,3", "--prize", "K", "--prizes-left", "Q")


def test_advise_for_the_win_counts_the_lead(workdir):
    level = workdir.json(*LAST_TWO, "--goal", "win")
    assert level == {"value": 1, "exact": True, "bids": {"2": 0, "4": 1}}
    assert workdir.json(*LAST_TWO, "--goal", "win", "--lead", -2)["value"] == 0.5
    assert "--lead is ignored" in workdir.run(*LAST_TWO, "--lead", 2).stderr


def test_advise_refuses_a_lead_that_no_game_has(workdir):
    odd = workdir.run(*LAST_TWO, "--goal", "win", "--lead", 1, status=2)
    assert "is 0 or 2" in odd.stderr
    assert "is 66" in workdir.run(*LAST_TWO, "--goal", "win", "--lead", 10**30, status=2).stderr
    assert "add --lead" in workdir.run(*LAST_TWO[:-1], "J", "--goal", "win", status=2).stderr


@pytest.mark.parametrize("ties", ["carry", "discard"])
def test_every_lead_of_a_real_game_is_possible(ties):
    def bid(view):
        position, cards = checked_position(
            *view.hands, view.prize, view.prizes_left, view.pot, ties
        )
        assert view.scores[0] - view.scores[1] in possible_leads(position, view.pot, cards)
        return view.rng.choice(view.hand[:2])

    for cards in (3, 8, 13):
        play_game([bid, bid], cards=cards, ties=ties, seed=cards, strict=True)


def test_advice_for_the_win_agrees_with_the_unreduced_solver(workdir):
    def bid(view):
        lead = view.scores[0] - view.scores[1]
        turn = (*view.hands, view.prizes_left, view.stake, lead, "carry")
        advice = advise(view, goal="win")
        assert advice.exact
        assert advice.value == pytest.approx(reference_win.turn_chance(*turn), abs=1e-7)
        assert not any(advice.costs[card] for card, chance in advice.bids.items() if chance)
        return view.rng.choice(view.hand)

    for seed in range(5):
        play_game([bid, bid], cards=4, seed=seed, strict=True)
    with pytest.raises(ValueError, match="'points' or 'win'"):
        advise(make_view(1), goal="glory")


def test_a_decided_game_is_advised_for_points(workdir):
    for scores, value in (((60, 0), 1), ((0, 60), 0)):
        advice = advise(
            make_view(12, hands=[(1, 13), (2, 12)], prizes_left=[1], scores=scores), goal="win"
        )
        assert (advice.value, advice.bids) == (value, {1: 0, 13: 1})


def test_hint_and_review_give_the_chance_of_winning(workdir):
    played = workdir.run(
        "play",
        "human:Player One",
        "expert",
        "--prizes",
        "1-K",
        "--seed",
        1,
        typed="hint all\nK\nquit\n",
    )
    assert "Chance of winning the game: 50.0% (estimated" in played.stdout
    human, _ = workdir.json("replay", "--review", "--goal", "win")["review"]
    assert 0.1 < human["total"] < 0.5
    shown = workdir.run("replay", "--review", "--full", "--goal", "win").stdout
    assert f"Player One gave away {human['total']:.2%} in all." in shown


def test_a_match_is_reviewed_for_the_match(tmp_path):
    result = play_match(["one-up", "face-value"], cards=5, target=12, seed=1)
    firsts = {}
    for target in (None, 12):
        verdicts = Reviewer(Coach(tmp_path, print), "win", Setup(Rules(5), target)).verdicts(result)
        firsts[target] = next(v.advice for v in verdicts if (v.game, v.turn) == (2, 1))
    assert (firsts[None].exact, firsts[None].value) == (True, pytest.approx(0.5))
    assert not firsts[12].exact
    assert firsts[12].value > 0.9
