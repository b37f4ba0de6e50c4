"""Solving for points: the table, its files, and `perfect`."""

from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock

from gops import Rules, play_game
from gops.errors import GopsError, InputError
from gops.game.rules import card_set
from gops.solver import build, table
from gops.solver.build import Build
from gops.solver.position import exact_value
from gops.solver.table import Table, TableError, find_table
from tests.solver import reference
from tests.solver.best_response import perfect_beliefs, points_given_away
from tests.solver.interruption import interrupt_halfway

TIES = ["carry", "discard"]

# Table 1 of Rhoads and Bartholdi (2012): five cards, ties discarded.
PUBLISHED_OPENING = [
    [0.0470, 0.8327, 0.1203, 0, 0],
    [0.1855, 0, 0.7375, 0.0770, 0],
    [0.1182, 0.1188, 0, 0.7630, 0],
    [0.1226, 0.0735, 0.1915, 0.2043, 0.4081],
    [0.1123, 0.0241, 0, 0, 0.8636],
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "tables"
    for ties in TIES:
        Build(folder, Rules(7, ties), jobs=2).run()
    return folder


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.glob("carry-7/*.bin")}


def test_the_full_table_fits_its_budget(tmp_path):
    planned = Build(tmp_path, Rules(), jobs=8)
    assert planned.disk_bytes < 2.2e9
    assert planned.memory_bytes < 4e9


@pytest.mark.slow
@pytest.mark.parametrize("ties", TIES)
def test_every_position_agrees_with_the_unreduced_solver(tables, ties, monkeypatch):
    monkeypatch.setattr(reference, "game_value", reference.cached_game_value)
    reference.value(*[(1, 2, 3, 4, 5)] * 3, 0, ties)
    larger, checked = Table(tables, Rules(7, ties)), 0
    for (*piles, pot, rule), expected in reference.KNOWN.items():
        if rule == ties:
            position = (*map(card_set, piles), pot)
            assert larger.value(*position) == pytest.approx(expected, abs=1e-4)
            assert exact_value(ties, *position) == pytest.approx(expected, abs=1e-7)
            checked += 1
    assert checked > 2000


@pytest.mark.slow
def test_solve_prints_the_published_openings(workdir):
    discard = workdir.json("solve", "--cards", 5, "--ties", "discard")
    assert (discard["cards"], discard["ties"], list(discard["opening"])) == (
        5,
        "discard",
        list("12345"),
    )
    assert np.array(list(discard["opening"].values())) == pytest.approx(
        np.array(PUBLISHED_OPENING), abs=1e-4
    )
    first = workdir.run("solve", "--cards", 5)
    assert "MB of disk" in first.stderr
    assert first.stdout.splitlines()[-1].split() == ["5", "18", ".", "29", ".", "53"]
    assert workdir.json("solve", "--cards", 5)["opening"]["5"] == pytest.approx(
        [0.1787, 0, 0.2892, 0, 0.5321], abs=1e-4
    )
    assert not workdir.run("solve", "--cards", 4).stderr


def test_an_interrupted_solve_goes_on_to_the_same_bytes(tables, tmp_path):
    first = Build(tmp_path, Rules(7), jobs=1)
    interrupt_halfway(first)
    assert find_table(tmp_path, Rules(7)) is None
    second = Build(tmp_path, Rules(7), jobs=3)
    assert 0 < len(second.unsolved) < 7
    second.run()
    assert stored(tmp_path) == stored(tables)


@pytest.mark.parametrize("harm", ["flip", "cut", "foreign", "newer", "missing"])
def test_a_damaged_table_is_never_used_and_solve_mends_it(tables, own_tables, harm):
    file = own_tables / "carry-7/level-05.bin"
    data = file.read_bytes()
    harmed = {
        "flip": data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
        "cut": data[:-9],
        "foreign": (own_tables / "discard-7/level-05.bin").read_bytes(),
        "newer": data[:8] + b"\2" + data[9:],
    }
    file.write_bytes(harmed[harm]) if harm in harmed else file.unlink()
    with pytest.raises(InputError, match=r"level-05.bin .* run `gops solve --cards 7`"):
        play_game(["perfect", "random"], cards=7)
    mending = Build(own_tables, Rules(7), jobs=1)
    assert len(mending.unsolved) == 1
    mending.run()
    assert stored(own_tables) == stored(tables)


def test_a_large_level_is_fixed_point_and_checked_as_it_is_read(tables, tmp_path, monkeypatch):
    position = (card_set([1, 2, 3, 4, 6]), card_set([1, 2, 3, 4, 5]), card_set([1, 2, 3, 4, 7]), 6)
    expected = Table(tables, Rules(7)).value(*position)
    monkeypatch.setattr(table, "_MAX_FLOAT_VALUES", 0)
    monkeypatch.setattr("gops.solver.table._VERIFY_ON_OPEN_BYTES", 0)
    Build(tmp_path, Rules(7), jobs=2).run()
    rounded = Table(tmp_path, Rules(7))
    assert rounded.value(*position) == pytest.approx(expected, abs=0.004)
    file = rounded.files[4]
    with file.path.open("r+b") as raw:
        raw.seek(file.data_offset + 2 * file.level.place(*position)[0])
        raw.write(b"\xff\x7f")
    with pytest.raises(TableError, match="damaged"):
        rounded.value(*position)


def test_solve_refuses_when_disk_memory_or_the_folder_is_not_to_be_had(tmp_path, monkeypatch):
    attempt = Build(tmp_path, Rules(6), jobs=1)
    for module, name, lacking in (
        (build.shutil, "disk_usage", "disk"),
        (build.psutil, "virtual_memory", "memory"),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, lambda *_: SimpleNamespace(free=1, available=1))
            with pytest.raises(GopsError, match=f"not enough {lacking}"):
                attempt.run()
    with FileLock(attempt.folder / ".lock"), pytest.raises(GopsError, match="another"):
        attempt.run()
    assert not list(tmp_path.rglob("*.bin"))


def test_perfect_plays_smaller_decks_from_a_larger_table_but_only_for_two(workdir, own_tables):
    result = workdir.tournament("seed: 1\ngames: 150\nrules: {cards: 6}\nbots: [perfect, random]")
    assert (result["standings"][0]["name"], result["faults"]) == ("perfect", [])
    with pytest.raises(InputError, match="two-player games only"):
        play_game(["perfect", "random", "random"], cards=6)
    with pytest.raises(InputError, match="run `gops solve --cards 8 --ties discard`"):
        play_game(["perfect", "random"], cards=8, ties="discard")


def test_the_coach_says_which_source_it_used(workdir, own_tables):
    position = ("advise", "--hand", "1-7", "--opponent", "1-7", "--prize", 7)
    exact = workdir.json(*position)
    (own_tables / "carry-7/level-05.bin").write_bytes(b"")
    fallen_back = workdir.run(*position)
    assert "level-05.bin" in fallen_back.stderr
    assert "estimated" in fallen_back.stdout
    rough = workdir.json(*position)
    assert (exact["exact"], rough["exact"]) == (True, False)
    assert rough["bids"]["7"] == pytest.approx(exact["bids"]["7"], abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("ties", TIES)
def test_an_exact_best_reply_gains_nothing_on_perfect(tables, ties):
    rules = Rules(7, ties)
    assert points_given_away(rules, perfect_beliefs(Table(tables, rules))) < 0.001
