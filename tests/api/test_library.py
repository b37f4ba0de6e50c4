"""gops from Python: the same answers as the commands give, and no trace left in the caller."""

import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import gops
from gops import Bot, State, advise, make_view, play_game, play_match, read_record, run_tournament

TYPO = "def bid(view):\n    return view.hnad[0]"


@pytest.mark.parametrize("play", [play_game, play_match])
def test_a_typo_warns_or_with_strict_raises(workdir, play):
    workdir.write("bots/typo.py", TYPO)
    with pytest.warns(RuntimeWarning, match=r"typo forfeits .* bots/typo.py:2: Attr") as warned:
        assert play(["typo", "random"]).winners == ("random",)
    assert warned[0].filename == __file__
    with pytest.raises(ValueError, match=r"bots/typo\.py:2: AttributeError"):
        play(["typo", "random"], strict=True)
    with pytest.raises(AttributeError, match="hnad"):
        play([lambda view: view.hnad, "random"], strict=True)
    with pytest.raises(ValueError, match="bid returned 99"):
        play([lambda view: 99, "random"], strict=True)


def test_a_player_may_be_an_entry_with_params():
    class Stepper(Bot):
        def __init__(self, by: int):
            self.by = by

        def bid(self, view):
            return (view.prize + self.by - 1) % 13 + 1

    entries = [
        {"bot": "one-up", "params": {"by": 2}, "name": "two"},
        {"bot": Stepper, "params": {"by": 2}},
    ]
    result = play_game(entries, strict=True)
    assert (result.players, result.totals) == (("two", "Stepper"), (0, 0))
    for entry, cause in [
        ({"bot": "one-up", "parms": {}}, "did you mean 'params'"),
        ({"bot": "one-up", "params": {"bye": 2}}, "did you mean 'by'"),
        ({"bot": Stepper, "params": {"by": "x"}}, "whole number"),
        ({"name": "x"}, "a 'bot'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            play_game([entry, "random"])


def test_params_on_the_command_line_are_words_and_a_file_of_that_name_wins(workdir):
    shows = "def bid(view, **params):\n    print(params)\n    return 1"
    workdir.write("bots/shows.py", shows)
    words = ["n=2", "x=0.5", "on=true", "s=a: b", "q='7'", "l=[1, {2: x}]", "e="]
    printed = workdir.run("play", "shows", *words, "random", "--cards", 1).stdout
    expected = {"n": 2, "x": 0.5, "on": True, "s": "a: b", "q": "7", "l": [1, {2: "x"}], "e": ""}
    assert str(expected) in printed
    workdir.write("by=2.py", shows)
    assert workdir.json("play", "one-up", "by=2.py", "--cards", 1)["players"] == ["one-up", "by=2"]
    assert "after its bot" in workdir.run("play", "by=2", "one-up", status=2).stderr


def test_advice_is_for_seat_0_of_a_view_or_a_state(workdir):
    view = make_view(13, hands=[[2, 4], [1, 3]], prizes_left=[12])
    advice = advise(view)
    assert (advice.value, advice.exact) == (pytest.approx(12.52), True)
    assert (advice.bids, advice.costs) == (pytest.approx({2: 0.48, 4: 0.52}), {2: 0, 4: 0})
    assert advise(view.state.view(1)).value == pytest.approx(-12.52)
    opening = advise(State.new().turn_up(1))
    assert (opening.exact, opening.bids[13], opening.costs[13] > 5) == (False, 0, True)
    for wrong in (State.new(), State.new(3), "x"):
        with pytest.raises(ValueError, match=r"prize|View"):
            advise(wrong)


def test_a_mapping_or_a_file_gives_what_the_command_does(workdir):
    workdir.write("bots/typo.py", "def bid(view, label: str):\n    return int(label[:2])")
    bots = ["random", {"bot": "one-up", "params": {"by": np.int64(2)}}]
    bots.append({"bot": Path("bots/typo.py"), "params": {"label": "1e3"}})
    result = run_tournament({"name": "t", "games": 5, "bots": bots}, seed=3, jobs=1, out="out")
    entries = "[random, {bot: one-up, params: {by: 2}}, {bot: typo, params: {label: 1e3}}]"
    printed = workdir.tournament(f"games: 5\nbots: {entries}", "--seed", 3)
    assert run_tournament("t.yaml", seed=3, jobs=1).to_dict() == printed
    assert result.to_dict() | {"faults": []} == printed | {"faults": []}
    (fault,) = result.faults
    (again,) = workdir.replay_faults(fault.reproduce)
    assert again["message"] == fault.message == printed["faults"][0]["message"]

    contests = list(read_record("out"))
    assert contests[0].games[0].prizes == play_game(bots[:2], seed=contests[0].seed).games[0].prizes
    assert len(contests) == result.played == 15
    returned = [result, result.standings[0], fault, contests[-1], *contests[-1].faults]
    for each in (*returned, contests[0].games[0], advise(make_view(1, cards=1))):
        assert getattr(gops, type(each).__name__) is type(each)


@pytest.mark.parametrize(
    ("config", "options", "cause"),
    [
        ({"bots": ["randon", "random"]}, {}, "config: there is no bot called 'randon'"),
        ({"bots": ["random", print]}, {}, "cannot be in a YAML file"),
        ({"bots": ["random", "one-up"], "gmaes": 1}, {}, "did you mean 'games'"),
        ("none.yaml", {}, "No such file"),
        (5, {}, "must be a path"),
        ({}, {"jobs": 0}, "jobs must be"),
        ({}, {"seed": -1}, "seed must be"),
        ({}, {"resume": True}, "resume needs out"),
    ],
)
def test_bad_input_is_a_value_error_that_names_no_flag(workdir, config, options, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        run_tournament(config, **options)
    assert "--" not in str(raised.value)


def test_games_in_many_threads_are_each_their_own(workdir):
    workdir.write("bots/_lib.py", "import random\ndef pick(hand): return random.choice(hand)")
    workdir.write("bots/b.py", "def bid(view):\n    import _lib\n    return _lib.pick(view.hand)")
    expected, got = [play_game(["b", "b"], seed=seed) for seed in range(2)], []

    def play():
        got.append([play_game(["b", "b"], seed=seed) for seed in range(2)])

    threads = [threading.Thread(target=play) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert got == [expected] * 4


def test_a_script_needs_no_main_guard_and_finds_its_process_as_it_left_it(workdir):
    workdir.write("bots/b.py", "import os, random\ndef bid(view): return random.choice(view.hand)")
    workdir.write(
        "script.py",
        """
        import logging, os, random, signal, sys, threading, warnings
        import numpy, psutil, tabulate
        import gops

        def everything():
            handlers = [signal.getsignal(each) for each in signal.valid_signals()]
            return (
                os.getcwd(), dict(os.environ), sys.path[:], sys.meta_path[:], sys.stdout, handlers,
                random.getstate(), warnings.filters[:], logging.root.manager.disable, open,
                tabulate.MIN_PADDING, threading.active_count(), psutil.Process().children(),
                "b" in sys.modules, "gops.cli" in sys.modules,
            )

        def work():
            gops.play_game(["b", "expert"])
            gops.run_tournament({"games": 3, "bots": ["b", "random"]}, out="out")
            gops.advise(gops.make_view(3))
            print(len(list(gops.read_record("out"))))

        before = everything()
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        print([after for was, after in zip(before, everything()) if after != was])
        """,
    )
    shown = workdir.run("script.py", command=[sys.executable])
    assert (shown.stdout, shown.stderr) == ("3\n[]\n", "")


def test_a_bots_relative_data_file_is_found_from_python_too(workdir):
    workdir.write("class/end.txt", "-1")
    workdir.write("class/b.py", "def bid(view): return view.hand[int(open('end.txt').read())]")
    assert play_game(["class/b.py", "random"], strict=True).games[0].bids[0][0] == 13
