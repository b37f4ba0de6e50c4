"""Simulated tournaments between bots of known strength."""

import math
from itertools import combinations
from statistics import mean

import numpy as np

from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.stats.ratings import fit
from gops.stats.scoreboard import Scoreboard, TallyBuilder
from gops.tournament.schedule import Schedule

ELO = 400 / math.log(10)


def simulated(bots, points_of, order=list, **settings):
    """Return the standings when `points_of(table, deal)` gives each contest's totals."""
    schedule = Schedule(Settings(**settings), [BotSpec(str(bot)) for bot in range(bots)], 1)
    scoreboard = Scoreboard(schedule.groups)
    for batch in order(schedule.batches(next(schedule.rounds(scoreboard)))):
        builder = TallyBuilder(batch.names, batch.groups)
        for deal in batch.deals:
            builder.add(deal, 0, points_of(batch.lineup, deal), (), batch.names)
        scoreboard.add(batch.lineup, builder.tally())
    return schedule.standings(scoreboard, {}, {}, True)


def lucky_deals(strengths, deals, rng):
    """A bot's luck depends on the deal alone, so all tables of a deal move together.

    Gumbel luck makes Bradley-Terry true, with a bot's chance of first place in proportion to
    exp(strength).
    """
    luck = (rng.gumbel(size=(deals, len(strengths))) + strengths) * 1e6
    points = (luck + 1e8).astype(int).tolist()
    return lambda table, deal: tuple(points[deal][bot] for bot in table)


def coverage(seats, pairing, deals, runs):
    """Return how often the intervals hold the true win rate and rating, over all bots and runs."""
    strengths, rng = np.array([0.6, 0.2, 0.0, 0.0, -0.8]), np.random.default_rng(1)
    tables = [t for t in combinations(range(5), seats) if pairing == "round-robin" or 0 in t]
    odds = np.exp(strengths)
    rates = [mean(odds[bot] / odds[list(t)].sum() for t in tables if bot in t) for bot in range(5)]
    held_rate, held_elo = [], []
    for _ in range(runs):
        points = lucky_deals(strengths, deals, rng)
        for row in simulated(5, points, seats=seats, pairing=pairing, deals=deals).standings:
            bot = int(row.name)
            held_rate.append(row.win_rate_ci[0] <= rates[bot] <= row.win_rate_ci[1])
            held_elo.append(row.elo_ci[0] <= 1500 + ELO * strengths[bot] <= row.elo_ci[1])
    return np.mean(held_rate), np.mean(held_elo)


def sample_coverage(bots, seats, tables, deals, runs):
    """As `coverage`, for a sample of tables. The truth is the full league's, without luck.

    Each bot is also better or worse against each other one, so it matters whom it meets.
    """
    rng, held = np.random.default_rng(1), []
    everyone = [list(table) for table in combinations(range(bots), seats)]
    for _ in range(runs):
        strengths, edges = rng.normal(size=bots), rng.normal(size=(bots, bots))

        def form(table, strengths=strengths, edges=edges):
            return strengths[table] + edges[np.ix_(table, table)].sum(axis=1) - edges[table, table]

        def points(table, deal):
            return tuple(((form([*table]) + rng.gumbel(size=seats) + 100) * 1e6).astype(int))

        rates, pairs = np.zeros(bots), dict.fromkeys(combinations(range(bots), 2), (0, 0))
        for table in everyone:
            odds = dict(zip(table, np.exp(form(table)), strict=True))
            rates[table] += np.array([*odds.values()]) / sum(odds.values())
            for a, b in combinations(table, 2):
                score, met = pairs[a, b]
                pairs[a, b] = score + deals * odds[a] / (odds[a] + odds[b]), met + deals
        rates, (true, _) = rates / math.comb(bots - 1, seats - 1), fit(bots, pairs)
        for row in simulated(bots, points, seats=seats, max_tables=tables, deals=deals).standings:
            rate, elo = rates[int(row.name)], 1500 + ELO * (true[int(row.name)] - true.mean())
            (low, high), (lowest, highest) = row.win_rate_ci, row.elo_ci
            held.append((low <= rate <= high, lowest <= elo <= highest))
    return tuple(np.mean(held, axis=0))
