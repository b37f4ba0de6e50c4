"""Whatever an entrant does, the others' standings are fair."""

import json
import os
import shlex
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.conftest import posix_only, rows_by_name, wait_for

LIMITS = "seed: 5\nlimits: {bid_seconds: 0.25, load_seconds: 2, memory_mb: 200}\n"
HONEST = "random, one-up"
SEEN = "import os\ndef bid(view):\n    open(f'pid-{os.getpid()}', 'w').close()\n"


def workers_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("isolate", [False, True])
def test_errors_and_illegal_bids_forfeit_and_can_be_reproduced(workdir, isolate):
    expected = {
        "raises": ("error", "bots/raises.py:3: ZeroDivisionError"),
        "illegal": ("illegal", "bots/illegal.py:2: bid returned 99"),
        "exits": ("error", "bots/exits.py:5: SystemExit"),
        "reads": ("error", "bots/reads.py:2: EOFError"),
        "edits": ("error", "bots/edits.py:2: AttributeError"),
        "interrupts": ("error", "bots/interrupts.py:2: KeyboardInterrupt"),
    }
    workdir.add_broken(*expected)
    result = workdir.tournament(
        f"games: 4\npairing: gauntlet\nisolate: {isolate}\nbots: [random, bots]"
    )
    assert (rows_by_name(result)["random"]["wins"], result["disqualified"]) == (24, [])
    for fault in result["faults"]:
        kind, message = expected.pop(fault["bot"])
        assert (fault["kind"], fault["count"]) == (kind, 4)
        assert fault["message"].startswith(message)
        if not isolate and fault["bot"] != "interrupts":
            (again,) = workdir.json(*shlex.split(fault["reproduce"])[1:])["faults"]
            assert again["message"] == fault["message"]
    assert not expected


@posix_only
@pytest.mark.parametrize(
    ("bot", "kind", "message"),
    [
        ("loops", "timeout", "bots/loops.py:3: took more than 0.25 s"),
        ("stuck_in_c", "timeout", "bots/stuck_in_c.py:5: took more than 0.25 s"),
        ("sleeps", "timeout", "bots/sleeps.py:5: took more than 0.25 s"),
        ("quits", "crash", "bots/quits.py:4: ended its process with exit status 0"),
        ("segfaults", "crash", "bots/segfaults.py:5: crashed its process (Segmentation fault"),
        ("hoards", "crash", "bots/hoards.py:1: ran out of memory (the limit is 200 MB)"),
    ],
)
@pytest.mark.slow
def test_a_bot_that_hangs_or_dies_is_disqualified_and_harms_nobody(workdir, bot, kind, message):
    workdir.add_broken(bot)
    result = workdir.tournament(f"{LIMITS}games: 60\nbots: [{HONEST}, {bot}]")
    (fault,) = result["faults"]
    assert (fault["bot"], fault["kind"], fault["count"]) == (bot, kind, 3)
    assert fault["message"].startswith(message)
    assert [each["bot"] for each in result["disqualified"]] == [bot]
    without = workdir.tournament(f"{LIMITS}games: 60\nbots: [{HONEST}]")
    assert result | {"faults": [], "disqualified": []} == without


@posix_only
@pytest.mark.slow
def test_one_late_bid_forfeits_one_contest_and_the_rest_are_played(workdir):
    workdir.write(
        "bots/late.py",
        """
        import time
        def bid(view):
            if [turn.prize for turn in view.history] == [1, 2, 3]:
                time.sleep(0.6)
            return view.hand[0]
        """,
    )
    result = workdir.tournament(
        f"{LIMITS}rules: {{cards: 4}}\ngames: 30\nbots: [late, random]", "--out", "o"
    )
    contests = [
        json.loads(line) for line in (workdir / "o/games.jsonl").read_text().splitlines()[1:]
    ]
    late = [contest for contest in contests if contest["games"][0]["prizes"] == [1, 2, 3, 4]]
    (fault,) = result["faults"]
    assert (result["played"], fault["kind"], fault["count"]) == (30, "timeout", len(late))
    assert workdir.json(*shlex.split(fault["reproduce"])[1:]) == late[0]


def test_a_hoarder_that_stays_under_the_cap_gets_nobody_blamed(workdir):
    for name in "ab":
        workdir.write(
            f"bots/{name}.py", "HOARD = b'x' * 130_000_000\ndef bid(view): return view.hand[0]"
        )
    assert workdir.tournament("limits: {memory_mb: 200}\ngames: 5\nbots: [a, b]")["faults"] == []


def test_flooding_wandering_and_meddling_harm_nobody(workdir):
    workdir.add_broken("floods", "wanders")
    workdir.write("bots/data.txt", "")
    workdir.write(
        "bots/homely.py",
        "def bid(view):\n    open('data.txt').close()\n    print()\n    return view.prize",
    )
    workdir.write(
        "bots/closes.py",
        "import sys\ndef bid(view):\n    sys.stdout.close()\n    return view.prize",
    )
    workdir.write(
        "bots/patches.py", "def bid(view):\n    type(view).prize = 99\n    return view.hand[0]"
    )
    workdir.write(
        "t.yaml", "games: 5\npairing: gauntlet\nbots: [homely, floods, wanders, closes, patches]"
    )
    result = workdir.run("tournament", "t.yaml", "--format", "json")
    assert json.loads(result.stdout)["faults"] == []
    assert "flood" in result.stderr
    assert len(result.stderr) < 10_000
    assert "\x1b" not in result.stderr


@pytest.mark.slow
def test_all_entrants_are_loaded_first_and_the_broken_can_be_skipped(workdir):
    workdir.write("bots/spins.py", "x = 1\nwhile True: pass")
    workdir.write("bots/leaves.py", "import os\nos._exit(0)")
    workdir.write("bots/typo.py", "def bid(")
    workdir.write("t.yaml", f"limits: {{load_seconds: 0.5}}\ngames: 5\nbots: [{HONEST}, bots]")
    errors = workdir.run("tournament", "t.yaml", status=2).stderr
    assert all(
        text in errors for text in ("more than 0.5 s while loading", "leaves.py", "typo.py:1")
    )
    result = workdir.json("tournament", "t.yaml", "--skip-broken")
    assert [each["bot"] for each in result["skipped"]] == ["leaves", "spins", "typo"]
    assert result["played"] == 5


@pytest.mark.slow
def test_jobs_and_isolation_change_nothing(workdir):
    workdir.write("bots/dice.py", "import random\ndef bid(view): return random.choice(view.hand)")
    workdir.write(
        "bots/keeps.py",
        """
        seen = []
        def bid(view):
            seen.append(hash(str((view.past_games, view.totals, view.scores, view.prizes_left))))
            return view.hand[sum(seen) % len(view.hand)]
        """,
    )
    config = "seed: 2\nseats: 3\nmatches: 12\ntarget: 40\nbots: [dice, keeps, counter, random]\n"
    outputs = set()
    for number, (extra, jobs) in enumerate([("", 1), ("", 3), ("isolate: true", 2)]):
        workdir.write("t.yaml", config + extra)
        shown = workdir.run(
            "tournament", "t.yaml", "--jobs", jobs, "--format", "json", "--out", number
        )
        outputs.add(
            (shown.stdout, (workdir / f"{number}/games.jsonl").read_text().partition("\n")[2])
        )
    assert len(outputs) == 1


@pytest.mark.slow
def test_an_isolated_bot_can_find_no_secret_in_its_process(workdir):
    workdir.write("bots/other.py", "def bid(view): return view.prize")
    workdir.write(
        "bots/spy.py",
        """
        import gc, os, sys
        def bid(view):
            gc.unfreeze()
            things = gc.get_objects()
            kinds = [type(each).__name__ for each in things]
            numbers = [n for n in gc.get_referents(*things) if type(n) is int]
            found = {
                "deck": "Referee" in kinds,
                "seed": "123456789" + "0" * 3 in repr((numbers, sys.orig_argv, dict(os.environ))),
                "code": "other" in sys.modules or kinds.count("PythonBot") > 1,
                "bid": len(set(map(len, view.hands))) > 1,
            }
            print("found:", *filter(found.get, found), end=".")
            return view.hand[0]
        """,
    )
    config = "seed: 123456789000\ngames: 1\nrules: {cards: 1}\nbots: [other, spy]\nisolate: "
    for isolate in ("true", "false"):
        workdir.write("t.yaml", config + isolate)
        assert "found:." in workdir.run("tournament", "t.yaml").stderr
    for spy, found in (("'spy'", "found:."), ("bots.spy.bid", "found: deck seed.")):
        call = f"gops.play_game(['random', {spy}], cards=1, seed=123456789000)"
        script = f"import gops, bots.spy; {call}"
        assert found in workdir.run("-c", script, command=[sys.executable]).stdout


@posix_only
@pytest.mark.slow
def test_a_suspended_worker_is_not_blamed(workdir):
    workdir.write("bots/busy.py", SEEN + "    sum(range(300_000))\n    return view.prize")
    workdir.write("t.yaml", f"{LIMITS}isolate: true\ngames: 12\nbots: [busy, random]")
    with workdir.start("tournament", "t.yaml", "--format", "json") as process:
        pid = int(wait_for(lambda: next(workdir.folder.glob("bots/pid-*"), None)).name[4:])
        for frozen in ([pid], [process.pid, *(each.pid for each in workers_of(process))]):
            for sign in (signal.SIGSTOP, signal.SIGCONT):
                for each in frozen:
                    with suppress(ProcessLookupError):  # a pass has ended, and its process with it
                        os.kill(each, sign)
                time.sleep(0.8 * (sign == signal.SIGSTOP))
        result = json.loads(process.communicate()[0])
    assert (result["played"], result["faults"]) == (12, [])


@posix_only
@pytest.mark.parametrize("isolate", [False, True])
def test_no_worker_outlives_a_killed_parent(workdir, isolate):
    child = "    __import__('subprocess').Popen(['sleep', '600'])\n"
    stuck = "    open('stuck', 'w').close()\n    sum(range(10**15))"
    workdir.write("bots/stuck.py", "def bid(view):\n" + child + stuck)
    workdir.write(
        "t.yaml",
        f"limits: {{bid_seconds: 600}}\nisolate: {isolate}\ngames: 1\nbots: [stuck, random]",
    )
    with workdir.start("tournament", "t.yaml") as process:
        wait_for((workdir / "bots/stuck").exists)
        workers = workers_of(process)
        process.kill()
    assert len(workers) >= 3
    wait_for(lambda: all(map(gone, workers)))


def test_a_fault_that_another_bot_brought_about_is_not_held_against_the_victim(workdir):
    workdir.write(
        "bots/strict.py",
        "import warnings\nwarnings.simplefilter('error')\ndef bid(view): return view.prize",
    )
    workdir.write(
        "bots/soft.py",
        "import warnings\ndef bid(view):\n    warnings.warn('hm')\n    return view.prize",
    )
    assert workdir.tournament("games: 3\nbots: [strict, soft, random]", "--jobs", 1)["faults"] == []


@pytest.mark.slow
def test_a_fault_that_comes_from_a_global_is_reproduced_too(workdir):
    workdir.write(
        "bots/b.py",
        "seen = []\ndef bid(view):\n    seen.append(1)\n    return view.prize + len(seen) // 30",
    )
    (fault,) = workdir.tournament("seed: 1\ngames: 5\nbots: [b, random]")["faults"]
    report = workdir.run("check", "b", status=1).stdout
    assert "in a global variable" in report
    (checks_command,) = [line for line in report.splitlines() if "gops play" in line]
    for command in (fault["reproduce"], checks_command):
        (again,) = workdir.json(*shlex.split(command)[1:])["faults"]
        assert again["message"] in report + fault["message"]


def test_a_bot_whose_rivals_are_all_disqualified_has_no_false_certainty(workdir):
    workdir.add_broken("quits")
    (row,) = workdir.tournament("games: 3\nbots: [random, quits]")["standings"]
    assert (row["played"], row["win_rate_ci"]) == (0, [0, 1])
    assert row["elo_ci"][1] - row["elo_ci"][0] > 500


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can cap memory")
def test_reproducing_a_hoarder_is_safe_and_finds_its_line(workdir):
    workdir.write("bots/b.py", "def bid(view):\n    pass\n    return bytearray(2 << 30)")
    (fault,) = workdir.tournament(f"{LIMITS}games: 1\nbots: [b, random]")["faults"]
    shown = workdir.run(*shlex.split(fault["reproduce"])[1:]).stderr
    assert f"(crash): {fault['message']}" in shown
    assert "bots/b.py:3: ran out of memory" in shown


@posix_only
def test_a_bot_that_forks_cannot_answer_twice(workdir):
    forks = "import os\nos.fork()\n"
    outputs = []
    for start in ("", forks):
        workdir.write("bots/b.py", start + "def bid(view): return view.prize")
        outputs.append(workdir.tournament(f"seed: 1\ngames: 120\nbots: [b, {HONEST}]"))
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize("isolate", [False, True])
def test_each_bot_has_its_own_allowance_of_printed_lines(workdir, isolate):
    workdir.write("bots/a.py", "def bid(view): return print('noise') or view.prize")
    workdir.write(
        "bots/b.py", "def bid(view): return (view.prize == 7 and print('seven')) or view.prize"
    )
    workdir.write("t.yaml", f"games: 9\nisolate: {isolate}\nbots: [a, b, random]")
    lines = workdir.run("tournament", "t.yaml").stderr.splitlines()
    assert (lines.count("[a] noise"), lines.count("[b] seven")) == (40, 18)
