import re
import shlex
import shutil

import pytest

from gops.cli import app
from tests.conftest import ROOT
from tests.submissions.exports import zipped

COMMANDS = [
    *("play", "rules", "resume", "replay", "stats", "bots", "new", "check", "compare"),
    *("exploit", "tournament", "standings", "advise", "solve", "help"),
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
    "exploit": ["new my_bot"],
    "standings": [
        "tournament hand-ins.yaml --no-sandbox --out results",
        *(f"tournament class.yaml --out week{n}" for n in (1, 2)),
    ],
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
    text, examples = "".join(page(command).split()), examples_in(page(command))
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = page(command).splitlines()
    wide = [line for line in lines if len(line) >= min(columns, 80)]
    assert ("".join(page(command).split()), examples_in(page(command))) == (text, examples)
    assert all(columns < 80 and line.startswith("  gops ") for line in wide)


@every_page
def test_every_option_is_explained_in_a_sentence(page, command):
    entries = re.findall(r"(?m)^  --.*(?:\n {6}.*)*", page(command))
    assert entries
    for entry in entries:
        assert re.fullmatch(
            r"(?s)  --[\w-]+( / --[\w-]+| [A-Z:]+| \[[a-z|]+\])?\s{2,}[A-Z].+\.", entry
        )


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
    workdir.write("hand-ins.yaml", "{games: 4, bots: [random, hand-ins: export.zip]}")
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


def test_help_is_a_command_too(gops):
    assert gops("help") == gops("--help") == gops()
    assert gops("help", "play") == gops("play", "--help")


def test_the_rules_show_a_worked_turn(gops):
    assert "Bids: You [J], Level 1 [4]. You take 9." in gops("rules")


@pytest.fixture
def refused(workdir, capsys):
    """Runs a command that must be refused, and returns the reason."""

    def run(*words):
        with pytest.raises(SystemExit) as ending:
            app.run_and_report_errors(list(words))
        shown, errors = capsys.readouterr()
        reason, advice = errors.splitlines()
        assert (ending.value.code, shown) == (2, "")
        assert re.fullmatch(r"Try `gops( \w+)? --help` for help\.", advice)
        return reason

    return run


@pytest.mark.parametrize(
    ("typed", "pattern"),
    {
        "play --level 9": "--level.* 5",
        "play --level 1.5": "--level.*integer",
        "play --level=": "--level.*integer",
        "play --seed -1": "--seed.* 0",
        f"play --seed {2**53}": f"--seed.* {2**53 - 1}",
        "advise --lead x": "--lead.*integer",
        "play --pace slow": "--pace.*number",
        "play --pace nan": "--pace",
        "replay --format xml": "--format.*xml.*table.*csv.*json",
        "play --level": "--level.*requires",
        "replay --list=all": "--list.*does not take a value",
        "play --levl 2": "No such option: --levl.*--level",
        "compare a b --ties discard --prizes 4,3,2,1": "^No such option: --prizes$",
        "--xyzzy": "No such option: --xyzzy",
        "plya": "No such command 'plya'.*'play'",
        "help plya": "No such command 'plya'.*'play'",
        "new a b": r"extra argument.*\(b\)",
        "new": "Missing.*NAME",
        "advise --hand A --prize A": "Missing.*--opponent",
    }.items(),
)
def test_a_wrong_command_line_is_refused_with_its_cause(refused, typed, pattern):
    assert re.search(pattern, refused(*typed.split()))


@pytest.mark.parametrize("before", ["", "--", "play --", "play --ties=", "rules "])
def test_what_was_typed_stays_text_in_an_error(refused, before):
    reason = refused(*f"{before}[/b]:smile:\x1b[2J\u202e\n.".split(" "))
    assert "[/b]:smile:\\x1b[2J\\u202e" in reason
    assert reason.isprintable()
    assert len(refused(*f"{before}{'x' * 100_000}".split(" "))) <= 200


@pytest.mark.parametrize("typed", ["3", "+3", "03", " 3", "3.0"])
def test_a_whole_number_may_be_written_in_several_ways(gops, typed):
    assert gops.json("play", "random", "random", "--seed", typed)["seed"] == 3
