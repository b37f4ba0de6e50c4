import json
import os
import shutil
import sys
from itertools import count

import pytest

from gops import play_game
from gops.errors import InputError
from gops.hosting import building, disk
from tests.conftest import ROOT, needs_sandbox, posix_only
from tests.submissions.exports import PROGRAM, command_yaml

EXAMPLES = ROOT / "tournaments/languages"
# Its output differs each time, as many compilers' does.
COMPILER = """import os, sys
open("out.py", "w").write(open("source.txt").read() + f"# {os.urandom(8).hex()}")
for log in sys.argv[1:]:
    open(log, "a").write("x")
"""


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {tools}")


def entry(workdir, compiler=COMPILER):
    workdir.write("compile.py", compiler)
    workdir.write("source.txt", PROGRAM)
    build = [sys.executable, "-S", "compile.py", str(workdir.folder.parent / "log")]
    return {"name": "Made", "build": build, "command": [sys.executable, "-S", "out.py"]}


def builds(workdir):
    return len((workdir.folder.parent / "log").read_text())


def hand_in(workdir, name, compiler):
    build = f"build: [{json.dumps(sys.executable)}, -S, compile.py]"
    workdir.write(f"export/{name}/bot.yaml", command_yaml("out.py", build))
    workdir.write(f"export/{name}/compile.py", compiler)
    workdir.write(f"export/{name}/source.txt", PROGRAM)


@pytest.mark.slow
def test_each_command_builds_once_and_leaves_the_folder_alone(workdir):
    config = {"games": 4, "bots": [entry(workdir) | {"copies": 2}, "random"]}
    workdir.write("t.yaml", json.dumps(config))
    commands = [
        ["tournament", "t.yaml", "--jobs", 2],
        ["check", "Made 1", "--config", "t.yaml"],
        ["compare", "Made 1", "random", "--config", "t.yaml", "--max-games", 40],
        ["play", "human", "Made 1", "--config", "t.yaml"],
        ["resume"],
    ]
    for number, command in enumerate(commands, 1):
        workdir.run(*command, typed="1\nquit\n")
        assert builds(workdir) == number
    assert sorted(os.listdir()) == ["compile.py", "source.txt", "t.yaml"]


def test_the_api_builds_again_only_when_a_source_changes(workdir):
    players = [entry(workdir), "random"]
    first = play_game(players, seed=1)
    assert play_game(players, seed=1) == first
    assert builds(workdir) == 1
    workdir.write("source.txt", PROGRAM.replace('"at", 0', '"at", -1'))
    assert play_game(players, seed=1) != first
    with pytest.raises(InputError, match="its build failed: there is no program 'no-such-cc'"):
        play_game([players[0] | {"build": "no-such-cc a.c"}, "random"])


def test_a_builds_result_has_the_size_limit_of_any_folder(workdir):
    sparse = "\nopen('big', 'w').truncate(200_000_001)"
    with pytest.raises(InputError, match=r"its build failed: .* 200 MB afterwards"):
        play_game([entry(workdir, COMPILER + sparse), "random"])


@pytest.mark.slow
def test_a_record_goes_by_the_sources_and_the_build_command(workdir):
    config = {"games": 4, "seed": 1, "bots": [made := entry(workdir), "random"]}
    for out in "ab":
        workdir.tournament(json.dumps(config), "--out", out)
    assert (workdir / "a/games.jsonl").read_bytes() == (workdir / "b/games.jsonl").read_bytes()
    workdir.run("tournament", "t.yaml", "--out", "a", "--resume")
    assert "reused" not in workdir.run("tournament", "t.yaml", "--reuse", "a").stderr
    made["build"].insert(1, "-B")
    workdir.write("t.yaml", json.dumps(config))
    workdir.write("source.txt", PROGRAM + "# changed")
    refusal = workdir.run("tournament", "t.yaml", "--out", "a", "--resume", status=2).stderr
    assert "source.txt changed" in refusal
    assert "`build` was" in refusal
    assert "'Made' has changed" in workdir.run("tournament", "t.yaml", "--reuse", "a").stderr


@pytest.mark.slow
def test_a_failed_build_is_its_authors_problem_alone(workdir):
    hand_in(workdir, "Student One", COMPILER)
    hand_in(workdir, "Student Two", "import time; time.sleep(600)")
    hand_in(workdir, "Student Three", "import time; x = b'x' * 400_000_000; time.sleep(600)")
    noisy = "import os; print('\\x1b[2J', os.getcwd(), os.__file__)\n"
    noisy += "raise SystemExit('a.c:1: error: no ;')"
    hand_in(workdir, "Student Four", noisy)
    config = "games: 2\nlimits: {load_seconds: 2, memory_mb: 200}\nbots: [hand-ins: export, random]"
    result = workdir.tournament(config, "--skip-broken")
    skipped = {each["bot"]: each["reason"] for each in result["skipped"]}
    assert "took more than 2 s" in skipped.pop("Student Two")
    assert "out of memory" in skipped.pop("Student Three")
    assert skipped.pop("Student Four").endswith("exit status 1: a.c:1: error: no ;")
    assert not skipped
    assert not result["faults"]
    workdir.run("check", "Student Four", "--config", "t.yaml", "--out", "feedback", status=1)
    feedback = (workdir / "feedback/Student Four.txt").read_text()
    assert "| ?[2J . os.py\n" in feedback
    assert str(workdir.folder.parent) not in feedback
    assert not list(workdir.folder.parent.rglob("out.py"))


@posix_only
@pytest.mark.slow
@needs_sandbox
def test_a_build_in_the_sandbox_gets_no_file_of_the_organisers(workdir):
    private = str(workdir.write("private.py", PROGRAM))
    hand_in(workdir, "Student One", COMPILER + "os.mkfifo('pipe')")
    hand_in(workdir, "Student Two", f"open({private!r})")
    hand_in(workdir, "Student Three", f"import os; os.symlink({private!r}, 'out.py')")
    config = "games: 2\nsandbox: true\nbots: [hand-ins: export, random]"
    result = workdir.tournament(config, "--skip-broken")
    skipped = {each["bot"]: each["reason"] for each in result["skipped"]}
    assert "the sandbox refused this" in skipped.pop("Student Two")
    assert "there is no file 'Student Three/out.py'" in skipped.pop("Student Three")
    assert not skipped


@pytest.mark.slow
@needs("javac", "cc", "node")
@pytest.mark.parametrize("options", [[], pytest.param(["--sandbox"], marks=needs_sandbox)])
def test_the_examples_build_and_play(workdir, options):
    shutil.copytree(EXAMPLES, workdir.folder, dirs_exist_ok=True)
    result = workdir.tournament(
        (EXAMPLES / "league.yaml").read_text().replace("200", "4"), *options
    )
    assert (len(result["standings"]), result["faults"]) == (4, [])


@needs("make", "cc")
def test_make_does_not_keep_a_program_that_was_compiled_elsewhere(workdir):
    workdir.write("thrift.c", (EXAMPLES / "thrift.c").read_bytes())
    workdir.write("Makefile", b"thrift: thrift.c\n\tcc -o $@ $<\n")
    workdir.write("thrift", b"\0for another machine")
    assert not play_game([{"build": "make", "command": "./thrift"}, "random"], seed=1).faults


def test_a_build_sees_the_bots_files_and_no_others(workdir):
    lists = "import os, sys\nsys.exit(' '.join(sorted(os.listdir())))"
    made = entry(workdir, lists)
    for name in ("rival.py", ".hidden", "unnamed.h"):
        workdir.write(name, "def bid(view): return view.prize")
    for files, seen in (({}, "source.txt unnamed.h"), ({"files": ["*.txt"]}, "source.txt")):
        workdir.write("t.yaml", json.dumps({"bots": [made | files, "rival.py"]}))
        for command in (["tournament"], ["play", "--config"]):
            assert (
                f"status 1: compile.py {seen}\n" in workdir.run(*command, "t.yaml", status=2).stderr
            )


def test_a_build_that_starts_again_makes_no_other_start_again(workdir, monkeypatch):
    looks = count()
    monkeypatch.setattr(building, "times_full", lambda folder: {min(next(looks), 16)})
    before = disk.times_full(building._launcher.temporary_folder())
    assert not play_game([entry(workdir), "random"], cards=2).faults
    assert builds(workdir) == 9
    assert disk.times_full(building._launcher.temporary_folder()) <= before
