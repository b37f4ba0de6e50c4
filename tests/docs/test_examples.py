"""Runs the examples in the README, docs/, bots/ and tournaments/."""

import doctest
import re
import shlex
import shutil

import pytest

from gops import play_match, run_tournament
from tests.conftest import ROOT, rows_by_name
from tests.submissions.exports import messy_class, zipped

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
FLAGS = doctest.ELLIPSIS


@pytest.fixture
def clone(workdir):
    """Holds the examples, but none of the bots that a user has added to this clone."""
    shutil.copytree(ROOT / "tournaments", workdir / "tournaments")
    for name in ("learner", "nearest", "picky"):
        workdir.write(f"bots/{name}.py", (ROOT / "bots" / f"{name}.py").read_bytes())
    return workdir


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
@pytest.mark.slow
def test_a_pages_examples_and_links_work(clone, page):
    """A block whose first line is a comment with a path is saved there, for the blocks after it."""
    text, names = page.read_text("utf-8"), {}
    four = {k: v for k, v in messy_class(9).items() if re.match(r"\w+ [ADFI]_", k)}
    clone.write("export.zip", zipped(four))
    if page.name == "run-a-season.md":
        shutil.copytree(ROOT / "tournaments/season", clone.folder, dirs_exist_ok=True)
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language in ("python", "yaml"):
            clone.write(re.match(r"# (\S+)\n", block)[1], block)
        elif language == "pycon":
            examples = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=FLAGS)
            assert not runner.run(examples, clear_globs=False).failed
            names = examples.globs
        elif language == "console":
            for command, expected in re.findall(r"(?m)^\$ gops (.*)\n((?:(?!\$ ).*\n)*)", block):
                typed = "".join(re.findall(r"(?m)^Your bid: (.*\n)", expected)) + "quit\n"
                status = 1 if "UNFIT" in expected else 0
                shown = clone.run(*shlex.split(command), typed=typed, status=status).stdout
                assert doctest.OutputChecker().check_output(expected, shown, FLAGS), shown
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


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
