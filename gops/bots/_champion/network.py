"""The networks for three or more seats, and the positions that they rate, many at a time.

All processors agree. Each step of the inputs is an exact sum or one correctly rounded operation.
Weights and activations are fixed-point numbers, held as floats for speed. No sum comes near 2**53,
so no sum is rounded, whatever the order of summation.

A card is given by its index, so the ace is 0. A test checks the rules of a turn against `State`.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gops.game.rules import KING, MAX_SEATS
from gops.solver.win_model import Array, read_layers

DATA = Path(__file__).with_name("networks.npz")
FILES = {"turn": DATA, "value": DATA, "learner": DATA.with_name("learner.npz")}
_ACTIVATION_SCALE = 256
# Item n is exp(-n / 256).
_EXP_TABLE = np.cumprod([1.0] + [0.9961013694701175] * 30 * _ACTIVATION_SCALE)
_read = cache(read_layers)

MIN_NETWORK_SEATS = 3
MAX_OPPONENTS = MAX_SEATS - 1
_MAX_LEAD = 3.0
VALUE_INPUTS = 8 * KING + 3 * MAX_OPPONENTS + 12
TURN_INPUTS = VALUE_INPUTS + KING

# Tables with a row for each set of cards, in which card `c` is bit `c - 1`.
_RANKS = np.arange(1, KING + 1, dtype=np.float32)
CARD_MASKS = np.unpackbits(
    np.arange(1 << KING, dtype="<u2").view(np.uint8).reshape(-1, 2), 1, KING, "little"
).astype(np.float32)
_AT_LEAST = CARD_MASKS[:, ::-1].cumsum(1)[:, ::-1].copy()
_HIGHEST_FIRST = np.sort(CARD_MASKS * _RANKS)[:, ::-1].copy()
_SUM = np.einsum("sc,c->s", CARD_MASKS, _RANKS)
_SQUARES = np.einsum("sc,c->s", CARD_MASKS, _RANKS * _RANKS)


class Positions(NamedTuple):
    """Positions with one number of seats, a row each, as seat 0 sees them."""

    hands: Array
    """A bit mask for each seat. A short deck is shifted, so that its top card is a king."""
    points: Array
    """An integer for each seat, including any head start from a match's earlier games."""
    prizes: Array
    """A bit mask of the face-down prizes."""
    stake: Array
    """The pot, plus the prize if one is showing."""
    match_noise: Array
    """About how many points the match's later games can move a total. It is 0 in the last game."""
    discard: Array

    def rows(self, which: Array | slice) -> "Positions":
        return Positions(*(column[which] for column in self))

    def from_seats(self, count: int) -> "Positions":
        """Give each position a row for each of its first `count` seats, as that seat sees it."""
        seats = self.hands.shape[1]
        rotations = (np.arange(count)[:, None] + np.arange(seats)) % seats
        hands, points, *shared = self
        return Positions(
            hands[:, rotations].reshape(-1, seats),
            points[:, rotations].reshape(-1, seats),
            *(column.repeat(count) for column in shared),
        )


def score_spreads(positions: Positions) -> tuple[Array, Array]:
    """Estimate how far the scores can still move: in this game, and in the whole contest."""
    squares = _SQUARES[positions.prizes] + positions.stake * positions.stake
    return np.sqrt(squares), np.sqrt(squares + 6 * positions.match_noise * positions.match_noise)


def points_left(positions: Positions) -> Array:
    points: Array = _SUM[positions.prizes] + positions.stake
    return points


def is_decided(positions: Positions) -> Array:
    """Tell whether seat 0 is certain to win, or certain to lose."""
    lead = positions.points[:, 0] - positions.points[:, 1:].max(1)
    decided: Array = (positions.match_noise == 0) & (np.abs(lead) > points_left(positions))
    return decided


def for_points_if_decided(positions: Positions) -> Positions:
    """Where seat 0's result is certain, make it play for points, as in a long and even match."""
    decided = is_decided(positions)
    return positions._replace(
        points=positions.points * ~decided[:, None],
        match_noise=np.where(decided, points_left(positions), positions.match_noise),
    )


def _projected_scores(positions: Positions) -> Array:
    """Share out the points that are left, in proportion to the strength of each hand."""
    strength = _SQUARES[positions.hands]
    per_strength = points_left(positions) / np.einsum("ns->n", strength)
    scores: Array = positions.points + strength * per_strength[:, None]
    return scores


def opponent_order(positions: Positions) -> Array:
    """Return the opponents' seats as the networks see them: highest projected score first."""
    return np.argsort(-_projected_scores(positions)[:, 1:], axis=1, kind="stable") + 1


def value_inputs(positions: Positions) -> Array:
    """Return the value network's inputs."""
    hands, points, prizes, stake, _, discard = positions
    count, seats = hands.shape
    game_spread, contest_spread = score_spreads(positions)
    to_play = points_left(positions)
    strength = _SQUARES[hands]
    projected = _projected_scores(positions)
    order = opponent_order(positions) + np.arange(0, count * seats, seats)[:, None]
    opponent_hands = hands.take(order).T

    mine, my_ranks = CARD_MASKS.take(hands[:, 0], 0), _AT_LEAST.take(hands[:, 0], 0)
    theirs = CARD_MASKS.take(opponent_hands, 0)
    holders = theirs.sum(0)
    their_ranks = _AT_LEAST.take(opponent_hands, 0)

    leads = np.full((3, MAX_OPPONENTS, count), _MAX_LEAD, np.float32)
    leads[0, : seats - 1] = (points[:, 0] - points.take(order).T) * (1.5 / contest_spread)
    leads[1, : seats - 1] = (projected[:, 0] - projected.take(order).T) * (2 / contest_spread)
    leads[2, : seats - 1] = (strength[:, 0] - strength.take(order).T) / 80
    leads[2, seats - 1 :] = 0
    lead = leads[0].min(0)
    scalars = np.zeros((12, count), np.float32)
    scalars[seats - MIN_NETWORK_SEATS] = 1
    scalars[5:] = (
        discard,
        2 * stake / game_spread,
        2 - 2 * game_spread / contest_spread,
        my_ranks[:, 0] / 4 - 1.5,
        np.clip(lead * contest_spread / to_play, -2, 2),
        np.clip(lead * 8, -1, 1),
        to_play / game_spread - 2,
    )
    return np.concatenate(
        [
            mine - 0.5,
            theirs[0] - 0.5,
            theirs[1] - 0.5,
            holders * (2 / (seats - 1)) - 1,
            mine * (holders == 0),
            (my_ranks - their_ranks[0]) * 0.5,
            (my_ranks - their_ranks.sum(0) / (seats - 1)) * 0.5,
            _HIGHEST_FIRST.take(prizes, 0) * (2 / game_spread)[:, None],
            np.clip(leads, -_MAX_LEAD, _MAX_LEAD).reshape(-1, count).T * 0.5,
            scalars.T,
        ],
        axis=1,
    )


def turn_inputs(positions: Positions) -> Array:
    """Return the turn network's inputs. They also mark the card that matches the stake."""
    higher_prizes = (_HIGHEST_FIRST[positions.prizes] > positions.stake[:, None]).sum(1)
    matching = _HIGHEST_FIRST[positions.hands[:, 0], higher_prizes]
    nearness = np.maximum(1.5 - np.abs(_RANKS - matching[:, None]) * 0.5, 0)
    return np.concatenate([value_inputs(positions), nearness], axis=1)


def turn_up(games: Positions, prizes: Array) -> Positions:
    stake = games.stake + (prizes + 1).astype(np.float32)
    return games._replace(prizes=games.prizes ^ (1 << prizes), stake=stake)


def winning_bit(games: Positions, bids: Array) -> Array:
    """Return the bit of the card that takes the stake, or 0 if none does."""
    made = repeated = np.zeros_like(games.prizes)
    for bit in (1 << bids).T:
        made, repeated = made | bit, repeated | (made & bit)
    contenders = np.where(games.discard, made, made & ~repeated)
    highest = 1 << np.frexp(contenders)[1] >> 1
    winning: Array = highest & ~repeated
    return winning


def play(games: Positions, bids: Array) -> Positions:
    bits, winning = 1 << bids, winning_bit(games, bids)
    return games._replace(
        hands=games.hands ^ bits,
        points=games.points + (bits == winning[:, None]) * games.stake[:, None],
        stake=games.stake * ((winning == 0) & ~games.discard),
    )


def final_points(games: Positions) -> Array:
    """Play the last turn, in which each seat has one card, and return the points."""
    last = turn_up(games, np.frexp(games.prizes)[1] - 1)
    return play(last, np.frexp(games.hands)[1] - 1).points


def run(name: str, inputs: Array) -> Array:
    """Return a network's outputs. For a stack of small matrices, NumPy uses only one thread."""
    activations = inputs.astype(np.float64) * _ACTIVATION_SCALE
    for depth, layer in enumerate(_read(FILES[name], name)):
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
