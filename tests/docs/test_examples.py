"""Runs the examples in the README, docs/, bots/ and tournaments/.

The code blocks of a page are taken in order, in a folder that is like a fresh clone:

- A `python`, `yaml` or `js` block starts with a comment that names a file, and is saved there.
- A `pycon` block is a doctest.
- A `console` block has `$ gops` commands and their output, where `...` stands for any text. What
  follows "Your bid:" is typed. A block with no `$` continues the last command of the block before.
- A `json` block must parse.
- `sh` and `bat` blocks install things or take too long, and `text` is not run. test_reference.py
  checks the flags in `sh` blocks.
"""

import doctest
import json
import re
import shlex
import shutil

import pytest

from gops import play_match, run_tournament
from tests.conftest import ROOT, rows_by_name
from tests.docs.pages import code_blocks, each_page


@pytest.fixture
def clone(workdir):
    """Holds the examples, but none of the bots that a user has added to this clone."""
    shutil.copytree(ROOT / "tournaments", workdir / "tournaments")
    for name in ("learner", "nearest", "picky"):
        workdir.write(f"bots/{name}.py", (ROOT / "bots" / f"{name}.py").read_bytes())
    return workdir


def joined_blocks(page):
    blocks = []
    for language, block in code_blocks(page):
        if language == "console" and not block.startswith("$ "):
            assert blocks[-1][0] == "console"
            block = blocks.pop()[1] + block
        blocks.append((language, block))
    return blocks


def run_commands(clone, block):
    for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        program, *arguments = shlex.split(command)
        assert program == "gops"
        typed = "".join(re.findall(r"(?m)^Your bid.*: (.*\n)", expected)) + "quit\n"
        status = 1 if "UNFIT" in expected else 0
        shown = clone.run(*arguments, typed=typed, status=status).stdout
        assert doctest.OutputChecker().check_output(expected, shown, doctest.ELLIPSIS), shown


@each_page
@pytest.mark.slow
def test_a_pages_examples_work(clone, page, monkeypatch):
    monkeypatch.syspath_prepend(clone.folder)  # as at Python's own prompt
    if "](../../tournaments/season)" in page.read_text("utf-8"):  # the reader works in a copy
        shutil.copytree(ROOT / "tournaments/season", clone.folder, dirs_exist_ok=True)
    names = {}
    for language, block in joined_blocks(page):
        if language == "js" and not shutil.which("node"):
            pytest.skip("needs Node.js")
        if "pyspiel" in block:
            pytest.importorskip("pyspiel")
        if language in ("python", "yaml", "js"):
            clone.write(re.match(r"(?:#|//) (\S+)\n", block)[1], block)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(examples, clear_globs=False).failed
            names = examples.globs
        elif language == "console":
            run_commands(clone, block)
        elif language == "json":
            assert json.loads(block)
        else:
            assert language in ("sh", "bat", "text")


@pytest.mark.parametrize(
    "config", sorted(ROOT.glob("tournaments/*.yaml")), ids=lambda path: path.name
)
@pytest.mark.slow
def test_each_example_tournament_runs(clone, config):
    fewer = re.sub(r"(?m)^(games|matches): \d+", r"\1: 8", config.read_text())
    clone.write(f"tournaments/{config.name}", fewer)
    result = clone.json("tournament", f"tournaments/{config.name}", "--seed", 1)
    assert result["complete"]
    assert {fault["bot"] for fault in result["faults"]} == (
        {"buggy"} if config.stem == "class" else set()
    )
    assert all(row["played"] for row in rows_by_name(result).values())


def test_the_example_learner_learns(clone):
    assert play_match(["learner", "one-up"], seed=1).winners == ("learner",)


def test_the_example_rollout_bot_beats_random_and_stays_out_of_the_classic_league(clone):
    league = (
        (clone / "tournaments/rollout/league.yaml").read_text().replace("games: 20}", "games: 4}")
    )
    result = run_tournament(
        clone.write("tournaments/rollout/league.yaml", league.replace("50", "12"))
    )
    assert (result.standings[-1].name, result.faults) == ("random", [])
    assert not list(ROOT.glob("bots/rollout*"))


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"(?m)^python3 .*pytest$", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text().splitlines()
