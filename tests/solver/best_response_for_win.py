"""Computes exactly what a best response scores against a bot that plays for the win.

The method is that of `best_response`, applied at every position and every lead.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np

from gops.game.rules import CARDS_IN
from gops.solver import margin_model, win_kernel, win_model
from gops.solver.matrix_game import solve_in_integers
from gops.solver.patterns import SLOTS_PER_POINT, Level, last_slot
from gops.solver.points_kernel import list_cells
from gops.solver.simd import compiled
from gops.solver.simd_simplex import simplex
from gops.solver.table import SURE_WIN
from gops.solver.win_values import DECIDED, EDGE_PER_POINT
from tests.solver.best_response import after_best_replies, expert_beliefs


class Layout:
    """Indexes every slot of a level: a block for each length, with a row for each pattern."""

    def __init__(self, level):
        self.level, self.lines = level, {}
        self.starts, self.widths = np.zeros((2, level.lengths.stop + 1), np.int64)
        for length in level.lengths:
            slots = [last_slot(level.rules, *entry) + 1 for entry in level.row(length).entries()]
            self.lines[length] = np.cumsum([0, *slots])
            self.widths[length] = sum(slots)
            self.starts[length + 1] = self.starts[length] + sum(slots) * level.pattern_count(length)

    def block(self, array, length):
        rows = array[self.starts[length] : self.starts[length + 1]]
        return rows.reshape(-1, self.widths[length], *array.shape[1:])

    def leads(self, length):
        """Yield the prizes, the pot and the leads of each line."""
        rules = self.level.rules
        for prizes, pot in self.level.row(length).entries():
            last = last_slot(rules, prizes, pot)
            yield prizes, pot, np.arange(-last, last + 1, 2) // SLOTS_PER_POINT[rules.ties]


def champion_beliefs(layout):
    """Evaluate `win_model` for a whole level at once."""
    level, beliefs = layout.level, np.empty(layout.starts[-1])
    networks, carry = win_model.read_networks(level.size), level.rules.ties == "carry"
    for length in level.lengths:

        def embed(prizes, pot, leads):
            features = win_model.stake_features(prizes, np.full_like(leads, pot), leads, carry)
            found = win_model.run(networks.stakes, features)
            return win_model.stack_by_sign(found, found[::-1])[min(length - level.size, 1)]  # noqa: B023

        stake_embeddings = np.concatenate([embed(*line) for line in layout.leads(length)])
        hands = np.array([[CARDS_IN[hand][::-1] for hand in pair] for pair in level.hands(length)])
        hand_embeddings = win_model.run(
            networks.hands, win_model.hand_features(hands[:, 0], hands[:, 1])
        )
        block = layout.block(beliefs, length)
        for row in np.matmul(hand_embeddings, stake_embeddings.T, out=block):
            row[:] = win_model.score_to_edge(row)
    return beliefs


def perfect_beliefs(table):
    def beliefs_at(layout):
        level, beliefs = layout.level, np.empty(layout.starts[-1])
        records, starts = win_kernel.map_level(table.files[level.size - 1])
        for length in level.lengths:
            for number, row in enumerate(layout.block(beliefs, length)):
                start = starts[level.first_patterns[length] + number]
                _decompress(records[start:], layout.lines[length], row)
        return beliefs

    return beliefs_at


@compiled
def _decompress(record, lines, row):
    body = len(lines) - 1
    for line in range(len(lines) - 1):
        first, count = lines[line] + (record[line] & 255), record[line] >> 8 & 255
        for slot in range(lines[line], lines[line + 1]):
            row[slot] = -1 if slot < first else 1
            if first <= slot < first + count:
                row[slot] = record[body + slot - first] / SURE_WIN
        body += count


@compiled
def reply_to_games(mine, yours, plan, places, beliefs, margins, outcomes, results):
    """Fill `results[:, seat]` with the row player's edge when the bot has that seat."""
    points, (starts, widths, lines) = plan.points, places
    rows, cells = list_cells(mine, yours, points.set_number)
    count, columns = len(cells), len(cells) // rows
    payoffs, margin_terms, true_payoffs = np.empty(count), np.empty(count), np.empty((2, count))
    tableau, mixes = np.empty((rows + 1) * (columns + 1)), np.empty(rows + columns)
    labels, firsts = np.empty(rows + columns, np.int64), np.empty(count, np.int64)
    for game in range(points.game_count):
        stake, prizes = int(points.game_stakes[game]), int(points.game_sets[game])
        for cell, (won, length, number, sign) in enumerate(cells):
            row = points.starts_below[length] + number * points.widths_below[length]
            start = starts[length] + number * widths[length]
            has_pot = points.carry and not won
            line = points.set_count + game if has_pot else prizes
            shift = 0 if has_pot else stake * plan.slots_per_point * (won + 1) // 2
            firsts[cell] = start + (lines[line] if sign > 0 else lines[line + 1] - 1) + sign * shift
            margin_terms[cell] = EDGE_PER_POINT * (
                won * stake + sign * margins[row + line] * margin_model.UNIT
            )
        destination = plan.game_starts[game]
        for slot in range(plan.game_starts[game + 1] - destination):
            if not plan.game_slots[game, slot >> 5] >> (slot & 31) & 1:
                continue
            low, high = 1.0, -1.0
            for cell in range(count):
                sign = cells[cell][3]
                place = np.uintp(firsts[cell] + sign * slot)
                payoffs[cell] = sign * beliefs[place]
                true_payoffs[0, cell] = sign * outcomes[place, 1 if sign < 0 else 0]
                true_payoffs[1, cell] = sign * outcomes[place, 0 if sign < 0 else 1]
                low, high = min(low, true_payoffs[0, cell]), max(high, true_payoffs[1, cell])
            if low < high:  # otherwise the bids do not matter
                if _is_decided(payoffs, rows, columns):
                    payoffs += margin_terms
                if math.isnan(simplex(payoffs, rows, columns, tableau, labels, mixes)):
                    _fall_back(payoffs.reshape(rows, columns), mixes)
                low, high = after_best_replies(true_payoffs, mixes, rows, columns)
            results[destination + slot, 0], results[destination + slot, 1] = low, high
        if mine == yours:  # the bot takes the rows whichever seat it has
            line = results[destination : plan.game_starts[game + 1]]
            for slot in range(len(line)):
                line[slot, 1] = -line[len(line) - 1 - slot, 0]


def _solve_in_python(payoffs, mixes):
    _, row_mix, column_mix = solve_in_integers(payoffs.tolist())
    mixes[:] = row_mix + column_mix


@numba.njit
def _fall_back(payoffs, mixes):
    with numba.objmode():
        _solve_in_python(payoffs, mixes)


@compiled
def _is_decided(payoffs, rows, columns):
    unsafe_rows = unsafe_columns = 0
    for i in range(rows):
        for j in range(columns):
            if payoffs[i * columns + j] < DECIDED:
                unsafe_rows |= 1 << i
            if payoffs[i * columns + j] > -DECIDED:
                unsafe_columns |= 1 << j
    return unsafe_rows != (1 << rows) - 1 or unsafe_columns != (1 << columns) - 1


@compiled
def average(results, plan, lines, row):
    games_by_entry, game_starts = plan.points.games_by_entry, plan.game_starts
    for line, games in enumerate(games_by_entry):
        for slot in range(lines[line + 1] - lines[line]):
            for seat in range(2):
                total = 0.0
                for game in games:
                    total += results[game_starts[game] + slot, seat]
                row[lines[line] + slot, seat] = total / len(games)


def reply_to_levels(rules, beliefs_at, top):
    """Return the layout of level `top`, and the edge at each slot with the bot in either seat."""
    below = Layout(Level(rules, 0))
    beliefs = np.concatenate([np.sign(leads) for _, _, leads in below.leads(0)]).astype(float)
    outcomes = np.stack([beliefs, beliefs], 1).astype(np.float32)
    for size in range(1, top + 1):
        layout = Layout(Level(rules, size))
        if size > 1:
            beliefs = beliefs_at(below)
        outcomes = reply_to_level(layout, below, beliefs, outcomes)
        below = layout
    return below, outcomes


def reply_to_level(layout, below, beliefs, outcomes_below):
    level, outcomes = layout.level, np.empty((layout.starts[-1], 2), np.float32)
    margins = expert_beliefs(below.level)[0]

    def solve(length, plan, hands, row):
        results = np.zeros((plan.game_starts[-1], 2), np.float32)
        # Every length has the same lines with no pot, and only a tie leads to those with one.
        lines = below.lines[max(min(length - 1, below.level.lengths[-1]), below.level.size)]
        places = below.starts, below.widths, lines
        reply_to_games(*hands, plan, places, beliefs, margins, outcomes_below, results)
        average(results, plan, layout.lines[length], row)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for length in level.lengths:
            task = partial(solve, length, win_kernel.make_plan(level, length))
            list(pool.map(task, level.hands(length), layout.block(outcomes, length)))
    return outcomes


def best_reply_score(rules, beliefs_at):
    """Return the best reply's chance of winning, a draw counting half."""
    return (1 + float(reply_to_levels(rules, beliefs_at, rules.cards)[1][0, 1])) / 2
