"""Trains champion's networks for three to seven seats by self-play.

The value network learns each seat's chance of winning between turns. The turn network learns what
the value network says of each card, given the bids that the other seats made. It also learns to
guess the mixes that the search finds.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from gops.bots._champion import network
from gops.bots._champion.network import Positions
from gops.bots._champion.turn_game import TurnOutputs, split_outputs
from gops.errors import GopsError
from gops.solver.win_model import Array
from gops.training.command import add_number, make_parser, reporting, writable_file
from gops.training.self_play import (
    FAST_DTYPE,
    MLP,
    Networks,
    Opponents,
    TurnBatch,
    collect,
    to_tensor,
    training_games,
)

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
_ADAMW_STEP_SIZE = 0.2  # steps get this root mean square, so that both take one learning rate
_MINIBATCH = 2048
_WEIGHT_DECAY = 0.02
_EVEN_SHARE = 0.4  # of the weight in the payoff loss; the rest goes to the cards in the mix
_GUESS_COEF = 0.004  # the weight of the first guess's loss
_WARMUP_ITERATIONS = 10
_CHECKPOINT_VERSION = 1
_LOAD_ERRORS = (OSError, EOFError, LookupError, TypeError, RuntimeError, pickle.UnpicklingError)
_SEED = 1


class Muon(torch.optim.Optimizer):
    """The Muon optimizer (Jordan et al., 2024): momentum, with each step made orthogonal.

    `torch.optim.Muon` always computes with 16-bit floats. On a processor without them, that takes
    longer than all the rest of the training.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                average = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
                average.lerp_(matrix.grad, 1 - _MOMENTUM)
                size = _ADAMW_STEP_SIZE * max(matrix.shape) ** 0.5
                matrix *= 1 - group["lr"] * group["weight_decay"]
                matrix.sub_(orthogonalise(average), alpha=group["lr"] * size)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value close to 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T  # this way round, the products are smaller
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    result: Tensor = (matrix / (matrix.norm() + 1e-7)).to(FAST_DTYPE)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = result @ result.T
        result = linear * result + (cubic * gram + quintic * (gram @ gram)) @ result
    return result


def turn_loss(outputs: TurnOutputs[Tensor], batch: TurnBatch[Tensor]) -> Tensor:
    """Return the squared error of the payoffs, plus the cross-entropy of the first guess."""
    even = batch.legal / batch.legal.sum(1, keepdim=True)
    weights = (1 - _EVEN_SHARE) * batch.mix + _EVEN_SHARE * even
    errors = predicted_action_values(outputs, batch) - batch.action_values
    errors = errors - (weights * errors).sum(1, keepdim=True)  # only differences decide a bid
    log_guess = (outputs.logits - 1000 * (1 - batch.legal)).log_softmax(1)
    return (weights * errors * errors - _GUESS_COEF * batch.mix * log_guess).sum(1).mean()


def predicted_action_values(outputs: TurnOutputs[Tensor], batch: TurnBatch[Tensor]) -> Tensor:
    """Return what `TurnGame.action_values` gives when the opponents' bids are known."""
    ties = outputs.tie * (batch.their_bids >= 0) + outputs.tie_winner * batch.would_take
    cards, zeros = batch.their_bids.clamp(min=0).long(), torch.zeros_like(outputs.spend)
    outbid = zeros.scatter_add(1, cards, outputs.outbid_winner * batch.would_take)
    own_terms = outputs.spend + outputs.take * batch.takes
    return own_terms.scatter_add(1, cards, ties) + outbid.cumsum(1) - outbid


def make_optimizers(network: MLP) -> list[torch.optim.Optimizer]:
    """Use Muon for the weights of the hidden layers, and AdamW for the other parameters."""
    torch.set_num_threads(1)  # the networks are too small to gain from more
    torch.set_flush_denormal(True)  # products of tiny probabilities would be very slow
    *hidden, output = network.weights
    adamw = torch.optim.AdamW(
        [output, *network.biases], betas=(0.9, 0.99), eps=1e-9, weight_decay=_WEIGHT_DECAY
    )
    return [Muon(hidden, _WEIGHT_DECAY), adamw]


def step(optimizers: Sequence[torch.optim.Optimizer], loss: Tensor, learning_rate: float) -> None:
    torch.autograd.backward(loss)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
        optimizer.step()
        optimizer.zero_grad()


def minibatches(
    rng: np.random.Generator, batches: Sequence[Sequence[Array]]
) -> Iterator[list[Tensor]]:
    columns = [np.concatenate(column) for column in zip(*batches, strict=True)]
    count = len(columns[0])
    for rows in np.array_split(rng.permutation(count), max(1, count // _MINIBATCH)):
        yield [to_tensor(column.take(rows, 0)) for column in columns]


@dataclass
class Trainer:
    """Trains `model` in place. The defaults are the settings for the shipped networks."""

    model: Networks
    rng: np.random.Generator
    champion: Opponents | None = None
    """A frozen opponent for all the other seats. Without one, `model` plays itself."""
    seat_counts: tuple[int, ...] = (3, 3, 4, 4, 5, 6, 7)
    """An iteration plays one rollout for each item. A small table is the hardest to defend."""
    games_per_rollout: int = 192
    learning_rate: float = 0.0015
    start_games: Callable[[np.random.Generator, int, int], Positions] = training_games
    """Takes a generator, a number of games and a number of seats."""
    iterations: int = 0

    def __post_init__(self) -> None:
        self._for_turn, self._for_value = map(make_optimizers, self.model)

    def iterate(self, progress: float) -> None:
        """Play games, and learn from them for one epoch. `progress` goes from 0 to 1."""
        model, rng = self.model, self.rng
        self.iterations += 1
        rate = self.learning_rate * min(1 - progress, self.iterations / _WARMUP_ITERATIONS)
        starts = [self.start_games(rng, self.games_per_rollout, n) for n in self.seat_counts]
        rollouts = [collect(rng, games, model, self.champion) for games in starts]
        for inputs, targets in minibatches(rng, [each for some, _ in rollouts for each in some]):
            loss = binary_cross_entropy_with_logits(model.value(inputs)[:, 0], targets)
            step(self._for_value, loss, rate)
        for columns in minibatches(rng, [each for _, some in rollouts for each in some]):
            batch = TurnBatch(*columns)
            loss = turn_loss(split_outputs(model.turn(batch.inputs)), batch)
            step(self._for_turn, loss, rate)

    def save_checkpoint(self, path: Path) -> None:
        checkpoint = {
            "version": _CHECKPOINT_VERSION,
            "iterations": self.iterations,
            "rng": self.rng.bit_generator.state,
            "networks": [each.state_dict() for each in self.model],
            "optimizers": [each.state_dict() for each in self._for_turn + self._for_value],
        }
        partial = path.with_name(path.name + ".partial")
        torch.save(checkpoint, partial)
        partial.replace(path)

    def load_checkpoint(self, path: Path) -> None:
        try:
            checkpoint = torch.load(path)
            if checkpoint["version"] > _CHECKPOINT_VERSION:
                raise GopsError(f"{path} is from a newer gops; upgrade gops")
            self.iterations = checkpoint["iterations"]
            self.rng.bit_generator.state = checkpoint["rng"]
            for module, state in zip(self.model, checkpoint["networks"], strict=True):
                module.load_state_dict(state)
            optimizers = self._for_turn + self._for_value
            for optimizer, state in zip(optimizers, checkpoint["optimizers"], strict=True):
                optimizer.load_state_dict(state)
        except _LOAD_ERRORS:
            raise GopsError(
                f"{path} is damaged or is not a checkpoint; give --checkpoint a new file name"
            ) from None


def main() -> None:
    parser = make_parser(__doc__, network.DATA)
    add_number(parser, "--iterations", 1500, "how many times to play games and train on them")
    parser.add_argument(
        "--checkpoint",
        type=writable_file,
        metavar="FILE",
        help="save the run here after each iteration; if the file exists, continue from it",
    )
    options = parser.parse_args()
    rng = np.random.default_rng(_SEED)
    with reporting(options.out):
        trainer = Trainer(Networks.random(rng), rng)
        if options.checkpoint and options.checkpoint.exists():
            trainer.load_checkpoint(options.checkpoint)
        for done in range(trainer.iterations, options.iterations):
            trainer.iterate(done / options.iterations)
            if options.checkpoint:
                trainer.save_checkpoint(options.checkpoint)
            print(f"Iteration {done + 1:,} of {options.iterations:,}", end="\r", flush=True)
        print()
        trainer.model.save(options.out)


if __name__ == "__main__":
    main()
