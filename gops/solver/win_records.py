"""Reads and writes the records of `win_file` in compiled code, for `win_kernel`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gops.game.rules import Rules
from gops.solver.leads import last_slot
from gops.solver.patterns import Level
from gops.solver.points_kernel import Ints
from gops.solver.simd import (
    LANES,
    broadcast,
    compiled,
    leading_zeros,
    load,
    mask_bits,
    reverse_lanes,
    store,
    trailing_zeros,
    where,
)
from gops.solver.simd_simplex import Floats
from gops.solver.table import SURE_WIN, WinFile
from gops.solver.win_plan import Plan

Shorts = NDArray[np.int16]

_ROUNDER = 1.5 * 2**23  # adding and subtracting this rounds a float32 to an integer


class StoredLevel(NamedTuple):
    """A level's records, and the start of each."""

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
