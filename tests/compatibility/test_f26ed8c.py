"""What release f26ed8c stored: its tournaments play the same contests, and its saves go on."""

import pytest

from gops import read_record
from tests.compatibility.commands import typed_lines
from tests.compatibility.conftest import copy_samples
from tests.hosting.test_sandbox import needs_sandbox


@pytest.fixture
def samples(workdir, monkeypatch):
    return copy_samples("f26ed8c", workdir, monkeypatch)


def assert_plays_the_same_contests(samples, name):
    samples.run("tournament", f"{name}.yaml", "--out", "new", "--jobs", 1)
    now, then = ((samples / each / "games.jsonl").read_bytes() for each in ("new", name))
    assert sorted(now.splitlines()[1:]) == sorted(then.splitlines()[1:])
    now, then = ((samples / each / "standings.csv").read_bytes() for each in ("new", name))
    assert now == then


@pytest.mark.parametrize("name", ["pairs", "cup"])
def test_a_tournament_of_two_seats_plays_the_same_contests(samples, name):
    assert_plays_the_same_contests(samples, name)


def resumed(samples, name):
    save = samples / f"saves/{name}-unfinished.jsonl"
    [before] = read_record(save)
    samples.run("resume", save, typed=typed_lines("2 5 4 3"))
    [after] = read_record(save)
    assert after.games[0].turns[:2] == before.games[0].turns
    return after


@pytest.mark.parametrize(
    "name", ["drop-in", "program", "champions", pytest.param("sandbox", marks=needs_sandbox)]
)
def test_an_unfinished_save_ends_as_the_unbroken_game_did(samples, name):
    assert [resumed(samples, name)] == list(read_record(f"saves/{name}.jsonl"))


def test_a_save_whose_champions_have_a_version_goes_on(samples):
    after = resumed(samples, "old-champions")
    assert (after.complete, after.faults) == (True, ())
