import re
import shlex
import shutil

import pytest

from gops.cli import app
from tests.conftest import ROOT
from tests.submissions.exports import zipped

COMMANDS = [
    *("play", "rules", "resume", "replay", "stats", "bots", "new", "check", "compare"),
    *("tournament", "standings", "advise", "solve", "help"),
]
every_page = pytest.mark.parametrize("command", ["", *COMMANDS])

TOURNAMENT = "{games: 4, seed: 1, bots: [random, one-up, face-value]}"
RESULTS = "tournament class.yaml --out results"
BEFORE_THE_EXAMPLES = {
    "resume": ["play random --save game.jsonl", "play random"],
    "replay": ["play random --cards 3", RESULTS],
    "stats": ["play human:Red random"],
    "check": ["new my_bot"],
    "compare": ["new my_bot"],
    "standings": [RESULTS, *(f"tournament class.yaml --out week{n}" for n in (1, 2))],
}


@pytest.fixture
def page(gops):
    return lambda command: gops(*command.split(), "--help")


def examples_in(page):
    return re.findall(r"(?m)^  gops (.*)\n {6}\S", page.partition("\nExamples:\n")[2])


def headings_in(page):
    return re.findall(r"(?m)^(\S.*):$", page)


def test_the_overview_lists_every_command(page):
    assert re.findall(r"(?m)^  (\w+)  ", page("")) == COMMANDS


@every_page
def test_a_page_has_one_sentence_of_purpose_and_two_or_three_examples(page, command):
    usage, purpose, *_ = page(command).split("\n\n")
    examples = examples_in(page(command))
    assert usage.startswith(f"Usage: gops {command}")
    assert re.fullmatch(r"[A-Z][^.\n]+\.", purpose)
    assert len(examples) in (2, 3)
    assert examples[0].startswith(command)


@every_page
def test_a_page_shows_no_python_types_or_huge_numbers(page, command):
    types = r"[<>{}]\w|\b(str|int|float|bool|None|TEXT|INTEGER|FLOAT|RANGE)\b|list\[|<="
    assert not re.search(rf"{types}|\d{{5}}|\d(,\d{{3}}){{2}}", page(command))


@every_page
@pytest.mark.parametrize("columns", [40, 60, 80, 200])
def test_a_page_fits_the_screen_and_keeps_its_examples_whole(page, command, columns, monkeypatch):
    words, examples = page(command).split(), examples_in(page(command))
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = page(command).splitlines()
    wide = [line for line in lines if len(line) >= min(columns, 80)]
    assert (page(command).split(), examples_in(page(command))) == (words, examples)
    assert all(columns < 80 and line.startswith("  gops ") for line in wide)


@every_page
def test_every_option_is_explained_in_a_sentence(page, command):
    entries = re.findall(r"(?m)^  --.*(?:\n {6}.*)*", page(command))
    assert entries
    for entry in entries:
        assert re.fullmatch(r"(?s)  --[\w-]+( [A-Z:]+| \[[a-z|]+\])?\s{2,}[A-Z].+\.", entry)


def test_rarely_used_options_come_last(page):
    *_, rare, for_faults, _ = headings_in(page("play"))
    assert (rare, for_faults[:17]) == ("Less common options", "To repeat a fault")
    assert re.search(r"--[\w-]+ N", page("play"))[0] == "--level N"
    for command in ("replay", "check", "compare", "tournament"):
        assert headings_in(page(command))[-2:] == ["Less common options", "Examples"]


@every_page
@pytest.mark.slow
def test_the_examples_run(page, gops, workdir, command):
    if command == "solve":
        pytest.importorskip("numba")
    workdir.write("class.yaml", TOURNAMENT)
    workdir.write("export.zip", zipped({"Team Red.py": b"def bid(view): return view.hand[0]"}))
    shutil.copytree(ROOT / "tournaments", workdir / "tournaments")
    workdir.write("bots/nearest.py", (ROOT / "bots/nearest.py").read_bytes())
    for step in BEFORE_THE_EXAMPLES.get(command, []):
        gops(*step.split(), typed="1\n2\n3\nquit\n")
    for example in examples_in(page(command)):
        words = shlex.split(example.partition(" > ")[0])
        if words == ["solve"]:  # the full game takes too long
            words += ["--cards", "4"]
        assert gops(*words, typed="quit\n")


@pytest.mark.parametrize(
    ("typed", "message"),
    {
        "play --level 9": "--level must be a whole number from 1 to 5, not '9'",
        "play --level 1.5": "--level must be a whole number from 1 to 5, not '1.5'",
        "play --level=": "--level must be a whole number from 1 to 5, not ''",
        "play --seed -1": "--seed must be a whole number from 0 up, not '-1'",
        f"play --seed {2**53}": "--seed must be a whole number "
        f"from 0 to {2**53 - 1}, not '{2**53}'",
        "advise --lead x": "--lead must be a whole number, not 'x'",
        "play --pace slow": "--pace must be a number from 0 to 3600, not 'slow'",
        "play --pace nan": "--pace must be a number from 0 to 3600, not 'nan'",
        "play --ties \x1b[2J": "--ties must be carry or discard, not '\\x1b[2J'",
        "replay --format xml": "--format must be table, csv or json, not 'xml'",
        "play --level": "--level needs a value after it, as in `--level N`",
        "replay --list=all": "--list takes no value; remove the = and what follows it",
        "play --xyzzy": "`gops play` has no option --xyzzy; `gops play --help` lists the options",
        "--xyzzy": "`gops` has no option --xyzzy; `gops --help` lists the options",
        "xyzzy": "there is no command 'xyzzy'; `gops --help` lists the commands",
        "help xyzzy": "there is no command 'xyzzy'; `gops --help` lists the commands",
        "new a b": "`gops new` did not expect 'b'; `gops new --help` shows how to use it",
        "new": "`gops new` needs NAME, as in `gops new my_bot`",
        "compare": "`gops compare` needs BOT BOT, as in `gops compare my_bot random`",
        "advise --hand A --prize A": "`gops advise` needs --opponent CARDS, as in "
        "`gops advise --hand A-K --opponent A-K --prize 7`",
    }.items(),
)
def test_a_wrong_command_line_gets_one_plain_line(workdir, capsys, typed, message):
    with pytest.raises(SystemExit) as ending:
        app.run_and_report_errors(typed.split())
    assert (ending.value.code, *capsys.readouterr()) == (2, "", f"{message}\n")


@pytest.mark.parametrize("typed", ["3", "+3", "03", " 3", "3.0"])
def test_a_whole_number_may_be_written_in_several_ways(gops, typed):
    assert gops.json("play", "random", "random", "--seed", typed)["seed"] == 3
