import shlex
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from gops.config.settings import Settings
from gops.display.commands import authors_command
from gops.display.evaluation import feedback_text
from gops.entrants.programs import program
from gops.entrants.references import resolve
from gops.evaluation import check
from gops.evaluation.findings import CheckReport
from gops.game.contest import Setup
from gops.game.rules import Rules
from gops.hosting.limits import Limits
from gops.hosting.pool import open_pool
from tests.conftest import needs_sandbox
from tests.submissions import exports
from tests.submissions.exports import LOW, NEVER_RUN, RAISES, zipped

SMALL = "rules: {cards: 7}\nbots:\n"


def repeated(workdir, command, **options):
    return [
        each["message"] for each in workdir.json(*shlex.split(command)[1:], **options)["faults"]
    ]


@pytest.mark.slow
def test_each_author_gets_a_file_of_their_own_whose_command_works_for_them(workdir):
    files = {
        "Team One_1_assignsubmission_file/bot.py": RAISES,
        "Team Two_2_assignsubmission_file/a.rar": "",
    }
    workdir.write("export.zip", zipped(files))
    workdir.write("class.yaml", SMALL + "- hand-ins: gone.zip")
    options = ["--hand-ins", "export.zip", "--config", "class.yaml", "--out", "feedback"]
    one, two = workdir.json("check", *options, status=1)["bots"]
    assert (one["name"], one["id"], one["fit"], two["fit"]) == ("Team One", "1", False, False)
    assert "Team One/bot.py:2: ZeroDivisionError" in one["problems"][0]
    assert repeated(workdir, one["faults"][0]["reproduce"]) == [one["faults"][0]["message"]]
    file_names = {path.name: path.read_text("utf-8") for path in (workdir / "feedback").iterdir()}
    assert file_names.keys() == {"Team One.txt", "Team Two.txt"}
    assert "hand in a .zip" in file_names["Team Two.txt"]
    assert "One" not in file_names["Team Two.txt"]
    assert not any(
        word in file_names["Team One.txt"] for word in ("Two", "export", str(workdir.folder.parent))
    )
    workdir.write("at-home/bot.py", RAISES)
    (command,) = [line for line in file_names["Team One.txt"].splitlines() if "--cards 7" in line]
    assert repeated(workdir, command, cwd="at-home")[0].startswith("bot.py:2: ZeroDivisionError")


@pytest.mark.slow
def test_a_program_is_checked_and_its_fault_repeated(workdir):
    workdir.write("mine/bot.yaml", exports.command_yaml("main.py"))
    workdir.write("mine/t.yaml", SMALL + "- name: random\n  " + exports.command_yaml("main.py"))
    workdir.write("mine/main.py", "input()\nraise SystemExit(3)")
    for given in (["mine/bot.yaml"], ["--config", "mine/t.yaml"]):
        (bot,) = workdir.json("check", *given, status=1)["bots"]
        assert bot["faults"][0]["kind"] == "crash"
        assert repeated(workdir, bot["faults"][0]["reproduce"]) == [bot["faults"][0]["message"]]


def test_checking_a_folder_runs_no_script_and_hides_nothing(workdir):
    mark = "open('ran', 'w')\n"
    workdir.write("one/mine.py", "import helper\ndef bid(")
    workdir.write("one/helper.py", "")
    workdir.write("one/train.py", mark + "from mine import bid")
    workdir.write("two/train.py", mark + NEVER_RUN)
    workdir.write("two/late.zip", "")
    found = workdir.json("check", "one", "two", status=1)
    assert [bot["name"] for bot in found["bots"]] == ["train", "one"]
    assert "it was not run, because" in found["bots"][0]["problems"][0]
    assert "late.zip" in found["passed_over"][0]
    assert not list(workdir.folder.parent.rglob("ran"))


@pytest.fixture(scope="module")
def pool():
    with closing(open_pool(1)) as pool:
        yield pool


def checker(workdir, pool, source, **settings):
    bot = resolve(str(workdir.write("b.py", source)), workdir.folder)
    return check.BotChecker(bot, Settings(**settings), 0, pool)


@pytest.mark.parametrize(
    ("bid", "is_predictable"),
    [
        ("min(view.hand, key=lambda card: abs(card - view.prize))", True),
        ("random.Random(view.prize).choice(view.hand)", True),
        ("view.rng.choice(view.hand)", False),
        ("random.choice(view.hand)", False),
        ("own.choice(view.hand)", False),
        (
            "min(view.hand, key=lambda c, more=view.rng.randint(1, 2): abs(c - view.stake - more))",
            True,
        ),
        ("view.rng.choice(view.hand) if len(view.hand) == 2 else view.hand[0]", True),
        ("view.rng.choice(view.hand) if len(view.hand) == 13 else view.hand[0]", True),
    ],
)
def test_a_bot_that_concedes_more_than_random_is_predictable(workdir, pool, bid, is_predictable):
    source = f"import random\nown = random.Random(1)\ndef bid(view):\n    return {bid}"
    checking = checker(workdir, pool, source)
    checking.check_predictability()
    when_predicted = checking.report.when_predicted
    assert bool(when_predicted) == is_predictable
    if "view.prize))" in bid:  # it takes the king, and loses the other 78 points
        assert (when_predicted.rate.rate, when_predicted.margin) == (0, 13 - 78)


@pytest.mark.parametrize("name", ["random", "expert", "face-value"])
def test_predictability_is_judged_in_single_games_for_two(workdir, pool, name):
    settings = Settings(seats=4, setup=Setup(Rules(cards=8, ties="discard"), target=100))
    checking = check.BotChecker(resolve(name, workdir.folder), settings, 0, pool)
    checking.check_predictability()
    assert bool(checking.report.when_predicted) == (name == "face-value")


@pytest.mark.slow
def test_a_bot_that_uses_up_its_time_still_gets_its_table_of_wins(workdir, pool, monkeypatch):
    monkeypatch.setattr(check, "BUDGET_SECONDS", 2)
    source = "import time\ndef bid(view):\n    time.sleep(0.02)\n    return view.hand[0]"
    report = checker(workdir, pool, source, setup=Setup(Rules(cards=3))).run()
    assert report.out_of_time
    assert report.scores


@needs_sandbox
def test_each_refusal_by_the_sandbox_is_one_warning(workdir, pool):
    notes = str(workdir.write("notes.txt", ""))
    source = f"print('other')\ntry: open({notes!r})\nexcept OSError: pass\n{LOW}"
    bot = resolve(str(workdir.write("mine/b.py", source)), workdir.folder)
    checking = check.BotChecker(bot, Settings().with_sandbox(True, [bot]), 0, pool)
    checking.check_loading()
    checking.report.warnings.clear()  # of the path in its source
    checking.play_sample(range(1))
    checking.play_sample(range(1))
    (warning,) = checking.report.warnings
    assert warning.startswith("The sandbox refused to allow b to open notes.txt")


@pytest.mark.slow
def test_no_feedback_is_written_for_a_built_in_unless_it_was_handed_in(workdir):
    workdir.write("export.zip", zipped({"Team One/bot.yaml": "bot: random"}))
    workdir.write("mine.py", LOW)
    workdir.write("t.yaml", "rules: {cards: 2}\nbots: [one-up, mine.py, {hand-ins: export.zip}]")
    told = workdir.run("check", "--config", "t.yaml", "--out", "feedback").stderr
    assert {path.stem for path in (workdir / "feedback").iterdir()} == {"mine", "Team One"}
    assert "Wrote 2 feedback files" in told


def test_a_bot_that_is_slow_only_somewhere_is_given_a_bounded_time(workdir, pool, monkeypatch):
    monkeypatch.setattr(check, "BUDGET_SECONDS", 0.3)
    source = "import time\ndef bid(v):\n    time.sleep(0.2 if v.pot else 0)\n    return v.hand[0]"
    report = checker(workdir, pool, source).run()
    assert report.fit
    assert report.out_of_time
    assert report.timing.bids <= 13 + 3


def test_loading_that_nears_its_limit_is_a_warning(workdir, pool):
    source = f"kept = b'x' * (70 << 20)\n{LOW}"
    checking = checker(workdir, pool, source, limits=Limits(memory_mb=120))
    checking.check_loading()
    assert checking.report.fit
    expected = "over half of the time limit (10 s) or of the memory limit (120 MB)"
    assert expected in checking.report.warnings[0]


def test_an_authors_command_carries_the_limit_on_a_game(workdir, pool):
    source = "import time\ndef bid(view):\n    time.sleep(0.05)\n    return view.hand[0]"
    report = checker(workdir, pool, source, limits=Limits(game_seconds=0.1)).run()
    (finding,) = report.findings.values()
    assert repeated(workdir, authors_command(finding)) == [finding.faults.message]


def test_with_a_file_only_that_tournaments_faults_make_a_bot_unfit(workdir, pool):
    source = "def bid(view):\n    assert len(view.hands) == 3\n    assert not view.target\n"
    real = {"path": Path("t.yaml"), "seats": 3, "setup": Setup(Rules(cards=2))}
    report = checker(workdir, pool, source + "    return view.hand[0]", **real).run()
    assert report.fit
    assert [each.seats for each in report.findings.values()] == [[2, 4, 5, 6, 7], [3]]


NEEDS_OUTER = "from src.far import n\ndef bid(view): return n // int(open('data/zero.txt').read())"


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": RAISES},
        {"src/bot.py": NEEDS_OUTER, "src/far.py": "n = 1", "data/zero.txt": "0"},
        {"bot.yaml": exports.command_yaml("main.py"), "main.py": "input()\nraise SystemExit(3)"},
    ],
)
def test_the_command_in_a_feedback_file_works_in_its_authors_own_folder(workdir, files):
    workdir.write(
        "class/export.zip", zipped({"Team One.zip": {f"work/{n}": t for n, t in files.items()}})
    )
    workdir.write("class/t.yaml", SMALL + "- hand-ins: export.zip")
    workdir.run("check", "--config", "class/t.yaml", "--out", "feedback", status=1)
    shutil.rmtree(workdir / "class")
    for name, text in files.items():
        workdir.write(f"work/{name}", text)
    lines = (workdir / "feedback/Team One.txt").read_text("utf-8").splitlines()
    command = next(line for line in lines if line.strip().startswith("gops play"))
    assert ("--no-sandbox" in command) == ("gops play . " in command)  # which is a hand-in
    assert len(repeated(workdir, command, cwd="work", env={"GOPS_HOME": str(workdir / "own")})) == 1


def test_a_drop_ins_author_needs_no_config_and_a_program_gets_advice_for_a_program(workdir, pool):
    workdir.write("class/b.py", RAISES)
    report = check.BotChecker(resolve("class/b.py", workdir.folder), Settings(), 0, pool)
    report.play_sample(range(1))
    (finding,) = report.report.findings.values()
    assert repeated(workdir, authors_command(finding), cwd="class")[0].startswith("b.py:2: Zero")
    for found in ({"repeats": False}, {"is_stateless": False}):
        report = CheckReport(program("node b.js", workdir.folder), Limits(), Setup(), **found)
        text = feedback_text(report)
        assert ("seed" in text, "view.rng" in text or "gops.Bot" in text) == (True, False)
