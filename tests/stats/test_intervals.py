import json
from dataclasses import asdict
from statistics import mean

import numpy as np
import pytest
from scipy import stats

from gops.stats.intervals import t_critical
from tests.stats.simulation import coverage, lucky_deals, sample_coverage, simulated


@pytest.mark.parametrize(
    ("seats", "pairing", "deals"),
    [(2, "round-robin", 60), (2, "gauntlet", 60), (4, "round-robin", 60), (5, "round-robin", 450)],
)
@pytest.mark.slow
def test_intervals_cover_the_truth_about_95_percent_of_the_time(seats, pairing, deals):
    for covered in coverage(seats, pairing, deals, runs=150):
        assert 0.925 <= covered <= 0.98


@pytest.mark.slow
def test_the_intervals_of_a_sample_cover_the_full_leagues_truth():
    for covered in sample_coverage(bots=20, seats=2, tables=80, deals=100, runs=12):
        assert 0.91 <= covered <= 0.995


def test_equal_bots_are_seldom_called_apart_and_unequal_ones_are():
    rng = np.random.default_rng(2)

    def called_apart(gap, runs):
        results = [simulated(2, lucky_deals([gap, 0], 100, rng), deals=100) for _ in range(runs)]
        return mean(not run.standings[0].too_close_to_next for run in results)

    assert called_apart(0, runs=800) < 0.08
    assert called_apart(1, runs=100) > 0.95


def test_students_t_agrees_with_scipy():
    for groups in range(2, 201):
        assert t_critical(groups) == pytest.approx(stats.t.ppf(0.975, groups - 1), abs=0.005)


@pytest.mark.parametrize("deals", [1, 2, 1000])
@pytest.mark.parametrize(
    ("seats", "pairing"), [(2, "round-robin"), (3, "gauntlet"), (7, "round-robin")]
)
@pytest.mark.parametrize(
    "points_of", [lambda table, deal: table, lambda table, deal: (0,) * len(table)]
)
def test_intervals_are_finite_and_have_width_when_nothing_varies(deals, seats, pairing, points_of):
    standings = simulated(7, points_of, seats=seats, pairing=pairing, deals=deals)
    json.dumps(asdict(standings), allow_nan=False)
    assert mean(row.elo for row in standings.standings) == pytest.approx(1500, abs=0.01)
    for row in standings.standings:
        assert 0 <= row.win_rate_ci[0] <= row.win_rate <= row.win_rate_ci[1] <= 1
        assert row.win_rate_ci[1] - row.win_rate_ci[0] > 0.001
        assert row.elo_ci[0] + 1 < row.elo < row.elo_ci[1] - 1
    assert deals > 2 or standings.standings[0].too_close_to_next
