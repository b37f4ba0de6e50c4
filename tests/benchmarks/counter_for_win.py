"""Measures a counter to `champion` with `adapt: false`, where an exact best reply is too costly.

    python -m tests.benchmarks.counter_for_win [--cards N] [--ties discard] [--games N]

The counter knows the bot's mix on every turn. With six cards or fewer in hand it is the exact best
reply. Before that it replies by values that look one turn further ahead than the bot's do. The luck
of the prizes and of the bot's draws, whose mean is zero, is taken off each game's score.
It needs the `train` extra, and about 4 GB of memory at 13 cards.
"""

import argparse
import statistics
from functools import cache, partial
from random import Random

import numpy as np

from gops.game.rules import CARDS_IN, KING, Rules, full_suit
from gops.solver import win_model
from gops.solver.patterns import SET_NUMBER, distinct_bids, locate, slot_of
from gops.solver.position import Position, solve_payoffs
from gops.solver.simd import LANES
from gops.solver.win_values import break_ties_by_margin, win_payoffs
from gops.training.win_model import Blocks, solve_blocks
from tests.solver.best_response_for_win import champion_beliefs, reply_to_levels

EXACT_LEVEL = 4


def bot_solution(position):
    return solve_payoffs(position, partial(break_ties_by_margin, win_model.estimate_payoffs))


def turns(ties, mine, yours, prizes, pot, lead):
    return [Position(mine, yours, prizes ^ 1 << p, pot + p, ties, lead) for p in CARDS_IN[prizes]]


class Counter:
    """Every edge here is the bot's."""

    def __init__(self, rules):
        self.rules = rules
        self.layout, self.outcomes = reply_to_levels(rules, champion_beliefs, EXACT_LEVEL)

    def exact_edge(self, mine, yours, prizes, pot, lead):
        if prizes.bit_count() > EXACT_LEVEL:
            following = turns(self.rules.ties, mine, yours, prizes, pot, lead)
            return statistics.mean(self.reply(turn, self.exact_edge)[0] for turn in following)
        length, number, sign = locate(mine, yours, SET_NUMBER)
        line = self.layout.lines[length][self.layout.level.row(length).place(prizes, pot)]
        slot = line + slot_of(self.rules, mine | yours, prizes, pot, sign * lead)
        seats = self.layout.block(self.outcomes, length)[number, slot]
        return float(seats[0] if sign > 0 else -seats[1])

    def deeper_edges(self, position):
        """Value the position after each pair of bids by solving its next turn over the networks."""
        mine, yours, prizes, stake, ties, lead = position
        size, carry = prizes.bit_count(), ties == "carry"
        pairs = [
            (mine ^ 1 << bid, yours ^ 1 << reply)
            for bid in CARDS_IN[distinct_bids(mine, yours)]
            for reply in CARDS_IN[distinct_bids(yours, mine)]
        ]
        hands = np.array([[[CARDS_IN[hand] for hand in pair] for pair in pairs]])
        stakes = [(stake if carry else 0, lead), (0, lead + stake), (0, lead - stake)]
        lanes = np.resize([(prizes, *each, carry) for each in stakes], (1, LANES, 4))
        blocks = Blocks(hands[:, :, 0], hands[:, :, 1], lanes)
        edges = solve_blocks(blocks, size, win_model.read_networks(size - 1))[0]
        return lambda mine, yours, _, *stakes_after: float(
            edges[pairs.index((mine, yours)), stakes.index(stakes_after)]
        )

    def reply(self, position, edges):
        """Return the edge after the best reply, that reply, the bot's mix, and each bid's edge."""
        mine, yours = position[:2]
        mix, bids = bot_solution(position).mix, CARDS_IN[distinct_bids(mine, yours)]
        payoffs = np.array(win_payoffs(edges, position))
        means = np.array([mix.get(bid, 0) for bid in bids]) @ payoffs
        best = means.argmin()
        reply = CARDS_IN[distinct_bids(yours, mine)][best]
        return means[best], reply, mix, dict(zip(bids, payoffs[:, best], strict=True))

    def play(self, rng):
        """Return the bot's edge in one game, minus the part that is due to luck."""
        ties, suit, luck = self.rules.ties, full_suit(self.rules.cards), 0.0
        after = suit, suit, suit, 0, 0
        while True:
            edges = {turn: bot_solution(turn).value for turn in turns(ties, *after)}
            turn = rng.choice(list(edges))
            luck += edges[turn] - statistics.mean(edges.values())
            mine, yours, prizes, stake, _, lead = turn
            if prizes.bit_count() <= EXACT_LEVEL + 1:
                return self.reply(turn, cache(self.exact_edge))[0] - luck
            mean, reply, mix, by_bid = self.reply(turn, self.deeper_edges(turn))
            (bid,) = rng.choices(list(mix), list(mix.values()))
            luck += by_bid[bid] - mean
            pot = stake if bid == reply and ties == "carry" else 0
            won = stake * int(np.sign(bid - reply))
            after = mine ^ 1 << bid, yours ^ 1 << reply, prizes, pot, lead + won


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cards", type=int, default=KING)
    parser.add_argument("--ties", default="carry")
    parser.add_argument("--games", type=int, default=300)
    options = parser.parse_args()
    rules, rng = Rules(options.cards, options.ties), Random(1)
    counter = Counter(rules)
    scores = [(1 - counter.play(rng)) / 2 for _ in range(options.games)]
    half_width = 1.96 * statistics.stdev(scores) / len(scores) ** 0.5
    print(f"{rules}: the counter scores {statistics.mean(scores):.2%} ± {half_width:.2%}")


if __name__ == "__main__":
    main()
