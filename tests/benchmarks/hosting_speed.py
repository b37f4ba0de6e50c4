"""Measures what a process for each bot costs, beside the first release and bare pipes. Linux only.

python -m tests.benchmarks.hosting_speed [apart] [numpy] [memory] [cluster]
"""

import os
import sys
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import (
    BOTS,
    cpu_seconds,
    first_release,
    peak_megabytes,
    report,
    rounds,
    run_parts,
    tournament,
    wall_seconds,
)

BARE_PIPES = """
import os, sys
ends = []
for _ in range(2):
    (calls, to_child), (replies, to_parent) = os.pipe(), os.pipe()
    if not os.fork():
        for pipe in [to_child, *(end for end, _ in ends)]:
            os.close(pipe)
        while os.read(calls, 64):
            os.write(to_parent, b"1")
        os._exit(0)
    ends.append((to_child, replies))
for _ in range(13 * int(sys.argv[1])):
    for to_child, _ in ends:
        os.write(to_child, b"1")
    for _, replies in ends:
        os.read(replies, 64)
"""


def apart():
    """Start-up weighs on the shortest run, and the longest has batches of 100 games, not 50."""
    for games in (2000, 5000, 10_000):
        commands = {
            "the first release": tournament(games, isolate=True, home=first_release()),
            "gops": tournament(games, isolate=True),
            "gops without forking": ["env", "GOPS_NO_FORK=1", *tournament(games, isolate=True)],
            "26 bare round trips a game": [sys.executable, "-c", BARE_PIPES, str(games)],
        }
        columns = list(rounds(partial(cpu_seconds, *commands.values())))
        for name, seconds in zip(commands, columns, strict=True):
            label = f"{games:,} games, {name}: {games / median(seconds):,.0f} a CPU-second"
            report(f"{label}; against the first release", columns[0], seconds)


def numpy_bots(count):
    for number in range(count):
        Path(f"np_{number}.py").write_text("import numpy\n" + BOTS["dice.py"])
    return [f"np_{number}.py" for number in range(count)]


def numpy():
    """The first release gets the fewest tables at which it still plays each in one batch."""
    bots, tables, sampled = numpy_bots(40), 780, 100
    ours, first = cpu_seconds(
        tournament(100, bots=bots),
        tournament(100, bots=bots, isolate=True, max_tables=sampled, home=first_release()),
    )
    print(f"40 entrants that import NumPy: {ours / tables:.3f} CPU-seconds a table")
    report("speed against the first release", [first / sampled], [ours / tables])


def memory():
    for entrants, jobs in ((10, 2), (40, 2), (40, 4)):
        command = tournament(10, "--jobs", jobs, bots=numpy_bots(entrants), max_tables=45)
        print(f"{entrants} entrants, --jobs {jobs}: {peak_megabytes(command, sum):.0f} MB in all")


def cluster():
    from distributed import LocalCluster

    for name, size in (("light", 0), ("heavy", 20_000_000)):
        Path(f"{name}.bin").write_bytes(os.urandom(size))
        source = f"import os\nSIZE = os.path.getsize('{name}.bin')\n"
        Path(f"{name}.py").write_text(source + BOTS["dice.py"])
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as dask:
        light, heavy = (
            tournament(5000, "--cluster", dask.scheduler_address, bots=[bot, "face.py"])
            for bot in ("light.py", "heavy.py")
        )
        without, with_data = rounds(lambda: (wall_seconds(light), wall_seconds(heavy)))
    report("time on a cluster with 20 MB of data against none", with_data, without)


if __name__ == "__main__":
    run_parts(apart, numpy, memory, cluster)
