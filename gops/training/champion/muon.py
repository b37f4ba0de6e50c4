"""The Muon optimizer (Jordan et al., 2024): momentum, with each step made orthogonal.

`torch.optim.Muon` always computes with 16-bit floats. On a processor without them, that takes
longer than all the rest of the training.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from gops.training.champion.networks import FAST_DTYPE

_MOMENTUM = 0.9
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
_ADAMW_STEP_SIZE = 0.2  # steps get this root mean square, so that both take one learning rate


class Muon(torch.optim.Optimizer):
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
