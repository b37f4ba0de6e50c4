"""Measures `champion`, for docs/explanation/champion.md.

All the parts take about an hour on one core.

python -m tests.benchmarks.champion_strength [PART...]
"""

import sys
import time
from functools import partial
from operator import sub
from random import Random
from statistics import fmean, stdev

from gops import Rules, play_game, play_match
from gops.bots._two_player import payoffs
from gops.bots.champion import Champion
from gops.bots.expert import Expert
from gops.home import tables_folder
from gops.solver.margin_model import estimated_margins
from gops.solver.position import position_of, solve_payoffs
from gops.solver.table import find_table
from gops.solver.win_values import break_ties_by_margin
from tests.benchmarks.champion_lure import Lure
from tests.benchmarks.strangers import FIELD

SIMPLE = ["random", "face-value", "one-up", "pot-hunter", "counter", "crowd"]
SAFE = {"bot": "champion", "params": {"adapt": False}, "name": "safe"}
TABLES = (3, 4, 7)
FIRST_SEED = 200_000  # the tuning used lower ones


def shares(table, count, play=play_game, **rules):
    """The first seat's share of the win in each contest. `table` may be a function of the seed."""
    found = []
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        result = play(table(seed) if callable(table) else table, seed=seed, strict=True, **rules)
        found.append(result.winners.count(result.players[0]) / len(result.winners))
    return found


def show(*labels, found):
    error = 1.96 * stdev(found) / len(found) ** 0.5
    print(*labels, f"{fmean(found):.1%} +/- {error:.1%} of {len(found):,}", sep="  ", flush=True)


def duels():
    for rival in SIMPLE:
        show("games against", rival, found=shares(["champion", rival], 200))
        show("matches against", rival, found=shares(["champion", rival], 30, play_match))


def luck_adjusted_shares(rivals_mix, count, play, adapt=True):
    """Return champion's shares, minus the luck of both players' random draws on each turn.

    The luck is a control variate. Its mean is zero, so it lowers the variance and adds no bias.
    """
    luck, turn = [], []

    def mine(view):
        turn[:] = view.hand, champion.mix(view), payoffs(view)
        turn.append(draw(turn[1], view))
        return turn[-1]

    def theirs(view):
        (hand, mix, chances, bid), replies = turn, rivals_mix(view)
        cells = {
            a: dict(zip(view.hand, row, strict=True)) for a, row in zip(hand, chances, strict=True)
        }
        reply = draw(replies, view)
        expected = sum(mix[a] * replies[b] * cells[a][b] for a in mix for b in replies)
        luck[-1] += cells[bid][reply] - expected
        return reply

    def table(seed):
        nonlocal champion
        champion = Champion(adapt)
        luck.append(0)
        return [mine, theirs]

    champion = None
    return list(map(sub, shares(table, count, play), luck))


def draw(mix, view):
    return view.rng.choices(list(mix), list(mix.values()))[0]


def solving(payoffs_of):
    return lambda view: solve_payoffs(position_of(view.state), payoffs_of).mix


def against_equals(name, rivals_mix):
    show("games against", name, found=luck_adjusted_shares(rivals_mix, 1200, play_game))
    show("matches against", name, found=luck_adjusted_shares(rivals_mix, 300, play_match))


def equals():
    against_equals("expert", solving(estimated_margins))
    against_equals("adapt: false", Champion(adapt=False).mix)


def solved():
    """Needs the 13-card tables: `gops solve`, and `gops solve --goal win`."""
    if table := find_table(tables_folder(), Rules()):
        against_equals("perfect", solving(table.payoffs))
    if table := find_table(tables_folder(), Rules(), "win"):
        rivals_mix = solving(partial(break_ties_by_margin, table.payoffs))
        against_equals("perfect with goal: win", rivals_mix)
        show(
            "adapt: false against that",
            found=luck_adjusted_shares(rivals_mix, 600, play_game, False),
        )


def champions():
    for seats in TABLES:
        for bot in SIMPLE:
            show(seats, bot, found=shares([bot, *["champion"] * (seats - 1)], 1000))


def leagues():
    """Each game seats champion with other built-ins, drawn by lot."""
    for seats, games in zip(TABLES, (3000, 3000, 1000), strict=True):

        def table(seed, seats=seats):
            return ["champion", *Random(seed).sample(["expert", *SIMPLE], seats - 1)]

        show(seats, found=shares(table, games))


def strangers():
    for bot in ("champion", SAFE, "counter", "crowd"):
        duels = {rival.__name__: shares([bot, rival], 40) for rival in FIELD}
        print({name: f"{fmean(found):.0%}" for name, found in duels.items()})
        show(2, bot, found=[share for found in duels.values() for share in found])
        for seats in (4, 7):
            found = shares(lambda seed: [bot, *Random(seed).sample(FIELD, seats - 1)], 250)  # noqa: B023
            show(seats, bot, found=found)


def lures():
    def table(bait, adapt):
        lure = Lure(bait)
        return [lure.watch(Champion(adapt)), lure]

    for bait, adapt in ((0, True), (3, True), (6, True)):
        found = shares(lambda _: table(bait, adapt), 300)  # noqa: B023
        show(f"a lure that baits {bait} turns, adapt {adapt}", found=[1 - s for s in found])


def bid_times(bot, seats):
    times = []

    def timed(view):
        began = time.process_time()
        bid = bot.bid(view)
        times.append(1000 * (time.process_time() - began))
        return bid

    bot.prepare(Rules(), seats)
    shares([timed, *["pot-hunter"] * (seats - 1)], 8)
    return times


def speed():
    """A busy machine inflates even CPU time, so also report each bid's minimum over five runs."""
    for seats in (2, 3, 7):
        for name, bot in (
            ("champion", Champion()),
            ("safe", Champion(False)),
            ("expert", Expert()),
        ):
            runs = [bid_times(bot, seats) for _ in range(5)]
            mean, least = fmean(map(fmean, runs)), fmean(map(min, *runs))
            print(f"{seats} seats, {name}: {mean:.2f} CPU ms a bid; at the least, {least:.2f}")


PARTS = [duels, equals, solved, champions, leagues, strangers, lures, speed]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"-- {part.__name__}")
            part()
