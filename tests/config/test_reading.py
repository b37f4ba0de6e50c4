import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gops import run_tournament
from gops.config.reading import read_settings
from gops.errors import InputError

CLEAN = """\
name: Café league
seed: 10
games: 10000
pairing: round-robin
rules:
  cards: 5
isolate: true
bots:
  - random
  - new/top.py
  - name: Plus two
    bot: one-up
    params: {by: 2}
"""


def read(workdir, content):
    workdir.write("new/top.py", "def bid(view): return view.hand[-1]")
    workdir.write("t.yaml", content if isinstance(content, bytes) else content.encode())
    try:
        settings = read_settings(Path("t.yaml"), for_tournament=True)
    except InputError as error:
        return None, list(error.problems)
    players = [replace(entry.player, spellings={}) for entry in settings.entries]
    return settings._replace(entries=players), list(settings.problems)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_encoding_reads_the_same(workdir, encoding):
    assert read(workdir, CLEAN.encode(encoding)) == (read(workdir, CLEAN)[0], [])


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n"),
        ("  ", "\t"),
        (": ", ":\t"),
        (" ", "\u00a0"),
        ("games", "Games"),
        ("bot:", "BOT:"),
        ("10000", "1e4"),
        ("10000", "10,000"),
        ("10000", "10_000"),
        ("10000", "10 000"),
        ("10000", "'10000'"),
        ("10000", "10000.0"),
        ("seed: 10", "seed: 010"),
        ("by: 2", "by: 02"),
        ("round-robin", "Round Robin"),
        ("true", "Yes"),
        ("Plus two", "“Plus two”"),
        ("new/top.py", "new\\top.py"),
        ("new/top.py", '"new\\top.py"'),
        ("new/top.py", '"new\\\\top.py"'),
        ("new/top.py", "new/*.py"),
        ("new/top.py", "new"),
        ("name: Café", "```yaml\nname: Café"),
        ("name: Café", "---\nname: Café"),
        ("params: {by: 2}", "<<: {params: {by: 2}, name: other}"),
    ],
)
def test_a_file_as_people_type_it_reads_the_same(workdir, clean, typed):
    expected, _ = read(workdir, CLEAN)
    assert (expected.deals, expected.seed, expected.name) == (10000, 10, "Café league")
    assert read(workdir, CLEAN.replace(clean, typed)) == (expected, [])


@pytest.mark.parametrize("name", ["no", "007", "1.10", "null", "2024-13-01", "1e6", "~"])
def test_a_name_keeps_its_spelling(workdir, name):
    settings, problems = read(workdir, CLEAN.replace("Plus two", name).replace("Café league", name))
    assert (settings.name, settings.entries[-1].name, problems) == (name, name, [])


def test_params_are_read_as_meant_and_aliases_share_nothing(workdir):
    params = "{a: &x [1e6, 0.5, no, '7', 2024-13-01, null], b: *x, c: {1: 2, '3': 4}}"
    got = read(workdir, CLEAN.replace("{by: 2}", params))[0].entries[-1].params
    assert got["a"] == got["b"] == [1_000_000, 0.5, False, "7", "2024-13-01", None]
    assert got["a"] is not got["b"]
    assert got["c"] == {1: 2, "3": 4}


@pytest.mark.parametrize(
    ("clean", "typed", "problem"),
    [
        ("games", "gmaes", "t.yaml:3: unknown key 'gmaes' (did you mean 'games'?)"),
        ("seed: 10", "Games: 5", "t.yaml:3: 'games' is repeated; it is also on line 2"),
        ("seed: 10", "matches: 5", "t.yaml:2: give `games` or `matches`, not both"),
        ("seed: 10", "target: 50", "t.yaml:2: `target` is only for matches"),
        ("seed: 10", "seats: 4", "t.yaml:2: there are more seats (4) than bots (3)"),
        ("seed: 10", "seats: 8", "t.yaml:2: `seats` must be a whole number from 2 to 7, not '8'"),
        ("seed: 10", "max_tables: 1", "t.yaml:2: `max_tables` is too low"),
        ("seed: 10", "seed: 9007199254740992", "t.yaml:2: `seed` must be a whole number"),
        ("seed: 10", "seed: 2024-13-01", "t.yaml:2: `seed` must be a whole number"),
        ("seed: 10", "limits: {bid_seconds: .nan}", "t.yaml:2: `bid_seconds` must be"),
        ("10000", "10.000", "not '10.000'; a '.' is ambiguous"),
        ("10000", "1,5", "t.yaml:3: `games` must be a whole number"),
        ("10000", "", "t.yaml:3: `games` must be a whole number from 1 to 100,000,000, not empty"),
        ("round-robin", "gantlet", "(did you mean 'gauntlet'?)"),
        (
            "- random",
            "- randon",
            "t.yaml:9: there is no bot called 'randon' (did you mean 'random'?)",
        ),
        (
            "top.py",
            "tpo.py",
            "t.yaml:10: there is no file 'new/tpo.py' (did you mean 'new/top.py'?)",
        ),
        ("- random", "- human", "t.yaml:9: a human can play only in `gops play`"),
        ("- random", "- *.py", "t.yaml:9: a pattern that starts with * needs quotes"),
        ("- random", "- none/*.py", "t.yaml:9: 'none/*.py' holds no bots"),
        ("Plus two", "top", "'top': new/top.py on line 10 and one-up on line 11"),
        ("by: 2", "by:2", "t.yaml:13: 'by:2' needs a space after its colon"),
        ("  cards", "\tcards", "t.yaml:6: this line is indented with a tab"),
        ("Plus two", "'Plus two", "t.yaml:11: a quote is opened and never closed"),
        ("seed: 10", "seed: \x07", "t.yaml:2: this line has a hidden character (0x07)"),
        ("isolate: true", "---", "t.yaml:8: a second document"),
        ("{by: 2}", "&a {by: *a}", "t.yaml:13: an alias may not hold itself"),
        (CLEAN, "# nothing\n", "t.yaml:1: the file is empty"),
        (CLEAN, "- random", "t.yaml:1: the file must have `key: value` lines"),
        (CLEAN, "games: 1", "t.yaml:1: there is no list of `bots`"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_what_is_wrong_is_named_with_its_line(workdir, clean, typed, problem):
    (found,) = read(workdir, CLEAN.replace(clean, typed))[1]
    assert problem in found


def test_size_nesting_and_aliases_have_limits(workdir):
    bomb = "a0: &a0 [x, x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)
    )
    chain = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
    assert "limit of 50,000 values" in read(workdir, bomb)[1][0]
    assert "limit of 40 levels" in read(workdir, chain)[1][0]
    assert "limit of 40 levels" in read(workdir, "bots: " + "[" * 100_000)[1][0]
    assert "limit of 1,000,000 bytes" in read(workdir, "#" * 1_000_001)[1][0]


def test_too_long_a_list_of_bots_is_refused_before_any_is_looked_up(workdir):
    (problem,) = read(workdir, "bots:\n" + "".join(f"- unknown{n}\n" for n in range(1001)))[1]
    assert problem.endswith("1002: the list is over the limit of 1,000 entrants; enter fewer")


def test_no_edit_raises_anything_but_a_problem_with_a_place(workdir):
    pieces = [
        "[",
        "{",
        "]",
        ": ",
        "- ",
        "&a ",
        "*a",
        '"',
        "\\",
        "\n",
        "!!set ",
        "? ",
        "<<: ",
        "\t",
        "/",
    ]

    @given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(pieces)), max_size=3))
    def check(edits):
        text = CLEAN
        for at, piece in edits:
            text = text[:at] + piece + text[at:]
        assert all(problem.startswith("t.yaml:") for problem in read(workdir, text)[1])

    check()


def test_the_files_problems_and_the_bots_are_listed_at_once(workdir):
    workdir.write("bots/bad.py", "def bid(")
    workdir.write("t.yaml", "gmaes: 1\nbots:\n- bad\n- randon\n- {bot: one-up, params: {bye: 1}}")
    result = workdir.run("tournament", "t.yaml", "--out", "out", status=2)
    assert [line.split(" ")[0] for line in result.stderr.splitlines()] == [
        f"t.yaml:{n}:" for n in (1, 4, 3, 5)
    ]
    assert "did you mean 'by'?" in result.stderr
    assert not result.stdout
    assert not (workdir / "out").exists()


def test_copies_are_numbered_and_a_repeated_name_suggests_them(workdir):
    bots = "bots:\n- {bot: crowd, copies: 2}\n- {bot: random, name: R, copies: 1}\n"
    assert [bot.name for bot in read(workdir, bots)[0].entries] == ["crowd 1", "crowd 2", "R"]
    assert "`copies`" in read(workdir, "bots: [random, random]")[1][0]
    assert "from 1 to 1,000" in read(workdir, bots.replace("2", "0"))[1][0]


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
@pytest.mark.parametrize("path", ["Invité.py", "new\\élan\\组🂡.py"])
def test_a_path_that_a_program_escaped_is_found(workdir, dump, path):
    workdir.write(path.replace("\\", "/"), "")
    settings, problems = read(workdir, dump({"bots": [path, "random"]}))
    assert not problems
    assert settings.entries[0].reference == path.replace("\\", "/")


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (".inf", math.inf),
        ("-.INF", -math.inf),
        (".nan", math.nan),
        ("0x10", 16),
        ("0o17", 15),
        ("1e-100", 1e-100),
        ("9" * 120, int("9" * 120)),
        ("!!str 5", "5"),
        ("! no", "no"),
        ("!!int '5'", 5),
        ("!!float 5", 5.0),
        ("inf", "inf"),
    ],
)
def test_params_are_as_yaml_1_2_says(workdir, typed, value):
    got = read(workdir, CLEAN.replace("by: 2", f"by: {typed}"))[0].entries[-1].params["by"]
    assert repr(got) == repr(value)


def test_files_of_one_name_are_named_by_the_part_of_the_path_that_differs(workdir):
    for path in ("a/src/bot.py", "b/src/bot.py", "c/src/own.py"):
        workdir.write(f"class/{path}", "")
    settings, _ = read(workdir, "bots: [class/*/src/*.py]")
    assert [bot.name for bot in settings.entries] == ["a", "b", "own"]
    assert "`hand-ins`" in read(workdir, "bots: [class]")[1][0]
    workdir.write("all.zip", "")
    assert "`hand-ins`" in read(workdir, "bots: [all.zip]")[1][0]


def test_a_plain_folder_says_what_it_passed_over(workdir):
    workdir.write("class/a.py", "open('table.json')\ndef bid(view): return view.hand[0]")
    for name in ("table.json", "_helper.py", "b.PY", "c/c.py", "d.zip"):
        workdir.write(f"class/{name}", "")
    workdir.write("class/wide.py", "def bid(view): return 1".encode("utf-16"))
    with pytest.warns(RuntimeWarning) as heard:
        run_tournament({"games": 1, "bots": ["class", "random"]}, skip_broken=True, jobs=1)
    passed, skipped = (str(each.message) for each in heard)
    assert ": b.PY, c/, d.zip." in passed
    assert "class/wide.py:1: SyntaxError: the file is saved as UTF-16" in skipped


@pytest.mark.parametrize(
    ("typed", "patterns"),
    [
        ("", None),
        ("files:", ()),
        ("files: []", ()),
        ("files: _a.py", ("_a.py",)),
        ("files: [007, data\\*]", ("007", "data/*")),
    ],
)
def test_files_is_set_on_each_bot_that_has_a_folder(workdir, typed, patterns):
    entries = ["bot: new/top.py", "bot: new\n  copies: 2", "command: [node, swift.js]"]
    text = "bots:\n" + "".join(f"- {entry}\n  {typed}\n" for entry in entries)
    settings, problems = read(workdir, text)
    assert ([bot.file_patterns for bot in settings.entries], problems) == ([patterns] * 4, [])


@pytest.mark.parametrize("entry", ["bot: random", "bot: a.b:C", "bot: human", "hand-ins: new"])
def test_files_is_refused_for_any_other_entry(workdir, entry):
    workdir.write("new/top.py", "")
    workdir.write("t.yaml", f"bots:\n- {entry}\n  files: a\n")
    (problem,) = read_settings(Path("t.yaml"), for_tournament=False).problems
    assert problem.startswith("t.yaml:3: `files` ")


def test_every_bad_value_is_listed_with_its_own_line(workdir):
    lines = [
        "seats: [2]",
        "isolate: maybe",
        "rules: {ties: keep}",
        "limits: {memory_mb: 1}",
        "bots:\n- bot: new\n  files:\n  - a\n  - {b: c}",
        "- {bot: random, copies: x}",
    ]
    assert read(workdir, "\n".join(lines))[1] == [
        "t.yaml:1: `seats` must be a whole number from 2 to 7, not a list",
        "t.yaml:2: `isolate` must be true or false, not 'maybe'",
        "t.yaml:3: `ties` must be carry or discard, not 'keep'",
        "t.yaml:4: `memory_mb` must be a whole number from 50 to 16,777,216, not '1'",
        "t.yaml:9: `files` must be paths, not a mapping",
        "t.yaml:10: `copies` must be a whole number from 1 to 1,000, not 'x'",
    ]


def test_a_game_with_params_loads_neither_the_schema_nor_ftfy(workdir):
    command = [sys.executable, "-X", "importtime", "-m", "gops", "play", "one-up", "by=2", "random"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "gops.config.document" in imports
    assert "gops.config.schema" not in imports
    assert "ftfy" not in imports


def test_a_backslash_that_yaml_took_for_an_escape_is_refused(workdir):
    (problem,) = read(workdir, 'bots: [random, {bot: new, files: "data\\table.csv"}]')[1]
    assert problem.endswith("write paths with / or in single quotes")
