"""One turn as a game of its own, and a search for an equilibrium of that game.

The turn network estimates the payoffs. They are changes in the chance of winning, scaled to have a
similar range in every position. Arrays are indexed by seat, card and game.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from gops.bots._champion.network import (
    CARD_MASKS,
    MAX_OPPONENTS,
    Positions,
    for_points_if_decided,
    opponent_order,
    softmax,
    turn_inputs,
)
from gops.game.rules import KING, MAX_SEATS
from gops.solver.win_model import Array

TURN_OUTPUTS = 3 * KING + 3 * MAX_OPPONENTS
SEARCH_STEPS = {3: 8, 4: 7, 5: 6, 6: 5, 7: 5}  # by seats; a bid should take under 3 ms

_FIRST_STEP_SIZE = 0.12
_MOMENTUM = 0.5
_SMALL_REGRET = 0.01  # as a share of the payoff for taking the stake
# By the size of the group. Four equal bids also count as two pairs, in three ways, and so on. These
# weights remove that double counting, by inclusion and exclusion.
_TIE_WEIGHTS = (0, 0, 1, 1, -2, -9, 6, 0)
_BY_SUBSET = np.array([_TIE_WEIGHTS[subset.bit_count()] for subset in range(1 << MAX_SEATS)])

Rows = TypeVar("Rows")  # a NumPy array in play, and a PyTorch tensor in training


class TurnOutputs(NamedTuple, Generic[Rows]):
    """The turn network's outputs, with a row for each seat of each game."""

    logits: Rows
    """For each card. They give a first guess at the seat's mix."""
    spend: Rows
    """For each card, the payoff for bidding it."""
    take: Rows
    """For each card, the extra payoff if it takes the stake."""
    tie: Rows
    """For each opponent, the extra payoff for bidding the same card."""
    tie_winner: Rows
    """The same, if that opponent would otherwise have taken the stake."""
    outbid_winner: Rows
    """The same, for bidding a higher card."""


def split_outputs(outputs: Any) -> TurnOutputs[Any]:
    """Name the columns, and scale each kind to its usual range."""
    logits, spend, take = (outputs[:, at : at + KING] for at in (0, KING, 2 * KING))
    by_opponent = (outputs[:, 3 * KING + kind :: 3] / 4 for kind in range(3))
    return TurnOutputs(logits * 2, spend / 4, take / 2 + 0.25, *by_opponent)


class TrickProbabilities:
    """The exact chance that a card takes the stake, given each seat's mix.

    A card takes the stake if each opponent either bids lower, or bids higher and is cancelled by a
    tie. So the opponents split into groups: a group of one bids lower, and a larger group all bid
    the same higher card. The chance is a sum over all the ways to split them.

    Some arrays have a subset of the seats, as a bit mask, in place of a seat as their first index.
    """

    def __init__(self, mixes: Array, discard: Array) -> None:
        """`discard` has the tie rule of each game. Under that rule, a tie cancels no bid."""
        self._mixes, seats = mixes, len(mixes)
        self._singles = 1 << np.arange(seats)
        self._tie_weights = _BY_SUBSET[: 1 << seats, None, None].astype(mixes.dtype) * ~discard

        self._all_bid = all_bid = np.ones((1 << seats, *mixes.shape[1:]), mixes.dtype)
        for seat, mix in enumerate(mixes):
            np.multiply(all_bid[: 1 << seat], mix, out=all_bid[1 << seat : 2 << seat])
        groups = sum_above(all_bid) * self._tie_weights
        groups[self._singles] = sum_below(mixes)

        self._beats = beats = np.ones_like(all_bid)
        for subsets, first_groups, rests in _splits(seats):
            beats[subsets] = (groups.take(first_groups, 0) * beats.take(rests, 0)).sum(0)

    def against_all(self) -> Array:
        """For each seat and card, return the chance that the card takes the stake."""
        return self._beats[::-1].take(self._singles, 0)

    def against_all_but_one(self) -> Array:
        """Return the same with one opponent absent. The first index is that opponent."""
        return self._beats[::-1].take(self._singles[:, None] | self._singles, 0)

    def gradient(self, weights: Array) -> Array:
        """Differentiate the sum of `weights * against_all()` with respect to the mixes."""
        by_rest = np.zeros_like(self._beats)
        for seat, weight in enumerate(weights):
            halves = (-1, 2, 1 << seat, *weight.shape)  # subsets without the seat, and with it
            by_rest.reshape(halves)[:, 1] += self._beats.reshape(halves)[:, 0] * weight
        by_group = by_rest[::-1]
        by_all_bid = sum_below(by_group) * self._tie_weights
        by_mix = sum_above(by_group[self._singles])
        for seat in reversed(range(len(weights))):
            with_seat = by_all_bid[1 << seat : 2 << seat]
            by_mix[seat] += (with_seat * self._all_bid[: 1 << seat]).sum(0)
            by_all_bid[: 1 << seat] += with_seat * self._mixes[seat]
        return by_mix


def sum_below(values: Array) -> Array:
    """For each card, add up the values of the lower cards."""
    sums = np.zeros(values.shape, values.dtype)
    if values.shape[2] == 1:
        values[:, :-1].cumsum(1, out=sums[:, 1:])
    else:  # with many games, as in training, this loop is several times faster than `cumsum`
        for card in range(1, values.shape[1]):
            np.add(sums[:, card - 1], values[:, card - 1], out=sums[:, card])
    return sums


def sum_above(values: Array) -> Array:
    return sum_below(values[:, ::-1])[:, ::-1]


@cache
def _splits(seats: int) -> list[tuple[Array, Array, Array]]:
    """List the subsets by size, with each choice of the group that has a subset's first seat."""
    splits = []
    for size in range(1, seats):
        subsets = [each for each in range(1 << seats) if each.bit_count() == size]
        groups = [[g for g in range(s + 1) if g & s == g and g & s & -s] for s in subsets]
        first_groups = np.array(groups).T.copy()
        splits.append((np.array(subsets), first_groups, first_groups ^ subsets))
    return splits


class TurnGame:
    def __init__(self, games: Positions, turn_network: Callable[[Array], Array]) -> None:
        count, seats = games.hands.shape
        views = for_points_if_decided(games.from_seats(seats))
        self.inputs = turn_inputs(views)
        outputs = split_outputs(turn_network(self.inputs))
        legal = CARD_MASKS[views.hands[:, 0]]
        first_guess = softmax(outputs.logits - 1000 * (1 - legal)) * legal

        by_card = np.array([legal, first_guess, outputs.spend, outputs.take], np.float32)
        by_card = by_card.reshape(-1, count, seats, KING).transpose(0, 2, 3, 1).copy()
        self.legal, self.first_guess, self.spend, self._take = by_card
        self.positions = games

        game, seat = np.divmod(np.arange(count * seats)[:, None], seats)
        self.opponents = (opponent_order(views) + seat) % seats
        """For each row of `inputs`, the other seats, in the order that the outputs have."""
        columns = np.array([outputs.tie, outputs.tie_winner, outputs.outbid_winner])
        by_opponent = np.zeros((3, seats, seats, 1, count), np.float32)
        by_opponent[:, self.opponents, seat, 0, game] = columns[..., : seats - 1]
        self._tie, self._tie_winner, self._outbid_winner = by_opponent

    def action_values(self, mixes: Array, tricks: TrickProbabilities | None = None) -> Array:
        """Return each seat's payoff for each card, if the other seats bid by `mixes`."""
        tricks = tricks or TrickProbabilities(mixes, self.positions.discard)
        theirs = mixes[:, None]
        would_take = theirs * tricks.against_all_but_one()
        ties = (self._tie * theirs + self._tie_winner * would_take).sum(0)
        outbids = sum_below((self._outbid_winner * would_take).sum(0))
        values: Array = self.spend + self._take * tricks.against_all() + ties + outbids
        return values

    def softmax(self, logits: Array) -> Array:
        """Return mixes over the cards in hand."""
        return softmax((logits - 1e6 * (1 - self.legal)).swapaxes(1, 2)).swapaxes(1, 2) * self.legal

    def solve(self, steps: int) -> Array:
        """Move the first guess toward an equilibrium, by gradient descent on the regrets.

        Regret matching goes round in circles in these games, or drifts away from the guess. The
        descent is on the square roots of the probabilities, so that none becomes negative. As in
        Adam, it uses momentum and scales each step by the usual size of that card's gradient.
        """
        usual_payoff = sum_cards(np.abs(self._take) * self.legal) / sum_cards(self.legal)
        small_regret = _SMALL_REGRET * (usual_payoff + 0.1)
        mixes = self.first_guess
        roots, velocity, squares = np.sqrt(mixes), np.zeros_like(mixes), np.zeros_like(mixes)
        for step in range(steps):
            gradient = self._regret_gradient(mixes, small_regret) * roots
            velocity = _MOMENTUM * velocity + (1 - _MOMENTUM) * gradient
            squares += gradient * gradient
            step_size = _FIRST_STEP_SIZE * (1 - step / steps)
            roots = roots - step_size * velocity / np.sqrt(squares / (step + 1) + 1e-14)
            roots /= np.sqrt(sum_cards(roots * roots))
            mixes = roots * roots
        return mixes

    def _regret_gradient(self, mixes: Array, small_regret: Array) -> Array:
        """Differentiate a loss that is zero at an equilibrium: the sum of each seat's regret.

        A seat's regret is the norm of what its better cards would gain over its mix. The gradient
        leaves out the payoffs that depend on one opponent, because they change it very little.
        """
        tricks = TrickProbabilities(mixes, self.positions.discard)
        values = self.action_values(mixes, tricks)
        gains = (values - sum_cards(values * mixes)) * self.legal
        regrets = np.maximum(gains, 0)
        weights = regrets / (np.sqrt(sum_cards(regrets * regrets)) + small_regret)
        total = sum_cards(weights)
        gradient = tricks.gradient((weights - total * mixes) * self._take) - total * gains
        centred: Array = gradient - sum_cards(gradient * mixes)
        return centred


def sum_cards(values: Array) -> Array:
    """Along the first axis, NumPy always adds in order. So all processors agree."""
    sums: Array = values.swapaxes(0, 1).copy().sum(0)[:, None]
    return sums
