"""The opponent model of `champion`: Bayes' rule over a few thousand hypotheses for each opponent.

A few are *styles* of strong play, and one is a random player. Each of the others is a *habit*, such
as "bid the stake plus 2, but bid the lowest card for a stake under 5". A habit has five parts:

- an *anchor*, such as the stake;
- an *offset*, which is added to the anchor to give a target;
- a *rounding*, which chooses a card in hand for that target;
- a *threshold*: for a smaller stake, the player bids its lowest card;
- a *noise kernel*, which can move the bid by a card or two.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from math import fsum
from typing import NamedTuple

import numpy as np

from gops.game.rules import KING, Card, Turn
from gops.game.state import State
from gops.solver.win_model import Array


class Anchors(NamedTuple):
    prize: float
    stake: float
    matching_card: float
    """The card whose rank in the hand equals the rank of the stake among the prizes left."""
    last_bid_here: float
    """Its bid for the same prize in an earlier game."""
    rivals_bid_here: float
    last_markup: float
    rivals_last_markup: float
    rivals_usual_markup: float
    rivals_last_bid: float
    mirrored_prize: float
    lowest_card: float
    highest_card: float


# The prior weight of each choice for each part of a habit.
_ANCHORS = Anchors(20, 20, 25, 8, 4, 3, 4, 4, 2, 1, 2, 2)
_OFFSETS = {0: 30, 1: 22, 2: 12, 3: 5, -1: 6, -2: 2, -3: 1, 4: 2, 5: 1, 6: 1, -4: 1, -5: 1, -6: 1}
_ROUNDINGS = {"nearest": 5, "enough or lowest": 2, "enough or highest": 1, "wrapped": 2}
_THRESHOLDS = {0: 20, 3: 1, 4: 2, 5: 2, 6: 1.5, 7: 1.5, 8: 1}
_NOISE_KERNELS = {(1,): 0.5, (1, 2, 1): 0.3, (1, 2, 3, 2, 1): 0.2}
_STRONG_PRIOR, _RANDOM_PRIOR = 0.5, 0.08
_LAPSE_RATE = 0.04  # the chance that a bid does not follow the true habit
_SWITCH_RATE = 0.01  # the chance, each turn, that a player changes strategy


def _list_habits() -> tuple[Array, Array, Array, Array, Array]:
    """Return the parts of each habit that is likely enough to track, and the priors."""
    weights = np.ones(())
    for part in (_ANCHORS, _OFFSETS.values(), _ROUNDINGS.values(), _THRESHOLDS.values()):
        weights = np.multiply.outer(weights, list(part))
    anchor, offset, rounding, threshold = likely = np.nonzero(weights >= 150)
    shares = weights[likely] / weights[likely].sum()
    prior = np.multiply.outer(list(_NOISE_KERNELS.values()), shares)
    prior *= 1 - _STRONG_PRIOR - _RANDOM_PRIOR
    offsets, thresholds = np.take(list(_OFFSETS), offset), np.take(list(_THRESHOLDS), threshold)
    return anchor, offsets, rounding, thresholds, prior


_HABIT_ANCHOR, _HABIT_OFFSET, _HABIT_ROUNDING, _HABIT_THRESHOLD, _PRIOR = _list_habits()
_TARGETS = np.arange(min(_OFFSETS), KING + max(_OFFSETS) + 1)
_COLUMN = _HABIT_ROUNDING * len(_TARGETS) + _HABIT_OFFSET - _TARGETS[0]


@cache
def _noise_matrices(hand_size: int) -> Array:
    """For each noise kernel, return the chance of each index in a hand, given the intended one."""
    chances = np.full((len(_NOISE_KERNELS), hand_size, hand_size), _LAPSE_RATE / hand_size)
    for kernel, shape in enumerate(_NOISE_KERNELS):
        for intended in range(hand_size):
            for offset, weight in enumerate(shape, -(len(shape) // 2)):
                place = max(0, min(intended + offset, hand_size - 1))
                chances[kernel, intended, place] += (1 - _LAPSE_RATE) * weight / sum(shape)
    return chances


@lru_cache(maxsize=1024)
def _round_to_hand(hand: tuple[Card, ...], cards: int) -> Array:
    """For each rounding, return the index in the hand that each of `_TARGETS` rounds to."""
    held = np.array(hand)
    borders = (held[1:] + held[:-1]) / 2
    enough = held.searchsorted(_TARGETS)
    wrapped = borders.searchsorted((_TARGETS - 1) % cards + 1)
    last = len(hand) - 1
    return np.concatenate(
        [borders.searchsorted(_TARGETS), enough % len(hand), np.minimum(enough, last), wrapped]
    )


class _SeatHistory:
    """The facts about one seat's earlier bids that its anchors need."""

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._bids_for: dict[Card, tuple[Card, Card]] = {}
        self._markup = self._rivals_markup = self._rivals_bid = 0
        self._rivals_markups = Counter({0: 0})

    def anchors(self, state: State) -> Anchors:
        hand, stake = state.hands[self._seat], state.stake
        prize = stake - state.pot
        bid_here, rivals_bid_here = self._bids_for.get(prize, (prize + self._markup, prize))
        return Anchors(
            prize=prize,
            stake=stake,
            matching_card=hand[bisect_left(state.prizes_left, stake)],
            last_bid_here=bid_here,
            rivals_bid_here=rivals_bid_here,
            last_markup=prize + self._markup,
            rivals_last_markup=prize + self._rivals_markup,
            rivals_usual_markup=prize + self._rivals_markups.most_common(1)[0][0],
            rivals_last_bid=self._rivals_bid or prize,
            mirrored_prize=state.rules.cards + 1 - prize,
            lowest_card=hand[0],
            highest_card=hand[-1],
        )

    def record(self, turn: Turn) -> None:
        bid = turn.bids[self._seat]
        self._rivals_bid = max(turn.bids[: self._seat] + turn.bids[self._seat + 1 :])
        self._bids_for[turn.prize] = bid, self._rivals_bid
        self._markup, self._rivals_markup = bid - turn.prize, self._rivals_bid - turn.prize
        self._rivals_markups[self._rivals_markup] += 1


class OpponentModel:
    """Beliefs with a row for each of `seats`. Each turn, call `habits`, `predict` and `observe`."""

    def __init__(self, seats: range, style_priors: Sequence[float] = (_STRONG_PRIOR,)) -> None:
        self._histories = [_SeatHistory(seat) for seat in seats]
        self._first, self._rows, self.is_new = seats[0], np.arange(len(seats)), True
        rest = (1 - fsum(style_priors)) / (1 - _STRONG_PRIOR)
        priors = np.reshape(style_priors, (-1, 1)), rest * _PRIOR[:, None], rest * _RANDOM_PRIOR
        self._switches = [_SWITCH_RATE * prior for prior in priors]
        self.style_beliefs = priors[0].repeat(len(seats), 1)
        self._habit_beliefs = priors[1].repeat(len(seats), 1)
        """Indexed by noise kernel, row and habit."""
        self._random_belief = np.full(len(seats), priors[2])

    def habits(self, state: State) -> tuple[Array, Array]:
        """Return each row's mix if it has no style, and the chance that it has none."""
        hands, count, hand_size = state.hands[self._first :], len(self._rows), len(state.hands[0])
        places = self._intended_places(state)
        intended = [
            np.bincount(places.ravel(), beliefs.ravel(), count * hand_size)
            for beliefs in self._habit_beliefs
        ]
        noise = _noise_matrices(hand_size)[:, None]
        spread = np.reshape(intended, (-1, count, hand_size, 1)) * noise
        habit_mix = spread.swapaxes(0, 1).reshape(count, -1, hand_size).cumsum(1)[:, -1]
        habit_mix += self._random_belief[:, None] / hand_size
        exploitable = habit_mix.cumsum(1)[:, -1]
        self._last_habits = hands, places, habit_mix
        return habit_mix / exploitable[:, None], exploitable

    def predict(self, style_mixes: Array) -> None:
        """Note how each style would bid from each row's seat."""
        by_style = self.style_beliefs[..., None] * style_mixes
        self._last_prediction = style_mixes, self._last_habits[-1] + by_style.cumsum(0)[-1]

    def _intended_places(self, state: State) -> Array:
        """For each opponent and habit, return the index of the card that the habit would bid.

        The index is into the opponents' hands joined end to end, so one call covers them all.
        """
        hands, rows = state.hands[self._first :], self._rows[:, None]
        rounded = np.array([_round_to_hand(hand, state.rules.cards) for hand in hands])
        anchors = np.clip([history.anchors(state) for history in self._histories], 0, KING)
        targets = anchors.take(_HABIT_ANCHOR, 1) + _COLUMN + rows * rounded.shape[1]
        places: Array = rounded.take(targets) * (state.stake >= _HABIT_THRESHOLD)
        return places + rows * len(hands[0])

    def observe(self, turn: Turn) -> None:
        (hands, places, _), (style_mixes, mix) = self._last_habits, self._last_prediction
        chosen, hand_size = list(map(tuple.index, hands, turn.bids[self._first :])), len(hands[0])
        scale = (1 - _SWITCH_RATE) / mix[self._rows, chosen]
        likelihood = _noise_matrices(hand_size).swapaxes(1, 2)[:, chosen] * scale[:, None]
        self._habit_beliefs *= likelihood.reshape(len(_NOISE_KERNELS), -1).take(places, 1)
        to_style, to_habit, to_random = self._switches
        self._habit_beliefs += to_habit
        style_likelihood = style_mixes[:, self._rows, chosen]
        self.style_beliefs = self.style_beliefs * style_likelihood * scale + to_style
        self._random_belief = self._random_belief / hand_size * scale + to_random
        self.is_new = False
        for each in self._histories:
            each.record(turn)
