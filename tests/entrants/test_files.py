"""A bot's files are its folder."""

import ntpath
import os
from types import SimpleNamespace

import pytest

from gops import run_tournament
from gops.config.reading import read_settings
from gops.entrants import specs
from gops.entrants.files import changed_files, fingerprint, with_files
from gops.entrants.references import built_in, expand, resolve
from gops.errors import InputError
from tests.conftest import posix_only

BID = "def bid(view): return view.prize\n"


def entrants(workdir, bots, name="t.yaml"):
    settings = read_settings(workdir.write(name, f"bots: {bots}"), for_tournament=False)
    assert not settings.problems
    return with_files([entry.player for entry in settings.entries], settings.private)


@pytest.fixture
def folder(workdir):
    for name in ("a.py", "b.py", "_helper.py", "data/w.json", "log.txt", "export/Student One.py"):
        workdir.write(name, BID)
    return workdir


def test_what_is_left_out(folder):
    for name in (".env", ".git/x", "env/pyvenv.cfg", "env/x.py", "__pycache__/a.pyc", "c.js"):
        folder.write(name, "")
    folder.write("out/games.jsonl", '{"format":"gops",')
    folder.write("data/games.jsonl", "its own training data")
    (folder / "empty").mkdir()
    bots = entrants(folder, "[a.py, b.py, {command: node c.js}, hand-ins: export]")
    shared = ["_helper.py", "data/games.jsonl", "data/w.json", "empty/", "log.txt"]
    assert [sorted({*bot.files} - {*shared}) for bot in bots[:3]] == [["a.py"], ["b.py"], ["c.js"]]
    assert all({*bot.files} > {*shared} for bot in bots[:3])


@pytest.mark.parametrize(
    ("patterns", "others"),
    [
        ("[]", []),
        ("[_helper.py, data/*]", ["_helper.py", "data/w.json"]),
        ("data", ["data/w.json"]),
        ("['**/*.py', t.yaml]", ["_helper.py"]),
        ("['*.none']", []),
    ],
)
def test_files_only_narrows_the_list(folder, patterns, others):
    bot, *_ = entrants(folder, f"[{{bot: a.py, files: {patterns}}}, b.py, hand-ins: export]")
    assert sorted(bot.files) == sorted(["a.py", *others])


def test_a_misspelt_file_is_refused(folder):
    with pytest.raises(InputError, match=r"a: `files` has 'w\.json', but there is no w\.json"):
        entrants(folder, "[{bot: a.py, files: [w.json]}]")


@posix_only
def test_links_are_followed_but_not_in_circles_or_to_what_is_left_out(folder, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/model.bin").touch()
    os.mkfifo("pipe")
    for link, target in {
        "m": tmp_path / "far",
        "data/up": "..",
        "seed": "t.yaml",
        "x": "y",
    }.items():
        os.symlink(target, link)
    bot, *_ = entrants(folder, "[a.py, b.py, hand-ins: export]")
    assert bot.files == ("_helper.py", "a.py", "data/w.json", "log.txt", "m/model.bin")


@pytest.mark.parametrize(
    ("count", "size"), [pytest.param(10_001, 0, marks=pytest.mark.slow), (1, 200_000_001)]
)
def test_a_large_folder_plays_in_place_but_is_not_copied_or_resumed(folder, count, size):
    for number in range(count):
        os.truncate(folder.write(f"data/{number}", ""), size)
    config = {"games": 1, "bots": ["a.py", "random"]}
    with pytest.warns(RuntimeWarning, match="cannot be resumed or reused.*`files:`"):
        assert run_tournament(config, jobs=1, out="out").played == 1
    with pytest.raises(InputError, match="cannot be compared"), pytest.warns(RuntimeWarning):
        run_tournament(config, jobs=1, out="out", resume=True)
    with pytest.raises(InputError, match="too much to copy"):
        run_tournament(config | {"sandbox": True}, jobs=1)
    run_tournament(config | {"bots": [{"bot": "a.py", "files": []}, "random"]}, jobs=1)


@pytest.mark.parametrize(
    ("change", "then", "expected"),
    [
        (lambda f: f.write("data/w.json", "2"), "a.py, b.py", "data/w.json changed"),
        (lambda f: f.write("new.txt", ""), "a.py, b.py", "new.txt changed"),
        (lambda f: os.remove("log.txt"), "a.py, b.py", "log.txt changed"),
        (lambda f: f.write("a.py", BID + "#"), "a.py, b.py", "a.py changed"),
        (lambda f: f.write("b.py", BID + "#"), "a.py, b.py", None),
        (lambda f: f.write("late.py", BID), "a.py, b.py, late.py", None),
        (lambda f: None, "a.py, b.py, _helper.py", None),
        (lambda f: None, "a.py", None),
        (lambda f: f.write("out of a run that was refused/.lock", ""), "a.py, b.py", None),
        (lambda f: os.remove("b.py"), "a.py", None),
        (lambda f: f.write("log.txt", "more"), "{bot: a.py, files: data}", None),
        (lambda f: os.remove("log.txt"), "{bot: a.py, files: data}", None),
        (
            lambda f: os.remove("data/w.json"),
            "{bot: a.py, files: '**/*.json'}",
            "data/w.json changed",
        ),
    ],
)
def test_what_counts_as_a_change(folder, change, then, expected):
    before = fingerprint(entrants(folder, "[a.py, b.py]"))
    change(folder)
    assert changed_files(entrants(folder, f"[{then}]", "later.yaml"), before).get("a") == expected


def test_a_wider_list_is_a_change(folder):
    before = fingerprint(entrants(folder, "[{bot: a.py, files: [data, export, _*]}, b.py]"))
    assert changed_files(entrants(folder, "[a.py, b.py]"), before) == {"a": "log.txt changed"}


@pytest.mark.parametrize(
    "source",
    [
        "from b import bid",
        "def bid(view):\n    import b\n    return b.bid(view)",
        "import importlib\nbid = importlib.import_module(chr(98)).bid",
    ],
)
@pytest.mark.filterwarnings("ignore:Warning")
def test_an_entrant_that_is_imported_is_one_of_the_bots_files(folder, source):
    folder.write("a.py", source)
    config = {"games": 1, "bots": ["a.py", "b.py"]}
    run_tournament(config, jobs=1, out="out")
    folder.write("b.py", BID + "#")
    with pytest.raises(InputError) as refusal:
        run_tournament(config, jobs=1, out="out", resume=True)
    assert str(refusal.value).count("b.py changed") == 2


def test_a_package_and_a_built_in_are_their_files_too(workdir, monkeypatch):
    workdir.write("site-packages/packaged/__init__.py", BID)
    monkeypatch.syspath_prepend(workdir / "site-packages")
    bots = [resolve("packaged:bid", workdir.folder), built_in("random")]
    before = fingerprint(bots)
    workdir.write("site-packages/packaged/weights.txt", "")
    assert changed_files(bots, before) == {"packaged": "the package packaged changed"}
    other = {"bots": {"random": dict.fromkeys(before["bots"]["random"], "of another release")}}
    assert changed_files(bots[1:], other) == {"random": "the built-in's code changed"}


@pytest.mark.parametrize("name", ["week [1]", "a [b]/c", "plain"])
def test_brackets_in_the_name_of_a_folder_are_not_a_pattern(workdir, name):
    for bot in "xy":
        workdir.write(f"{name}/{bot}.py", BID)
    assert [bot.name for bot in expand(f"{name}/*.py", workdir.folder)] == ["x", "y"]
    assert [bot.name for bot in expand(f"{name}/[x].py", workdir.folder)] == ["x"]


def test_a_header_whose_files_are_damaged_is_named(folder):
    config = {"games": 1, "bots": ["a.py", "random"]}
    run_tournament(config, jobs=1, out="out")
    record = folder / "out/games.jsonl"
    record.write_bytes(record.read_bytes().replace(b'"digests"', b'"digest"'))
    with pytest.raises(InputError, match="the header is damaged"):
        run_tournament(config, jobs=1, out="out", resume=True)


def test_a_file_on_another_drive_keeps_its_whole_path(monkeypatch):
    monkeypatch.setattr(specs, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert specs.Folder("C:/bots").name_of("C:/lib/util.py") == "../lib/util.py"
    assert specs.Folder("C:/bots").name_of("D:/lib/util.py") == "D:/lib/util.py"


def test_an_entrant_cannot_be_imported_where_nothing_would_notice(folder):
    folder.write("a.py", "def bid(view): return __import__(chr(98)).bid(view)")
    (fault,) = run_tournament({"games": 1, "bots": ["a.py", "b.py"]}, jobs=1).faults
    assert "b.py is another entrant; name it in an import statement" in fault.message
