"""Solving for the win: the table, its files, and `perfect` with `goal: win`."""

import shutil

import pytest

from gops import Rules, make_view, play_game
from gops.bots.perfect import Perfect
from gops.coach.advice import Coach
from gops.errors import InputError
from gops.game.rules import card_set, full_suit
from gops.solver.build import Build
from gops.solver.patterns import slot_of
from gops.solver.position import Position, solve_payoffs
from gops.solver.table import Table, TableError, find_table
from gops.solver.win_values import exact_edge
from tests.conftest import TESTS
from tests.solver import reference, reference_win
from tests.solver.best_response_for_win import best_reply_score, perfect_beliefs
from tests.solver.interruption import interrupt_halfway

TIES = ["carry", "discard"]
SAMPLES = TESTS / "samples/v1/tables"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "tables"
    for ties in TIES:
        for cards in (1, 4, 6, 8):
            Build(folder, Rules(cards, ties), 2, "win").run()
    return folder


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.glob("carry-8-win/*.bin")}


def reference_edges(cards, ties):
    """Return the edge of every position that a deck has, from the unreduced solver."""
    reference_win.KNOWN.clear()
    reference_win.turn_chance.cache_clear()
    reference_win.chance(*[Rules(cards).suit] * 3, 0, 0, ties)
    return {
        (*map(card_set, piles), pot, lead): 2 * chance - 1
        for (*piles, pot, lead, _), chance in reference_win.KNOWN.items()
    }


@pytest.mark.parametrize("ties", TIES)
def test_every_position_agrees_with_the_unreduced_solver(tables, ties):
    fresh, sample = (Table(folder, Rules(4, ties), "win") for folder in (tables, SAMPLES))
    edges = reference_edges(4, ties)
    assert len(edges) > 500
    for position, edge in edges.items():
        assert abs(fresh.value(*position) - edge) < 2e-4
        assert abs(sample.value(*position) - edge) < 2e-4
        assert abs(exact_edge(ties, *position) - edge) < 1e-7


@pytest.mark.parametrize("ties", TIES)
def test_long_lines_follow_from_the_level_below(tables, ties):
    """Only larger decks have lines of more than one vector."""
    table, checked = Table(tables, Rules(8, ties), "win"), 0
    for mine, yours, prizes, pot in (
        ([1, 5, 8], [2, 5, 7], [1, 2, 4], 0),
        ([2, 3, 7, 8], [1, 4, 7, 8], [3, 5, 6, 8], 7 if ties == "carry" else 0),
        ([1, 3, 4, 6, 7], [2, 3, 5, 6, 8], [1, 2, 3, 5, 7], 0),
    ):
        piles = card_set(mine), card_set(yours), card_set(prizes)
        for lead in range(-36, 37):
            if slot_of(table.rules, piles[0] | piles[1], piles[2], pot, lead) is None:
                with pytest.raises(ValueError, match="no game has a lead"):
                    table.value(*piles, pot, lead)
                continue
            turns = [Position(*piles[:2], piles[2] ^ 1 << p, p + pot, ties, lead) for p in prizes]
            mean = sum(solve_payoffs(turn, table.payoffs).value for turn in turns) / len(turns)
            assert table.value(*piles, pot, lead) == pytest.approx(mean, abs=2e-4)
            checked += 1
    assert checked > 30


def test_solve_prints_an_opening_that_no_reply_beats(workdir, own_tables):
    shutil.rmtree(own_tables / "carry-4-win")
    first = workdir.run("solve", "--goal", "win", "--cards", 4)
    assert "MB of disk" in first.stderr
    assert "for the win" in first.stdout
    solved, suit = workdir.json("solve", "--goal", "win", "--cards", 4), (1, 2, 3, 4)
    assert (solved["goal"], list(solved["opening"])) == ("win", list("1234"))
    for prize, mix in zip(suit, solved["opening"].values(), strict=True):
        for reply in suit:
            score = 0
            for bid, weight in zip(suit, mix, strict=True):
                piles = [reference.without(suit, card) for card in (bid, reply, prize)]
                pot, lead = (prize, 0) if bid == reply else (0, prize if bid > reply else -prize)
                score += weight * reference_win.chance(*piles, pot, lead, "carry")
            assert score > 0.4999


def test_an_interrupted_solve_goes_on_to_the_same_bytes(tables, tmp_path):
    first = Build(tmp_path, Rules(8), 1, "win")
    interrupt_halfway(first)
    assert find_table(tmp_path, Rules(8), "win") is None
    second = Build(tmp_path, Rules(8), 3, "win")
    assert 0 < len(second.unsolved) < 8
    second.run()
    assert stored(tmp_path) == stored(tables)
    assert first.disk_bytes / 2 < sum(map(len, stored(tables).values())) < first.disk_bytes


@pytest.mark.parametrize("harm", ["cut", "short of a block", "longer", "foreign", "missing"])
def test_a_damaged_table_is_never_used_and_solve_mends_it(tables, own_tables, harm, monkeypatch):
    monkeypatch.setattr("gops.solver.table._VERIFY_ON_OPEN_BYTES", 0)
    file = own_tables / "carry-8-win/level-06.bin"
    data = file.read_bytes()
    harmed = {
        "cut": data[:-9],
        "short of a block": data[:-4100],
        "longer": data + bytes(8),
        "foreign": (own_tables / "discard-8-win/level-06.bin").read_bytes(),
    }
    file.write_bytes(harmed[harm]) if harm in harmed else file.unlink()
    with pytest.raises(TableError, match=r"level-06.bin .* `gops solve --goal win --cards 8`"):
        Perfect("win").prepare(Rules(8), 2)
    mending = Build(own_tables, Rules(8), 1, "win")
    assert len(mending.unsolved) == 1
    mending.run()
    assert stored(own_tables) == stored(tables)


def test_damage_in_a_large_file_is_caught_when_it_is_read(own_tables, monkeypatch):
    monkeypatch.setattr("gops.solver.table._VERIFY_ON_OPEN_BYTES", 0)
    with (own_tables / "carry-8-win/level-05.bin").open("r+b") as raw:
        raw.seek(40)
        raw.write(b"\xff\x7f")
    with pytest.raises(TableError, match="damaged"):
        Table(own_tables, Rules(8), "win").value(*[full_suit(5)] * 3, 0, 21)


def test_perfect_plays_for_the_win_from_its_own_decks_table(own_tables):
    players = [{"bot": "perfect", "params": {"goal": "win"}}, "random"]
    results = [play_game(players, cards=8, seed=seed, strict=True) for seed in range(30)]
    assert sum(result.totals[0] > result.totals[1] for result in results) > 20
    with pytest.raises(InputError, match="run `gops solve --goal win --cards 7`"):
        Perfect("win").prepare(Rules(7), 2)
    with pytest.raises(InputError, match="goal must be 'points' or 'win', not 'wins'"):
        Perfect("wins").prepare(Rules(8), 2)


def test_perfect_plays_for_points_once_the_game_is_won(own_tables):
    bot = Perfect("win")
    bot.prepare(Rules(8), 2)
    history = [(8, (3, 1)), (7, (4, 2)), (6, (5, 3)), (2, (2, 4)), (3, (6, 8)), (4, (7, 7))]
    assert bot.bid(make_view(5, history=history, cards=8)) == 8


def test_the_coach_reads_any_table_that_has_the_position(own_tables):
    coach, suit = Coach(own_tables, pytest.fail), full_suit(7)
    # 7 cards left of 8 have a lead of 8 or -8, and no other.
    exact, rough = (
        coach.advise(Position(suit, suit, suit ^ 1 << 7, 7, "carry", lead), 7, "win")
        for lead in (8, 6)
    )
    assert (exact.source, rough.source) == ("table", "estimate")
    assert 0.5 < rough.value < exact.value < 1


@pytest.mark.slow
@pytest.mark.parametrize("ties", TIES)
def test_an_exact_best_reply_gains_nothing_on_perfect(tables, ties):
    beliefs = perfect_beliefs(Table(tables, Rules(6, ties), "win"))
    assert best_reply_score(Rules(6, ties), beliefs) == pytest.approx(0.5, abs=2e-4)
