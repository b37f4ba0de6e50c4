"""Bots in other languages. Most of these are shell scripts, so a real program is always tried."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from gops import State, play_game, play_match, read_record, run_tournament
from gops.entrants.programs import program
from gops.entrants.references import built_in
from gops.game.contest import Setup
from gops.game.referee import Referee
from gops.hosting.limits import Limits
from gops.hosting.program_proxy import ProgramProxy
from gops.hosting.table import Table
from tests.conftest import ROOT, posix_only, wait_for

pytestmark = posix_only

LOWEST = r"""hand=${line#*\"hand\": [}; card=${hand%%[],]*}"""
QUICK = {"seed": 1, "games": 1, "rules": {"cards": 3}, "limits": {"bid_seconds": 0.3}}


def script(workdir, each_turn="echo $card", before=""):
    workdir.write("b.sh", f"{before}\nwhile read -r line; do\n{LOWEST}\n{each_turn}\ndone\n")
    return {"command": "sh b.sh"}


def test_a_program_plays_as_the_same_bot_in_python_does_and_lasts_for_many_contests(workdir):
    entry = script(workdir, "echo $card; echo thinking >&2", before="echo >>starts")
    workdir.write("bots/b.py", "def bid(view): return view.hand[0]")
    config = {"seed": 1, "matches": 3, "target": 30, "seats": 3}
    for out, bot in (("sh", entry), ("py", "b")):
        run_tournament(config | {"bots": ["random", bot, "counter"]}, jobs=1, out=out)
    assert list(read_record("sh")) == list(read_record("py"))
    assert (workdir / "starts").read_text() == "\n" * 3  # to see that it starts, and for each pass
    assert play_game([entry, "random"], seed=1) == play_game(["b", "random"], seed=1)


def test_each_line_holds_what_a_view_does(workdir):
    entry = script(workdir, 'printf "%s\\n" "$line" >>seen; echo $card') | {"params": {"a": [1]}}
    config = QUICK | {"games": None, "matches": 1, "target": 7, "bots": ["one-up", entry]}
    run_tournament(config, jobs=1, out="out")
    seen = list(map(json.loads, (workdir / "seen").read_text().splitlines()))
    views = []
    (contest,) = read_record("out")
    recorder = lambda view: views.append(view) or view.hand[0]  # noqa: E731
    play_match(["one-up", recorder], cards=3, target=7, seed=contest.seed)
    for line, view in zip(seen, views, strict=True):
        expected = {name: getattr(view, name) for name in line if hasattr(view, name)}
        expected |= {"protocol": 1, "seed": seen[0]["seed"], "params": {"a": [1]}}
        expected |= {"rules": {"cards": 3, "ties": "carry"}, "game": len(view.past_games) + 1}
        expected["history"] = [turn._asdict() for turn in view.history]
        assert line == json.loads(json.dumps(expected))
    assert (len(seen[0]), 0 <= seen[0]["seed"] < 2**32, seen[-1]["game"] > 1) == (15, True, True)


@pytest.mark.parametrize(
    ("each_turn", "kind", "message"),
    [
        ("echo 99", "illegal", "b.sh: bid 99, which is not in its hand (1, 2, 3)"),
        ("echo hmm; echo $card", "illegal", "'hmm', which is not a card's number; standard output"),
        ("printf '1\\n1\\n'", "illegal", "more than one line"),
        ("tr '\\0' x </dev/zero", "illegal", "not a card's number"),
        ("echo $card >&2", "timeout", "the bid goes to standard output"),
        ("printf $card", "timeout", "newline, and flush"),
        ("sleep 600", "timeout", "b.sh: took more than 0.3 s"),
        (
            "echo 'b.sh:4: oops' >&2; exit 3",
            "crash",
            "b.sh:4: ended its process with exit status 3",
        ),
        ("setsid sleep 600 & kill -SEGV $$", "crash", "crashed its process (Segmentation"),
    ],
)
@pytest.mark.slow
def test_a_fault_says_what_to_mend(workdir, each_turn, kind, message):
    config = QUICK | {"bots": [script(workdir, each_turn), "random"]}
    (fault,) = run_tournament(config, jobs=1).faults
    assert (fault.bot, fault.kind) == ("b", kind)
    assert message in fault.message


@pytest.mark.slow
def test_forgetting_to_flush_is_named_and_the_printed_command_repeats_it(workdir):
    workdir.write("b.py", "import sys\nfor line in sys.stdin: print(1)")
    bots = [{"command": [sys.executable, "-E", "b.py"]}, "random"]
    (fault,) = workdir.tournament(json.dumps(QUICK | {"bots": bots}))["faults"]
    assert "did not reach gops" in fault["message"]
    assert [again["message"] for again in workdir.replay_faults(fault["reproduce"])] == [
        fault["message"]
    ]


def test_a_program_that_is_only_late_is_not_told_to_flush(workdir, monkeypatch):
    """It answers only once it has been found late."""

    def let_it_answer(proxy, process):
        workdir.write("late", "")
        process.watchdog.wait_for_end(90)

    monkeypatch.setattr(ProgramProxy, "_force_flush", let_it_answer)
    bot = program(
        script(workdir, "until [ -e late ]; do sleep 0.01; done; echo $card; exit")["command"],
        workdir.folder,
    )
    limits = Limits(bid_seconds=0.1)
    with closing(Table([bot, built_in("random")], State.new(), limits)) as table:
        (fault,) = Referee(table.players, Setup()).play(1).faults
    assert fault.message == "b.sh: took more than 0.1 s"


def test_a_program_behind_a_script_is_held_to_the_cap_and_its_imports_are_watched(workdir):
    workdir.write("run.sh", f"{sys.executable} 'h.py'; exit")
    workdir.write("h.py", "import kept\nwhile input(): print(1, flush=True)")
    workdir.write("kept.py", "KEPT = b'x' * 80_000_000")
    config = {"games": 1, "rules": {"cards": 1}, "limits": {"memory_mb": 75}}
    config["bots"] = [{"command": "sh run.sh"}, "random"]
    assert "out of memory" in run_tournament(config, jobs=1).faults[0].message
    config["bots"][0] = {"command": [sys.executable, "h.py"]}
    run_tournament(config, jobs=1, out="out")
    workdir.write("kept.py", "")
    with pytest.raises(ValueError, match=r"has changed: kept\.py"):
        run_tournament(config, jobs=1, out="out", resume=True)


def test_starting_slowly_counts_as_loading_and_hoarding_as_a_crash(workdir):
    slow = script(workdir, before="sleep 0.6")
    workdir.write("h.py", "input()\nkept = b'x' * 200_000_000\nprint(1, flush=True)\ninput()")
    limits = {"limits": {"bid_seconds": 0.3, "memory_mb": 100}}
    config = QUICK | limits | {"bots": [slow, {"command": [sys.executable, "h.py"]}]}
    (fault,) = run_tournament(config, jobs=1).faults
    assert fault.message == "h.py: ran out of memory (the limit is 100 MB)"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program x", "there is no program 'no-such-program' on the PATH"),
        ("sh missing.sh", "there is no file 'missing.sh' for sh to run"),
        ("./b.sh", "is not executable"),
        ("sh 'b.sh", "cannot be split"),
        ([], "must start with a program"),
    ],
)
def test_what_cannot_start_is_refused_before_play(workdir, command, cause):
    script(workdir)
    with pytest.raises(ValueError, match=cause):
        run_tournament({"bots": [{"command": command}, "random"]}, jobs=1)


def test_it_runs_in_its_files_folder_and_resuming_notices_an_edit(workdir):
    entry = script(workdir, '. "./lib.sh"')
    workdir.write("lib.sh", "echo $card; echo hello >&2")
    workdir.write("t.yaml", json.dumps(QUICK | {"bots": [entry, "random"]}))
    (workdir / "elsewhere").mkdir()
    run = ("tournament", "../t.yaml", "--out", "out", "--resume")
    assert "[b] hello" in workdir.run(*run, cwd="elsewhere").stderr
    workdir.write("lib.sh", "echo 1")
    assert "'b' has changed: lib.sh" in workdir.run(*run, cwd="elsewhere", status=2).stderr


@pytest.mark.parametrize("killed", [False, True])
def test_neither_it_nor_its_children_outlive_the_run(workdir, killed):
    daemon = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(600)' & echo $! >>pids"
    turn = "echo $$ >>pids; touch ready; " + ("sleep 600" if killed else "echo $card")
    config = QUICK | {"limits": {"bid_seconds": 600}}
    workdir.write(
        "t.yaml", json.dumps(config | {"bots": [script(workdir, turn, daemon), "random"]})
    )
    with workdir.start("tournament", "t.yaml") as process:
        wait_for((workdir / "ready").exists)
        process.kill() if killed else process.communicate()

    def is_gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, (workdir / "pids").read_text().split())))


@pytest.mark.skipif(not shutil.which("node") or not shutil.which("cc"), reason="needs node and cc")
@pytest.mark.slow
def test_the_examples_in_javascript_and_c_bid_as_they_say(workdir):
    shutil.copytree(ROOT / "tournaments/languages", workdir.folder, dirs_exist_ok=True)
    subprocess.check_call(["cc", "-o", "thrift", "thrift.c"])
    workdir.write("league.yaml", (workdir / "league.yaml").read_text().replace("200", "5"))
    assert not run_tournament("league.yaml", jobs=1, out="out").faults
    page = (ROOT / "docs/reference/protocol.md").read_text("utf-8")
    line = json.dumps(json.loads(page.split("```json")[1].split("```")[0]))
    assert subprocess.check_output(["node", "swift.js"], input=line, text=True) == "3\n"
    contest = next(read_record("out"))
    same_in_python = [
        lambda view: min(view.hand, key=lambda card: abs(card - view.stake - 2)),
        lambda view: next((card for card in view.hand if card > view.stake), view.hand[0]),
    ]
    assert play_game(same_in_python, seed=contest.seed).games == contest.games
