"""Measures the hints. Run `python -m tests.benchmarks.following_hints [GAMES]`."""

import os
import sys
import tempfile
from math import sqrt
from statistics import fmean, stdev

from tests.coach.following import follow_hints


def main(games):
    print(f"Percent of {games} games won by following each hint, with the 95% range")
    for seats in (2, 4):
        for level in (1, 5):
            table = (f"--seats={seats}", f"--level={level}")
            winners = [follow_hints(*table, f"--seed={seed}")["winners"] for seed in range(games)]
            shares = [100 * each.count("You") / len(each) for each in winners]
            error = 1.96 * stdev(shares) / sqrt(games)
            print(f"{seats} seats, level {level}: {fmean(shares):.0f} ± {error:.0f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["GOPS_HOME"]:
        main(int(sys.argv[1]) if sys.argv[1:] else 200)
