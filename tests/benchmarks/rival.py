"""What the rival of `gops exploit` gains and costs, and how long `gops check` takes.

python -m tests.benchmarks.rival [margins] [cost] [checking]
"""

import json
import subprocess
from pathlib import Path

from tests.benchmarks.harness import ROOT, cpu_seconds, gops, last_release, run_parts

NEAR = """def bid(view, least=1, most=2):
    wanted = view.stake + view.rng.randint(least, most)
    return min(view.hand, key=lambda card: abs(card - wanted))
"""
BOTS = ["near.py least=2", "near.py", "pot-hunter", "random", "champion adapt=false", "expert"]


def margins():
    Path("near.py").write_text(NEAR)
    for bot in BOTS:
        command = gops("exploit", *bot.split(), "--seed", 1, "--format", "json")
        found = json.loads(subprocess.check_output(command))
        print(f"{bot}: {found['margin']:+} {found['margin_ci']}, wins {found['win_rate']:.1%}")


def cost():
    Path("near.py").write_text(NEAR)
    print(f"the default run: {cpu_seconds(gops('exploit', 'near.py'))[0]:.1f} CPU-seconds")


def checking():
    Path("class").mkdir()
    for number in range(45):
        Path(f"class/b{number}.py").write_text(NEAR.replace("most=2", f"most={1 + number % 9}"))
    Path("league.yaml").write_text("seats: 4\nmatches: 10\nbots: [class/b3.py]")
    for words in (["class"], ["--config", "league.yaml"]):
        commands = [gops("check", *words, home=home) for home in (ROOT, last_release())]
        now, before = cpu_seconds(*commands)
        print(f"check {' '.join(words)}: {now:.1f} CPU-seconds; the last release: {before:.1f}")


if __name__ == "__main__":
    run_parts(margins, cost, checking)
