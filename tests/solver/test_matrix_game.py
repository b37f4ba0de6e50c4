"""The three simplex solvers: float64, integer and SIMD."""

import json

import numpy as np
import pytest

from gops import Rules
from gops.solver import points_kernel
from gops.solver.matrix_game import ConvergenceError, solve_in_integers, solve_matrix
from gops.solver.patterns import Level
from gops.solver.simd import LANES
from gops.solver.simd_simplex import MAX_GAP
from tests.conftest import TESTS
from tests.solver import reference


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (4, 1), (3, 3), (7, 9), (13, 13)])
@pytest.mark.slow
def test_all_the_simplexes_solve_degenerate_games(shape):
    games = np.random.default_rng(1).integers(-1, 2, (*shape, LANES)) * np.geomspace(1, 90, LANES)
    values = _solve_lanes(games)
    for lane in range(LANES):
        expected = reference.game_value(games[..., lane])
        assert solve_matrix(games[..., lane].tolist())[0] == pytest.approx(expected, abs=1e-6)
        value, mine, yours = solve_in_integers(games[..., lane].tolist())
        bounds = (mine @ games[..., lane]).min(), value, (games[..., lane] @ yours).max()
        assert bounds == pytest.approx([expected] * 3, abs=1e-6)
        assert values[lane] == pytest.approx(expected, abs=MAX_GAP)


def _solve_lanes(games):
    """Put one game in each lane, by passing every cell off as a tie."""
    rows, columns, _ = games.shape
    plan = points_kernel.make_plan(Level(Rules(), 4), 4)._replace(game_count=LANES)
    work = points_kernel.make_workspace(plan)
    work.next_values[: rows * columns, :LANES] = games.reshape(-1, LANES)
    points_kernel.solve_games(rows, columns, plan, work)
    return work.games


def test_a_game_that_does_not_converge_is_never_passed_over():
    with pytest.raises(ConvergenceError):
        solve_matrix([[1, float("nan")], [0, 1]])
    level = Level(Rules(4), 3)
    below = np.full(Level(Rules(4), 2).value_count, np.nan, np.float32)
    below.flags.writeable = False
    with pytest.raises(ConvergenceError):
        points_kernel.solve_patterns(
            np.array(level.hands(4)), points_kernel.make_plan(level, 4), below, 1.0
        )


@pytest.mark.parametrize("name", ["nearly_tied", "nearly_tied_both_ways"])
def test_a_game_that_defeats_floating_point_is_solved_all_the_same(name):
    payoffs = json.loads((TESTS / f"solver/{name}.json").read_text())
    assert solve_matrix(payoffs)[0] == pytest.approx(reference.game_value(payoffs), abs=1e-6)
