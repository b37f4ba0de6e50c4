"""Simulates `gops compare` head to head: python -m tests.benchmarks.stopping_rule [RUNS]"""

import sys
from collections import Counter
from statistics import NormalDist

import numpy as np

from gops.stats.intervals import _is_too_low, estimate_mean, rounds


def simulate(rng, chances, within=0.05, most=100_000):
    """`chances` maps each outcome of a deal to its chance. Return the games and the estimate."""
    seen = Counter()
    for deals in rounds(most):
        counts = rng.multinomial(len(deals), list(chances.values())).tolist()
        seen.update(dict(zip(chances, counts, strict=True)))
        if may_stop(seen, within) and estimate_mean(seen).finding(within) != "undecided":
            break
    return deals.stop, estimate_mean(seen)


def may_stop(seen, within):
    """Any finding needs this, which is far quicker to work out than the interval."""
    mirrored = {-outcome: times for outcome, times in seen.items()}
    leading = seen if sum(outcome * times for outcome, times in seen.items()) > 0 else mirrored
    trailing = mirrored if leading is seen else seen
    return _is_too_low(leading, 0) or (within and _is_too_low(trailing, -within))


def with_gap(gap):
    return {1: (1 + gap) / 2, -1: (1 - gap) / 2}


def fixed_size(gap, power):
    """The games for a two-sided 5% test that is looked at once."""
    z = NormalDist().inv_cdf
    return round(((z(0.975) + z(power) * (1 - gap**2) ** 0.5) / gap) ** 2)


def main(runs):
    print("gap within  median   90%  first second level undecided covered  fixed 80%  fixed 95%")
    for gap, within in [(0, 5), (0, 0), (2, 5), (2, 0), (5, 5), (10, 5), (40, 5)]:
        rng = np.random.default_rng([gap, within])
        ends = [simulate(rng, with_gap(gap / 100), within / 100) for _ in range(runs)]
        games = np.percentile([played for played, _ in ends], [50, 90], method="higher")
        found = Counter(estimate.finding(within / 100) for _, estimate in ends)
        shares = [found[each] / runs for each in ("first", "second", "level", "undecided")]
        shares.append(sum(each.low <= gap / 100 <= each.high for _, each in ends) / runs)
        fixed = [fixed_size(gap / 100, power) for power in (0.8, 0.95)] if gap else []
        print(gap, within, *games, *(f"{share:.1%}" for share in shares), *fixed, sep="\t")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
