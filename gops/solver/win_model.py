"""Estimates any position's *edge*, from -1 for a sure loss to 1 for a sure win, from fitted data.

Each level has two small networks. One embeds the order of the two hands. The other embeds the
*stakes*: the prizes, the pot, the lead and the tie rule. The dot product of the two embeddings is
a score, and an S-curve maps the score to the edge. `gops.training.win_model` trains the networks.

Weights and activations are multiples of UNIT, so every sum of products is exact in float64. An
estimate is therefore the same on every processor, whatever the order of summation.

In a match, the lead includes earlier games.
The match ends after this game if either player's lead reaches a certain size, called the *gap*.
The gap shrinks as the players score points.

- If the gap is at most 1, this game is the last one. The networks then give the edge.
- Otherwise the edge is a smooth function of the margin that `margin_model` expects. It jumps at
  each end of the gap, where the match ends.
"""

import math
import zipfile
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.errors import GopsError
from gops.game.rules import CARDS_IN, KING, CardSet, Rules
from gops.game.state import State
from gops.solver.margin_model import estimated_margins
from gops.solver.patterns import distinct_bids
from gops.solver.position import Payoffs, Position, position_of

Array: TypeAlias = NDArray[Any]

FORMAT_VERSION = 1
DATA = Path(__file__).with_name("win_model.npz")
UNIT = 2.0**-12
MAX_HAND_SIZE = KING - 1  # the first turn's own value is never needed
_ALL_POINTS = KING * (KING + 1) // 2
_LEADS = 2 * _ALL_POINTS + 3  # every lead from -92 to 92
_NEGLIGIBLE_JUMP = 0.01  # a smaller jump in the edge is not worth running the networks for
_TOP = 5
_BY_TOP, _TAKEN, _TIED, _GROUPS = accumulate(
    [MAX_HAND_SIZE + 1, 2**_TOP, MAX_HAND_SIZE, MAX_HAND_SIZE]
)
HAND_FEATURES, STAKE_FEATURES = (MAX_HAND_SIZE + 1) * MAX_HAND_SIZE, 2 * _GROUPS + MAX_HAND_SIZE + 5


class Networks(NamedTuple):
    """The layers of one level's networks."""

    hands: Sequence[Array]
    stakes: Sequence[Array]


def read_layers(path: Path, name: str) -> list[Array]:
    """Return one network's matrices. `champion`'s file of networks has this format too."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            if stored["version"] != FORMAT_VERSION or f"{name}-0" not in stored:
                raise GopsError(f"{path} belongs to another version; reinstall gops")
            return [stored[key] * UNIT for key in sorted(stored) if key.startswith(name)]
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise GopsError(f"{path} cannot be read ({error}); reinstall gops") from None


@cache
def read_networks(size: int) -> Networks:
    return Networks(*(read_layers(DATA, f"{size}-{part}") for part in Networks._fields))


def hand_features(mine: Array, yours: Array) -> Array:
    """Describe pairs of hands, each given as its cards along the last axis, highest first."""
    order = np.sign(mine[..., :, None] - yours[..., None, :])
    *shape, size, _ = order.shape
    features = np.zeros((*shape, MAX_HAND_SIZE + 1, MAX_HAND_SIZE))
    features[..., :size, :size] = order / 2
    # Count the tricks that each hand cannot win, or cannot tie, even if it knows the other's bids.
    needed = np.arange(size, 0, -1)
    comparisons = (order > 0, -1), (order >= 0, -1), (order < 0, -2), (order <= 0, -2)
    for place, (beats, axis) in enumerate(comparisons):
        features[..., -1, place] = (needed - beats.sum(axis)).max(-1, initial=0) / 2
    features[..., -1, -1] = 1
    return features.reshape(*shape, -1)


@cache
def _divisions(count: int) -> tuple[Array, Array]:
    """For each division of `count` prizes, return a sign for each prize, and two group numbers."""
    divisions = np.arange(1 << count)
    taken = divisions >> np.arange(count)[:, None] & 1
    return 2 * taken - 1, np.stack([taken.sum(0), _BY_TOP + divisions % 2**_TOP])


@lru_cache(maxsize=64)
def _outcomes(prizes: CardSet) -> Array:
    """For each lead, return the mean result in several groups of the divisions of the prizes.

    The divisions are grouped in four ways: by the number of prizes that I take, by which of the top
    prizes I take, by one prize that I take, and by one prize that nobody takes. These features show
    the network where an exact sum of prizes makes the edge jump.
    """
    cards = np.array(CARDS_IN[prizes][::-1])
    signs, groups = _divisions(len(cards))
    gains = signs * (cards * _GROUPS)[:, None]
    drawn_at = _LEADS // 2 * _GROUPS - gains.sum(0)  # the lead that makes each division a draw
    tied_groups = _TIED + np.arange(len(cards))[:, None]
    cells = np.vstack([drawn_at + groups, drawn_at + gains + tied_groups])
    draws = np.bincount(cells.ravel(), minlength=_LEADS * _GROUPS).reshape(_LEADS, -1)
    for place, card in enumerate(cards.tolist()):
        draws[:-card, _TAKEN + place] = draws[card:, _TIED + place]
    not_lost = draws.cumsum(0)
    outcomes: Array = (2 * not_lost - draws - not_lost[-1]) / np.maximum(not_lost[-1], 1)
    return outcomes


def stake_features(prizes: CardSet, pots: Array, leads: Array, carry: Array | bool) -> Array:
    """Describe one set of prizes with each of several pots and leads."""
    cards = CARDS_IN[prizes][::-1]
    spread = np.sqrt(sum(card * card for card in cards) + pots * pots)
    most = sum(cards) + pots + 1
    leads = np.minimum(np.maximum(leads, -most), most)
    features = np.zeros((len(leads), STAKE_FEATURES))
    # Whoever takes the next trick takes the pot.
    for start, after in ((0, leads + pots), (_GROUPS, leads - pots)):
        rows = np.minimum(np.maximum(after + _LEADS // 2, 0), _LEADS - 1)
        features[:, start : start + _GROUPS] = _outcomes(prizes)[rows] / 2
    features[:, 2 * _GROUPS : 2 * _GROUPS + len(cards)] = np.array(cards) * 3 / spread[:, None]
    features[:, -5], features[:, -4] = 3 * pots / spread, 2 * leads / spread
    features[:, -3], features[:, -2], features[:, -1] = pots > 0, carry, 1
    return features


def activate(pre_activations: Array) -> Array:
    """Apply a hard swish. The last unit is set to 1, and acts as the next layer's bias."""
    units: Array = pre_activations * np.minimum(np.maximum(pre_activations * 0.5 + 0.5, 0), 1)
    units[..., -1] = 1
    return units


def run(layers: Sequence[Array], features: Array) -> Array:
    units = features
    for layer in layers[:-1]:
        units = activate(_rounded(units) @ layer)
    return _rounded(_rounded(units) @ layers[-1])


def _rounded(numbers: Array) -> Array:
    rounded: Array = np.rint(numbers * (1 / UNIT)) * UNIT
    return rounded


def score_to_edge(score: Any) -> Any:
    """Clip a score and apply the S-curve. Unlike tanh it reaches 1, so a sure result is exact."""
    return s_curve(np.minimum(np.maximum(score, -1), 1))


def s_curve(score: Any) -> Any:
    square = score * score
    return score * (1.875 + square * (0.375 * square - 1.25))


def orient(mine: Array, yours: Array) -> tuple[Array, Array, Array]:
    """Put first the hand with the highest unshared card. The sign is -1 if swapped, 0 if equal."""
    sign = np.sign((1 << mine).sum(-1) - (1 << yours).sum(-1))
    swap = sign[..., None] < 0
    return np.where(swap, yours, mine), np.where(swap, mine, yours), sign


def stack_by_sign(embeddings: Array, swapped_embeddings: Array) -> Array:
    """Stack the stake embeddings for the signs 0, 1 and -1 of `orient`.

    `swapped_embeddings` are those of the same stakes with the lead negated.
    """
    return np.stack([(embeddings - swapped_embeddings) / 2, embeddings, -swapped_embeddings])


def cells_after(mine: CardSet, yours: CardSet) -> tuple[Array, Array, Array]:
    """For each pair of distinct bids: who wins, and the next hands' sign and features."""
    bids, replies = CARDS_IN[distinct_bids(mine, yours)], CARDS_IN[distinct_bids(yours, mine)]
    my_next = np.array([CARDS_IN[mine ^ 1 << bid][::-1] for bid in bids], np.int64)
    your_next = np.array([CARDS_IN[yours ^ 1 << reply][::-1] for reply in replies], np.int64)
    high, low, sign = orient(my_next[:, None], your_next)
    return np.sign(np.subtract.outer(bids, replies)), sign, hand_features(high, low)


def estimate_payoffs(position: Position) -> list[list[float]]:
    """Return my edge after each pair of distinct bids."""
    mine, yours, prizes, stake, ties, lead = position
    won, sign, pairs = cells_after(mine, yours)
    if not prizes:
        return [[float(np.sign(lead + stake * won.item()))]]
    networks = read_networks(prizes.bit_count())
    # `pairs` is a stack of small matrices, so the BLAS library starts no threads.
    hand_embeddings = run(networks.hands, pairs)
    leads = np.array([lead, lead + stake, lead - stake])  # in the order of `won`: 0, 1, -1
    pots = np.array([stake if ties == "carry" else 0, 0, 0] * 2)
    features = stake_features(prizes, pots, np.concatenate([leads, -leads]), ties == "carry")
    embeddings = stack_by_sign(*run(networks.stakes, features).reshape(2, 3, -1))
    scores = (hand_embeddings * embeddings[sign, won]).sum(-1)
    payoffs: list[list[float]] = score_to_edge(scores).tolist()
    return payoffs


def estimated_turn(
    state: State, seat: int, totals: Sequence[int], target: int | None
) -> tuple[Position, Payoffs]:
    """Return a seat's turn, and its payoffs in the whole contest. `totals` is in seat order."""
    position = position_of(state, seat)
    if target is None:
        return position, estimate_payoffs
    points_to_go = 2 * target - sum(totals) - sum(state.scores)
    lead = position.lead + totals[seat] - totals[1 - seat]
    return position._replace(lead=lead), partial(_match_payoffs, state.rules, points_to_go)


def _match_payoffs(rules: Rules, points_to_go: int, position: Position) -> list[list[float]]:
    prizes_left = CARDS_IN[position.prizes_left]
    # Between good players, about two prizes a game are tied.
    awarded_share = 1 if rules.ties == "carry" else rules.cards / (rules.cards + 2)
    gap = points_to_go - position.stake - round(awarded_share * sum(prizes_left))
    if gap <= 1:
        return estimate_payoffs(position)

    games_after = math.ceil(gap / (awarded_share * sum(rules.suit)))
    later_squares = games_after * sum(card * card for card in rules.suit)
    later_safe_lead = _safe_lead_factor(rules) * math.sqrt(later_squares)
    smooth = score_to_edge(gap / later_safe_lead)
    edges = _smooth_edges(rules, position, smooth, later_safe_lead)
    if smooth < 1 - _NEGLIGIBLE_JUMP:
        for shift in (1 - gap, gap - 1):
            jumps = estimate_payoffs(position._replace(lead=position.lead + shift))
            edges += (1 - smooth) / 2 * np.array(jumps)
    return list(edges.tolist())


def _smooth_edges(rules: Rules, position: Position, limit: float, later_safe_lead: float) -> Any:
    """Return edges from `-limit` to `limit`. More games to come make the curve flatter."""
    mine, yours, prizes, stake, ties, lead = position
    squares = sum(card * card for card in CARDS_IN[prizes])
    bids, replies = CARDS_IN[distinct_bids(mine, yours)], CARDS_IN[distinct_bids(yours, mine)]
    pots = np.equal.outer(bids, replies) * (stake if ties == "carry" and prizes else 0)
    later, scale = limit * later_safe_lead, _safe_lead_factor(rules)
    safe_leads = np.sqrt(later * later + scale * scale * (squares + pots * pots))
    return limit * score_to_edge(np.add(estimated_margins(position), lead) / safe_leads)


def _safe_lead_factor(rules: Rules) -> float:
    """Return the lead that almost surely wins, in units of sqrt(sum of squared stakes).

    The constants are fitted to the edges that the networks give on the first turn.
    """
    return min(0.4 + 0.1 * rules.cards, 1.4)
