"""`champion`'s networks as PyTorch modules, and the games that they play to make training data.

Many games advance together, in NumPy arrays. A card is given by its index, so the ace is 0. A test
checks whole games here against `State`.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Generic, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from gops.bots._champion import network
from gops.bots._champion.network import (
    CARD_MASKS,
    MAX_OPPONENTS,
    TURN_INPUTS,
    VALUE_INPUTS,
    Positions,
    final_points,
    is_decided,
    play,
    score_spreads,
    turn_up,
    value_inputs,
    winning_bit,
)
from gops.bots._champion.turn_game import TURN_OUTPUTS, Rows, TurnGame
from gops.game.rules import KING, Rules
from gops.solver.win_model import Array, read_layers
from gops.training.command import write_layers

# With wider layers, NumPy would start several threads for one bid.
_TURN_WIDTHS = (TURN_INPUTS, 192, 192, 192, TURN_OUTPUTS)
_VALUE_WIDTHS = (VALUE_INPUTS, 128, 128, 96, 1)
# 16-bit floats are twice as fast on a processor that has them, and very slow on any other.
FAST_DTYPE = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
_MATCH_SHARE = 0.3
_DISCARD_SHARE = 0.3
_FULL_DECK_SHARE = 0.7
_NOISY_OPENING_SHARE = 0.25
_TD_LAMBDA = 0.5
_EXPLORATION = 0.1  # how often seat 0 bids at random, so that the networks also see weak bids
_SELF_PLAY_TURN_SEATS = 3  # action values are costly, so only these seats give turn data
_SELF_PLAY_SEARCH_STEPS = 6  # fewer than in play, for speed

Opponents = Callable[[Positions], Array]  # is shown each turn in order, and gives each seat's mix
_ValueBatch = tuple[Array, Array]  # the inputs, and the chances of winning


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


def new_games(count: int, seats: int, rules: Rules) -> Positions:
    """Start single games under one set of rules."""
    suit = (1 << rules.cards) - 1
    return Positions(
        hands=np.full((count, seats), suit << (KING - rules.cards)),
        points=np.zeros((count, seats), np.float32),
        prizes=np.full(count, suit),
        stake=np.zeros(count, np.float32),
        match_noise=np.zeros(count, np.float32),
        discard=np.full(count, rules.ties == "discard"),
    )


def mixed_games(rng: np.random.Generator, count: int, seats: int, cards: int) -> Positions:
    """Start games under both tie rules. Some of them are in the middle of a match."""
    total = cards * (cards + 1) / 2
    in_match = rng.random(count) < _MATCH_SHARE
    spread = in_match * rng.uniform(0, 0.25 * total, count)
    match_noise = in_match * np.maximum(rng.uniform(-0.08, 0.25, count), 0) * total
    return new_games(count, seats, Rules(cards))._replace(
        points=np.rint(rng.normal(size=(count, seats)) * spread[:, None]).astype(np.float32),
        match_noise=match_noise.astype(np.float32),
        discard=rng.random(count) < _DISCARD_SHARE,
    )


def training_games(rng: np.random.Generator, count: int, seats: int) -> Positions:
    """Start games from the distribution that the shipped networks are trained on."""
    cards = KING if rng.random() < _FULL_DECK_SHARE else int(rng.integers(2, KING))
    games = mixed_games(rng, count, seats, cards)
    if rng.random() < _NOISY_OPENING_SHARE:
        return play_noisy_opening(rng, games, turns=int(rng.integers(cards - 1)))
    return games


def play_noisy_opening(rng: np.random.Generator, games: Positions, turns: int) -> Positions:
    """Bid near the prize, as simple bots do. This reaches positions that self-play would not."""
    offsets = rng.integers(-1, 3, games.hands.shape)
    precision = rng.choice([0, 1, 6], (*games.hands.shape, 1))
    for _ in range(turns):
        prizes = sample(rng, CARD_MASKS[games.prizes])
        distance = np.abs(np.arange(KING) - (prizes[:, None] + offsets)[..., None])
        bids = sample(rng, CARD_MASKS[games.hands] * np.exp(-precision * distance))
        games = play(turn_up(games, prizes), bids)
    return games


def sample(rng: np.random.Generator, weights: Array) -> Array:
    """Draw an index along the last axis, in proportion to the weights."""
    cumulative = weights.cumsum(-1)
    thresholds = rng.random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]
    return (cumulative > thresholds).argmax(-1)


def turn_up_random(rng: np.random.Generator, games: Positions) -> Positions:
    return turn_up(games, sample(rng, CARD_MASKS[games.prizes]))


def is_last_turn(games: Positions) -> bool:
    """Tell whether one prize is left face down. The last turn offers no choice."""
    return not (games.prizes & (games.prizes - 1)).any()


def rewards(games: Positions) -> Array:
    """Play the last turn, and return each seat's share of the win.

    In the middle of a match, the share is a softmax of the totals, since later games can change
    the order.
    """
    points = final_points(games)
    behind = points - points.max(1, keepdims=True)
    shares = np.exp(behind / np.maximum(games.match_noise, 0.01)[:, None])
    return shares / shares.sum(1, keepdims=True)


class TurnBatch(NamedTuple, Generic[Rows]):
    inputs: Rows
    legal: Rows
    """A 1 for each card in hand."""
    mix: Rows
    action_values: Rows
    """The scaled chance of winning after each card, given the bids that the opponents made."""
    takes: Rows
    """A 1 for each card that would have taken the stake."""
    their_bids: Rows
    """For each opponent. It is -1 where the table has no such opponent."""
    would_take: Rows
    """A 1 for the opponent that would have taken the stake if this seat had not bid."""


def collect(
    rng: np.random.Generator, games: Positions, model: Networks, champion: Opponents | None
) -> tuple[list[_ValueBatch], list[TurnBatch[Array]]]:
    """Play the games to their end. `model` has every seat, or only seat 0 against `champion`."""
    count, seats = games.hands.shape
    value_seats = 1 if champion else seats
    turn_seats = 1 if champion else _SELF_PLAY_TURN_SEATS
    trajectory, turn_batches = [], []
    while not is_last_turn(games):
        observations = value_inputs(games.from_seats(value_seats))
        values = model.win_probabilities(observations).reshape(count, value_seats)
        if not champion:
            values /= values.sum(1, keepdims=True)

        games = turn_up_random(rng, games)
        turn = TurnGame(games, model.turn.run)
        if champion:
            mixes = with_best_response(turn, champion(games))
        else:
            mixes = turn.solve(_SELF_PLAY_SEARCH_STEPS)
        bids = sample_bids(rng, mixes)
        explored = np.less(rng.random(count), _EXPLORATION)
        bids[explored, 0] = sample(rng, CARD_MASKS[games.hands[explored, 0]])

        trajectory.append((observations, values, explored))
        for seat in range(turn_seats):
            scale = _action_value_scale(games, values[:, seat])
            turn_batches.append(turn_batch(model, games, turn, mixes, bids, seat, scale))
        games = play(games, bids)
    return _lambda_returns(trajectory, rewards(games)[:, :value_seats]), turn_batches


def with_best_response(turn: TurnGame, mixes: Array) -> Array:
    """Replace the mix of seat 0 with the card that `turn` rates best against the other mixes."""
    values = np.where(turn.legal[0], turn.action_values(mixes)[0], -np.inf)
    best = np.arange(KING)[:, None] == values.argmax(0)
    return np.concatenate([best[None], mixes[1:]])


def sample_bids(rng: np.random.Generator, mixes: Array) -> Array:
    """Return a row of bids for each game."""
    return sample(rng, mixes.transpose(2, 0, 1))


def turn_batch(
    model: Networks,
    games: Positions,
    turn: TurnGame,
    mixes: Array,
    bids: Array,
    seat: int,
    scale: Array,
) -> TurnBatch[Array]:
    """Return one seat's data for this turn, from the games in which it can still win or lose."""
    seats = bids.shape[1]
    seat_first = np.roll(np.arange(seats), -seat)
    games = games._replace(hands=games.hands[:, seat_first], points=games.points[:, seat_first])
    rows = np.flatnonzero(~is_decided(games))
    their_bids = np.take_along_axis(bids, turn.opponents[seat::seats], 1)[rows]
    games = games.rows(rows)
    values, takes = _try_each_card(model, games, bids[rows][:, seat_first])
    would_take = 1 << their_bids == winning_bit(games, their_bids)[:, None]
    padding = ((0, 0), (0, MAX_OPPONENTS + 1 - seats))
    return TurnBatch(
        turn.inputs[rows * seats + seat],
        CARD_MASKS[games.hands[:, 0]],
        mixes[seat].T[rows],
        values * scale[rows, None],
        takes,
        np.pad(their_bids, padding, constant_values=-1),
        np.pad(would_take, padding),
    )


def _try_each_card(model: Networks, games: Positions, bids: Array) -> tuple[Array, Array]:
    """For each card of seat 0, return its chance of winning and whether it takes the stake."""
    rows, cards = np.nonzero(CARD_MASKS[games.hands[:, 0]])
    before, alternatives = games.rows(rows), bids[rows]
    alternatives[:, 0] = cards
    after = play(before, alternatives)
    values, takes = np.zeros((2, len(bids), KING), np.float32)
    takes[rows, cards] = after.points[:, 0] > before.points[:, 0]
    if is_last_turn(after):
        values[rows, cards] = rewards(after)[:, 0]
    else:
        values[rows, cards] = model.win_probabilities(value_inputs(after))
    return values, takes


def _action_value_scale(games: Positions, values: Array) -> Array:
    """Return a factor that gives the action values a similar range in every position.

    One bid changes the chance of winning very little when a seat is far ahead, far behind, or
    early in a match. Without the factor, the turn network would learn little about those positions.
    """
    game_spread, contest_spread = score_spreads(games)
    outcome_deviation = np.sqrt(values * (1 - values)) + 0.02
    return contest_spread / game_spread / outcome_deviation


def _lambda_returns(trajectory: list[tuple[Array, Array, Array]], won: Array) -> list[_ValueBatch]:
    """Give each position its TD(lambda) target. What follows a random bid does not count."""
    targets, batches = won, []
    for inputs, values, explored in reversed(trajectory):
        targets = np.where(explored[:, None], values, targets)
        batches.append((inputs, targets.ravel()))
        targets = _TD_LAMBDA * targets + (1 - _TD_LAMBDA) * values
    return batches
