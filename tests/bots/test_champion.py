import re
import subprocess
import sys
from statistics import mean

import numpy as np
import pytest

from gops import make_view, play_game, play_match
from gops.bots._champion import network
from gops.bots._champion.policy import MultiplayerTurn
from gops.bots._two_player import best_mix
from gops.bots.champion import Champion

SAFE = {"bot": "champion", "params": {"adapt": False}, "name": "safe"}


def share(players, games, play=play_game):
    results = [play(players, seed=seed, strict=True) for seed in range(games)]
    return mean(r.winners.count(r.players[0]) / len(r.winners) for r in results)


@pytest.mark.parametrize("seats", range(2, 8))
def test_it_plays_legally_at_long_and_short_decks_in_games_and_matches(seats):
    table = ["champion", SAFE, "face-value", "face-value", "random", "one-up", "random"][:seats]
    for cards in (1, 2, 3, seats + 2, 11, 13):
        ties = ("carry", "discard")[(cards + seats) % 2]
        assert not play_game(table, cards=cards, ties=ties, seed=cards, strict=True).faults
    for cards in (1, 2, 4):
        assert not play_match(table, cards=cards, target=12, seed=1, strict=True).faults


@pytest.mark.parametrize("seats", [2, 4])
def test_a_seed_repeats_it_even_in_an_instance_that_has_played_before(seats):
    veteran, rivals = Champion(), ["pot-hunter"] * (seats - 1)
    play_game([veteran, "one-up", "random"], seed=1)
    one, other = (play_match([bot, *rivals], target=60, seed=5) for bot in (veteran, Champion))
    assert one.games == other.games


@pytest.mark.parametrize("seats", [2, 3])
def test_joining_late_it_reads_as_much_as_if_it_had_been_there(seats):
    champion, seen = Champion(), []

    def watched(view):
        seen.append((view, view.rng.getstate(), champion.mix(view)))
        return max(seen[-1][2], key=seen[-1][2].get)

    play_game([watched, *["one-up"] * (seats - 1)], seed=2, strict=True)
    for view, rng, mix in (seen[7], seen[3]):
        view.rng.setstate(rng)
        assert champion.mix(view) == mix


@pytest.mark.parametrize("seats", [2, 3])
def test_without_adapt_it_ignores_how_a_position_came_about(seats):
    history = [(prize, (prize + 1, *[prize] * (seats - 1))) for prize in (3, 9, 5, 11)]
    told = make_view(7, history=history, seats=seats)
    bare = make_view(7, hands=told.hands, prizes_left=told.prizes_left, scores=told.scores)
    assert Champion(adapt=False).mix(told) == Champion(adapt=False).mix(bare)
    assert Champion().mix(told) != Champion().mix(bare)
    if seats == 2:
        assert Champion(adapt=False).mix(told) == best_mix(told)


def test_it_punishes_a_habit_that_is_not_a_built_in():
    def thrifty(view):
        wanted = 0 if view.stake < 5 else view.stake + 3
        return next((card for card in view.hand if card >= wanted), view.hand[0])

    assert share(["champion", thrifty], 20) >= 0.85


def test_it_beats_a_table_of_crowds():
    assert share(["champion", "crowd", "crowd", "crowd"], 25) > 0.6


def distances_from_safe_mix(opponents):
    champion, moved = Champion(), []

    def watched(view):
        mix, safe = champion.mix(view), Champion(adapt=False).mix(view)
        moved.append(sum(abs(mix[card] - safe[card]) for card in mix) / 2)
        return view.rng.choices(view.hand, mix.values())[0]

    share([watched, *opponents], 6)
    return moved


@pytest.mark.parametrize("seats", [3, 4, 7])
def test_among_champions_it_stays_near_its_safe_mix(seats):
    moved = distances_from_safe_mix(["champion"] * (seats - 1))
    assert moved[0] == 0
    assert sum(moved) / len(moved) < 0.1


def test_it_exploits_habits_less_if_another_champion_would_bid_alike():
    shared, alone = (
        mean(distances_from_safe_mix(["face-value", "one-up", other]))
        for other in ("champion", SAFE)
    )
    assert shared < 0.6 * alone


def learner(view):
    """A strong player with no habit, whose mixes are not the equilibrium's."""
    logits = 2 * network.run("learner", network.turn_inputs(MultiplayerTurn(view).position))
    return view.rng.choices(view.hand, network.softmax(logits[0, np.subtract(view.hand, 1)]))[0]


def test_it_replies_to_players_that_are_strong_in_another_way():
    assert mean(distances_from_safe_mix([learner, learner])) > 0.3


def test_its_copies_do_not_cancel_each_other():
    assert share(["face-value", *["champion"] * 2], 16) < 1 / 3
    assert share(["random", SAFE, SAFE], 25) < 0.25


def test_in_a_matchs_last_game_it_counts_the_earlier_games_as_points():
    views, mix = [], Champion(adapt=False).mix
    play_match([lambda v: views.append(v) or v.hand[-1], "random", "random"], target=60, seed=1)
    for view, is_last in ((views[-6], True), (views[7], False)):
        points = np.add(view.scores, view.totals).tolist()
        one_game = make_view(
            view.prize, hands=view.hands, prizes_left=view.prizes_left, pot=view.pot, scores=points
        )
        assert (mix(view) == mix(one_game)) == is_last
        assert mix(view) != mix(view.state.view(0))


def test_numpy_is_not_loaded_until_it_sits_down():
    code = "import sys, gops.bots.champion as c; c.Champion(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    "players",
    [
        [],
        ["human", "expert", "champion"],
        ["--level", "1"],
        ["--level", "4", "--seats", "7"],
        ["champion", "level=4", "adapt=false", "--seats", "3"],
    ],
)
def test_the_first_prompt_does_not_wait_for_it(workdir, players):
    code = "import atexit, sys, gops.cli; atexit.register(lambda: print('numpy' in sys.modules));"
    command = [sys.executable, "-c", code + "gops.cli.main()", "play", *players, "--save", "s"]
    screen = subprocess.check_output(command, input="quit\n", text=True, cwd=workdir.folder)
    assert screen.endswith("Your bid: quit\nFalse\n")


def test_a_hint_at_a_table_gives_a_fair_chance_and_changes_nothing(workdir):
    command = ("play", "human", "random", "champion", "random", "--cards", 5, "--seed", 2)
    plain, hinted = (
        workdir.run(*command, typed=f"{word}5\n4\n3\n2\n1\n") for word in ("", "hint\nhint all\n")
    )
    assert 24 <= int(re.search(r"Chance of winning the game: (\d+)", hinted.stdout)[1]) <= 26
    assert plain.stdout.partition("Turn 2")[2] == hinted.stdout.partition("Turn 2")[2] != ""


@pytest.mark.parametrize(
    ("hand", "scores", "chance"),
    [([13], (0, 8, 0), 1), ([13], (0, 9, 0), 0.5), ([1], (8, 0, 0), 0), ([1], (10, 0, 0), 1)],
)
def test_the_chance_is_exact_on_the_last_turn(hand, scores, chance):
    view = make_view(9, hands=[hand, [2], [3]], prizes_left=[], scores=scores)
    assert MultiplayerTurn(view).win_probability() == pytest.approx(chance, abs=1e-9)
