import json
from statistics import mean
from types import SimpleNamespace

import numpy as np
import pytest

from gops import run_tournament
from gops.config.settings import Settings
from gops.display.standings import rank_text
from gops.entrants.specs import BotSpec
from gops.stats.standings import compute_season
from gops.tournament.schedule import Schedule
from tests.conftest import rows_by_name
from tests.stats.simulation import lucky_deals, simulated


def test_the_order_of_play_does_not_matter():
    points = lucky_deals([1, 0, 0.5, 0], 120, np.random.default_rng(3))
    backwards = simulated(4, points, lambda batches: list(batches)[::-1], deals=120)
    assert simulated(4, points, deals=120) == backwards


def test_memory_does_not_grow_with_the_number_of_games():
    bots = [BotSpec(name) for name in "ab"]
    assert {Schedule(Settings(deals=deals), bots, 1).groups for deals in (10**3, 10**8)} == {200}


def test_every_figure_follows_from_the_record(workdir):
    workdir.write(
        "bots/flaky.py", "def bid(view): return view.stake if view.pot > 2 else view.hand[-1]"
    )
    bots = "[random, flaky, face-value, {name: twin, bot: random}]"
    result = workdir.tournament(
        f"seed: 1\nseats: 3\ngames: 70\nrules: {{cards: 4}}\nbots: {bots}", "--out", "o"
    )
    contests = [
        json.loads(line) for line in (workdir / "o/games.jsonl").read_text().splitlines()[1:]
    ]

    def place(contest, name):
        forfeited = name in [fault["bot"] for fault in contest["faults"]]
        return -1 if forfeited else contest["totals"][contest["players"].index(name)]

    assert len(rows_by_name(result)) == 4  # two entries of one bot stay apart
    assert rows_by_name(result)["flaky"]["faults"] > 0
    for name, row in rows_by_name(result).items():
        own = [contest for contest in contests if name in contest["players"]]
        shares = [(name in each["winners"]) / len(each["winners"]) for each in own]
        points = [each["totals"][each["players"].index(name)] for each in own]
        others = [(sum(each["totals"]) - mine) / 2 for each, mine in zip(own, points, strict=True)]
        assert (row["played"], row["wins"], row["losses"]) == (
            210,
            shares.count(1),
            shares.count(0),
        )
        assert (row["win_rate"], row["mean_points"], row["mean_margin"]) == pytest.approx(
            (mean(shares), mean(points), mean(points) - mean(others)), abs=1e-4
        )
        for other, rate in result["head_to_head"][name].items():
            leads = [
                place(each, name) - place(each, other) for each in own if other in each["players"]
            ]
            assert rate == pytest.approx(mean((np.sign(leads) + 1) / 2), abs=1e-6)


def test_a_gauntlet_is_ranked_by_elo_and_says_so():
    bots = ["pot-hunter", "expert", {"bot": "random", "copies": 4}]
    config = {"seed": 1, "games": 100, "pairing": "gauntlet", "bots": bots}
    result = run_tournament(config, jobs=1)
    first, second, *_ = result.standings
    assert (first.name, first.win_rate < second.win_rate) == ("expert", True)
    assert (result.ranked_by, result.tables, result.possible_tables) == ("elo", 5, 5)
    assert "Ranked by Elo" in str(result)
    assert repr(result) == str(result)


def test_a_sample_is_stated_in_the_heading_the_json_and_the_report(workdir):
    config = {"games": 2, "seats": 3, "max_tables": 4, "bots": [{"bot": "random", "copies": 6}]}
    result = run_tournament(config, jobs=1, out="o")
    stored = json.loads((workdir / "o/standings.json").read_text())
    keys = ("tables", "possible_tables", "contests_per_table", "ranked_by")
    assert [stored[key] for key in keys] == [4, 20, 2, "elo"]
    for text in (str(result), (workdir / "o/report.html").read_text()):
        assert "a sample of 4 of 20 tables" in text


def by_strength(*strengths, seed=1):
    points = lucky_deals(strengths, 100, np.random.default_rng(seed))
    return simulated(len(strengths), points, deals=100).standings


def test_both_of_two_close_places_are_marked():
    rows = by_strength(3, 0, 0, -3)
    assert [row.too_close_to_next for row in rows] == [False, True, False, False]
    assert list(map(rank_text, rows)) == ["1", "2~", "3~", "4"]


def test_a_season_has_ranges_and_close_places_and_a_repeated_seed_adds_no_certainty():
    def season(*seeds):
        rounds = [{int(r.name): r for r in by_strength(3, 0, 0, -3, seed=seed)} for seed in seeds]
        for seed, rows in zip(seeds, rounds, strict=True):
            for row in rows.values():
                row.seed_and_rate = seed, row.seed_and_rate[1]
        people = {bot: SimpleNamespace(name=str(bot), id=None) for bot in range(4)}
        return compute_season(["week"] * len(seeds), rounds, people).standings

    def width(rows):
        return rows[1].mean_win_rate_ci[1] - rows[1].mean_win_rate_ci[0]

    assert ["~" in rank_text(row) for row in season(1, 2, 3, 4)] == [False, True, True, False]
    assert season(1)[1].mean_win_rate_ci == by_strength(3, 0, 0, -3)[1].win_rate_ci
    assert width(season(1, 2, 3, 4)) == pytest.approx(width(season(1)) / 2, rel=0.15)
    assert width(season(1, 1, 1, 1)) == pytest.approx(width(season(1)), abs=1e-5)


def test_only_a_matchup_that_could_be_luck_is_marked():
    bots = ["face-value", {"bot": "random", "copies": 2}, "one-up"]
    result = run_tournament({"seed": 1, "games": 25, "pairing": "knockout", "bots": bots}, jobs=1)
    assert [tie.could_be_luck for tie in result.bracket[0]] == [False, True]
    assert (str(result).count("could be luck"), result.ranked_by) == (1, "round")
