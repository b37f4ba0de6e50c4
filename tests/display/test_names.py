"""Names and messages stay text, wherever they are written."""

import csv
import io
import json
import re
import shlex
import sys
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len

from gops.display.commands import shell_command
from gops.display.text import short_names
from tests.conftest import GOPS

NAMES = [
    "007",
    "+3.0",
    "a|b",
    "名前🂡",
    "\x1b[2Jx",
    "[bold]x[/]",
    "<script>x</script>",
    "=1+1",
    '"%d"',
]


@pytest.fixture
def shown(workdir):
    workdir.write("bots/rude.py", "def bid(view): raise ValueError('<img src=x>\\x1b[2J | `x`')")
    bots = [{"name": name, "bot": "rude" if name == "=1+1" else "random"} for name in NAMES]
    workdir.write(
        "t.yaml", json.dumps({"name": "<i>", "games": 3, "bots": bots}, ensure_ascii=False)
    )
    return lambda *arguments: workdir.run("tournament", "t.yaml", *arguments).stdout


def test_the_terminal_table(shown):
    text = shown()
    assert "\x1b" not in text
    assert all(f"  {name}  " in text.replace("\\x1b", "\x1b") for name in NAMES)
    assert len({cell_len(line) for line in text.split("\n\n")[1].splitlines()}) == 1


def test_markdown(shown):
    text = shown("--format", "markdown")
    rows = text.split("\n\n")[2].splitlines()
    assert len({len(re.split(r"(?<!\\)\|", row)) for row in rows}) == 1
    assert all(cell in text for cell in ("| 007 ", "| +3.0 ", r"a\|b", r"\[bold\]", "&lt;img"))
    assert "<script>" not in re.sub(r"(?s)```.*?```", "", text)


def test_csv(shown):
    rows = list(csv.DictReader(io.StringIO(shown("--format", "csv"))))
    names = {row["name"] for row in rows}
    assert {"007", "'+3.0", "'=1+1", "名前🂡", "\\x1b[2Jx", '"%d"'} < names
    assert sum(bool(row["vs 007"]) for row in rows) == len(NAMES) - 1


def test_json_and_the_report(workdir, shown):
    text = shown("--format", "json", "--out", "out", "--seed", 77)
    assert {row["name"] for row in json.loads(text)["standings"]} == set(NAMES)
    assert (workdir / "out/standings.json").read_text() == text
    tags, attributes, words = [], set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, pairs):
            tags.append(tag)
            attributes.update(dict(pairs))

        def handle_data(self, data):
            words.append(data)

    Page().feed((workdir / "out/report.html").read_text("utf-8"))
    assert not {"img", "link"} & set(tags)
    assert tags.count("script") == 2  # the games, and the code that shows them
    assert not {"src", "href"} & attributes
    assert tags.count("svg") == len(NAMES)
    page = "".join(words)
    assert all(
        part in page for part in ("<script>x</script>", "<img src=x>", "seed: 77", "games: 3")
    )


def test_a_large_field_stays_readable(workdir):
    bots = [{"name": f"entrant {number}", "bot": "random"} for number in range(40)]
    workdir.write("t.yaml", json.dumps({"games": 1, "seats": 7, "max_tables": 50, "bots": bots}))
    lines = workdir.run("tournament", "t.yaml").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert len(lines) < 70


def test_long_names_that_differ_in_the_middle_stay_distinct():
    names = [f"{'a' * 50}{middle}{'z' * 50}" for middle in ("one", "two", "two!", "")]
    short = short_names([*names, "plain"], 40)
    assert len(set(short)) == 5
    assert max(map(len, short)) <= 40


def test_a_name_starts_no_list_within_markdowns_list_of_faults(workdir):
    workdir.add_broken("raises")
    workdir.write(
        "t.yaml", "games: 1\nbots: [{name: 1. x, bot: raises}, {name: '- y', bot: raises}]"
    )
    text = workdir.run("tournament", "t.yaml", "--format", "markdown").stdout
    assert "\n- 1\\. x: error" in text
    assert "\n- \\- y: error" in text


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_a_printed_command_runs_whatever_is_in_its_names(workdir):
    workdir.write("class/caf\udce9.py", "def bid(view): return 0")
    names = ["\x1b[2J\n", "\\u{41}", "R&D $HOME 'x'"]
    bots = ["class", *({"name": name, "bot": "random"} for name in names)]
    workdir.write("\udce9.yaml", json.dumps({"games": 1, "seats": 4, "bots": bots}))
    command = workdir.run("tournament", "\udce9.yaml").stdout.splitlines()[-1].strip()
    line = command.replace("gops", shlex.join(GOPS), 1) + " --format json"
    again = json.loads(workdir.run(line, command=["sh", "-c"]).stdout)
    assert {*again["players"]} == {"caf\udce9", *(name.strip() for name in names)}
    assert again["faults"]


def test_commands_are_quoted_for_cmd_and_powershell(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    words = ["gops", "R&D", "a b\\", '100% "$x"', "bots\\a.py"]
    assert shell_command(words) == (r'gops "R&D" "a b\\" "100\u{25} \u{22}\u{24}x\u{22}" bots\a.py')
