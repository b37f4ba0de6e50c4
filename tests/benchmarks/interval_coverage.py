"""Measures how often the 95% intervals hold the truth.

python -m tests.benchmarks.interval_coverage [simulated] [sampled] [identical]
"""

import sys

from tests.stats.identical_bots import identical_standings
from tests.stats.simulation import coverage, sample_coverage


def simulated():
    print("| seats | pairing | deals | win rates covered | ratings covered |")
    print("| --- | --- | --- | --- | --- |")
    for case in [
        (2, "round-robin", 10),
        (2, "round-robin", 100),
        (2, "gauntlet", 100),
        (4, "round-robin", 100),
        (5, "round-robin", 500),
    ]:
        covered = [f"{share:.1%}" for share in coverage(*case, runs=1000)]
        print("|", " | ".join([*map(str, case), *covered]), "|")


def sampled():
    for case in [(20, 2, 80, 100), (20, 2, 80, 10), (12, 4, 40, 100)]:
        covered = [f"{share:.1%}" for share in sample_coverage(*case, runs=50)]
        print("bots, seats, tables and deals:", case, "win rates and ratings covered:", *covered)


def identical():
    """Copies of `random` play real games, with a tournament's own seeding."""
    print("| bots | win rates covered | ratings covered | neighbours marked ~ |")
    print("| --- | --- | --- | --- |")
    for bots, runs in ((2, 2000), (8, 300)):
        standings = [identical_standings(bots, 100, seed).standings for seed in range(runs)]
        rows = [row for each in standings for row in each]
        columns = [
            [row.win_rate_ci[0] <= 0.5 <= row.win_rate_ci[1] for row in rows],
            [row.elo_ci[0] <= 1500 <= row.elo_ci[1] for row in rows],
            [row.too_close_to_next for each in standings for row in each[:-1]],
        ]
        print(f"| {bots} |", " | ".join(f"{sum(c) / len(c):.1%}" for c in columns), "|")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["simulated", "sampled", "identical"]:
        {"simulated": simulated, "sampled": sampled, "identical": identical}[part]()
