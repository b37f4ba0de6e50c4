"""95% intervals: for a win rate, and for a comparison that may stop early.

All tables play the same deals, so contests are correlated. Groups of deals are independent, so a
group is the sampling unit of a win rate.

A comparison uses a confidence sequence, which stays valid however often one looks before stopping.
This is Waudby-Smith and Ramdas's betting method. To test a candidate mean, bet a fixed fraction of
one's capital on each outcome being above it. If it is the true mean, the bets are fair, and the
capital grows twentyfold with probability at most 1/20. A candidate is rejected once it has.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import hypot, sqrt
from statistics import variance
from typing import Literal, NamedTuple, TypeAlias

Z = 1.959964
Finding: TypeAlias = Literal["first", "second", "level", "undecided"]

_INVERSE_ALPHA = 20
_WEIGHTS = {0.8: 5, 0.4: 5, 0.2: 5, 0.1: 5, 0.05: 5, 0.025: 4, 0.01: 2, 0.004: 1, 0.001: 1}
"""The weight of each bet fraction in a mixture. The best fraction is about the size of the true
difference, which is unknown. A fraction of over twice that size never detects it."""
_STEPS = 1000  # bounds are rounded outwards to 1/_STEPS, so floating-point differences never show


def t_critical(groups: int) -> float:
    """Return the 97.5% point of Student's t for the mean of this many groups."""
    df = groups - 1  # degrees of freedom
    if df < 5:
        return (Z, 12.706, 4.303, 3.182, 2.776)[max(df, 0)]
    return Z + 2.3723 / df + 2.8225 / df**2 + 2.5558 / df**3 + 1.59 / df**4


class Rate(NamedTuple):
    rate: float
    low: float
    high: float
    errors: Mapping[Hashable, float]
    """What each independent source of luck, such as a group of deals, adds to the rate's error."""


def win_rate(
    wins: Sequence[float],
    played: Sequence[int],
    deals: int,
    table_rates: Sequence[float] = (),
    unseen: float = 0.0,
) -> Rate:
    """Return Wilson's interval, with the effective sample size that the groups' variance implies.

    `wins` and `played` have one entry for each group. If the share `unseen` of the possible tables
    was not played, the variance between the rates at the others is added.
    """
    total = sum(played)
    if not total:
        return Rate(0.0, 0.0, 1.0, {})
    rate, groups = sum(wins) / total, sum(map(bool, played))
    errors: dict[Hashable, float] = {
        at: (wins[at] - rate * count) / total for at, count in enumerate(played) if count
    }
    luck = hypot(*errors.values()) ** 2 * groups / max(groups - 1, 1)
    sample_size = min(_sample_size(rate, luck, groups, deals), total)
    if unseen:
        tables = len(table_rates)
        spread = variance(table_rates) / tables if tables > 1 else 0.0
        sample_size = 1 / (1 / sample_size + unseen / _sample_size(rate, spread, tables, tables))
        errors[object()] = sqrt(unseen * spread)  # no other bot shares this luck
    centre = (rate * sample_size + Z**2 / 2) / (sample_size + Z**2)
    half_width = Z * sqrt(rate * (1 - rate) * sample_size + Z**2 / 4) / (sample_size + Z**2)
    return Rate(rate, max(centre - half_width, 0.0), min(centre + half_width, 1.0), errors)


def _sample_size(rate: float, error: float, groups: int, if_steady: int) -> float:
    """Return how many independent contests would give a rate with this squared error."""
    return rate * (1 - rate) / error * (Z / t_critical(groups)) ** 2 if error > 1e-20 else if_steady


def mean_rate(rates: Sequence[tuple[int, Rate]], count: int) -> Rate:
    """Average `count` rates, of which those not given are 0. Rates with one seed share luck."""
    down, up = defaultdict[int, float](float), defaultdict[int, float](float)
    errors = defaultdict[Hashable, float](float)
    for seed, each in rates:
        down[seed] += (each.rate - each.low) / count
        up[seed] += (each.high - each.rate) / count
        for source, error in each.errors.items():
            errors[seed, source] += error / count
    mean = sum(each.rate for _, each in rates) / count
    return Rate(mean, max(mean - hypot(*down.values()), 0.0), mean + hypot(*up.values()), errors)


def clearly_above(upper: Rate, lower: Rate) -> bool:
    """Return whether Newcombe's interval for the difference of two paired rates excludes zero."""
    scale = hypot(*upper.errors.values()) * hypot(*lower.errors.values())
    shared = sum(error * lower.errors.get(source, 0) for source, error in upper.errors.items())
    correlation = shared / scale if scale > 1e-20 else -1.0
    down, up = upper.rate - upper.low, lower.high - lower.rate
    return upper.rate - lower.rate > sqrt(max(down**2 + up**2 - 2 * correlation * down * up, 0.0))


class Estimate(NamedTuple):
    mean: float = 0.0
    low: float = -1.0
    high: float = 1.0

    def finding(self, within: float) -> Finding:
        if self.low > 0:
            return "first"
        if self.high < 0:
            return "second"
        return "level" if -within < self.low and self.high < within else "undecided"


def estimate_mean(counts: Mapping[float, int]) -> Estimate:
    """Return the mean and its interval. `counts` has the frequency of each outcome, -1 to 1."""
    mean = math.fsum(outcome * count for outcome, count in counts.items()) / sum(counts.values())
    mirrored = {-outcome: count for outcome, count in counts.items()}
    return Estimate(mean, _lower_bound(counts), 0.0 - _lower_bound(mirrored))


def _lower_bound(counts: Mapping[float, int]) -> float:
    """Return the highest mean that is rejected as too low. Capital falls as the mean rises."""
    means = range(1 - _STEPS, _STEPS + 1)
    too_low = bisect_left(means, True, key=lambda step: not _is_too_low(counts, step / _STEPS))
    return (too_low - _STEPS) / _STEPS


def _is_too_low(counts: Mapping[float, int], mean: float) -> bool:
    returns = [((outcome - mean) / (1 + mean), count) for outcome, count in counts.items()]
    threshold = _INVERSE_ALPHA * 2 * sum(_WEIGHTS.values())  # doubled, for a two-sided interval
    capital = 0.0
    for fraction, weight in _WEIGHTS.items():
        log_growth = sum([count * math.log1p(fraction * gain) for gain, count in returns])
        capital += weight * math.exp(min(log_growth, 100))  # more would overflow
        if capital >= threshold:
            return True
    return False


def rounds(deals: int, games_a_deal: int = 1) -> Iterator[range]:
    """Split the deals into rounds. The stopping rule is checked after each.

    Early rounds are short, so that a clear difference stops soon. Later ones are longer, because
    the bots are loaded again for each round.
    """
    done = 0
    while done < deals:
        games = min(max(20, done * games_a_deal // 4), 1000)
        stop = min(done + max(games // games_a_deal, 1), deals)
        yield range(done, stop)
        done = stop
