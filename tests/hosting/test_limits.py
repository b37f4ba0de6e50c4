"""One system of limits for play and tournaments, and what is said about time."""

import csv
import pickle
import re
import time

import psutil
import pytest

from gops import read_record, run_tournament
from gops.hosting.limits import Timer
from tests.conftest import posix_only, wait_for

NAPS = "import time\ndef bid(view, nap=0.1):\n    time.sleep(nap)\n    return view.prize"


def sole_fault(workdir, source, config):
    workdir.write("bots/b.py", source)
    workdir.write("t.yaml", f"seed: 1\nbots: [b, random]\n{config}")
    (fault,) = run_tournament("t.yaml", jobs=1).faults
    assert [again["message"] for again in workdir.replay_faults(fault.reproduce)] == [fault.message]
    return fault


@pytest.mark.slow
def test_game_seconds_bounds_all_of_a_games_bids_and_starts_afresh_with_each_game(workdir):
    fault = sole_fault(workdir, NAPS, "games: 1\nlimits: {game_seconds: 0.3}")
    assert (fault.kind, fault.message) == (
        "timeout",
        "bots/b.py:2: took more than 0.3 s in one game",
    )
    config = {"matches": 1, "rules": {"cards": 1}, "limits": {"game_seconds": 0.5}}
    assert not run_tournament(config | {"bots": ["b", "random"]}, jobs=1).faults


def test_a_harmless_bot_is_held_to_game_seconds_too(workdir):
    busy = "def bid(view):\n    sum(range(3_000_000))\n    return view.prize"
    assert (
        "in one game" in sole_fault(workdir, busy, "games: 1\nlimits: {game_seconds: 0.05}").message
    )


@posix_only
def test_a_bot_with_an_alarm_of_its_own_is_caught_at_the_same_line_again(workdir):
    source = """
        import signal
        def bid(view):
            signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
            signal.alarm(1), signal.alarm(0)
            while True:
                try: pass
                except BaseException: pass
        """
    fault = sole_fault(workdir, source, "games: 1\nlimits: {bid_seconds: 0.2}")
    assert fault.message.startswith("bots/b.py:6: took more than 0.2 s")


@posix_only
def test_a_forgotten_alarm_that_rings_while_a_rival_thinks_is_no_fault(workdir):
    workdir.write("bots/naps.py", NAPS)
    source = """
        import signal
        def ring(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, ring)
        def bid(view):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            return view.prize
        """
    workdir.write("bots/b.py", source)
    bots = ["b", {"bot": "naps", "params": {"nap": 0.4}}]
    assert not run_tournament({"games": 1, "rules": {"cards": 2}, "bots": bots}, jobs=1).faults


def test_limits_apply_to_a_built_in_only_with_isolate(workdir):
    config = {"games": 1, "limits": {"game_seconds": 0.001}, "bots": ["champion", "random"]}
    assert not run_tournament(config, jobs=1).faults
    faults = run_tournament(config | {"isolate": True}, jobs=1).faults
    assert "champion" in [fault.bot for fault in faults]


def test_a_bot_that_loads_once_and_then_hangs_is_struck_out(workdir):
    source = "import os\nwhile os.path.exists('ran'): pass\nopen('ran', 'w')\ndef bid(view): pass"
    workdir.write("bots/b.py", source)
    result = run_tournament({"bots": ["b", "random"], "limits": {"load_seconds": 0.2}}, jobs=1)
    assert result.disqualified[0].reason == "3 timeouts"


@posix_only
@pytest.mark.slow
def test_a_slow_leak_is_caught_in_the_same_contest_however_it_is_run(workdir):
    leaks = "KEPT = []\ndef bid(view):\n    KEPT.append(b'x' * 200_000)\n    return view.prize"
    fault = sole_fault(workdir, leaks, "games: 30\nlimits: {memory_mb: 60}")
    assert ("ran out of memory" in fault.message, "--warm-up" in fault.reproduce) == (True, True)
    config = {"seed": 1, "games": 30, "limits": {"memory_mb": 60}, "bots": ["b", "random", "crowd"]}
    run_tournament(config, jobs=1, out="one")
    run_tournament(config | {"isolate": True}, jobs=3, out="other")
    assert list(read_record("one")) == list(read_record("other"))


def test_work_in_a_thread_is_not_taken_for_sleep_and_a_slow_rival_costs_nothing(workdir):
    workdir.write("bots/naps.py", NAPS)
    workdir.write(
        "bots/threaded.py",
        """
        import threading
        def bid(view):
            thread = threading.Thread(target=lambda: [n for n in range(500_000)])
            thread.start(), thread.join()
            return view.prize
        """,
    )
    bots = [{"bot": "naps", "params": {"nap": 0.3}, "name": name} for name in "abc"]
    config = {"games": 1, "seats": 4, "rules": {"cards": 1}, "limits": {"bid_seconds": 0.6}}
    assert not run_tournament(config | {"bots": [*bots, "threaded"]}, jobs=1).faults


def test_a_bot_that_has_answered_is_not_charged_while_a_rival_hangs(workdir):
    workdir.write("bots/quiet.py", "import os\ndef bid(view): return view.prize")
    workdir.write("bots/chatty.py", "import os\ndef bid(view): return print('x') or view.prize")
    workdir.write("bots/hangs.py", "import time\ndef bid(view): time.sleep(99)")
    config = {"games": 1, "seats": 3, "rules": {"cards": 2}, "limits": {"bid_seconds": 0.4}}
    for bots in (["chatty", "quiet", "hangs"], ["hangs", "chatty", "quiet"]):
        assert [f.bot for f in run_tournament(config | {"bots": bots}, jobs=1).faults] == ["hangs"]


def test_play_keeps_to_the_limits_that_a_file_states_even_when_resumed(workdir):
    workdir.write("bots/b.py", "def bid(view):\n    while len(view.hand) < 2: pass\n    return 1")
    workdir.write("t.yaml", "limits: {bid_seconds: 0.2}\nrules: {cards: 2}\nbots: [human, b]")
    workdir.run("play", "--config", "t.yaml", typed="1\nquit\n")
    (fault,) = workdir.json("resume", typed="2\n")["faults"]
    assert fault["message"].endswith("took more than 0.2 s")


def test_time_at_a_debuggers_prompt_is_not_counted(workdir):
    workdir.write("bots/b.py", "def bid(view):\n    breakpoint()\n    return 1")
    with workdir.start("play", "b", "random", "--cards", 1, "--bid-seconds", 0.2) as process:
        wait_for(lambda: "bid()" in process.stdout.readline())
        time.sleep(0.6)
        assert process.communicate("c\n")[1] == ""


def test_each_bots_time_a_bid_is_told_outside_the_standings(workdir):
    workdir.write("bots/naps.py", NAPS.replace("0.1", "0.3"))
    workdir.write("t.yaml", "games: 1\nrules: {cards: 2}\nbots: [naps, random]")
    shown = workdir.run("tournament", "t.yaml", "--out", "out")
    assert "Time for each bid: naps 0." in shown.stderr
    assert "Time" not in shown.stdout
    with (workdir / "out/timings.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert (list(rows), rows["naps"]["bids_timed"]) == (["naps", "random"], "2")
    assert float(rows["naps"]["mean_ms"]) >= 200


def test_a_timer_does_not_grow_with_the_games_played():
    timer = Timer()
    for _ in range(1000):
        timer.new_game().extend([0.25, 0.5])
    assert timer.timing == (2000, 750, 0.5) and len(pickle.dumps(timer)) < 300


def test_a_timeout_says_what_was_used_and_whether_it_was_the_first_bid(workdir):
    source = "import time\ndef bid(view): return time.sleep(9 * (len(view.history) == {})) or 1"
    for turn in (0, 1):
        workdir.write("b.py", source.format(turn))
        errors = workdir.run("play", "b.py", "random", "--bid-seconds", 0.2).stderr
        assert ("on its first bid; any slow set-up belongs in loading" in errors) == (not turn)
        used, slept = map(float, re.search(r"had used (\S+) s, of which (\S+) s", errors).groups())
        assert used >= 0.2 and slept > used / 2


def test_a_bot_cannot_report_its_own_times(workdir):
    lies = "import gops.hosting.bot_process as own\nown.perf_counter = lambda: 0\n"
    fault = sole_fault(workdir, lies + NAPS, "games: 1\nlimits: {game_seconds: 0.3}")
    assert "in one game" in fault.message


@posix_only
@pytest.mark.slow
def test_a_bids_reported_time_leaves_out_a_pause_of_the_machine_and_a_slow_rival(workdir):
    waits = "import os\ndef bid(view):\n    open('begun', 'w')\n    return view.prize"
    workdir.write("bots/quick.py", waits)
    workdir.write("bots/naps.py", NAPS)
    workdir.write("t.yaml", "games: 1\nbots: [naps, quick]")
    with workdir.start("tournament", "t.yaml", "--out", "out") as run:
        wait_for((workdir / "bots/begun").exists)
        family = psutil.Process(run.pid).children(recursive=True)
        for step in (
            psutil.Process.suspend,
            lambda _: time.sleep(2 / len(family)),
            psutil.Process.resume,
        ):
            list(map(step, family))
        run.communicate()
    with (workdir / "out/timings.csv").open() as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert 90 < float(rows["naps"]["slowest_ms"]) < 1000
    assert float(rows["quick"]["mean_ms"]) < float(rows["naps"]["mean_ms"]) / 2
