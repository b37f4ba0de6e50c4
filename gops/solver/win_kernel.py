"""The compiled inner loops of `gops solve --goal win`, which solve patterns from the level below.

A value here is an edge, from -1 to 1. Each matrix game is solved at every lead, in two steps:

1. The SIMD lanes hold consecutive leads. One pass finds the leads at which the game has a saddle
   point, which include the sure wins and losses. Those need no simplex.
2. The other reachable leads go into a queue. The simplex solves them LANES at a time.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gops.game.rules import KING, Rules, full_suit
from gops.solver import points_kernel
from gops.solver.matrix_game import ConvergenceError
from gops.solver.patterns import SLOTS_PER_POINT, Level, last_slot, possible_slots
from gops.solver.points_kernel import CELLS, Ints, aligned_zeros, list_cells
from gops.solver.simd import (
    LANES,
    PERMUTE_WIDTH,
    broadcast,
    compiled,
    copy_permuted,
    leading_zeros,
    load,
    mask_bits,
    reverse_lanes,
    store,
    trailing_zeros,
    where,
)
from gops.solver.simd_simplex import MAX_GAP, SCRATCH_SIZE, Floats, solve_lanes
from gops.solver.table import SURE_WIN, WinFile

MAX_LINE_VECTORS = -(-(KING * (KING + 1) + 1) // LANES)
Shorts = NDArray[np.int16]

_ROUNDER = 1.5 * 2**23  # adding and subtracting this rounds a float32 to an integer
_LINE_STRIDE = (MAX_LINE_VECTORS + 2) * LANES + 16  # whole vectors overrun a line at both ends
_QUEUE_STRIDE = LANES + PERMUTE_WIDTH  # the last copy can overrun a full batch
_COMPRESS_ORDERS = np.array(
    [
        sorted(range(PERMUTE_WIDTH), key=lambda n: not bits >> n & 1)
        for bits in range(1 << PERMUTE_WIDTH)
    ],
    np.int32,
).ravel()
"""For each bit mask, the permutation that moves the selected lanes to the front."""


class Plan(NamedTuple):
    """What all patterns of one length have in common. Games are ordered as for points."""

    points: points_kernel.Plan
    slots_per_point: int
    first_patterns_below: Ints
    """The index of the first pattern of each length in the level below."""
    set_last_slots: Ints
    """For each prize set of the level below, the last slot of its line with no pot."""
    game_starts: Ints
    """Where each game's line starts, among the lines of all games."""
    game_slots: NDArray[np.uint32]
    """For each game, a bit mask of its reachable slots. One item covers LANES slots."""
    value_slots: NDArray[np.uint32]
    """The same for each entry of a Row."""


def make_plan(level: Level, length: int) -> Plan:
    rules, points = level.rules, points_kernel.make_plan(level, length)
    below, suit = Level(rules, level.size - 1), full_suit(rules.cards)
    masks = b"".join(
        possible_slots(suit ^ prizes, rules.cards - length, rules.ties)[pot].to_bytes(
            MAX_LINE_VECTORS * LANES // 8, "little"
        )
        for prizes, pot in level.row(length).entries()
    )
    value_slots = np.frombuffer(masks, "<u4").reshape(-1, MAX_LINE_VECTORS).copy()
    game_slots = np.zeros((points.game_count, MAX_LINE_VECTORS), np.uint32)
    np.bitwise_or.at(game_slots, points.games_by_entry, value_slots[:, None])
    sets = below.row(below.size).prize_sets
    last_slots = np.array([last_slot(rules, prizes, 0) for prizes in sets], np.int64)
    step, games = SLOTS_PER_POINT[rules.ties], slice(points.game_count)
    widths = last_slots[points.game_sets[games].astype(int)] - step * points.game_stakes[games] + 1
    starts = np.cumsum([0, *widths.tolist()], dtype=np.int64)
    firsts = np.array(below.first_patterns, np.int64)
    return Plan(points, step, firsts, last_slots, starts, game_slots, value_slots)


class StoredLevel(NamedTuple):
    """A level's records, as `WinFile` describes them, and the start of each."""

    records: Shorts
    starts: Ints


def map_level(file: WinFile) -> StoredLevel:
    """Memory-map a level. This does not verify checksums."""
    data = np.asarray(np.memmap(file.path, np.uint8, "r", file.data_offset, (file.data_bytes,)))
    return StoredLevel(data.view(np.int16), data[file.index_start :].copy().view(np.int64) // 2)


def terminal_level(rules: Rules) -> StoredLevel:
    """Make the level with no cards in hand. Its lines store a value only for a draw."""
    lasts = [last_slot(rules, *entry) for entry in Level(rules, 0).row(0).entries()]
    headers = [(last + 1) // 2 | (last + 1) % 2 << 8 for last in lasts]
    records = np.pad(np.array(headers, np.int16), (0, len(headers) + LANES))
    records.flags.writeable = False  # like a mapped level, so that Numba compiles only once
    return StoredLevel(records, np.zeros(1, np.int64))


@compiled
def read_line(
    records: Shorts, header_at: int, values_at: int, sign: int, last: int, lines: Floats, start: int
) -> int:
    """Decompress one line into `lines`, and return the number of stored values that it used."""
    first, count = records[np.uintp(header_at)] & 255, records[np.uintp(header_at)] >> 8 & 255
    if sign > 0:
        for done in range(0, count, LANES):
            store(lines, start + first + done, load(records, values_at + done) * (1 / SURE_WIN))
    else:
        first = last + 1 - first - count
        for done in range(0, count, LANES):
            values = reverse_lanes(load(records, values_at + done) * (-1 / SURE_WIN))
            store(lines, start + first + count - done - LANES, values)
    for slot in range(first, 0, -LANES):
        store(lines, start + slot - LANES, -1.0)
    for slot in range(first + count, last + 1, LANES):
        store(lines, start + slot, 1.0)
    return int(count)


@compiled
def write_record(games: Floats, plan: Plan, line: Floats, record: Shorts) -> int:
    """Average the games' lines over the prizes, compress them, and return the record's length."""
    games_by_entry, game_starts = plan.points.games_by_entry, plan.game_starts
    value_slots = plan.value_slots
    length, prizes = games_by_entry.shape
    for place in range(len(games_by_entry)):
        game = games_by_entry[place, 0]
        width = game_starts[game + 1] - game_starts[game]
        first, end = width, 0
        for slot in range(0, width, LANES):
            total = broadcast(0.0)
            for prize in range(prizes):
                total = total + load(games, game_starts[games_by_entry[place, prize]] + slot)
            values = total * (SURE_WIN / prizes) + _ROUNDER - _ROUNDER
            values = where(values > -SURE_WIN, values, -SURE_WIN)
            values = where(values < SURE_WIN, values, SURE_WIN)
            store(line, slot, values)
            reached = value_slots[place, slot // LANES]
            not_lost = mask_bits(values > -SURE_WIN) & reached
            not_won = mask_bits(values < SURE_WIN) & reached
            if not_lost:
                first = min(first, slot + trailing_zeros(not_lost))
            if not_won:
                end = slot + 64 - leading_zeros(not_won)
        count = max(end - first, 0)
        record[place] = first | count << 8
        for done in range(0, count, LANES):
            store(record, length + done, load(line, first + done))
        length += count
    return int(length)


class Workspace(NamedTuple):
    """Scratch space for one pattern."""

    won: Ints
    """For each cell, 1 or -1 as the stake is won or lost, and 0 for a tie."""
    signs: Ints
    """For each cell, -1 if the next position is stored with the players swapped."""
    header_cursors: Ints
    value_cursors: Ints
    """For each cell, the next header and the next value to read from its record."""
    lines: Floats
    """For each cell, the line that it last read."""
    sources: Ints
    """For each cell, where in `lines` the payoff of this game's first slot is."""
    queue: Floats
    """For each cell, the payoffs of the games that are queued for the simplex."""
    payoffs: Floats
    destinations: Ints
    """For each lane, the index in `games` for its value."""
    scratch: Floats
    games: Floats


def solve_patterns(hands: Ints, plan: Plan, below: StoredLevel) -> list[bytes]:
    """Return the record of each pair of hands."""
    work = Workspace(
        won=np.zeros(CELLS, np.int64),
        signs=np.zeros(CELLS, np.int64),
        header_cursors=np.zeros(CELLS, np.int64),
        value_cursors=np.zeros(CELLS, np.int64),
        lines=aligned_zeros(CELLS * _LINE_STRIDE),
        sources=np.zeros(CELLS, np.int64),
        queue=aligned_zeros(CELLS * _QUEUE_STRIDE),
        payoffs=aligned_zeros(CELLS * LANES),
        destinations=np.zeros(CELLS, np.int64),
        scratch=aligned_zeros(SCRATCH_SIZE),
        games=aligned_zeros(plan.game_starts[-1] + LANES),
    )
    records, widest = [], np.diff(plan.game_starts).max()
    record = np.empty(len(plan.value_slots) * (widest + 1) + LANES, np.int16)
    for mine, yours in hands.tolist():
        rows, columns = find_cells(mine, yours, plan, below, work)
        if not solve_games(rows, columns, plan, below.records, work):
            raise ConvergenceError
        records.append(record[: write_record(work.games, plan, work.lines, record)].tobytes())
    return records


@compiled
def find_cells(
    mine: int, yours: int, plan: Plan, below: StoredLevel, work: Workspace
) -> tuple[int, int]:
    """Point each cell at the record that follows it, and return the shape of the matrix."""
    points = plan.points
    rows, cells = list_cells(mine, yours, points.set_number)
    for cell, (won, length, number, sign) in enumerate(cells):
        header_at = below.starts[plan.first_patterns_below[length] + number]
        values_at = header_at + points.widths_below[length]
        if points.carry and not won:  # the lines with a pot come after the others
            for place in range(header_at, header_at + points.set_count):
                values_at += below.records[place] >> 8 & 255
            header_at += points.set_count
        work.won[cell], work.signs[cell] = won, sign
        work.header_cursors[cell], work.value_cursors[cell] = header_at, values_at
    return rows, len(cells) // rows


@compiled
def solve_games(rows: int, columns: int, plan: Plan, records: Shorts, work: Workspace) -> bool:
    """Fill `work.games` with each game's line, and return whether all of them converged."""
    won, signs, lines, sources = work.won, work.signs, work.lines, work.sources
    header_cursors, value_cursors = work.header_cursors, work.value_cursors
    queue, destinations, games = work.queue, work.destinations, work.games
    game_sets, game_stakes = plan.points.game_sets, plan.points.game_stakes
    carry, step, set_last_slots = plan.points.carry, plan.slots_per_point, plan.set_last_slots
    game_starts, game_slots = plan.game_starts, plan.game_slots
    cells, prizes, queued, converged = rows * columns, -1, 0, True
    for game in range(plan.points.game_count):
        new_set, prizes = game_sets[game] != prizes, int(game_sets[game])
        taken = int(game_stakes[game]) * step
        last = set_last_slots[prizes] - taken
        for cell in range(cells):
            start = cell * _LINE_STRIDE + LANES
            has_pot = carry and not won[cell]
            if new_set or has_pot:
                end = last if has_pot else last + taken
                header_at, values_at = header_cursors[cell], value_cursors[cell]
                count = read_line(records, header_at, values_at, signs[cell], end, lines, start)
                value_cursors[cell] += count
                header_cursors[cell] += 1
            sources[cell] = start if has_pot else start + (taken * (won[cell] + 1) >> 1)
        for first in range(0, last + 1, LANES):
            maximin, minimax = _pure_bounds(lines, sources, first, rows, columns)
            destination = game_starts[game] + first
            store(games, destination, (maximin + minimax) * 0.5)
            unsolved = mask_bits(minimax - maximin > MAX_GAP) & game_slots[game, first // LANES]
            while unsolved:
                skipped = trailing_zeros(unsolved)
                selected = unsolved >> skipped & (1 << PERMUTE_WIDTH) - 1
                order = selected * PERMUTE_WIDTH
                for cell in range(cells):
                    to, source = cell * _QUEUE_STRIDE + queued, sources[cell] + first + skipped
                    copy_permuted(queue, to, lines, source, _COMPRESS_ORDERS, order)
                while selected:
                    destinations[queued] = destination + trailing_zeros(unsolved)
                    queued += 1
                    selected &= selected - 1
                    unsolved &= unsolved - 1
                if queued >= LANES:
                    converged &= _solve_queued(rows, columns, LANES, work)
                    queued -= LANES
    if queued:
        converged &= _solve_queued(rows, columns, queued, work)
    return converged


@compiled
def _pure_bounds(
    lines: Floats, sources: Ints, first: int, rows: int, columns: int
) -> tuple[Any, Any]:
    """Return the bounds that pure strategies put on the value. They are equal at a saddle point."""
    maximin, minimax = broadcast(-1.0), broadcast(1.0)
    for i in range(rows):
        worst = broadcast(1.0)
        for j in range(columns):
            payoff = load(lines, sources[np.uintp(i * columns + j)] + first)
            worst = where(worst < payoff, worst, payoff)
        maximin = where(worst > maximin, worst, maximin)
    for j in range(columns):
        worst = broadcast(-1.0)
        for i in range(rows):
            payoff = load(lines, sources[np.uintp(i * columns + j)] + first)
            worst = where(worst > payoff, worst, payoff)
        minimax = where(worst < minimax, worst, minimax)
    return maximin, minimax


@compiled
def _solve_queued(rows: int, columns: int, count: int, work: Workspace) -> bool:
    """Solve the first `count` games of the queue, and move the others to its front."""
    queue, payoffs, scratch = work.queue, work.payoffs, work.scratch
    destinations, games = work.destinations, work.games
    for cell in range(rows * columns):
        front = cell * _QUEUE_STRIDE
        store(payoffs, cell * LANES, load(queue, front))
        copy_permuted(queue, front, queue, front + LANES, _COMPRESS_ORDERS, 0)
    store(scratch, 0, solve_lanes(payoffs, rows, columns, scratch))
    converged = True
    for lane in range(count):
        converged &= not math.isnan(scratch[lane])
        games[np.uintp(destinations[lane])] = scratch[lane]
    for lane in range(PERMUTE_WIDTH):
        destinations[lane] = destinations[LANES + lane]
    return converged
