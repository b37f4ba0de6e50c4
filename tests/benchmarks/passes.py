"""Measures what passes cost a class of hand-ins, and how closely `--minutes` keeps its time.

python -m tests.benchmarks.passes [cost] [minutes]
"""

from pathlib import Path

from tests.benchmarks import harness

_WITHOUT_PASSES = """
import gops.cli, gops.tournament.schedule
gops.tournament.schedule._PASS_ENDS = ()
gops.cli.main()
"""


def class_of(size):
    """Return the arguments of a tournament of this many trivial hand-ins."""
    Path("export").mkdir(exist_ok=True)
    for number in range(size):
        Path(f"export/Student {number}.py").write_text(harness.BOTS["dice.py"])
    return ["tournament", "class.yaml"]


def cost():
    arguments = [*class_of(30), "--jobs", "1"]
    Path("class.yaml").write_text("games: 100\nbots: [{hand-ins: export}]")
    commands = harness.gops(*arguments), [*harness.python(), "-c", _WITHOUT_PASSES, *arguments]
    seconds = harness.rounds(lambda: harness.cpu_seconds(*commands))
    harness.report("CPU time for a class of 30 at 100 games, with passes to without", *seconds)


def minutes():
    arguments = class_of(30)
    Path("class.yaml").write_text("bots: [{hand-ins: export}]")
    for limit in (0.3, 1):
        seconds = harness.wall_seconds(harness.gops(*arguments, "--minutes", limit))
        print(f"--minutes {limit} took {seconds / 60 / limit:.0%} of its time")


if __name__ == "__main__":
    harness.run_parts(cost, minutes)
