"""Measures the solver beside a plain one on HiGHS, its kernel beside the simple simplex, and
solving for the win beside solving for points.

python -m tests.benchmarks.solver_speed [CARDS for the last two, by default 11]
"""

import sys
import tempfile
from pathlib import Path
from time import process_time

import numba
import numpy as np

from gops.game.rules import Rules
from gops.solver import points_kernel, win_kernel
from gops.solver.build import Build, game_count
from gops.solver.patterns import Level
from gops.solver.simd_simplex import simplex
from tests.solver import reference

PLAIN_CARDS = 6


@numba.njit
def solve_games_one_by_one(rows, columns, plan, work):
    """Replace `points_kernel.solve_games` with a cold-started float64 simplex for each game."""
    payoffs, tableau = np.empty(rows * columns), np.empty((rows + 1) * (columns + 1))
    labels, mixes = np.empty(rows + columns, np.int64), np.empty(rows + columns)
    signs, next_values, _, _, games = work
    for game in range(plan.game_count):
        stake, prizes = plan.game_stakes[game], int(plan.game_sets[game])
        for cell in range(rows * columns):
            place = prizes if signs[cell] or not plan.carry else game
            payoffs[cell] = signs[cell] * stake + next_values[cell, place]
        games[game] = simplex(payoffs, rows, columns, tableau, labels, mixes)


def race_kernels(rules):
    """Solve every level both ways. Return the games, each way's CPU time, and the widest gap."""
    ways, seconds = [points_kernel.solve_games, solve_games_one_by_one], np.zeros(2)
    below, games, gap = np.zeros(0, np.float32), 0, 0.0
    for size in range(1, rules.cards + 1):
        level, values = Level(rules, size), []
        for length in level.lengths:
            plan, hands, results = (
                points_kernel.make_plan(level, length),
                np.array(level.hands(length)),
                [],
            )
            for way in (1, 0):
                points_kernel.solve_games, began = ways[way], process_time()
                results.append(points_kernel.solve_patterns(hands, plan, below, 1.0))
                seconds[way] += process_time() - began
            games += len(hands) * plan.game_count
            gap = max(gap, np.abs(results[0] - results[1]).max())
            values.append(results[1].ravel())
        below = np.concatenate(values)
    return games, seconds, gap


def whole_solve_seconds(cards, goal="points"):
    with tempfile.TemporaryDirectory() as folder:
        began = process_time()
        Build(Path(folder), Rules(cards), 1, goal).run()
        return process_time() - began


def game_counts(rules):
    """Count the matrix games for points, and those for the win at every lead that can occur."""
    points = win = 0
    for level in (Level(rules, size) for size in rules.suit):
        for length in level.lengths:
            slots = win_kernel.make_plan(level, length).game_slots
            points += level.pattern_count(length) * game_count(level, length)
            win += level.pattern_count(length) * int(np.unpackbits(slots.view(np.uint8)).sum())
    return {"points": points, "win": win}


def race_goals(cards):
    for goal, games in game_counts(Rules(cards)).items():
        whole_solve_seconds(2, goal)  # compiling is not timed
        seconds = whole_solve_seconds(cards, goal)
        print(
            f"{cards} cards for {goal}: {games:,} matrix games in {seconds:.1f} s, "
            f"{seconds / games * 1e6:.3f} us a game"
        )


def main(cards=11):
    race_kernels(Rules(3))  # compiling is not timed
    games, (tuned, simple), gap = race_kernels(Rules(int(cards)))
    print(
        f"{cards} cards, {games:,} matrix games: simple {simple / games * 1e6:.3f} us a game, "
        f"tuned {tuned / games * 1e6:.3f}, {simple / tuned:.1f} times as fast; "
        f"values within {gap:.0e}"
    )
    race_goals(int(cards))
    ours, began = whole_solve_seconds(PLAIN_CARDS), process_time()
    reference.value(*[Rules(PLAIN_CARDS).suit] * 3, 0, "carry")
    theirs = process_time() - began
    print(
        f"{PLAIN_CARDS} cards: HiGHS {theirs:.1f} s, ours {ours:.3f} s, "
        f"{theirs / ours:,.0f} times as fast"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
