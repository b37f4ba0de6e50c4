"""Trains the networks that estimate the chance of winning for two players.

This needs no solved table. The levels of `gops.solver.win_model` are trained in order, from one
card in hand upward. For each level, random positions are labelled by solving their matrix games
over the networks of the level below. Then that level's networks are fitted to the labels.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor, nn

from gops.game.rules import CARDS_IN, KING, CardSet
from gops.solver import win_model
from gops.solver.matrix_game import ConvergenceError
from gops.solver.patterns import canonical_hands
from gops.solver.points_kernel import CELLS, aligned_zeros
from gops.solver.simd import LANES, compiled, load, store, where
from gops.solver.simd_simplex import SCRATCH_SIZE, Floats, solve_lanes
from gops.solver.win_model import UNIT, Array, Networks
from gops.training.command import add_number, make_parser, reporting, write_layers

_HANDS_PER_BLOCK = 48
_STAKES_PER_BLOCK = 128
_HAND_WIDTHS = (win_model.HAND_FEATURES, 128, 128, 96)
_STAKE_WIDTHS = (win_model.STAKE_FEATURES, 192, 192, 96)
_MAX_INT16 = 2**15 - 1
STEPS_BY_LEVEL = (2000, 3000, 6000, 8000, 8000, 8000, 6000, 5000, 3000, 2500, 1500, 1000)
"""The middle levels get the most steps, because their values have the most detail."""
_BLOCKS_PER_STEP = 2
_STEPS_PER_BLOCK = 6  # this sets the size of a level's dataset
_LEARNING_RATE = 8e-3
_WARMUP_STEPS = 50

_s_curve = compiled(win_model.s_curve)


class Blocks(NamedTuple):
    """Random positions. A block combines each of its pairs of hands with each of its stakes."""

    mine: Array
    yours: Array
    stakes: Array
    """Along the last axis: prizes, pot, lead, and whether ties are carried."""


def sample_blocks(rng: np.random.Generator, size: int, count: int) -> Blocks:
    """Draw `count` blocks with `size` cards in each hand. Each block has one deck size."""
    decks = np.where(rng.random(count) < 0.4, KING, rng.integers(size + 1, KING + 1, count))
    return Blocks(*_sample_hands(rng, size, decks), _sample_stakes(rng, size, decks))


def _shuffled_suits(rng: np.random.Generator, top_ranks: Array) -> Array:
    """Shuffle a suit for each item of `top_ranks`. The cards above that rank come last."""
    above = np.arange(KING) >= top_ranks[..., None]
    return np.argsort(rng.random(above.shape) + above) + 1


def _sample_hands(rng: np.random.Generator, size: int, decks: Array) -> tuple[Array, Array]:
    # Good players' hands share more ranks than random hands do, so draw from fewer ranks.
    removed = rng.geometric(0.7, (len(decks), _HANDS_PER_BLOCK)) - 1
    top_ranks = np.maximum(decks[:, None] - removed, size)
    hands = [-np.sort(-_shuffled_suits(rng, top_ranks)[..., :size]) for _ in range(2)]
    mine, yours, _ = win_model.orient(*hands)
    return mine, yours


def _sample_stakes(rng: np.random.Generator, size: int, decks: Array) -> Array:
    shape = (len(decks), _STAKES_PER_BLOCK)
    decks = np.broadcast_to(decks[:, None], shape)
    order = _shuffled_suits(rng, decks)
    prizes = order[..., :size]
    carry = rng.random(shape) < 0.7
    ties = np.where(carry, rng.geometric(0.55, shape) - 1, 0)
    in_pot = np.arange(size, KING) < np.minimum(size + ties, decks)[..., None]
    pots = (order[..., size:] * in_pot).sum(-1)

    sure_lead = prizes.sum(-1) + pots + 1
    spread = np.sqrt((prizes * prizes).sum(-1) + pots * pots)
    close = np.clip(np.rint(rng.normal(0, 0.65 * spread)).astype(np.int64), -sure_lead, sure_lead)
    leads = np.where(rng.random(shape) < 0.75, close, rng.integers(-sure_lead, sure_lead + 1))
    # With ties carried, a single game has only leads of one parity. Matches have both parities,
    # so only half of the other leads are moved.
    wrong_parity = carry & ((leads + decks * (decks + 1) // 2 - sure_lead) % 2 == 0)
    leads += rng.choice([-1, 0, 0, 1], shape) * wrong_parity
    return np.stack([(1 << prizes).sum(-1), pots, leads, carry], -1)


def encode_stakes(stakes: Array, layers: Sequence[Array] = ()) -> tuple[Array, Array]:
    """Return a row of features for each distinct item of `stakes`, and each item's row number.

    With `layers`, the rows are that network's embeddings of the features.
    """
    flat = stakes.reshape(-1, 4)
    keys = np.ravel_multi_index((flat - flat.min(0)).T, np.ptp(flat, axis=0) + 1)
    _, firsts, row_numbers = np.unique(keys, return_index=True, return_inverse=True)
    distinct, rows = flat[firsts], []
    for same_prizes in np.split(distinct, np.flatnonzero(np.diff(distinct[:, 0])) + 1):
        features = win_model.stake_features(int(same_prizes[0, 0]), *same_prizes.T[1:])
        rows.append((win_model.run(layers, features) if layers else features).astype(np.float32))
    return np.concatenate(rows), row_numbers.reshape(stakes.shape[:-1])


def solve_blocks(blocks: Blocks, size: int, below: Networks | None) -> Array:
    """Return the edge of each position, with `below` as the value of the positions that follow.

    `below` is None for the last turn, where the final lead gives the result.
    """
    next_stakes = _next_stakes(blocks.stakes, size)
    if below:
        embeddings, row_numbers = encode_stakes(next_stakes, below.stakes)
    else:
        embeddings = np.array([[0], [1], [-1]], np.float32)
        row_numbers = np.sign(next_stakes[..., 2])

    stake_count = blocks.stakes.shape[1]
    edges = np.empty((*blocks.mine.shape[:2], stake_count), np.float32)
    payoffs, scratch = aligned_zeros(CELLS * LANES), aligned_zeros(SCRATCH_SIZE)
    values = np.empty(stake_count * size, np.float32)  # the length must be a multiple of LANES
    cells_of = lru_cache(maxsize=5000)(partial(_cell_embeddings, below))
    hands = np.stack([(1 << hand).sum(-1) for hand in (blocks.mine, blocks.yours)], -1)
    for block, pairs in enumerate(hands.tolist()):
        block_rows = row_numbers[:, :, block].reshape(2, 3, -1)
        stake_embeddings = win_model.stack_by_sign(*embeddings[block_rows])
        patterns, solved = [canonical_hands(*pair) for pair in pairs], {}
        for pattern in set(patterns):
            rows, columns, groups = cells_of(*pattern)
            scores = np.empty((rows, columns, len(values)), np.float32)
            for sign_and_winner, cells, hand_embeddings in groups:
                scores[cells] = hand_embeddings @ stake_embeddings[sign_and_winner].T
            _solve_games(scores.ravel(), rows, columns, payoffs, scratch, values)
            solved[pattern] = values.reshape(-1, size).mean(1)
        edges[block] = [solved[pattern] for pattern in patterns]
    if np.isnan(edges).any():
        raise ConvergenceError
    return edges


def _next_stakes(stakes: Array, size: int) -> Array:
    """Return the stakes after one turn.

    The axes are: my view or yours; a tie, my win or your win; block; stake; the prize turned up.
    """
    prizes, pots, leads, carry = np.moveaxis(stakes, -1, 0)[..., None]
    shown = np.array([CARDS_IN[each] for each in prizes.ravel()]).reshape(len(prizes), -1, size)
    at_stake = shown + pots
    after = np.zeros((2, 3, *shown.shape, 4), np.int32)
    after[..., 0] = prizes ^ 1 << shown
    after[:, 0, ..., 1] = at_stake * carry
    after[..., 2] = np.multiply.outer([1, -1], leads + np.multiply.outer([0, 1, -1], at_stake))
    after[..., 3] = carry
    return after


def _cell_embeddings(
    below: Networks | None, mine: CardSet, yours: CardSet
) -> tuple[int, int, list[Any]]:
    """Return a matrix's shape, and its cells' hand embeddings, grouped by sign and by winner."""
    won, sign, features = win_model.cells_after(mine, yours)
    embeddings = win_model.run(below.hands, features) if below else np.ones((*won.shape, 1))
    groups = []
    for sign_and_winner in set(zip(sign.flat, won.flat, strict=True)):
        cells = (sign == sign_and_winner[0]) & (won == sign_and_winner[1])
        groups.append((sign_and_winner, cells, embeddings[cells].astype(np.float32)))
    return len(won), len(won[0]), groups


@compiled
def _solve_games(
    scores: Floats, rows: int, columns: int, payoffs: Floats, scratch: Floats, values: Floats
) -> None:
    """Turn the scores into edges, and put the value of each matrix game into `values`."""
    for first in range(0, len(values), LANES):
        for cell in range(rows * columns):
            score = load(scores, cell * len(values) + first)
            score = where(score < 1.0, where(score > -1.0, score, -1.0), 1.0)
            store(payoffs, cell * LANES, _s_curve(score))
        store(values, first, solve_lanes(payoffs, rows, columns, scratch))


def to_parameters(layers: Sequence[Array]) -> list[Tensor]:
    return [torch.tensor(matrix, dtype=torch.float32, requires_grad=True) for matrix in layers]


def embed(layers: Sequence[Tensor], features: Array) -> Tensor:
    """Compute what `win_model.run` does, without its rounding."""
    units = torch.from_numpy(features).float()
    for layer in layers[:-1]:
        # This equals `win_model.activate`. The last unit is always 1, and acts as the bias.
        units = nn.functional.hardswish(3 * (units @ layer)) / 3
        units[..., -1] = 1
    return units @ layers[-1]


def quantised(layers: Sequence[Tensor]) -> list[Array]:
    """Return the weights, rounded to the multiples of UNIT that 16 bits can store."""
    units = [np.rint(layer.detach().double().numpy() / UNIT) for layer in layers]
    return [np.clip(matrix, -_MAX_INT16, _MAX_INT16) * UNIT for matrix in units]


def random_networks(rng: np.random.Generator) -> Networks:
    def random_layers(widths: Sequence[int]) -> list[Array]:
        matrices = [rng.normal(0, 2 * shape[0] ** -0.5, shape) for shape in pairwise(widths)]
        matrices[-1] *= 0.15
        return matrices

    return Networks(random_layers(_HAND_WIDTHS), random_layers(_STAKE_WIDTHS))


def save(levels: Sequence[Networks], path: Path) -> None:
    """Write the file that `win_model.read_networks` reads. The first level has one card in hand."""
    parts = [(size, each._asdict()) for size, each in enumerate(levels, 1)]
    write_layers(path, {f"{size}-{part}": each[part] for size, each in parts for part in each})


def train_levels(steps_by_level: Sequence[int]) -> Iterator[tuple[Networks, float]]:
    """Yield the result of `train_level` for each level. Each starts from the one below it."""
    rng = np.random.default_rng(0)
    initial = random_networks(rng)
    below = None
    for size, steps in enumerate(steps_by_level, 1):
        blocks = sample_blocks(rng, size, max(1, steps // _STEPS_PER_BLOCK))
        edges = solve_blocks(blocks, size, below)
        below, error = train_level(rng, blocks, edges, below or initial, steps)
        yield below, error


def train_level(
    rng: np.random.Generator, blocks: Blocks, edges: Array, initial: Networks, steps: int
) -> tuple[Networks, float]:
    """Return the trained networks, and their RMS error in the edge over the last 100 steps."""
    hands, stakes = map(to_parameters, initial)
    # SOAP (Vyas and others, 2024) needs far fewer steps than Adam.
    optimizer = SOAP(
        hands + stakes, betas=(0.95, 0.99), weight_decay=0.01, precondition_frequency=20, eps=1e-4
    )
    stake_features, stake_rows = encode_stakes(blocks.stakes)
    squared_errors = []
    for step in range(steps):
        batch = rng.integers(len(edges), size=_BLOCKS_PER_STEP)
        hand_features = win_model.hand_features(blocks.mine[batch], blocks.yours[batch])
        # In each block, score every pair of hands with every one of the stakes.
        scores = embed(hands, hand_features) @ embed(stakes, stake_features[stake_rows[batch]]).mT
        errors = win_model.s_curve(scores.detach().clamp(-1, 1)) - torch.from_numpy(edges[batch])
        # As in logistic regression, the error itself is the gradient at the score. The gradient
        # of a squared error would vanish where the S-curve is flat.
        torch.autograd.backward(scores, errors)
        for group in optimizer.param_groups:
            group["lr"] = _LEARNING_RATE * min((step + 1) / _WARMUP_STEPS, 1 - step / steps)
        optimizer.step()
        optimizer.zero_grad()
        squared_errors.append(errors.square().mean().item())
    return Networks(quantised(hands), quantised(stakes)), math.sqrt(np.mean(squared_errors[-100:]))


def main() -> None:
    parser = make_parser(__doc__, win_model.DATA)
    add_number(parser, "--max-steps", max(STEPS_BY_LEVEL), "the most gradient steps for one level")
    options = parser.parse_args()
    torch.set_num_threads(1)  # the networks are too small to gain from more
    steps_by_level = [min(steps, options.max_steps) for steps in STEPS_BY_LEVEL]
    with reporting(options.out):
        levels = []
        for size, (networks, error) in enumerate(train_levels(steps_by_level), 1):
            print(f"Level {size}: the chance of winning is fitted to {error / 2:.2%}", flush=True)
            levels.append(networks)
        save(levels, options.out)


if __name__ == "__main__":
    main()
