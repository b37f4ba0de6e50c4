"""Computes exactly what a best response gains on a bot that plays for points.

At every position, this solves the bot's matrix with the bot's own simplex, compiled. The opponent
then plays the best reply to that mix. A bot's *beliefs* are the values that it puts in its matrix.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gops.solver import margin_model, points_kernel
from gops.solver.build import stored_values
from gops.solver.patterns import SET_NUMBER, Level, locate
from gops.solver.simd import compiled
from gops.solver.simd_simplex import simplex


@compiled
def after_best_replies(true_payoffs, mixes, rows, columns):
    """Return the row mix's worst case in the first matrix, and the column mix's in the second."""
    low, high = math.inf, -math.inf
    for j in range(columns):
        gain = 0.0
        for i in range(rows):
            gain += true_payoffs[0, i * columns + j] * mixes[i]
        low = min(low, gain)
    for i in range(rows):
        gain = 0.0
        for j in range(columns):
            gain += true_payoffs[1, i * columns + j] * mixes[rows + j]
        high = max(high, gain)
    return low, high


@compiled
def reply_to_games(mine, yours, plan, beliefs, unit, outcomes, results):
    """Fill `results[seat]` with the row player's margin when the bot has that seat."""
    rows, cells = points_kernel.list_cells(mine, yours, plan.set_number)
    columns = len(cells) // rows
    payoffs, true_payoffs = np.empty(len(cells)), np.empty((2, len(cells)))
    tableau, mixes = np.empty((rows + 1) * (columns + 1)), np.empty(rows + columns)
    labels = np.empty(rows + columns, np.int64)
    for game in range(plan.game_count):
        stake, prizes = int(plan.game_stakes[game]), int(plan.game_sets[game])
        for cell, (won, length, number, sign) in enumerate(cells):
            start = plan.starts_below[length] + number * plan.widths_below[length]
            payoffs[cell] = true_payoffs[0, cell] = true_payoffs[1, cell] = won * stake
            if len(beliefs):
                place = start + (plan.set_count + game if plan.carry and not won else prizes)
                payoffs[cell] += sign * np.float64(beliefs[place]) * unit
                true_payoffs[0, cell] += sign * outcomes[place, 1 if sign < 0 else 0]
                true_payoffs[1, cell] += sign * outcomes[place, 0 if sign < 0 else 1]
        if math.isnan(simplex(payoffs, rows, columns, tableau, labels, mixes)):
            raise ArithmeticError("a matrix game did not converge")
        low, high = after_best_replies(true_payoffs, mixes, rows, columns)
        # With equal hands the bot takes the rows whichever seat it has.
        results[0, game], results[1, game] = low, -low if mine == yours else high


def points_given_away(rules, beliefs_at):
    """`beliefs_at(level)` gives the values that the bot believes in there, and their unit."""
    outcomes = np.zeros((0, 2), np.float32)
    for size in range(1, rules.cards + 1):
        beliefs = beliefs_at(Level(rules, size - 1)) if size > 1 else (np.zeros(0), 1.0)
        outcomes = solve_level(Level(rules, size), *beliefs, outcomes)
    return float(outcomes[0, 1])


def solve_level(level, beliefs, unit, below):
    outcomes = np.empty((level.value_count, 2), np.float32)

    def solve(hands, plan, start):
        results = np.empty((2, plan.game_count), np.float32)
        reply_to_games(*hands, plan, beliefs, unit, below, results)
        for seat in (0, 1):
            row = np.empty(len(plan.games_by_entry), np.float32)
            points_kernel.average(results[seat], plan.games_by_entry, row)
            outcomes[start : start + len(row), seat] = row

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for length in level.lengths:
            plan, hands = points_kernel.make_plan(level, length), level.hands(length)
            assert all(locate(*pair, SET_NUMBER)[1] == n for n, pair in enumerate(hands))
            starts = range(level.starts[length], level.starts[length + 1], level.row(length).width)
            list(pool.map(solve, hands, [plan] * len(hands), starts))
    return outcomes


def perfect_beliefs(table):
    def beliefs_at(level):
        file = table.files[level.size - 1]
        return stored_values(file), file.unit

    return beliefs_at


def expert_beliefs(level):
    """Evaluate `margin_model.estimate` for a whole level at once."""
    beliefs = np.zeros(level.value_count, np.int16)
    for length in level.lengths[1:]:
        row = level.row(length)
        rows = beliefs[level.starts[length] : level.starts[length + 1]].reshape(-1, row.width)
        empty = len(row.prize_sets)
        for has_pot, part in ((False, slice(empty)), (True, slice(empty, None))):
            if entries := row.entries()[part]:
                name = margin_model.block_name(level.rules.ties, level.size, length, has_pot)
                block = margin_model.read_block(name)
                low, high = (np.frombuffer(b, np.uint8).astype(float) for b in block[2:])
                weights = (low + 256 * high - margin_model.WEIGHT_ZERO).reshape(-1, block.patterns)
                component_values = (
                    np.array([margin_model.features(*e) for e in entries])
                    @ np.array(block.components).T
                )
                for number, pattern in enumerate(weights.T):
                    rows[number, part] = np.rint(component_values @ pattern / margin_model.UNIT)
    return beliefs, margin_model.UNIT
