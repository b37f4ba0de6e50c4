"""Which file of a hand-in is entered, and which other bots are reported."""

import ast

import pytest

from gops.submissions.entry_file import STARTER
from tests.submissions.exports import CLASS, HELPER, HIGH, LOW, NOTEBOOK
from tests.submissions.reading import entrants, problem_of

FACTORY = CLASS + "def make(): return type('Made', (Mine,), {})\n"


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"bot.py": LOW, "old.py": LOW, "old/bot.py": LOW}, "bot.py"),
        ({"bot.yaml": "bot: b.py", "bot.py": LOW, "b.py": LOW}, "bot.yaml"),
        ({"Bot.YML": "- bot: b.py", "b.py": LOW}, "bot.yaml"),
        ({"mine.py": CLASS, "train.py": LOW, "tests/a.py": LOW, "_base.py": CLASS}, "mine.py"),
        ({"mine.py": LOW, "try_it.py": "from mine import bid"}, "mine.py"),
        ({"mine.py": LOW, "net.py": "class Net(Module):\n  def bid(self): pass"}, "mine.py"),
        ({"mine.py": "from _a import Mine\nclass B(Mine): pass", "_a.py": CLASS}, "mine.py"),
        ({"mine.py": LOW, "go.py": "if __name__ == '__main__':\n  def bid(v): pass"}, "mine.py"),
        ({"mine.py": "def bid(view)", "helper.py": HELPER}, "mine.py"),
        ({"mine.py": LOW, "mine (1).py": LOW}, "mine.py"),
        ({"mine.py": LOW, "deep.py": "if a: pass\n" + "elif a: pass\n" * 1500}, "mine.py"),
        ({"mine.py": "import _a\nclass B(_a.make()): pass", "_a.py": FACTORY}, "mine.py"),
        ({"mine.py": "import _a\nB = _a.make()", "_a.py": FACTORY}, "mine.py"),
        ({"mine.py": "import a\nclass B(a.make()): pass", "a.py": FACTORY}, "mine.py"),
        ({"mine.py": "from .a import *\nclass B(Mine): pass", "a.py": CLASS}, "mine.py"),
        ({"mine.py": "import a\nbid = partial(a.bid)", "a.py": LOW}, "mine.py"),
        ({"mine.py": "import p.a\n" + LOW, "p/a.py": "from . import b", "p/b.py": HIGH}, "mine.py"),
        ({"mine.py": "import bot\n" + LOW, "bot.py": HELPER}, "mine.py"),
        ({"mine.py": LOW, "go.py": "import mine\nbid = mine.bid(view)"}, "mine.py"),
        ({"mine.py": LOW, "go.py": "import mine\nclass Kind(Enum): pass"}, "mine.py"),
        ({"bot.py": "def bids(view): pass", "old.py": LOW}, "bot.py"),
        ({"mine.py": "import _a\nclass B(_a.Mine)", "_a.py": CLASS}, "mine.py"),
        ({"test.py": LOW, "helper.py": HELPER}, "test.py"),
        ({"a.zip": {"b.zip": {"w/mine.py": LOW}}, "report.pdf": ""}, "w/mine.py"),
        ({"bot.py": LOW, "model.zip": "not even a zip"}, "bot.py"),
        ({"a.zip": {"w\\mine.py": LOW}}, "w/mine.py"),
        ({"mine.py": LOW, ".venv/a.py": LOW, "e/pyvenv.cfg": "", "e/bin/a.py": LOW}, "mine.py"),
        ({"mine.py": LOW, "pyvenv.cfg": "", "Lib/a.py": LOW, "node_modules/a.py": LOW}, "mine.py"),
    ],
)
def test_the_bot_is_found_by_reading(workdir, files, entry):
    spec = entrants(workdir, {"one.zip": files, "two.py": LOW})["one"]
    assert (problem_of(spec), spec.hand_in.entry) == ("", entry)


@pytest.mark.parametrize(
    ("others", "unused"),
    [
        ({"real.py": HIGH}, ["real.py"]),
        ({"old/bot.py": HIGH, "_real.py": CLASS}, ["_real.py", "old/bot.py"]),
        ({"real.py": "import bot\n" + HIGH}, ["real.py"]),
        ({"real.py": "def bid(view)"}, ["real.py"]),
        ({"real.py": "class Mine:\n  def bid(self, view): pass"}, ["real.py"]),
        ({"real.py": "import bot\nclass Mine(bot.Base)"}, ["real.py"]),
        ({"test.py": HIGH}, ["test.py"]),
        ({"real.ipynb": NOTEBOOK}, ["real.ipynb"]),
        ({"real.zip": {"work/bot.py": HIGH}}, ["real.zip"]),
        ({"real/bot.yaml": "bot: random", "bot.yaml": "bot: bot.py"}, ["real/bot.yaml"]),
        ({"bot.yaml": "bot: real.py", "real.py": HIGH}, ["bot.py"]),
        ({"bot.py": "if __name__ == '__main__':\n  import a\n" + LOW, "a.py": HIGH}, ["a.py"]),
        ({"bot.py": "import a\n" + LOW, "a.py": "import b", "b.py": HIGH}, []),
        ({"copy.py": LOW, "copy.zip": {"bot.py": LOW}, "helper.py": HELPER, "a.zip": "data"}, []),
        ({"tests/test_bot.py": "from bot import bid as mine\n" + HIGH}, []),
        ({"train.py": "play_game(['bot.py', bid])\n" + HIGH}, []),
        ({"go.py": "from bot import bid"}, []),
        ({"plot.py": "def show(turn):\n  bid = turn.bids[0]"}, []),
    ],
)
def test_a_second_bot_is_reported_unless_the_entered_one_uses_it(workdir, others, unused):
    (bot,) = entrants(workdir, {"one.zip": {"bot.py": LOW} | others}).values()
    assert (problem_of(bot), list(bot.hand_in.unused_bots)) == ("", unused)


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"_base.py": CLASS, "player.py": "globals()['bid'] = min"}, "player.py"),
        ({"_base.py": CLASS, "test.py": LOW}, "test.py"),
        ({"_base.py": CLASS, "notes.py": HELPER}, ""),
        ({"_base.py": CLASS}, ""),
        ({"pack/__init__.py": LOW}, ""),
        ({"_broken.py": "def bid("}, ""),
    ],
)
def test_a_file_that_starts_with_an_underscore_is_never_chosen(workdir, files, entry):
    (bot,) = entrants(workdir, {"one.zip": files}).values()
    assert bot.hand_in.entry == entry
    assert ("does not start with _" in problem_of(bot)) == (not entry)


@pytest.mark.parametrize("starter", [STARTER, "\ufeff" + STARTER.replace("\n", "\r\n").strip()])
@pytest.mark.parametrize(
    ("name", "others", "entry"),
    [
        ("bot.py", {"real.py": HIGH}, "real.py"),
        ("bot.py", {"work/bot.py": CLASS}, "work/bot.py"),
        ("bot.py", {"real.py": "def bid(view)"}, "real.py"),
        ("bot.py", {"real.zip": {"bot.py": HIGH}}, "real/bot.py"),
        ("my_bot.py", {"real.py": HIGH}, "real.py"),
        ("bot.py", {}, "bot.py"),
        (
            "bot.py",
            {"b.py": HELPER, "test_bot.py": "import bot\n" + HIGH, "a.zip": "damaged"},
            "bot.py",
        ),
    ],
)
def test_the_unchanged_starter_gives_way_to_a_real_bot(workdir, starter, name, others, entry):
    (bot,) = entrants(workdir, {"one.zip": {name: starter.encode()} | others}).values()
    assert (bot.hand_in.entry, bot.hand_in.unused_bots) == (entry, ())


def test_a_changed_starter_is_a_real_bot(workdir):
    files = {"bot.py": STARTER.replace("= 1", "= 2"), "old.py": LOW}
    (bot,) = entrants(workdir, {"one.zip": files}).values()
    assert (bot.hand_in.entry, bot.hand_in.unused_bots) == ("bot.py", ("old.py",))


@pytest.mark.parametrize("big", ["mine.py", "table.py"])
def test_a_huge_file_is_never_parsed_to_choose_the_bot(workdir, monkeypatch, big):
    files = {"mine.py": "import table\n" + LOW, "table.py": ""}
    files[big] += "TABLE = [\n" + "    (1, 2, 3),\n" * 80_000 + "]\n"
    sizes, parse = [], ast.parse
    with monkeypatch.context() as patch:
        patch.setattr(ast, "parse", lambda s, *a, **k: sizes.append(len(s)) or parse(s, *a, **k))
        (bot,) = entrants(workdir, {"one.zip": files}).values()
    assert (bot.hand_in.entry, bot.hand_in.unused_bots) == ("mine.py", ())
    assert max(sizes) < 100
