"""Solves LANES matrix games of one shape at once. Each SIMD lane makes its own pivots.

The arithmetic is float32, so every result is verified. A lane's value is accepted only if its two
mixes prove that value against the original payoffs. The other lanes are solved again in float64.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gops.game.rules import KING
from gops.solver import matrix_game
from gops.solver.simd import LANES, Lanes, broadcast, compiled, load, mask_bits, store, where

Floats = NDArray[np.float32]
simplex: Any = compiled(matrix_game.simplex)

MAX_GAP = 2e-4
_MAX_PIVOTS = 40
_EPSILON, _SMALLEST_PIVOT = 1e-7, 2e-5

# The parts of the scratch array. Every item in them is LANES floats wide.
_SIDE = (KING + 1) * LANES
_PIVOT_ROW, _PIVOT_COLUMN, _ROW_LABELS, _COLUMN_LABELS = range(0, 4 * _SIDE, _SIDE)
# The pivot row and column are one-hot. Multiplying by them is much faster than a masked store.
_IS_ROW, _IS_COLUMN, _NORMS, _TABLEAU = range(4 * _SIDE, 8 * _SIDE, _SIDE)
SCRATCH_SIZE = _TABLEAU + (KING + 1) * _SIDE


@compiled
def solve_lanes(payoffs: Floats, rows: int, columns: int, scratch: Floats) -> Lanes:
    """Return each lane's value to the row player, or NaN where it does not converge."""
    height, width = rows * LANES, columns * LANES
    stride = width + LANES
    objective = _TABLEAU + rows * stride

    # The simplex needs a positive value. The smallest such shift keeps the most precision.
    maximin = broadcast(-math.inf)
    for i in range(rows):
        worst = broadcast(math.inf)
        for j in range(0, width, LANES):
            payoff = load(payoffs, i * width + j)
            worst = where(payoff < worst, payoff, worst)
        maximin = where(worst > maximin, worst, maximin)
    shift = 1.0 - maximin
    for i in range(rows):
        for j in range(0, width, LANES):
            store(scratch, _TABLEAU + i * stride + j, load(payoffs, i * width + j) + shift)
        store(scratch, _TABLEAU + i * stride + width, 1.0)
        store(scratch, _ROW_LABELS + i * LANES, -1 - i)
    store(scratch, objective + width, 0.0)
    store(scratch, _IS_COLUMN + width, 0.0)
    column, minimax = broadcast(0.0), broadcast(math.inf)
    for j in range(0, width, LANES):
        store(scratch, objective + j, -1.0)
        store(scratch, _COLUMN_LABELS + j, j)
        worst = broadcast(-math.inf)
        for i in range(rows):
            payoff = load(payoffs, i * width + j)
            worst = where(payoff > worst, payoff, worst)
        column = where(worst < minimax, j, column)
        minimax = where(worst < minimax, worst, minimax)
    if not mask_bits(minimax > maximin):
        return maximin  # a saddle point in every lane

    for _ in range(_MAX_PIVOTS):
        # Select each lane's pivot column, and do the ratio test. A finished lane has column -1,
        # so it selects zeros and does not change.
        for j in range(0, width, LANES):
            store(scratch, _IS_COLUMN + j, where(column == j, 1.0, 0.0))
        for i in range(rows + 1):
            entry = _select(scratch, _IS_COLUMN, _TABLEAU + i * stride, LANES, columns)
            store(scratch, _PIVOT_COLUMN + i * LANES, entry)
        row, pivot, best_rhs = broadcast(-1.0), broadcast(0.0), broadcast(1.0)
        for i in range(rows):
            entry = load(scratch, _PIVOT_COLUMN + i * LANES)
            rhs = load(scratch, _TABLEAU + i * stride + width) + _EPSILON
            smaller_ratio = (entry > _SMALLEST_PIVOT) & (rhs * pivot < best_rhs * entry)
            row = where(smaller_ratio, i, row)
            pivot = where(smaller_ratio, entry, pivot)
            best_rhs = where(smaller_ratio, rhs, best_rhs)
        inverse = where(pivot > 0.0, 1.0 / pivot, 0.0)

        entering = _select(scratch, _IS_COLUMN, _COLUMN_LABELS, LANES, columns)
        leaving = broadcast(0.0)
        for i in range(0, height, LANES):
            is_match = where(row == i // LANES, 1.0, 0.0)
            store(scratch, _IS_ROW + i, is_match)
            label = load(scratch, _ROW_LABELS + i)
            leaving = leaving + is_match * label
            store(scratch, _ROW_LABELS + i, label + is_match * (entering - label))
            store(scratch, _PIVOT_COLUMN + i, load(scratch, _PIVOT_COLUMN + i) - is_match)
        for j in range(0, width, LANES):
            change = load(scratch, _IS_COLUMN + j) * (leaving - entering)
            store(scratch, _COLUMN_LABELS + j, load(scratch, _COLUMN_LABELS + j) + change)
        for j in range(0, stride, LANES):
            entry = _select(scratch, _IS_ROW, _TABLEAU + j, stride, rows)
            store(scratch, _PIVOT_ROW + j, (entry + load(scratch, _IS_COLUMN + j)) * inverse)

        # With pivot - 1 in the column and 1 + 1 / pivot in the row, one rank-one update makes
        # the whole pivot. The same pass computes the column norms for the steepest-edge rule.
        for j in range(0, stride, LANES):
            factor = load(scratch, _PIVOT_ROW + j)
            norm = broadcast(1.0)
            for i in range(rows):
                cell = _TABLEAU + i * stride + j
                entry = load(scratch, cell) - load(scratch, _PIVOT_COLUMN + i * LANES) * factor
                store(scratch, cell, entry)
                norm = norm + entry * entry
            cost = load(scratch, objective + j) - load(scratch, _PIVOT_COLUMN + height) * factor
            store(scratch, objective + j, cost)
            store(scratch, _NORMS + j, norm)
        next_column, best_gain, best_norm = broadcast(-1.0), broadcast(0.0), broadcast(1.0)
        for j in range(0, width, LANES):
            cost, norm = load(scratch, objective + j), load(scratch, _NORMS + j)
            gain = cost * cost
            steeper = (cost < -_EPSILON) & (gain * best_norm > best_gain * norm)
            next_column = where(steeper, j, next_column)
            best_gain, best_norm = where(steeper, gain, best_gain), where(steeper, norm, best_norm)
        column = next_column
        if not mask_bits(column > -1.0):
            break
    values = _certified_value(payoffs, rows, columns, scratch)
    store(scratch, 0, values)
    if mask_bits(values == values) != (1 << LANES) - 1:
        for lane in range(LANES):
            if math.isnan(scratch[lane]):
                scratch[lane] = _solve_lane_float64(payoffs, rows, columns, lane)
    return load(scratch, 0)


@compiled
def _solve_lane_float64(payoffs: Floats, rows: int, columns: int, lane: int) -> Any:
    cells = np.empty(rows * columns)
    for cell in range(rows * columns):
        cells[cell] = payoffs[cell * LANES + lane]
    tableau, labels = np.empty((rows + 1) * (columns + 1)), np.empty(rows + columns, np.int64)
    value = simplex(cells, rows, columns, tableau, labels, np.empty(rows + columns))
    if math.isnan(value):  # rounding errors differ with the players swapped, so try that
        for cell in range(rows * columns):
            cells[cell % columns * rows + cell // columns] = -payoffs[cell * LANES + lane]
        value = -simplex(cells, columns, rows, tableau, labels, np.empty(rows + columns))
    return value


@compiled
def _certified_value(payoffs: Floats, rows: int, columns: int, scratch: Floats) -> Lanes:
    """Read both mixes from the tableau. Return the value if they bound it to within MAX_GAP."""
    width = columns * LANES
    stride = width + LANES
    row_total, column_total = broadcast(0.0), broadcast(0.0)
    for i in range(rows):
        weight = broadcast(0.0)
        for j in range(0, width, LANES):
            is_match = load(scratch, _COLUMN_LABELS + j) == -1 - i
            weight = where(is_match, load(scratch, _TABLEAU + rows * stride + j), weight)
        weight = where(weight > 0.0, weight, 0.0)
        store(scratch, _PIVOT_COLUMN + i * LANES, weight)
        row_total = row_total + weight
    low = broadcast(math.inf)
    for j in range(0, width, LANES):
        weight, gain = broadcast(0.0), broadcast(0.0)
        for i in range(rows):
            is_match = load(scratch, _ROW_LABELS + i * LANES) == j
            weight = where(is_match, load(scratch, _TABLEAU + i * stride + width), weight)
            gain = gain + load(payoffs, i * width + j) * load(scratch, _PIVOT_COLUMN + i * LANES)
        weight = where(weight > 0.0, weight, 0.0)
        store(scratch, _PIVOT_ROW + j, weight)
        column_total = column_total + weight
        low = where(gain > low, low, gain)
    high = broadcast(-math.inf)
    for i in range(rows):
        gain = broadcast(0.0)
        for j in range(0, width, LANES):
            gain = gain + load(payoffs, i * width + j) * load(scratch, _PIVOT_ROW + j)
        high = where(gain < high, high, gain)
    low, high = low / row_total, high / column_total
    return where(high - low < MAX_GAP, (low + high) * 0.5, math.nan)


@compiled
def _select(scratch: Floats, one_hot: int, start: int, step: int, count: int) -> Lanes:
    """Return the item that each lane's one-hot vector selects, from `count` items `step` apart."""
    total = broadcast(0.0)
    for n in range(count):
        total = total + load(scratch, one_hot + n * LANES) * load(scratch, start + n * step)
    return total
