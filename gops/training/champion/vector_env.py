"""The training environment: many games that advance together, in NumPy arrays.

A card is given by its index, so the ace is 0. The rules of a turn are in `vector_rules`, because
`champion` also uses them in play. A test checks whole games here against `State`.
"""

import numpy as np

from gops.bots._champion.features import CARD_MASKS, Array, Positions
from gops.bots._champion.vector_rules import final_points, play, turn_up
from gops.game.rules import KING, Rules

_MATCH_SHARE = 0.3
_DISCARD_SHARE = 0.3
_FULL_DECK_SHARE = 0.7
_NOISY_OPENING_SHARE = 0.25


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
    indices: Array = (cumulative > thresholds).argmax(-1)
    return indices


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
    shares: Array = np.exp(behind / np.maximum(games.match_noise, 0.01)[:, None])
    shares /= shares.sum(1, keepdims=True)
    return shares
