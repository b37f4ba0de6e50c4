"""The compiled inner loops of `gops solve`, which solve patterns from the level below."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gops.game.rules import CARDS_IN, KING
from gops.solver import matrix_game, patterns
from gops.solver.patterns import SET_NUMBER, Level, row_of
from gops.solver.simd import LANES, compiled, load, store, where
from gops.solver.simd_simplex import SCRATCH_SIZE, Floats, solve_lanes

Ints = NDArray[np.int64]

_locate: Any = compiled(patterns.locate)
_distinct_bids = compiled(patterns.distinct_bids)
CELLS = KING * KING


class Plan(NamedTuple):
    """What all patterns of one length have in common.

    A matrix game is determined by its stake and the prizes left after it. The games have the same
    order as the pots in a Row of the level below, so the values after a tie are contiguous.
    """

    carry: bool
    set_count: int
    game_count: int
    game_sets: Floats
    game_stakes: Floats
    games_by_entry: NDArray[np.uint32]
    """For each entry of a Row, the games to average: one for each prize that can be turned up."""
    starts_below: Ints
    widths_below: Ints
    set_number: Ints


class Workspace(NamedTuple):
    """Scratch space for one pattern."""

    signs: Floats
    """For each cell, 1 or -1 as the stake is won or lost, and 0 for a tie."""
    next_values: Floats
    """For each cell, the next values: by prize set, or by game after a carried tie."""
    payoffs: Floats
    scratch: Floats
    games: Floats


def make_plan(level: Level, length: int) -> Plan:
    below = Level(level.rules, level.size - 1)
    games = row_of(level.rules.cards, below.size, level.max_ties(length) + 1)
    set_count = len(games.prize_sets)
    sets, stakes = np.array(games.entries()[set_count:]).T
    set_number = np.array(SET_NUMBER, np.int64)
    game_at = np.zeros((set_count, stakes.max() + 1), np.uint32)
    game_at[set_number[sets], stakes] = np.arange(len(sets))
    entries = level.row(length).entries()
    prizes, pots = np.array(entries).T[:, :, None]
    shown = np.array([CARDS_IN[prizes] for prizes, _ in entries])
    widths = [below.row(n).width if n in below.lengths else 0 for n in range(below.lengths.stop)]
    return Plan(
        level.rules.ties == "carry",
        set_count,
        len(sets),
        np.pad(set_number[sets], (0, LANES), "edge").astype(np.float32),
        np.pad(stakes, (0, LANES), "edge").astype(np.float32),
        game_at[set_number[prizes ^ 1 << shown], pots + shown],
        np.array(below.starts, np.int64),
        np.array(widths, np.int64),
        set_number,
    )


def make_workspace(plan: Plan) -> Workspace:
    games = len(plan.game_stakes)
    signs, next_values = aligned_zeros(CELLS), aligned_zeros(CELLS * games).reshape(CELLS, -1)
    return Workspace(signs, next_values, *map(aligned_zeros, (CELLS * LANES, SCRATCH_SIZE, games)))


def aligned_zeros(size: int) -> Floats:
    """Allocate at the start of a cache line. A load that spans two lines takes twice as long."""
    space = np.zeros(size + 16, np.float32)
    start = -space.ctypes.data % 64 // 4
    return space[start : start + size]


def solve_patterns(hands: Ints, plan: Plan, below: NDArray[Any], unit: float) -> Floats:
    """Return a Row of values for each pair of hands. `below` times `unit` is the level below."""
    values = np.empty((len(hands), len(plan.games_by_entry)), np.float32)
    work = make_workspace(plan)
    for (mine, yours), row in zip(hands.tolist(), values, strict=True):
        rows, columns = gather(mine, yours, plan, below, unit, work)
        solve_games(rows, columns, plan, work)
        average(work.games, plan.games_by_entry, row)
    if not np.isfinite(values).all():
        raise matrix_game.ConvergenceError
    return values


@compiled
def list_cells(
    mine: int, yours: int, set_number: Ints
) -> tuple[int, list[tuple[int, int, int, int]]]:
    """Return the number of rows, and for each cell its winner and the next hands' `locate`."""
    bids, replies = _distinct_bids(mine, yours), _distinct_bids(yours, mine)
    rows, cells = 0, []
    for bid in range(1, KING + 1):
        rows += bids >> bid & 1
        for reply in range(1, KING + 1):
            if bids >> bid & replies >> reply & 1:
                length, number, sign = _locate(mine ^ 1 << bid, yours ^ 1 << reply, set_number)
                cells.append((np.sign(bid - reply), length, number, sign))
    return rows, cells


@compiled
def gather(
    mine: int, yours: int, plan: Plan, below: NDArray[Any], unit: float, work: Workspace
) -> tuple[int, int]:
    """Fill `work` for one pattern, and return the shape of its matrix."""
    rows, cells = list_cells(mine, yours, plan.set_number)
    for cell, (won, length, number, sign) in enumerate(cells):
        start = plan.starts_below[length] + number * plan.widths_below[length]
        count = plan.set_count
        if plan.carry and not won:
            start, count = start + count, plan.game_count
        source, target = below[start : start + count], work.next_values[cell]
        scale = np.float32(sign * unit)
        for place in range(len(source)):  # empty on the last turn, where the next values stay 0
            target[place] = source[place] * scale
        work.signs[cell] = won
    return rows, len(cells) // rows


@compiled
def solve_games(rows: int, columns: int, plan: Plan, work: Workspace) -> None:
    """Put the value of each game into `work.games`, or NaN if it will not converge."""
    carry, game_sets, game_stakes = plan.carry, plan.game_sets, plan.game_stakes
    signs, next_values, payoffs, scratch, games = work
    span = next_values.shape[1]
    for first in range(0, plan.game_count, LANES):
        sets, stakes = load(game_sets, first), load(game_stakes, first)
        first_set, last_set = int(game_sets[first]), int(game_sets[first + LANES - 1])
        for cell in range(rows * columns):
            payoff = load(next_values, cell * span + first)
            if signs[cell] or not carry:
                for prizes in range(first_set, last_set + 1):
                    payoff = where(sets == prizes, next_values[cell, np.uintp(prizes)], payoff)
                payoff = payoff + stakes * signs[cell]
            store(payoffs, cell * LANES, payoff)
        store(games, first, solve_lanes(payoffs, rows, columns, scratch))


@compiled
def average(games: Floats, games_by_entry: NDArray[np.uint32], row: Floats) -> None:
    count, prizes = games_by_entry.shape
    for place in range(count):
        total = 0.0
        for prize in range(prizes):
            total += games[games_by_entry[place, prize]]
        row[place] = total / prizes
