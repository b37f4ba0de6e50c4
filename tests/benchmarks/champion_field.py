"""Measures `champion` against strong players that it has never met.

python -m tests.benchmarks.champion_field FOLDER

The players are kept in FOLDER. Training those that are missing takes about ten minutes.

- `earlier` is the `champion` of commit 9e9e9b1, from this clone's history. It adapts.
- `soft` is a policy from that commit's trainer, with another seed.
- `plain` is a policy trained by PPO, on inputs that `champion`'s networks do not have.

None of them was used in tuning, and they must not be. For that, train others with other seeds.
"""

import io
import re
import subprocess
import sys
import tarfile
from importlib import import_module
from pathlib import Path
from random import Random

import numpy as np

from gops.bots._champion.network import CARD_MASKS, TURN_INPUTS, softmax, turn_inputs
from gops.bots._champion.policy import MultiplayerTurn
from gops.game.rules import KING, MAX_SEATS
from tests.benchmarks.champion_strength import SAFE, shares, show
from tests.benchmarks.harness import ROOT

EARLIER = "9e9e9b1"


def unpack_earlier(folder):
    """Make that commit's package importable as `earlier`, beside today's `gops`."""
    if not (folder / "earlier").exists():
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", f"{EARLIER}:gops"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "earlier", filter="data")
        for path in (folder / "earlier").rglob("*.py"):
            source = re.sub(r"(?<=from )gops\b", "earlier", path.read_text("utf-8"))
            path.write_text(source, "utf-8")
    sys.path.append(str(folder))


def train_soft():
    trainer = import_module("earlier.bots._champion.training").Trainer(seed=12)
    list(trainer.train(800, tables=(3, 3, 4, 7)))
    return trainer.policy.layers


def train_plain():
    from gops.training.learners import train_learner

    *hidden, last = train_learner(22, 2000, plain_inputs).matrices()
    return [*hidden, 2 * last[:, :KING]]


def plain_inputs(positions):
    """What a bot author would write first: the table in seat order, with nothing worked out."""
    count, seats = positions.hands.shape
    hands, leads = np.zeros((count, MAX_SEATS, KING)), np.zeros((count, MAX_SEATS))
    hands[:, :seats] = CARD_MASKS[positions.hands] - 0.5
    leads[:, :seats] = (positions.points - positions.points[:, :1]) / 15
    stake = positions.stake[:, None]
    rules = np.transpose([positions.match_noise / 10, positions.discard])
    prizes, at_least = CARD_MASKS[positions.prizes] - 0.5, (stake > np.arange(2 * KING)) - 0.5
    inputs = np.hstack([hands.reshape(count, -1), leads, stake / 7, rules, prizes, at_least])
    return np.pad(inputs, ((0, 0), (0, TURN_INPUTS - inputs.shape[1]))).astype(np.float32)


def policy(path, train, inputs_of):
    """Return a bot that draws its bids from a network's logits."""
    if not path.exists():
        np.savez(path, *train())
    with np.load(path) as stored:
        *hidden, last = (stored[key] for key in sorted(stored))

    def bid(view):
        signals = inputs_of(MultiplayerTurn(view).position)[0]
        for layer in hidden:
            signals = np.maximum(signals @ layer[:-1] + layer[-1], 0)
        logits = (signals @ last[:-1] + last[-1])[np.subtract(view.hand, 1)]
        return view.rng.choices(view.hand, softmax(logits))[0]

    return bid


def players(folder):
    """Return a function for each player, which makes a new bot."""
    unpack_earlier(folder)
    earlier = import_module("earlier.bots.champion").Champion
    soft = policy(folder / "soft.npz", train_soft, turn_inputs)
    plain = policy(folder / "plain.npz", train_plain, plain_inputs)
    return {"earlier": lambda: earlier().bid, "soft": lambda: soft, "plain": lambda: plain}


def main(folder):
    field = players(Path(folder))
    for seats, games in ((3, 2000), (4, 1000), (7, 500)):
        # With `adapt: false`, each game is against one of the players, drawn by lot.
        for bot, names in [*(("champion", [name]) for name in field), (SAFE, list(field))]:

            def table(seed, bot=bot, seats=seats, names=names):
                make = field[Random(seed).choice(names)]
                return [bot, *(make() for _ in range(1, seats))]

            show(seats, bot, *names, found=shares(table, games))


if __name__ == "__main__":
    main(*sys.argv[1:])
