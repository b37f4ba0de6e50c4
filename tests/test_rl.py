import copy
import pickle
import subprocess
import sys
import warnings
from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gops import Bot, State, rl
from gops.rl import observe
from tests.conftest import posix_only


def parallel_env(*arguments, **options):
    pytest.importorskip("pettingzoo")  # which the newest Python lacks
    return rl.parallel_env(*arguments, **options)


def pettingzoo(module):
    return pytest.importorskip(f"pettingzoo.{module}")


COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
NOISY = "import numpy as np\ndef bid(view): return int(np.random.choice(view.hand))"
PROGRAM = """
import json, random, sys
for line in map(json.loads, sys.stdin):
    if not line["history"]:
        random.seed(line["seed"])
    print(random.choice(line["hand"]), flush=True)
"""


class Counting(Bot):
    turns = 0

    def bid(self, view):
        self.turns += 1
        return view.hand[(self.turns + view.rng.randrange(13)) % len(view.hand)]


def make(**options):
    return gymnasium.make("gops.rl:Gops-v0", **options)


def episode(env, seed, choose=lambda mask: int(mask.argmax())):
    seen, info = env.reset(seed=seed)
    steps, over = [], False
    while not over:
        before = seen.tolist()
        seen, reward, over, truncated, info = env.step(choose(info["action_mask"]))
        assert not truncated
        assert env.observation_space.contains(seen)
        assert list(env.action_masks()) == list(info["action_mask"])
        steps.append((before, reward))
    return steps, seen


@pytest.mark.parametrize("seats", range(2, 8))
@pytest.mark.parametrize(
    "options", [{}, {"cards": 4, "ties": "discard", "reward": "points", "render_mode": "ansi"}]
)
def test_both_libraries_own_tests_pass(seats, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pettingzoo("test").parallel_api_test(parallel_env(seats, **options), num_cycles=30)
        pettingzoo("test").parallel_seed_test(lambda: parallel_env(seats, **options))
        check_env(make(opponents=["random"] * (seats - 1), **options))


@pytest.mark.filterwarnings("ignore")  # it advises against any observation that holds a mask
def test_it_can_be_played_in_turns():
    pettingzoo("test").api_test(pettingzoo("utils").parallel_to_aec(parallel_env(3)), num_cycles=30)


def test_a_seed_repeats_a_run_of_games_and_the_opponents_chance():
    def games(seed):
        env = make(opponents=["random", {"bot": "one-up", "params": {"by": 2}}, "pot-hunter"])
        return [episode(env, each)[0] for each in (seed, None, None)]

    assert games(1) == games(1) != games(2)
    assert games(1)[0] != games(1)[1]


@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("seats", [2, 3, 7])
def test_each_seat_sees_what_observe_gives_and_is_paid_by_the_rules(seats, reward):
    env, rng = parallel_env(seats, cards=4, reward=reward), Random(1)
    for seed in range(25):
        seen, state, paid = env.reset(seed=seed)[0], State.new(seats, 4), np.zeros(seats)
        while env.agents:
            state = state.turn_up(int(seen["player_0"]["observation"][:4].argmax()) + 1)
            for seat, agent in enumerate(env.agents):
                assert np.array_equal(seen[agent]["observation"], observe(state.view(seat)))
                assert tuple(np.flatnonzero(seen[agent]["action_mask"]) + 1) == state.hands[seat]
            bids = [rng.choice(hand) for hand in state.hands]
            seen, rewards, *_ = env.step({f"player_{n}": bid - 1 for n, bid in enumerate(bids)})
            state, paid = state.play(bids), paid + list(rewards.values())
        top = 1 if len(state.winners) == 1 else 0
        for_win = tuple(top if seat in state.winners else -1 for seat in range(seats))
        assert tuple(paid) == (for_win if reward == "win" else state.scores)


def test_the_observation_is_laid_out_as_the_docs_say():
    state = State.new(2, 4).turn_up(1).play([4, 1]).turn_up(2).play([2, 2]).turn_up(3)
    cards = [0, 0, 1, 0] + [0, 0, 0, 1] + [0, 0, 1, 1] + [1, 0, 1, 0]  # noqa: RUF005
    assert observe(state.view(1)).tolist() == pytest.approx([*cards, 0.5, 0.2, 0, 0.1])


def test_a_spent_card_bids_the_nearest_and_an_opponent_is_made_afresh_for_each_game():
    watched = []

    class Watcher(Bot):
        def __init__(self):
            watched.append([])

        def bid(self, view):
            watched[-1][:] = [turn.bids[1] for turn in view.history]
            return view.hand[0]

    env = make(opponents=[Watcher], cards=6)
    episode(env, 1, lambda mask: 2)
    episode(env, 1, lambda mask: np.array(5))
    assert watched == [[3, 2, 4, 1, 5], [6, 5, 4, 3, 2]]


def test_an_opponent_in_a_process_of_its_own_plays_as_it_does_here(workdir):
    workdir.write("bots/step.txt", "1")
    workdir.write("bots/apart.py", "def bid(view): return view.hand[-int(open('step.txt').read())]")
    with make(opponents=["apart"]) as env:
        for seed in (1, 2):
            here = make(opponents=[lambda view: view.hand[-1]])
            assert episode(env, seed)[0] == episode(here, seed)[0]


def rest_of_game(env):
    steps = [env.step(0)]
    while not steps[-1][2]:
        steps.append(env.step(0))
    return [step[0].tolist() for step in steps]


def parallel_game(env):
    steps = []
    while env.agents:
        steps.append(env.step(dict.fromkeys(env.agents, 0))[0]["player_0"]["observation"].tolist())
    return steps


def test_a_seed_repeats_an_opponent_that_uses_numpy(workdir):
    workdir.write("noisy.py", NOISY)
    first, second = (make(opponents=["noisy.py"]) for _ in range(2))
    assert episode(first, 1)[0] == episode(second, 1)[0] == episode(first, 1)[0]


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize(
    ("new", "play"),
    [(parallel_env, parallel_game), (lambda: make(opponents=["one-up"]), rest_of_game)],
)
def test_copies_get_different_deals_unless_a_seed_was_given(copier, new, play):
    def different_games(env):
        copies = [env, *(copier(env) for _ in range(3))]
        return len({str(play(each)) for each in copies if each.reset()})

    env = new()
    assert different_games(env) == 4
    assert different_games(env) == 4  # now that it has played
    env.reset(seed=1)
    assert different_games(env) == 1


def test_a_generator_that_the_caller_sets_is_used():
    first, second = (make(opponents=["random"]) for _ in range(2))
    first.np_random = np.random.default_rng(3)
    assert episode(first, None)[0] == episode(second, 3)[0]


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_in_mid_game_plays_on_as_the_original_does(workdir, monkeypatch, copier):
    workdir.write("noisy.py", NOISY)
    workdir.write("program.py", PROGRAM)
    program = {"command": [sys.executable, "program.py"]}
    with make(opponents=["noisy.py", program, "random", Counting, Counting()]) as env:
        env.reset(seed=1)
        for action in (5, 2, 9):
            env.step(action)
        workdir.write("noisy.py", "an edit that must not reach the copy")
        monkeypatch.chdir(workdir.folder.parent)
        with copier(copier(env)) as twin:
            assert rest_of_game(twin) == rest_of_game(env)
            assert episode(twin, None)[0] == episode(env, None)[0]
    env = parallel_env()
    env.reset()
    env.step({"player_0": 1, "player_1": 2})
    assert parallel_game(copier(env)) == parallel_game(env)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forks_of_one_environment_get_their_own_deals_and_programs(workdir):
    workdir.write("program.py", "open('starts', 'a').write('x')" + PROGRAM)
    with make(opponents=[{"command": [sys.executable, "program.py"]}]) as env:
        before = episode(env, None)
        envs = gymnasium.vector.AsyncVectorEnv([lambda: env] * 2, context="fork")
        envs.reset()
        prizes = np.array([envs.step(np.array([0, 0]))[0][:, :13] for _ in range(12)])
        envs.close()
        assert not np.array_equal(prizes[:, 0], prizes[:, 1])
        assert (workdir / "starts").read_text() == "xxx"
        assert len(episode(env, None)[0]) == len(before[0])


def test_rendering_shows_the_position_as_text():
    pettingzoo("test").render_test(
        lambda render_mode: pettingzoo("utils").parallel_to_aec(
            parallel_env(render_mode=render_mode)
        )
    )
    env = make(opponents=[{"bot": "face-value", "name": "a\x1bb"}], cards=1, render_mode="ansi")
    env.reset()
    assert env.render().startswith("Prize 1, pot 0. Face down: none\n")
    env.step(0)
    lines = env.render().splitlines()
    assert (lines[0], lines[-1].split()) == ("The game is over.", [r"a\x1bb", "0", "1"])
    with pytest.warns(UserWarning, match="render_mode"):
        assert parallel_env().render() is None


def test_the_mode_for_humans_prints_each_position(capsys):
    episode(make(opponents=["random"], cards=3, render_mode="human"), 1)
    shown = capsys.readouterr().out
    assert (shown.count("Prize"), shown.count("The game is over")) == (3, 1)


def test_bad_input_and_a_faulty_opponent_raise():
    for options in (
        {"seats": 8},
        {"cards": 14},
        {"ties": "split"},
        {"reward": "margin"},
        {"render_mode": "rgb_array"},
    ):
        with pytest.raises(ValueError, match="not"):
            parallel_env(**options)
    for opponents in ([], "random", ["nobody"]):
        with pytest.raises(ValueError, match=r"not|no bot"):
            make(opponents=opponents)
    env = parallel_env(cards=1)
    env.reset()
    for actions in ({"player_0": 0}, *({"player_0": 0, "player_1": bad} for bad in (-1, 1, 0.0))):
        with pytest.raises(ValueError, match="action"):
            env.step(actions)
    env.step({"player_0": 0, "player_1": 0})
    with pytest.raises(ValueError, match="call reset"):
        env.step({})
    with pytest.raises(ValueError, match="call reset"):
        make().step(0)
    with pytest.raises(ValueError, match="returned 99"):
        episode(make(opponents=[lambda view: 99]), 1)
    with pytest.raises(AttributeError):
        episode(make(opponents=[lambda view: view.hnad]), 1)


def test_without_the_extra_it_says_what_to_install():
    for missing, reached in (("gymnasium", ""), ("pettingzoo", "Gymnasium works\n")):
        script = f"import sys; sys.modules['{missing}'] = None; import gops.rl"
        script += "; gops.rl.GopsEnv().reset(); print('Gymnasium works'); gops.rl.parallel_env()"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert (done.stdout, 'pip install -e ".[rl]"' in done.stderr) == (reached, True)
