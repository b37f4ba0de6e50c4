import random
from itertools import combinations

import choix
import pytest

from gops.stats.ratings import fit
from tests.stats.simulation import ELO


def ratings_of(bots, pair_results):
    strengths, _ = fit(bots, pair_results)
    return list(1500 + ELO * (strengths - strengths.mean()))


def test_ratings_agree_with_choix():
    rng, games = random.Random(1), []
    meetings = {pair: (rng.randint(0, 12), 12) for pair in combinations(range(6), 2)}
    for (first, second), (above, met) in meetings.items():
        games += [(first, second)] * 2 * above + [(second, first)] * 2 * (met - above)
    games += [pair for bot in range(6) for pair in ((bot, 6), (6, bot))]  # the imagined draws
    theirs = choix.ilsr_pairwise(7, games, tol=1e-12)[:6]
    ours = ratings_of(6, meetings)
    assert ours == pytest.approx(1500 + ELO * (theirs - theirs.mean()), abs=0.01)


def test_a_large_field_is_rated_in_the_order_of_its_results():
    pair_results = dict.fromkeys(combinations(range(200), 2), (7, 10))
    ratings = ratings_of(200, pair_results)
    assert ratings == sorted(ratings, reverse=True)
    assert ratings[0] - 1500 == pytest.approx(1500 - ratings[-1])
