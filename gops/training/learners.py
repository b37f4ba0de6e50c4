"""Trains the network with which champion predicts a strong player that it has never met.

Several learners are trained apart, each by self-play with PPO (Schulman et al., 2017). Each has
quirks of its own. The network learns their average, and so keeps what they have in common.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from gops.bots._champion import network
from gops.game.rules import KING
from gops.solver.win_model import Array
from gops.training import command, self_play
from gops.training.champion import make_optimizers, minibatches, step
from gops.training.self_play import MLP, to_tensor

_WIDTHS = (network.TURN_INPUTS, 160, 128, KING + 1)  # a logit for each card, and then the value
_LEARNING_RATE = 0.0015
_LEARNERS = 4
_Inputs = Callable[[network.Positions], Array]


def _log_mixes(outputs: Tensor, legal: Tensor) -> Tensor:
    return (2 * outputs[:, :KING] - 1000 * (1 - legal)).log_softmax(1)


def _play(rng: np.random.Generator, policy: MLP, inputs_of: _Inputs) -> Iterator[list[Array]]:
    for seats, count in ((3, 128), (3, 128), (4, 160), (int(rng.integers(5, 8)), 64)):
        games, turns = self_play.training_games(rng, count, seats), []
        while not self_play.is_last_turn(games):
            games = self_play.turn_up_random(rng, games)
            inputs = inputs_of(games.from_seats(seats))
            outputs, legal = policy.run(inputs), network.CARD_MASKS[games.hands.ravel()]
            mixes = _log_mixes(to_tensor(outputs), to_tensor(legal)).exp().numpy()
            bids = self_play.sample(rng, mixes)
            turns.append((inputs, legal, mixes, bids, outputs[:, KING]))
            games = network.play(games, bids.reshape(count, seats))
        target = self_play.rewards(games).ravel() - 1 / seats
        for *columns, value in reversed(turns):
            yield [*columns, target, target - value]
            target = (target + value) / 2  # TD(0.5)


def train_learner(seed: int, iterations: int, inputs_of: _Inputs = network.turn_inputs) -> MLP:
    rng = np.random.default_rng(seed)
    policy, entropy = MLP.random(rng, _WIDTHS), rng.uniform(0.003, 0.015)
    optimizers = make_optimizers(policy)
    for done in range(iterations):
        left, turns = 1 - done / iterations, list(_play(rng, policy, inputs_of))
        for inputs, legal, before, bids, target, gain in minibatches(rng, turns):
            outputs, made = policy(inputs), (torch.arange(len(bids)), bids.long())
            logs = _log_mixes(outputs, legal)
            ratio = logs[made].exp() / before[made]
            clipped = torch.min(ratio * gain, ratio.clamp(0.8, 1.2) * gain)
            loss = (outputs[:, KING] - target) ** 2 - clipped
            loss += entropy * (0.3 + 0.7 * left) * (logs.exp() * logs).sum(1)
            step(optimizers, loss.mean(), _LEARNING_RATE * min(left, (done + 1) / 10))
    return policy


def average(learners: list[MLP], iterations: int) -> MLP:
    rng = np.random.default_rng(0)
    optimizers = make_optimizers(model := MLP.random(rng, _WIDTHS))
    for done in range(iterations):
        turns = [turn for each in learners for turn in _play(rng, each, network.turn_inputs)]
        for inputs, legal, mixes, *_ in minibatches(rng, turns):
            loss = -(mixes * _log_mixes(model(inputs), legal)).sum(1).mean()
            step(optimizers, loss, _LEARNING_RATE * (1 - done / iterations))
    return model


if __name__ == "__main__":
    parser = command.make_parser(__doc__, network.FILES["learner"])
    command.add_number(parser, "--iterations", 1500, "how long to train each learner")
    options = parser.parse_args()
    with command.reporting(options.out):
        trained = [train_learner(seed + 1, options.iterations) for seed in range(_LEARNERS)]
        layers = average(trained, 1 + options.iterations // 15).matrices()
        command.write_layers(options.out, {"learner": layers})
