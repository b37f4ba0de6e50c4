"""An unpacked hand-in is written once, and is never changed."""

import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gops.errors import GopsError
from gops.home import hand_ins_folder
from gops.submissions.contents import store
from tests.submissions.exports import HIGH, LOW
from tests.submissions.reading import entrants, problem_of

FILES = {"bot.py": b"code", "data/memory.txt": b"0"}
CHANGES = {
    "a new file": lambda folder: (folder / "notes.txt").write_text("1"),
    "a new folder": lambda folder: (folder / "data/notes").mkdir(),
    "an edit": lambda folder: (folder / "data/memory.txt").write_text("1"),
    "a deletion": lambda folder: shutil.rmtree(folder / "data"),
}


def contents(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_folder_that_was_changed_is_neither_used_nor_touched(workdir, change):
    old = store("name", FILES)
    change(old)
    as_left = contents(old)
    new = store("name", FILES)
    assert new != old
    assert (contents(new), contents(old)) == (FILES, as_left)
    assert store("name", FILES) == new


def test_a_new_version_of_a_hand_in_leaves_the_old_one_in_place(workdir):
    old, new = (entrants(workdir, {"one.py": code})["one"] for code in (LOW, HIGH))
    assert (Path(old.path).read_text(), Path(new.path).read_text()) == (LOW, HIGH)


def test_runs_that_unpack_at_once_share_one_whole_folder(workdir):
    files = {f"{number}.txt": b"0" for number in range(50)}
    with ThreadPoolExecutor(6) as threads:
        seen = list(threads.map(lambda _: contents(store("name", files)), range(6)))
    assert seen == [files] * 6
    assert [path.name for path in hand_ins_folder().iterdir()] == ["name"]


@pytest.mark.parametrize("name", ["aux.py", "NUL", "com1.tar.gz", "con/a.py", "a:b.txt", "end."])
def test_a_name_that_windows_refuses_is_one_authors_problem(workdir, monkeypatch, name):
    monkeypatch.setattr("gops.submissions.contents._IS_WINDOWS", True)
    files = {"one/bot.py": LOW, f"one/{name}": "", "two/bot.py": LOW, "two/auxiliary.py": ""}
    bots = entrants(workdir, files)
    assert f"'{name}' is a name that cannot be used" in problem_of(bots["one"])
    assert not problem_of(bots["two"])
    assert len(list(hand_ins_folder().iterdir())) == 1


def fail_to_write(monkeypatch, name, number):
    write = Path.write_bytes

    def write_or_fail(path, content):
        if path.name == name:
            raise OSError(number, "it failed")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_or_fail)


@pytest.mark.parametrize("number", [errno.ENOENT, errno.EACCES, errno.EINVAL])
def test_any_other_refusal_of_a_name_is_one_authors_problem(workdir, monkeypatch, number):
    fail_to_write(monkeypatch, "odd.py", number)
    bots = entrants(workdir, {"one/bot.py": LOW, "one/odd.py": "", "two.py": LOW})
    assert [bool(problem_of(bot)) for bot in bots.values()] == [True, False]


def test_a_full_disk_is_no_authors_problem_and_leaves_nothing_behind(workdir, monkeypatch):
    fail_to_write(monkeypatch, "data.txt", errno.ENOSPC)
    with pytest.raises(GopsError, match="cannot unpack hand-ins"):
        entrants(workdir, {"one/bot.py": LOW, "one/data.txt": ""})
    assert not list(hand_ins_folder().iterdir())
