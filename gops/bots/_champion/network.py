"""Runs the trained networks, with the same result on every processor.

Weights and activations are fixed-point numbers. They are held as floats for speed. No sum comes
near 2**53, so no sum is rounded, whatever the order of summation.
"""

from functools import cache
from pathlib import Path

import numpy as np

from gops.solver.win_model import Array, read_layers

DATA = Path(__file__).with_name("networks.npz")
_ACTIVATION_SCALE = 256
# Item n is exp(-n / 256).
_EXP_TABLE = np.cumprod([1.0] + [0.9961013694701175] * 30 * _ACTIVATION_SCALE)
_read = cache(read_layers)


def run(name: str, inputs: Array) -> Array:
    """Return a network's outputs. For a stack of small matrices, NumPy uses only one thread."""
    activations = inputs.astype(np.float64) * _ACTIVATION_SCALE
    for depth, layer in enumerate(_read(DATA, name)):
        if depth:
            np.maximum(activations, 0, out=activations)
        activations = np.rint(activations) @ layer[:-1]
        activations += layer[-1] * _ACTIVATION_SCALE  # the last row is the biases
    return activations / _ACTIVATION_SCALE


def softmax(logits: Array) -> Array:
    """Apply softmax along the last axis, with the same result on every processor.

    `exp` differs between processors, so this uses a lookup table. `sum` can change its order of
    addition, so `champion` takes the last item of `cumsum` for any sum that is not exact.
    """
    steps = np.rint((logits.max(-1, keepdims=True) - logits) * _ACTIVATION_SCALE)
    weights = _EXP_TABLE.take(steps.astype(np.int64), mode="clip")
    probabilities: Array = weights / weights.cumsum(-1)[..., -1:]
    return probabilities
