"""Measures what a process for each bot costs, beside the last release. Linux only.

python -m tests.benchmarks.hosting_speed [drop_ins] [sandbox] [reuse] [numpy] [memory] [cluster]
"""

import os
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import (
    BOTS,
    cpu_seconds,
    last_release,
    peak_megabytes,
    report,
    rounds,
    run_parts,
    tournament,
    wall_seconds,
)

NODE_BOT = """require("readline").createInterface({input: process.stdin})
    .on("line", line => console.log(JSON.parse(line).hand[0]));"""


def drop_ins():
    for games in (2000, 5000, 10_000):
        commands = {
            "the last release": tournament(games, isolate=True, home=last_release()),
            "gops": tournament(games),
            "gops without forking": ["env", "GOPS_NO_FORK=1", *tournament(games)],
        }
        columns = list(rounds(partial(cpu_seconds, *commands.values())))
        for name, seconds in zip(commands, columns, strict=True):
            label = f"{games:,} games, {name}: {games / median(seconds):,.0f} a CPU-second"
            report(f"{label}; against the last release", columns[0], seconds)


def sandbox():
    Path("first.js").write_text(NODE_BOT)
    for games, label, bots in (
        (2000, "Python bots", list(BOTS)),
        (10_000, "Python bots", list(BOTS)),
        (100, "15 NumPy bots", numpy_bots(15)),
        (1000, "a Node bot", ["dice.py", {"command": ["node", "first.js"]}]),
    ):
        commands = [tournament(games, *f, bots=bots) for f in ([], ["--sandbox"])]
        plain, sandboxed = rounds(partial(cpu_seconds, *commands))
        report(
            f"{games:,} games a table, {label}: speed in the sandbox against outside it",
            plain,
            sandboxed,
        )


def reuse():
    Path("export").mkdir()
    for number in range(30):
        Path(f"export/Student {number}.py").write_text(BOTS["dice.py"])
    run = partial(tournament, 100, bots=[{"hand-ins": "export"}])
    wall_seconds(run("--out", "week"))
    Path("export/Student 7.py").write_text(BOTS["face.py"])
    commands = [run("--out", "out/fresh"), run("--out", "out/reused", "--reuse", "week")]
    fresh, reused = rounds(partial(cpu_seconds, *commands))
    report("1 of 30 changed: CPU time with --reuse against without", reused, fresh)


def numpy_bots(count):
    for number in range(count):
        Path(f"np_{number}.py").write_text("import numpy\n" + BOTS["dice.py"])
    return [f"np_{number}.py" for number in range(count)]


def numpy():
    bots = numpy_bots(15)
    ours, last = rounds(
        lambda: cpu_seconds(
            tournament(100, bots=bots), tournament(100, bots=bots, home=last_release())
        )
    )
    report("15 entrants that import NumPy: speed against the last release", last, ours)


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
    run_parts(drop_ins, sandbox, reuse, numpy, memory, cluster)
