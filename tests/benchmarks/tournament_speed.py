"""Measures the runner side by side with OpenSpiel, the last release, and itself. Linux only.

    pip install open-spiel
    python -m tests.benchmarks.tournament_speed [functions] [built_ins] [state] [jobs]
        [memory] [fields] [saving] [start_up]

Each ratio is the median of several rounds.
"""

import os
import shutil
import subprocess
import sys
import time
from statistics import median

from tests.benchmarks.harness import (
    cpu_seconds,
    gops,
    last_release,
    peak_megabytes,
    python,
    report,
    rounds,
    run_parts,
    start,
    tournament,
    wall_seconds,
)

GAMES = 200_000
# OpenSpiel is given every advantage: one reused view and generator, its own numbering of the cards,
# and no call for the last turn, which it plays by itself.
OPEN_SPIEL = """
import random, sys, pyspiel, dice, face

class View:
    __slots__ = ("hand", "prize", "rng")

def main(games):
    game = pyspiel.load_game("goofspiel(num_cards=13,returns_type=total_points)")
    view, totals = View(), [0, 0]
    view.rng = rng = random.Random(1)
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                view.prize = rng.choice(state.chance_outcomes())[0]
                state.apply_action(view.prize)
            else:
                view.hand = state.legal_actions(0)
                first = dice.bid(view)
                view.hand = state.legal_actions(1)
                state.apply_actions([first, face.bid(view)])
        first, second = state.returns()
        totals[0] += first
        totals[1] += second
    print(totals)

main(int(sys.argv[1]))
"""
BARE_TYPER = "import typer\ndef main(): print('hello')\ntyper.run(main)"
RANDOM_GAMES = {
    "OpenSpiel": """
import random, sys, pyspiel
def main(games, choice=random.Random(1).choice):
    game = pyspiel.load_game("goofspiel(num_cards=13,returns_type=total_points)")
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(choice(state.chance_outcomes())[0])
            else:
                state.apply_actions([choice(state.legal_actions(seat)) for seat in (0, 1)])
        state.returns()
main(int(sys.argv[1]))
""",
    "State": """
import random, sys, gops
def main(games, choice=random.Random(1).choice):
    for _ in range(games):
        state = gops.State.new()
        while not state.over:
            state = state.turn_up(choice(state.prizes_left))
            state = state.play([choice(hand) for hand in state.hands])
        state.scores
main(int(sys.argv[1]))
""",
}


PLAY_GAME = """
import sys, gops, dice, face
for seed in range(int(sys.argv[1])):
    gops.play_game([dice.bid, face.bid], seed=seed)
"""
BUILT_INS = ("random", "face-value")


def functions():
    commands = [[sys.executable, "-c", code, str(GAMES)] for code in (OPEN_SPIEL, PLAY_GAME)]
    theirs, ours = rounds(lambda: cpu_seconds(*commands))
    print(f"games a CPU-second, play_game with two functions: {GAMES / median(ours):,.0f}")
    report("speed against OpenSpiel", theirs, ours)


def built_ins():
    commands = [
        tournament(GAMES, home=last_release(), bots=BUILT_INS),
        tournament(GAMES, bots=BUILT_INS),
        tournament(GAMES, "--out", "out", bots=BUILT_INS),
    ]
    last, ours, recorded = rounds(lambda: cpu_seconds(*commands))
    print(f"games a CPU-second, two built-ins: {GAMES / median(ours):,.0f}")
    report("speed against the last release", last, ours)
    report("CPU time with --out against without", recorded, ours)


def state():
    commands = [[*python(), "-c", code, "50000"] for code in RANDOM_GAMES.values()]
    theirs, ours = rounds(lambda: cpu_seconds(*commands))
    print(f"random games a CPU-second through State: {50_000 / median(ours):,.0f}")
    report("speed against OpenSpiel", theirs, ours)


def jobs():
    one, two = (tournament(GAMES // 10, "--jobs", count) for count in "12")
    alone, shared = rounds(lambda: (wall_seconds(one), wall_seconds(two)))
    report("--jobs 2 against --jobs 1", alone, shared)


def memory():
    peaks = []
    for games in (30_000, 300_000):
        shutil.rmtree("out", ignore_errors=True)
        fresh = peak_megabytes(tournament(games, "--out", "out", bots=BUILT_INS))
        os.truncate("out/games.jsonl", os.path.getsize("out/games.jsonl") * 9 // 10)
        resumed = peak_megabytes(tournament(games, "--out", "out", "--resume", bots=BUILT_INS))
        print(f"{games:,} games: the largest process is {fresh:.1f} MB, and {resumed:.1f} resuming")
        peaks.append(max(fresh, resumed))
    print(f"memory at ten times the games: {peaks[1] / peaks[0]:.2f}")


def fields():
    for entrants, seats in ((200, 2), (1000, 2), (30, 7)):
        bots = [shutil.copy("dice.py", f"entrant_{number}.py") for number in range(entrants)]
        shutil.rmtree("out", ignore_errors=True)
        began = time.time()
        process = start(tournament(10, "--out", "out", bots=bots, seats=seats))
        while process.poll() is None and not os.path.exists("out/games.jsonl"):
            time.sleep(0.01)
        first = time.time() - began
        assert process.wait() == 0
        played, ranked = (os.path.getmtime(f"out/{f}") for f in ("games.jsonl", "standings.json"))
        print(
            f"{entrants} entrants at {seats} seats, 10 games at each of 5,000 tables: play begins "
            f"at {first:.1f} s, standings take {ranked - played:.1f} s more, and all is done at "
            f"{time.time() - began:.1f} s"
        )


def saving():
    def match(target):
        play = ("play", "random", "pot-hunter", "--seed", 1, "--target", target)
        return gops(*play, "--save", f"out/{target}.jsonl")

    short, long = rounds(lambda: cpu_seconds(match(2000), match(20_000)))
    report("CPU time of a saved match at ten times the target", long, short)


def seconds_until(command, text):
    began, seen = time.perf_counter(), b""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        while text not in seen:
            seen += process.stdout.read1()
        took = time.perf_counter() - began
        process.kill()
    return took


def start_up():
    cases = [
        ([*python(), "-c", BARE_TYPER], b"hello"),
        (gops("--version"), b"gops"),
        (gops("play"), b"Your bid"),
        (gops("play", home=last_release()), b"Your bid"),
    ]
    bare, version, prompt, last_prompt = zip(
        *([seconds_until(*c) for c in cases] for _ in range(31)), strict=True
    )
    report("gops --version against bare Typer", version, bare)
    report("the first prompt against bare Typer", prompt, bare)
    print(f"the first prompt: {median(prompt):.2f} s; last release: {median(last_prompt):.2f} s")


if __name__ == "__main__":
    run_parts(functions, built_ins, state, jobs, memory, fields, saving, start_up)
