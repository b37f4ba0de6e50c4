"""Programs as people write them: with garbage, colour, Windows line endings and stack traces."""

import json
import math
import shutil
import sys

import pytest

from gops import run_tournament
from gops.entrants.programs import last_lines, program_environment
from gops.entrants.specs import Folder
from tests.conftest import posix_only

pytestmark = posix_only

JAVA = """
import java.util.*;
public class Bot {
    static List<byte[]> kept = new ArrayList<>();
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        System.err.println("heap " + Math.round(Runtime.getRuntime().maxMemory() / 1e7));
        while (in.hasNextLine()) {
            String hand = in.nextLine().split("\\"hand\\": \\\\[")[1];
            for (int i = 0; i < 1500; i++) {
                if (args.length == 0) kept.clear();
                kept.add(new byte[20_000]);
            }
            System.out.println(hand.split("\\\\D")[0]);
        }
    }
}
"""
NODE = """
let kept = [];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  EACH_TURN;
  console.log(JSON.parse(line).hand[0]);
});
"""
PYTHON = "import json, sys\nfor line in sys.stdin: print(json.loads(line)['hand'][0], flush=True)\n"
PERL = '$| = 1;\nwhile (<STDIN>) { /"hand": \\[(\\d+)/; print "$1\\n" }\n'


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def faults(command, games=1, memory_mb=256):
    limits = {"memory_mb": memory_mb, "bid_seconds": 20, "load_seconds": 60}
    bots = [{"command": command}, "random"]
    config = {"seed": 1, "games": games, "limits": limits, "bots": bots}
    return [fault.message for fault in run_tournament(config, jobs=1).faults]


def save_on_windows(path, text):
    path.write_bytes(text.replace("\n", "\r\n").encode())
    path.chmod(0o755)


@pytest.mark.slow
@needs("javac")
@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("java Bot.java", ["heap 14"]),
        ("java -Xmx48m Bot.java", ["heap 5"]),
        ("java -Xms160m -Xmn20m Bot.java", ["heap 17"]),
        ("sed -i /System.err/d Bot.java; java Bot.java 2>&1", []),
    ],
)
def test_java_frees_its_garbage_and_an_authors_heap_size_wins(workdir, capsys, line, printed):
    workdir.write("Bot.java", JAVA)
    workdir.write("run.sh", line.replace("java ", "java -XX:+UseG1GC ", 1) + "; exit")
    assert faults("sh run.sh", games=4) == []
    lines = capsys.readouterr().err.splitlines()  # each pass starts the program again
    assert {each.partition("] ")[2] for each in lines} == set(printed)


@pytest.mark.slow
@needs("javac")
def test_java_that_keeps_too_much_is_out_of_memory(workdir):
    workdir.write("Bot.java", JAVA)
    assert faults("java Bot.java keep") == ["Bot.java: ran out of memory (the limit is 256 MB)"]


@pytest.mark.slow
@needs("node")
def test_node_frees_its_garbage_but_may_not_keep_it(workdir):
    fill = "for (let i = 0; i < 500; i++) kept.push(new Array(10000).fill(i))"
    workdir.write("frees.js", NODE.replace("EACH_TURN", f"kept = []; {fill}"))
    workdir.write("keeps.js", NODE.replace("EACH_TURN", fill))
    assert faults("node frees.js", games=2) == []
    assert faults("node keeps.js") == ["keeps.js: ran out of memory (the limit is 256 MB)"]


def test_the_organisers_own_heap_settings_win_and_no_limit_sets_none():
    own = {"JAVA_TOOL_OPTIONS": "-Xmx1g", "GOMEMLIMIT": "1GiB"}
    variables = program_environment(own, 2048)
    assert variables["JAVA_TOOL_OPTIONS"] == "-XX:ErgoHeapSizeLimit=1784m -Xmx1g"
    assert variables["GOMEMLIMIT"] == "1GiB"
    assert program_environment({}, 50)["GOMEMLIMIT"] == "12MiB"
    assert program_environment({}, math.inf) == {"NO_COLOR": "1", "TERM": "dumb"}


@needs("node")
def test_the_organisers_colour_settings_do_not_reach_a_bid(workdir, monkeypatch, capsys):
    for name in ("FORCE_COLOR", "CLICOLOR_FORCE", "PYTHON_COLORS"):
        monkeypatch.setenv(name, "1")
    workdir.write("b.js", NODE.replace("EACH_TURN", ""))
    workdir.write("run.sh", 'printf %s "$CLICOLOR_FORCE$PYTHON_COLORS"; exec node b.js')
    assert (faults("sh run.sh"), capsys.readouterr().err) == ([], "")


@pytest.mark.parametrize(
    "text",
    [
        f"#!{sys.executable}\n{PYTHON}",
        f"#! {sys.executable} -u \n{PYTHON.replace(', flush=True', '')}",
        pytest.param(f"#!/usr/bin/env node\n{NODE.replace('EACH_TURN', '')}", marks=needs("node")),
        pytest.param(f"#!/usr/bin/env perl\n{PERL}", marks=needs("perl")),
    ],
    ids=["python", "option", "node", "perl"],
)
def test_a_script_with_windows_line_endings_plays(workdir, text):
    save_on_windows(workdir / "play", text)
    assert faults("./play") == []


@pytest.mark.parametrize(("command", "named"), [("sh start", "start"), ("./start", "start")])
def test_line_endings_that_break_a_script_are_named(workdir, command, named):
    save_on_windows(workdir / "play", f"#!{sys.executable}\n{PYTHON}")
    save_on_windows(workdir / "start", f"#!/bin/sh\nexec {sys.executable} play\n")
    (message,) = faults(command)
    assert f"'{named}' has Windows line endings" in message


def test_line_endings_that_do_no_harm_are_not_blamed(workdir):
    save_on_windows(workdir / "b.py", "#!/usr/bin/env python3\nexit(3)\n")
    workdir.write("unix.sh", f"exec {sys.executable} b.py\n")
    assert faults("sh unix.sh") == ["unix.sh: ended its process with exit status 3"]


@pytest.mark.slow
def test_the_end_of_the_error_output_is_shown_as_text_and_never_stored(workdir):
    last_words = r"printf 'no %s/lib for process %s\033]0;title\007\n' \"$PWD\" $$".replace(
        '\\"', '"'
    )
    workdir.write("bots/b.sh", f"{{ seq 5000; {last_words}; }} >&2; exit 1")
    bots = [{"command": "sh b.sh"}, "random"]
    workdir.write("bots/t.yaml", json.dumps({"seed": 1, "games": 1, "bots": bots}))
    shown = workdir.run("check", "--config", "bots/t.yaml", "--out", "feedback", status=1).stdout
    for text in (shown, (workdir / "feedback/b.txt").read_text()):
        assert "| 4972\n" in text
        assert "| 4971\n" not in text
        assert "| no lib for process" in text
        assert r"\x1b]0;title\x07" in text
    assert "] 4972\n" in workdir.run("tournament", "bots/t.yaml", "--out", "out").stderr
    assert not [file for file in (workdir / "out").iterdir() if b"lib for" in file.read_bytes()]


def test_a_long_stack_or_line_does_not_hide_the_cause():
    stack = "StackOverflowError\n" + "\tat Bot.think(Bot.java:3)\n" * 1024 + "x" * 999
    frames = ["    at Bot.think(Bot.java:3)"] * 4
    expected = ("StackOverflowError", *frames, "    ...", "x" * 200 + "...")
    assert last_lines(stack, Folder("/bots")) == expected
