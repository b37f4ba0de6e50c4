"""Solves one zero-sum matrix game by the simplex method.

`simplex` works on flat buffers so that plain Python and Numba run the same code.
"""

import math
from collections.abc import MutableSequence, Sequence
from fractions import Fraction

from gops.errors import GopsError

MAX_GAP = 1e-6
_DANTZIG_PIVOTS, _MAX_PIVOTS = 60, 2000
_EPSILON, _SMALLEST_PIVOT = 1e-12, 1e-9
_INTEGER_SCALE = 2**40  # a payoff of 1 becomes this integer


class ConvergenceError(GopsError):
    def __init__(self) -> None:
        super().__init__("a matrix game did not converge, so its value cannot be trusted")


def simplex(
    payoffs: Sequence[float],
    rows: int,
    columns: int,
    tableau: MutableSequence[float],
    labels: MutableSequence[int],
    mixes: MutableSequence[float],
) -> float:
    """Return the value to the row player, or NaN unless the two mixes prove it to MAX_GAP.

    `mixes` gets the chance of each row and then of each column. `tableau` and `labels` are
    scratch space, of (rows + 1) * (columns + 1) and rows + columns items.
    """
    width = columns + 1
    objective = rows * width
    shift = 0.0
    for cell in range(rows * columns):
        shift = max(shift, -payoffs[cell])
    for i in range(rows):
        for j in range(columns):
            tableau[i * width + j] = payoffs[i * columns + j] + shift + 1.0
        tableau[i * width + columns] = 1.0
    for j in range(columns):
        tableau[objective + j] = -1.0
    tableau[objective + columns] = 0.0
    for label in range(rows + columns):
        labels[label] = label
        mixes[label] = 0.0

    for pivots in range(_MAX_PIVOTS):
        # Dantzig's rule (lowest cost) is fast but can cycle. Bland's rule (lowest label) cannot.
        bland = pivots >= _DANTZIG_PIVOTS
        column, best = -1, math.inf
        for j in range(columns):
            key = labels[rows + j] if bland else tableau[objective + j]
            if tableau[objective + j] < -_EPSILON and key < best:
                column, best = j, key
        if column < 0:
            break
        row, best = -1, math.inf
        for i in range(rows):
            entry, rhs = tableau[i * width + column], tableau[i * width + columns]
            if entry > _SMALLEST_PIVOT:
                # Among degenerate rows, the lower bound on `rhs` selects the largest pivot.
                ratio = 0.0 if bland and rhs < _EPSILON else max(rhs, _EPSILON) / entry
                if ratio < best or (ratio == best and labels[i] < labels[row]):
                    row, best = i, ratio
        if row < 0:
            return math.nan
        start = row * width
        inverse = 1.0 / tableau[start + column]
        tableau[start + column] = 1.0
        for j in range(start, start + width):
            tableau[j] *= inverse
        for other in range(0, objective + width, width):
            if other != start:
                factor = tableau[other + column]
                tableau[other + column] = 0.0
                for j in range(width):
                    tableau[other + j] -= factor * tableau[start + j]
        labels[row], labels[rows + column] = labels[rows + column], labels[row]

    total = tableau[objective + columns]
    if not total > 0.0:
        return math.nan
    for i in range(rows):
        if labels[i] >= rows:
            mixes[labels[i]] = max(tableau[i * width + columns], 0.0) / total
    for j in range(columns):
        if labels[rows + j] < rows:
            mixes[labels[rows + j]] = max(tableau[objective + j], 0.0) / total
    value = 1.0 / total - shift - 1.0
    for i in range(rows):
        gain = 0.0
        for j in range(columns):
            gain += payoffs[i * columns + j] * mixes[rows + j]
        if not gain <= value + MAX_GAP:
            return math.nan
    for j in range(columns):
        gain = 0.0
        for i in range(rows):
            gain += payoffs[i * columns + j] * mixes[i]
        if not gain >= value - MAX_GAP:
            return math.nan
    return value


def solve_matrix(payoffs: Sequence[Sequence[float]]) -> tuple[float, list[float], list[float]]:
    """Return the value, and a best mix for the row player and for the column player."""
    rows, columns = len(payoffs), len(payoffs[0])
    mixes = [0.0] * (rows + columns)
    cells = [payoff for row in payoffs for payoff in row]
    tableau = [0.0] * ((rows + 1) * (columns + 1))
    value = simplex(cells, rows, columns, tableau, [0] * (rows + columns), mixes)
    if not math.isnan(value):
        return value, mixes[:rows], mixes[rows:]
    if not all(map(math.isfinite, cells)):
        raise ConvergenceError
    return solve_in_integers(payoffs)


def solve_in_integers(
    payoffs: Sequence[Sequence[float]],
) -> tuple[float, list[float], list[float]]:
    """Solve as `solve_matrix` does, in exact arithmetic. This is slower, but it cannot fail."""
    rows, columns, shift = len(payoffs), len(payoffs[0]), 1 - min(map(min, payoffs))
    scaled = [[round((cell + shift) * _INTEGER_SCALE) for cell in row] for row in payoffs]
    tableau = [[*row, *(int(i == j) for j in range(rows)), 1] for i, row in enumerate(scaled)]
    objective = [-1] * columns + [0] * (rows + 1)
    basis, divisor = list(range(columns, columns + rows)), 1
    while min(objective) < 0:
        column = next(j for j, cost in enumerate(objective) if cost < 0)
        *_, row = min(
            (Fraction(line[-1], line[column]), basis[i], i)
            for i, line in enumerate(tableau)
            if line[column] > 0
        )
        pivot_row, pivot = tableau[row], tableau[row][column]
        for line in (*tableau[:row], *tableau[row + 1 :], objective):
            factor = line[column]
            line[:] = [
                (a * pivot - factor * b) // divisor for a, b in zip(line, pivot_row, strict=True)
            ]
        basis[row], divisor = column, pivot
    total = objective[-1]
    amounts = {label: line[-1] for label, line in zip(basis, tableau, strict=True)}
    row_mix = [cost / total for cost in objective[columns:-1]]
    column_mix = [amounts.get(j, 0) / total for j in range(columns)]
    return divisor / total / _INTEGER_SCALE - shift, row_mix, column_mix
