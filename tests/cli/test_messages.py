import errno
import os
import shlex

import pytest

from gops.errors import InputError, os_problem


@pytest.mark.parametrize("command", ["play random --save", "check random --out"])
def test_a_path_through_a_file_is_explained(gops, workdir, command):
    workdir.write("notes", "keep me")
    with pytest.raises(InputError, match=r"notes.x: .*; a file is where a folder is needed"):
        gops(*command.split(), "notes/x")
    assert (workdir / "notes").read_text() == "keep me"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_explained(workdir):
    with open("/dev/full", "w") as full, workdir.start("rules", stdout=full) as process:
        _, errors = process.communicate()
    assert process.returncode == 1
    assert errors.startswith("gops had to stop: ")
    assert errors.endswith("; free some disk space, and try again\n")


def test_a_file_that_may_not_be_read_is_explained(gops, workdir, monkeypatch):
    workdir.write("t.yaml", "")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may read any file
    with pytest.raises(InputError, match=r"t\.yaml.* not readable"):
        gops("tournament", "t.yaml")


def test_any_other_error_about_a_file_gets_a_next_step():
    error = OSError(errno.ELOOP, "Too many links", "a")
    assert os_problem(error) == "Too many links; check the path, and try again"


def test_resuming_a_finished_game_gives_the_command_that_shows_that_game(gops):
    gops("play", "one-up", "random", "--cards", 2, "--save", "my game.jsonl")
    gops("play", "expert", typed="quit\n")
    with pytest.raises(InputError, match="already over") as refusal:
        gops("resume", "my game.jsonl")
    _, *words = shlex.split(str(refusal.value).split("`")[1])
    assert gops(*words).startswith("one-up and random")
