"""The update step: the two losses, and one epoch of gradient steps on each."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from gops.bots._champion.features import Array
from gops.bots._champion.turn_game import TurnOutputs, split_outputs
from gops.training.champion.muon import Muon
from gops.training.champion.networks import MLP, Networks, to_tensor
from gops.training.champion.rollout import TurnBatch, ValueBatch

_MINIBATCH = 2048
_WEIGHT_DECAY = 0.02
_EVEN_SHARE = 0.4  # of the weight in the payoff loss; the rest goes to the cards in the mix
_GUESS_COEF = 0.004  # the weight of the first guess's loss


def value_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return torch.nn.functional.binary_cross_entropy_with_logits(logits[:, 0], targets)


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


class Updater:
    """Trains one model, and holds the state of its optimizers."""

    def __init__(self, model: Networks, rng: np.random.Generator) -> None:
        self._model = model
        self._rng = rng
        self._turn_optimizers = _make_optimizers(model.turn)
        self._value_optimizers = _make_optimizers(model.value)
        self.optimizers = self._turn_optimizers + self._value_optimizers

    def update_value(self, batch: ValueBatch, learning_rate: float) -> None:
        for inputs, targets in self._minibatches(batch):
            loss = value_loss(self._model.value(inputs), targets)
            _step(self._value_optimizers, loss, learning_rate)

    def update_turn(self, batch: TurnBatch[Array], learning_rate: float) -> None:
        for columns in self._minibatches(batch):
            minibatch = TurnBatch(*columns)
            loss = turn_loss(split_outputs(self._model.turn(minibatch.inputs)), minibatch)
            _step(self._turn_optimizers, loss, learning_rate)

    def _minibatches(self, batch: Sequence[Array]) -> Iterator[list[Tensor]]:
        count = len(batch[0])
        for rows in np.array_split(self._rng.permutation(count), max(1, count // _MINIBATCH)):
            yield [to_tensor(column.take(rows, 0)) for column in batch]


def _make_optimizers(network: MLP) -> list[torch.optim.Optimizer]:
    """Use Muon for the weights of the hidden layers, and AdamW for the other parameters."""
    *hidden, output = network.weights
    adamw = torch.optim.AdamW(
        [output, *network.biases], betas=(0.9, 0.99), eps=1e-9, weight_decay=_WEIGHT_DECAY
    )
    return [Muon(hidden, _WEIGHT_DECAY), adamw]


def _step(optimizers: Sequence[torch.optim.Optimizer], loss: Tensor, learning_rate: float) -> None:
    torch.autograd.backward(loss)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
        optimizer.step()
        optimizer.zero_grad()
