from collections import Counter
from math import comb

import pytest

from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.stats.scoreboard import Scoreboard
from gops.tournament.schedule import Schedule


def schedule(bots, seed=1, **settings):
    return Schedule(Settings(**settings), [BotSpec(str(bot)) for bot in range(bots)], seed)


@pytest.mark.parametrize(
    ("bots", "seats", "most"),
    [(200, 2, 5000), (30, 7, 5000), (101, 2, 5000), (8, 4, 35), (9, 3, 3), (1000, 7, 200)],
)
def test_a_sample_of_tables_is_even_and_seeded(bots, seats, most):
    tables = schedule(bots, seats=seats, max_tables=most).lineups
    assert len(set(tables)) == most
    assert {len(set(table)) for table in tables} == {seats}
    sat = Counter(bot for table in tables for bot in table)
    assert len(sat) == bots
    assert max(sat.values()) - min(sat.values()) <= 1
    assert tables == schedule(bots, seats=seats, max_tables=most).lineups
    assert tables != schedule(bots, 2, seats=seats, max_tables=most).lineups


def test_a_gauntlet_has_only_the_first_bots_tables():
    assert schedule(4, seats=3, pairing="gauntlet").lineups == [(0, 1, 2), (0, 1, 3), (0, 2, 3)]


def test_batches_cover_each_deal_once_at_each_table():
    plan = schedule(3, deals=133)
    batches = plan.batches(next(plan.rounds(Scoreboard(0))))
    played = [(batch.lineup, deal) for batch in batches for deal in batch.deals]
    assert sorted(played) == [
        (table, deal) for table in [(0, 1), (0, 2), (1, 2)] for deal in range(133)
    ]


def test_every_small_sample_is_even():
    for bots in range(3, 10):
        for seats in range(2, min(bots, 8)):
            for most in range(1, comb(bots, seats) + 1):
                tables = schedule(bots, seats=seats, max_tables=most).lineups
                sat = [sum(bot in table for table in tables) for bot in range(bots)]
                assert (len(set(tables)), max(sat) - min(sat) <= 1) == (most, True)
