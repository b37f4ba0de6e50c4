"""What counts as a hand-in, and when one is refused. Nothing here is run."""

import io
import os
import zipfile

import pytest

from gops.config.reading import packaged_bot, read_hand_ins
from gops.errors import InputError
from gops.submissions import archives, contents
from tests.conftest import posix_only
from tests.submissions.exports import CLASS, HELPER, LOW, NOTEBOOK, USES_HELPER, zipped
from tests.submissions.reading import entrants, files_of, problem_of


def test_other_things_are_named_after_themselves(workdir):
    files = {
        "a.PY": LOW,
        "b.py.txt": LOW,
        "c/x.py": LOW,
        "c.zip": {"x.py": LOW},
        "team_1_2_bot.py": LOW,
        "week_2024_01_me.py": LOW,
        "empty/": "",
        ".DS_Store": "",
        "__MACOSX/._a.PY": "",
    }
    specs = entrants(workdir, files)
    assert list(specs) == ["a", "b", "c", "c.zip", "empty", "team_1_2_bot", "week_2024_01_me"]
    assert [name for name, spec in specs.items() if problem_of(spec)] == ["empty"]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"all/a.py": LOW, "all/b/bot.py": LOW}, ["a", "b"]),
        ({"all/a.py": LOW, "all/b.ipynb": NOTEBOOK}, ["a", "b"]),
        ({"x/all/a.zip": {"bot.py": LOW}, "x/all/b.zip": {"bot.py": LOW}}, ["a", "b"]),
        ({"one/mine.py": USES_HELPER, "one/helper.py": HELPER}, ["one"]),
    ],
)
def test_a_folder_alone_in_a_zip_is_a_wrapper_unless_it_is_one_hand_in(workdir, files, names):
    assert list(entrants(workdir, files)) == names


def _with_password():
    data = bytearray(zipped({"bot.py": LOW}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.py": LOW, "b.py": CLASS}, "more than one bot (a.py, b.py)"),
        ({"a.py": LOW, "old/bot.py": LOW}, "more than one bot (a.py, old/bot.py)"),
        ({"a.ipynb": NOTEBOOK, "helper.py": HELPER}, "a.ipynb is a notebook: export it"),
        ({"a.py": HELPER, "test_a.py": "from a import bid"}, "was not found in a.py, test_a.py"),
        ({"a.js": ""}, "add a bot.yaml"),
        ({"a.rar": ""}, "hand in a .zip"),
        ({"a.zip": "cut short"}, "a.zip is damaged"),
        ({"a.zip": _with_password()}, "needs a password"),
        ({"../../up.py": LOW}, "leads out of the hand-in"),
        ({"bot.py": LOW, "x" * 300: ""}, "a name that cannot be used"),
        ({"1.zip": {"2.zip": {"3.zip": {"4.zip": {"bot.py": LOW}}}}}, "limit of 4 zips"),
        ({"d/" * 2000 + "bot.py": LOW}, "limit of 30 folders"),
        ({"bot.py": LOW, "big": "0" * 1_000_001}, "limit of 1 MB"),
        ({"bot.py": LOW, **{f"{n}": "" for n in range(50)}}, "limit of 50 files"),
        ({"bot.py": LOW, **{f"venv/{n}": "" for n in range(100)}}, "limit of 100 entries"),
        ({"bot.yaml": "comand: x"}, "one/bot.yaml:1: unknown key 'comand'"),
        ({"bot.yaml": "{bot: random, copies: 9}"}, "unknown key 'copies'"),
        ({"bot.yaml": "hand-ins: .."}, "unknown key 'hand-ins'"),
        ({"bot.yaml": "[random, random]"}, "just one entry"),
        ({"bot.yaml": ""}, "one/bot.yaml:1: the file is empty"),
        ({"bot.yaml": "bot: organisers"}, "one of the files that are handed in"),
    ],
)
def test_a_hand_in_with_no_usable_bot_is_its_authors_problem_alone(
    workdir, monkeypatch, files, problem
):
    monkeypatch.setattr(contents, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(contents, "MAX_FILES", 50)
    monkeypatch.setattr(archives, "MAX_ZIP_ENTRIES", 100)
    workdir.write("bots/organisers.py", LOW)
    specs = entrants(workdir, {"one.zip": files, "two.py": LOW})
    assert problem in problem_of(specs["one"])
    assert str(workdir.folder.parent) not in problem_of(specs["one"])
    assert not problem_of(specs["two"])
    workdir.write("one.zip", zipped(files))
    assert problem_of(packaged_bot("one.zip")) == problem_of(specs["one"])
    assert not list(workdir.folder.parent.rglob("up.py"))


def test_a_zip_that_understates_a_size_is_not_unpacked_past_it(workdir):
    data = bytearray(zipped({"bot.py": "#" * 100_000}))
    at = data.index(b"PK\1\2") + 24
    data[at : at + 4] = (10).to_bytes(4, "little")
    assert "damaged" in problem_of(entrants(workdir, {"one.zip": bytes(data)})["one"])


def test_paths_that_leave_the_export_are_refused_by_name(workdir):
    specs = entrants(workdir, {"../up.py": LOW, "one/../../up.py": LOW, "/two.py": LOW})
    assert {name: bool(problem_of(spec)) for name, spec in specs.items()} == {
        "(outside the export)": True,
        "one": True,
        "two": False,
    }
    assert not list(workdir.folder.parent.rglob("up.py"))


@posix_only
def test_no_link_leads_out_of_a_hand_in(workdir):
    workdir.write("export/one/real.txt", "mine")
    (workdir / "export/one/rival.py").symlink_to("../two.py")
    (workdir / "export/one/own.txt").symlink_to("real.txt")
    (workdir / "export/one/loop").symlink_to(".")
    os.mkfifo(workdir / "export/one/pipe")
    buffer, link = io.BytesIO(), zipfile.ZipInfo("rival.py")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(link, "../two.py")
        archive.writestr("bot.py", LOW)
    files = {"one/bot.py": LOW, "two.py": LOW, "three.zip": buffer.getvalue()}
    specs = entrants(workdir, files, as_zip=False)
    assert files_of(specs["one"]) == ("bot.py", "own.txt", "real.txt")
    assert files_of(specs["three"]) == ("bot.py",)


def test_an_export_that_cannot_be_read_is_one_short_error(workdir):
    workdir.write("export.zip", "a page that asks for a login")
    with pytest.raises(InputError, match=r"is damaged, or is not a zip"):
        read_hand_ins("export.zip")
    with pytest.raises(InputError, match=r"did you mean 'export.zip'"):
        read_hand_ins("exprot.zip")
    with pytest.raises(InputError, match="holds no hand-ins"):
        entrants(workdir, {"__MACOSX/x": ""})


def test_a_zip_alone_is_the_same_bot_as_in_an_export(workdir):
    files = {"1.zip": {"2.zip": {"3.zip": {"bot.py": LOW, "net_100_200_final.txt": ""}}}}
    in_export = entrants(workdir, {"one.zip": files})["one"]
    workdir.write("one.zip", zipped(files))
    assert packaged_bot("one.zip").path == in_export.path


@pytest.mark.parametrize("wrapper", ["", "Week 1/"])
def test_an_export_that_is_given_as_one_bot_is_refused(workdir, wrapper):
    workdir.write("all.zip", zipped({f"{wrapper}Student One_1_assignsubmission_file/a.py": LOW}))
    with pytest.raises(InputError, match="is a whole export"):
        packaged_bot("all.zip")
