import os
import sys

import pytest

from gops import read_record
from gops.entrants.files import with_files
from gops.entrants.specs import Folder, PythonBot
from gops.hosting.reaper import remove_tree
from gops.hosting.working_copy import working_copy
from tests.conftest import needs_sandbox, posix_only, wait_for

CLASS = "seed: 1\ngames: 3\nbots: [{hand-ins: export}, face-value, one-up, random]\n"
KEEPS_NOTES = """
import os, tempfile
from pathlib import Path
places = [Path("."), Path(__file__).parent / "data", Path(tempfile.gettempdir()), Path.home()]
assert not any((place / "notes").exists() for place in places), "it remembers"
assert Path("data/count").read_text() == "0", "it remembers"
for place in places:
    (place / "notes").touch()
Path("data/count").write_text("1")
def bid(view):
    return view.prize
"""


@pytest.fixture
def temporary(workdir, tmp_path, monkeypatch):
    for name in ("TMPDIR", "HOME"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    return tmp_path / "TMPDIR"


@pytest.fixture
def bot(workdir):
    for name in ("bot.py", "data/large.bin", "data/small.txt"):
        workdir.write(f"root/{name}", name)
    (workdir / "root/empty").mkdir()
    root = str(workdir / "root")
    return with_files([PythonBot("a", folder=Folder(root, root=root), file="bot.py")])[0]


def tree(folder):
    found = folder.rglob("*")
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in found}


def link_to_the_organisers_folder(folder):
    (folder / "empty").rmdir()
    (folder / "empty").symlink_to(os.path.abspath("organiser"))


def lock_a_folder(folder):
    (folder / "empty/inner").mkdir()
    (folder / "empty/inner/notes").touch()
    for name in ("empty/inner", "empty"):
        (folder / name).chmod(0)


@posix_only
@pytest.mark.parametrize("change", [link_to_the_organisers_folder, lock_a_folder])
def test_a_copy_has_all_the_files_and_is_removed_whatever_the_bot_did(
    workdir, tmp_path, bot, change
):
    precious = workdir.write("organiser/marks.csv", "marks")
    copy, moved = working_copy(bot, str(tmp_path))
    folder = workdir / moved.folder.path
    assert tree(folder) == tree(workdir / "root")
    change(folder)
    remove_tree(copy)
    assert not os.path.exists(copy) and precious.read_text() == "marks"


@pytest.mark.slow
def test_a_hand_in_remembers_nothing_in_any_command(workdir, temporary):
    workdir.write("export/Team Red/bot.py", KEEPS_NOTES)
    workdir.write("export/Team Red/data/count", "0")
    workdir.tournament(CLASS, "--jobs", 1, "--out", "out")
    assert [contest.faults for contest in read_record("out")] == [()] * 18
    for _ in range(2):
        assert not workdir.json("play", "Team Red", "random", "--config", "t.yaml")["faults"]
    assert not list(temporary.iterdir())
    assert not list(temporary.parent.rglob("notes"))


def test_a_program_that_dies_restarts_from_the_files_handed_in(workdir):
    source = "import os, sys\ninput()\nseen = os.path.exists('notes')\nopen('notes', 'w')\n"
    workdir.write("export/Team Red/main.py", source + "sys.exit(9 if seen else 7)")
    workdir.write("export/Team Red/bot.yaml", f"command: ['{sys.executable}', main.py]")
    workdir.tournament("games: 2\nbots: [{hand-ins: export}, random]", "--out", "out")
    assert [each.faults[0].message[-8:] for each in read_record("out")] == ["status 7"] * 2


def test_a_record_does_not_hold_the_path_of_a_copy(workdir):
    source = "raise ValueError(os.getcwd(), os.path.abspath('../x'), os.path.expanduser('~/y'))"
    workdir.write("export/Team Red/bot.py", f"import os\ndef bid(view):\n    {source}")
    for jobs in (1, 2):
        workdir.tournament(CLASS, "--jobs", jobs, "--out", jobs)
    assert (workdir / "1/games.jsonl").read_bytes() == (workdir / "2/games.jsonl").read_bytes()
    message = next(iter(read_record("1"))).faults[0].message
    assert message.startswith("Team Red/bot.py:3: ValueError: ('Team Red', '<copy>")


@posix_only
@needs_sandbox
def test_copies_are_removed_when_the_run_is_killed(workdir, temporary):
    source = "import time\nopen('begun', 'w').close()\ntime.sleep(600)"
    workdir.write("export/Team Red/bot.py", source + "\ndef bid(view): ...")
    workdir.write("t.yaml", CLASS + "limits: {load_seconds: 600}")
    with workdir.start("tournament", "t.yaml", "--jobs", 1) as run:
        wait_for(lambda: list(temporary.rglob("begun")))
        run.kill()
    wait_for(lambda: not list(temporary.iterdir()))
