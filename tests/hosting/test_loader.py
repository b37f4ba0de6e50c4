import sys
from contextlib import closing
from dataclasses import replace

import pytest

from gops import State, play_game
from gops.entrants.references import expand, resolve
from gops.errors import InputError
from gops.game.contest import Setup
from gops.game.referee import Referee
from gops.hosting.table import Table

LOW, HIGH = "def bid(view): return view.hand[0]\n", "def bid(view): return view.hand[-1]\n"
CLASS = "import gops\nclass {}(gops.Bot):\n    def bid(self, view): return view.hand[{}]\n"


@pytest.fixture
def first_bids(workdir):
    def play(*references):
        result = play_game([*references, "face-value"], seed=1, strict=True)
        return [bids[0] for bids in result.games[0].bids[:-1]]

    return play


def loaded(workdir, reference, **fields):
    """Return the bot with what loading has shown of it."""
    bot = replace(resolve(reference, workdir.folder), **fields)
    with closing(Table([bot], State.new())) as table:
        for error in table.load_errors.values():
            raise error
        return table.proxies[bot.name].bot


def played(bot, seeds):
    with closing(Table([bot, replace(bot, name="twin")], State.new())) as table:
        return list(map(Referee(table.players, Setup()).play, seeds))


def test_files_and_helpers_of_one_name_stay_apart(workdir, first_bids):
    for folder, end in (("a", 0), ("b", -1)):
        workdir.write(f"{folder}/helper.py", f"END = {end}")
        workdir.write(
            f"{folder}/bot.py",
            "def bid(view):\n    import helper\n    return view.hand[helper.END]",
        )
    assert first_bids("a/bot.py", "b/bot.py") == [1, 13]


def test_a_bot_may_be_called_random_and_still_import_it(workdir, first_bids):
    workdir.write(
        "bots/random.py", "import random\ndef bid(view): return random.choice([view.hand[-1]])"
    )
    assert first_bids("random") == [13]


def test_a_neighbour_cannot_hide_an_installed_library(workdir, first_bids):
    workdir.write("bots/yaml.py", LOW)
    workdir.write("bots/user.py", "import yaml\nyaml.safe_load\n" + HIGH)
    assert first_bids("user", "yaml") == [13, 1]


@pytest.mark.parametrize(
    "line",
    [
        "from _lib import END",
        "from ._lib import END",
        "from kit.ends import END",
        "import kit.ends; END = kit.ends.END",
    ],
)
def test_sibling_imports_work_and_are_known(workdir, line, first_bids):
    workdir.write("bots/_lib.py", "from kit import ends\nEND = ends.END")
    workdir.write("bots/kit/ends.py", "END = -1")
    workdir.write("bots/unrelated.py", LOW)
    workdir.write("bots/b.py", f"{line}\ndef bid(view): return view.hand[END]")
    assert first_bids("b") == [13]
    assert set(loaded(workdir, "b").sources) - {"_lib.py"} == {"b.py", "kit/ends.py"}


def test_a_dataclass_works(workdir, first_bids):
    workdir.write(
        "bots/data.py",
        """
        from __future__ import annotations
        from dataclasses import dataclass
        from gops import Bot
        @dataclass
        class Data(Bot):
            end: int = -1
            def bid(self, view): return view.hand[self.end]
        """,
    )
    assert first_bids("data") == [13]


def test_an_imported_helper_is_not_taken_for_the_bot(workdir, first_bids):
    workdir.write("bots/_base.py", CLASS.format("Base", 0) + LOW)
    workdir.write("bots/one.py", "from _base import Base\n" + HIGH)
    workdir.write("bots/two.py", "from _base import bid\n" + CLASS.format("Mine", -1))
    assert first_bids("one", "two") == [13, 13]
    assert [spec.name for spec in expand("bots", workdir.folder)] == ["one", "two"]


def test_every_form_of_reference(workdir, first_bids):
    workdir.write("bots/my_bot.py", HIGH)
    workdir.write("my bots [1]/é v1.2.py", HIGH)
    workdir.write("two.py", CLASS.format("Low", 0) + CLASS.format("High", -1))
    workdir.write("pack/__init__.py", "")
    workdir.write("pack/mod.py", "def top(view): return view.hand[-1]")
    references = [
        "my-bot",
        "bots\\my_bot.py",
        "my bots [1]/é v1.2.py",
        "two.py:High",
        "pack.mod:top",
    ]
    assert first_bids(*references) == [13] * 5
    assert first_bids("gops.bots.face_value:bid") == first_bids("face_value")


def test_only_the_bot_asked_for_is_imported(workdir, first_bids):
    workdir.write("bots/loud.py", "open('ran', 'w')\n" + LOW)
    workdir.write("bots/quiet.py", LOW)
    workdir.write("bots/bad.py", "def bid(view:\n")
    workdir.write("bots/binary.py", b"\0\xff")
    first_bids("quiet")
    listing = workdir.run("bots").stdout
    assert all(word in listing for word in ("loud", "by=1", "pot-hunter", "BROKEN: bots/bad.py:1"))
    assert not list(workdir.folder.rglob("ran"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\ndef bid(view)\n    pass", "bots/b.py:2: SyntaxError: expected ':'"),
        ("import sys\nsys.exit(3)", "bots/b.py:2: SystemExit: 3"),
        ("\n\nimport nothing_of_the_kind", "bots/b.py:3: ModuleNotFoundError"),
        ("import _bad", "bots/_bad.py:2: NameError"),
        ("x = 1", "bots/b.py: has no function bid"),
        ("def bid(): pass", "bots/b.py:1: bid must take the view"),
        ("def bid(view, depth): pass", "param 'depth' has no default"),
        ("class A:\n    def bid(self, view): pass", "must be a subclass of gops.Bot"),
        ("import gops\nclass A(gops.Bot): pass", "class A has no method bid"),
        (CLASS.format("A", 0) + CLASS.format("B", 0), "more than one bot (A, B)"),
        (CLASS.format("A", 0) + "    def __init__(self): 1 / 0", "bots/b.py:4: ZeroDivisionError"),
    ],
)
def test_a_broken_bot_is_told_its_own_line(workdir, source, message):
    workdir.write("bots/_bad.py", "\noops")
    workdir.write("bots/b.py", source)
    with pytest.raises(InputError) as raised:
        loaded(workdir, "b")
    assert message in str(raised.value)


def test_a_fault_points_at_the_authors_line_and_not_the_librarys(workdir):
    workdir.write("bots/b.py", "def bid(view):\n    pass\n    return view.rng.choice([])")
    workdir.write("bots/c.py", "def bid(view):\n    pass\n    return object()")
    assert [fault.message for fault in play_game(["b", "c"]).faults] == [
        "bots/b.py:3: IndexError: Cannot choose from an empty sequence",
        "bots/c.py:3: bid returned <object object>, which is not a whole number",
    ]


def test_params_are_all_checked_against_the_signature(workdir):
    workdir.write("bots/b.py", "def bid(view, depth: int = 1, rate=0.5): return view.hand[0]")
    with pytest.raises(InputError) as raised:
        loaded(workdir, "b", params={"dept": 1, "depth": "two", "rate": "1,5"})
    assert [problem.removeprefix("bots/b.py:1: ") for problem in raised.value.problems] == [
        "there is no param 'dept' (did you mean 'depth'?)",
        "param 'depth' must be a whole number, not 'two'",
        "param 'rate' must be a number, not '1,5'",
    ]


def test_annotations_are_read_alike_by_every_python(workdir):
    workdir.write(
        "bots/b.py",
        f"""
        {"" if sys.version_info >= (3, 14) else "from __future__ import annotations"}
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from gops import View
        def bid(view: View, depth: int | None = None): return view.hand[0]
        """,
    )
    assert loaded(workdir, "b", params={"depth": None}).name == "b"
    with pytest.raises(InputError, match="must be a whole number"):
        loaded(workdir, "b", params={"depth": "deep"})


def test_a_text_param_keeps_its_spelling_and_each_contest_gets_its_own_copy(workdir):
    workdir.write(
        "bots/b.py",
        """
        def bid(view, label: str, seen: list, depth: int):
            assert (label, depth) == ("007", 2) and len(seen) == len(view.history)
            seen.append(1)
            return view.hand[0]
        """,
    )
    bot = loaded(
        workdir, "b", params={"label": 7, "seen": [], "depth": "2"}, spellings={"label": "007"}
    )
    assert not any(result.faults for result in played(bot, range(2)))


def test_the_global_random_repeats_from_the_seed_and_is_each_seats_own(workdir):
    workdir.write("bots/b.py", "from random import choice\ndef bid(view): return choice(view.hand)")
    first, again = (play_game(["b", "b"], seed=4).games[0].bids for _ in range(2))
    assert first == again
    assert first[0] != first[1]
    assert play_game(["b", "face-value"], seed=4).games[0].bids[0] == first[0]


def test_an_edit_after_a_bot_has_first_loaded_changes_nothing(workdir):
    workdir.write("bots/_late.py", "END = -1")
    workdir.write("bots/b.py", "def bid(view):\n    import _late\n    return view.hand[_late.END]")
    bot = loaded(workdir, "b")
    for name in ("b", "_late"):
        workdir.write(f"bots/{name}.py", "half an edit")
    assert played(bot, [1])[0].games[0].bids[0][0] == 13


def test_a_quick_edit_is_never_hidden_by_cached_bytecode(workdir, first_bids):
    workdir.write("bots/b.py", "from _end import END\ndef bid(view): return view.hand[END]")
    for end, card in (("-1", 13), ("+0", 1)):
        workdir.write("bots/_end.py", f"END = {end}")
        assert first_bids("b") == [card]
    assert not list(workdir.folder.rglob("__pycache__"))


@pytest.mark.parametrize("helper", ["statistics.py", "json.py", "yaml/__init__.py"])
@pytest.mark.parametrize("line", ["import {}", "def later(): from {} import x", "import _uses"])
def test_a_helper_with_the_name_of_a_library_is_refused_if_it_is_imported(workdir, helper, line):
    name = helper.partition("/")[0].removesuffix(".py")
    workdir.write(f"mine/{helper}", "x = 1")
    workdir.write("mine/_uses.py", f"import {name}")
    workdir.write("mine/b.py", f"{LOW}{line.format(name)}")
    with pytest.raises(InputError, match=f"mine/{helper} has the name of a Python library"):
        loaded(workdir, "mine/b.py")


def test_a_large_file_has_its_imports_followed_too(workdir):
    workdir.write("mine/statistics.py", "")
    workdir.write("mine/b.py", f"import statistics\nTABLE = [\n{'1,' * 60_000}\n]\n{LOW}")
    with pytest.raises(InputError, match=r"mine/statistics\.py has the name"):
        loaded(workdir, "mine/b.py")


def test_helpers_found_through_sys_path_stay_apart(workdir, first_bids):
    source = """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))
        import utils
        def bid(view): return view.hand[utils.END]
        """
    for folder, end in (("a", 0), ("b", -1)):
        workdir.write(f"{folder}/lib/utils.py", f"END = {end}")
        workdir.write(f"{folder}/bot.py", source)
    path = list(sys.path)
    assert first_bids("a/bot.py", "b/bot.py") == [1, 13]
    assert sys.path == path
    assert list(loaded(workdir, "a/bot.py").sources) == ["bot.py", "lib/utils.py"]


def test_a_pickle_made_by_a_plain_script_loads_with_each_bots_own_class(workdir, first_bids):
    source = (
        "import pickle\ndef bid(view): return view.hand[pickle.loads(b'c_model\\nModel\\n.').end]"
    )
    for folder, end in (("a", 0), ("b", -1)):
        workdir.write(f"{folder}/_model.py", f"class Model: end = {end}")
        workdir.write(f"{folder}/bot.py", source)
    assert first_bids("a/bot.py", "b/bot.py") == [1, 13]


def test_a_module_has_its_plain_name_but_is_not_lent_to_other_bots(workdir, first_bids):
    workdir.write(
        "a/lender.py", "import sys\nassert sys.modules['lender'].__name__ == __name__\n" + LOW
    )
    workdir.write("b/borrower.py", "import lender\n" + LOW)
    with pytest.raises(InputError, match="No module named 'lender'"):
        first_bids("a/lender.py", "b/borrower.py")


def test_an_abstract_base_is_not_a_second_bot(workdir, first_bids):
    base = "import abc, gops\nclass Base(gops.Bot, abc.ABC):\n"
    base += "    @abc.abstractmethod\n    def bid(self, view): ...\n"
    workdir.write("bots/b.py", base + CLASS.format("Mine", -1).replace("gops.Bot", "Base"))
    assert first_bids("b") == [13]
