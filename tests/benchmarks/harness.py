"""What the speed benchmarks share: two trivial bots, the last release, and fair clocks."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import median

import psutil

ROOT = Path(__file__).resolve().parents[2]
LAST_RELEASE = "f26ed8c"
BOTS = {
    "dice.py": "def bid(view):\n    return view.rng.choice(view.hand)\n",
    "face.py": "def bid(view):\n    return view.prize\n",
}
# Orphans are adopted and waited for, so that no process's CPU time can go uncounted.
_COUNTER = """
import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
status = subprocess.call(sys.argv[1:])
try:
    while True:
        os.wait()
except ChildProcessError:
    times = os.times()
    print(times.children_user + times.children_system if not status else "failed")
"""


def python(home=ROOT):
    return ["env", f"PYTHONPATH={home}", sys.executable, "-P"]


def gops(*words, home=ROOT):
    return [*python(home), "-m", "gops", *map(str, words)]


@cache
def last_release():
    """Unpack it from this clone's history, and return where."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", LAST_RELEASE, "gops"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall("last-release", filter="data")
    home = os.path.abspath("last-release")
    subprocess.check_call([sys.executable, "-m", "compileall", "-q", home])
    return home


def tournament(games, *options, home=ROOT, bots=tuple(BOTS), **keys):
    config = f"{len(list(Path().glob('*.yaml')))}.yaml"
    Path(config).write_text(
        json.dumps({"name": "b", "seed": 1, "games": games, "bots": bots, **keys})
    )
    return gops("tournament", config, *options, home=home)


def start(command):
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wall_seconds(*commands):
    began = time.perf_counter()
    assert not any(process.wait() for process in list(map(start, commands)))
    return time.perf_counter() - began


def cpu_seconds(*commands):
    """Run commands at once on one core, so that whatever slows the machine slows all alike.

    Return the CPU time of each, with all of its processes.
    """
    shutil.rmtree("out", ignore_errors=True)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    counter = [sys.executable, "-c", _COUNTER]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([*counter, *command], **pipes) for command in commands]
    os.sched_setaffinity(0, cores)
    return [float(process.communicate()[0].split()[-1]) for process in processes]


def peak_megabytes(command, total=max):
    """Return the most that was resident: in one process, or with `total=sum` in all of them."""
    process, peak = start(command), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, total(p.memory_info().rss for p in [parent, *parent.children(True)]))
        time.sleep(0.01)
    assert process.returncode == 0
    return peak / 1e6


def report(label, tops, bottoms, scale=1):
    ratios = [scale * top / bottom for top, bottom in zip(tops, bottoms, strict=True)]
    print(f"{label}: {median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})")


def rounds(measure):
    """Return each column of several rounds' figures. ROUNDS in the environment says how many."""
    return zip(*(measure() for _ in range(int(os.environ.get("ROUNDS", 3)))), strict=True)


def run_parts(*functions):
    """Run those that are named on the command line, or all, in a folder that holds the bots."""
    parts = {function.__name__: function for function in functions}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.check_call([sys.executable, "-m", "compileall", "-q", ROOT / "gops"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["GOPS_HOME"] = folder
        for name, source in BOTS.items():
            Path(name).write_text(source)
        for part in sys.argv[1:] or parts:
            parts[part]()
