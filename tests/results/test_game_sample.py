"""Which contests the report holds."""

import json
from itertools import combinations, permutations
from random import Random
from types import SimpleNamespace

import pytest

from gops import read_record, run_tournament
from gops.display.report import _viewer_data
from gops.game.contest import Result, Setup
from gops.game.rules import Game
from gops.results.game_sample import GameSampler
from tests.reports import embedded


def place(contest, name):
    forfeited = any(fault.bot == name for fault in contest.faults)
    return -1 if forfeited else contest.totals[contest.players.index(name)]


def results_by_pair(contests):
    found = set()
    for contest in contests:
        for a, b in permutations(contest.players, 2):
            if place(contest, a) > place(contest, b):
                found.add((a, "above", b))
            if contest.winners == (a,):
                found.add((a, "beat", b))
    return found


@pytest.mark.parametrize(
    "keys", [{"games": 150}, {"games": 40, "seats": 4}, {"matches": 5, "seats": 3, "target": 40}]
)
def test_each_side_has_a_win_where_there_is_one(workdir, keys):
    workdir.write("bots/flaky.py", "def bid(view): return view.hand[0] if view.pot < 20 else 0")
    bots = ["random", "face-value", "one-up", "pot-hunter", "flaky"]
    run_tournament({"bots": bots, **keys}, seed=1, jobs=1, out="out")
    record, data = list(read_record("out")), embedded(workdir / "out")
    sample = [record[each["number"] - 1] for each in data["contests"]]
    assert results_by_pair(sample) == results_by_pair(record)
    assert any(each.faults for each in sample) == any(each.faults for each in record)
    for shown, played in zip(data["contests"], sample, strict=True):
        assert tuple(data["names"][bot] for bot in shown["players"]) == played.players


def test_one_late_win_is_found(workdir):
    workdir.write("bots/low.py", "def bid(view): return view.hand[0]")
    workdir.write(
        "bots/once.py",
        """
        games = 0
        def bid(view):
            global games
            games += not view.history
            return view.hand[1 % len(view.hand)] if games == 90 else view.hand[0]
        """,
    )
    run_tournament({"games": 95, "bots": ["low", "once"]}, seed=1, jobs=1, out="out")
    contests = embedded(workdir / "out")["contests"]
    assert [each["number"] for each in contests if len(each["winners"]) == 1] == [91]
    assert len(contests) == 11


def test_contests_with_a_disqualified_bot_are_left_out(workdir):
    workdir.add_broken("segfaults")
    bots = ["random", "face-value", "one-up", "segfaults"]
    standings = run_tournament({"games": 4, "seats": 3, "bots": bots}, seed=1, jobs=1, out="out")
    assert [each.bot for each in standings.disqualified] == ["segfaults"]
    record, data = list(read_record("out")), embedded(workdir / "out")
    assert any("segfaults" in contest.players for contest in record)
    assert {name for each in data["contests"] for name in record[each["number"] - 1].players} == {
        *bots[:3]
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bots", "seats", "games"), [(40, 2, 1), (40, 2, 40), (40, 7, 40), (1000, 2, 1), (1000, 2, 9)]
)
def test_the_games_take_under_four_megabytes(bots, seats, games):
    """Most numbers here have two digits, so these games take more space than real ones."""
    names, rng = [f"Student {number}" for number in range(bots)], Random(0)
    standings = SimpleNamespace(
        standings=[SimpleNamespace(name=name) for name in names],
        head_to_head=dict.fromkeys(names, frozenset(names)),
        bracket=None,
    )
    setup = Setup(target=100_000 if games > 1 else None)
    game = Game(((13, 91, (13,) * seats, 0),) * 13, ())
    sampler = GameSampler(standings, setup, seats)
    pairs = list(combinations(names[:100], 2))
    for number, pair in enumerate([*pairs, *(pair[::-1] for pair in pairs)] * 3, 1):
        players = (*pair, *rng.sample([n for n in names[:40] if n not in pair], seats - 2))
        totals = tuple(range(100_000, 100_000 - seats, -1))
        if outcomes := sampler.wanted_for(players, totals, []):
            sampler.add(number, Result(0, players, totals, (game,) * games), outcomes)
    sample = sampler.sample()
    text = _viewer_data(standings, setup, sample)
    assert len(text) < 4_000_000
    wins = {(each.result.players[0], loser) for each in sample for loser in each.result.players[1:]}
    assert wins >= set(permutations(names[:40], 2))
    assert all(
        each["skipped"] + len(each["games"]) == games for each in json.loads(text)["contests"]
    )


def test_a_removed_entrants_contests_are_left_out(workdir):
    bots = ["random", "face-value", "one-up", "pot-hunter"]
    run_tournament({"games": 4, "seats": 3, "bots": bots}, seed=1, jobs=1, out="out")
    workdir.run("standings", "out", "--without", "one-up", "--out", "again")
    record, data = list(read_record("out")), embedded(workdir / "again")
    counted = [at for at, contest in enumerate(record, 1) if "one-up" not in contest.players]
    assert [each["number"] for each in data["contests"]] == counted
    assert "one-up" not in data["names"]
