"""`champion`'s turn and value networks as PyTorch modules, and their stored file."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from gops.bots._champion import network
from gops.bots._champion.positions import TURN_INPUTS, VALUE_INPUTS
from gops.bots._champion.turn_game import TURN_OUTPUTS
from gops.solver.win_model import Array, read_layers
from gops.training.command import write_layers

# With wider layers, NumPy would start several threads for one bid.
_TURN_WIDTHS = (TURN_INPUTS, 192, 192, 192, TURN_OUTPUTS)
_VALUE_WIDTHS = (VALUE_INPUTS, 128, 128, 96, 1)
# 16-bit floats are twice as fast on a processor that has them, and very slow on any other.
FAST_DTYPE = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


class MLP(nn.Module):
    """Linear layers with a ReLU between each pair."""

    def __init__(self, matrices: Sequence[Array]) -> None:
        """Each matrix has a row for each input, and then a row of biases, as in the stored file."""
        super().__init__()
        self.weights = nn.ParameterList(to_tensor(matrix[:-1].T.copy()) for matrix in matrices)
        self.biases = nn.ParameterList(to_tensor(matrix[-1].copy()) for matrix in matrices)

    @classmethod
    def random(cls, rng: np.random.Generator, widths: Sequence[int]) -> Self:
        matrices = [rng.normal(0, ins**-0.5, (ins + 1, outs)) for ins, outs in pairwise(widths)]
        matrices[-1] *= 0.1
        return cls(matrices)

    def forward(self, inputs: Tensor) -> Tensor:
        *hidden, output = zip(self.weights, self.biases, strict=True)
        for layer in hidden:
            inputs = nn.functional.linear(*(x.to(FAST_DTYPE) for x in (inputs, *layer))).relu_()
        return nn.functional.linear(inputs.float(), *output)

    @torch.no_grad()
    def run(self, inputs: Array) -> Array:
        return self.forward(to_tensor(inputs)).numpy()

    def matrices(self) -> list[Array]:
        layers = zip(self.weights, self.biases, strict=True)
        return [torch.vstack([weight.T, bias]).detach().numpy() for weight, bias in layers]


class Networks(NamedTuple):
    """One player's two networks."""

    turn: MLP
    """Gives the payoffs of a `TurnGame`, and a first guess at its equilibrium."""
    value: MLP
    """Gives the logit of the chance of winning."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        return cls(MLP.random(rng, _TURN_WIDTHS), MLP.random(rng, _VALUE_WIDTHS))

    @classmethod
    def load(cls, path: Path = network.DATA) -> Self:
        return cls(MLP(read_layers(path, "turn")), MLP(read_layers(path, "value")))

    def save(self, path: Path) -> None:
        write_layers(path, {"turn": self.turn.matrices(), "value": self.value.matrices()})

    def win_probabilities(self, inputs: Array) -> Array:
        """Run the value network."""
        return 1 / (1 + np.exp(-self.value.run(inputs)[:, 0].clip(-20, 20)))


def to_tensor(array: Array) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)
