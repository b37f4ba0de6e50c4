"""The exact chance that a card takes the stake, given each seat's mix.

A card takes the stake if each opponent either bids lower, or bids higher and is cancelled by a tie.
So the opponents split into groups: a group of one bids lower, and a larger group all bid the same
higher card. The chance is a sum over all the ways to split them.

Arrays are indexed by seat, card and game, or by subset, card and game. A subset is a bit mask of
seats.
"""

from functools import cache

import numpy as np

from gops.bots._champion.features import Array

# By the size of the group. Four equal bids also count as two pairs, in three ways, and so on. These
# weights remove that double counting, by inclusion and exclusion.
_TIE_WEIGHTS = (0, 0, 1, 1, -2, -9, 6, 0)


class TrickProbabilities:
    def __init__(self, mixes: Array, discard: Array) -> None:
        """`discard` has the tie rule of each game. Under that rule, a tie cancels no bid."""
        self._mixes, seats = mixes, len(mixes)
        self._singles = 1 << np.arange(seats)
        self._tie_weights = _tie_weights(seats, mixes.dtype) * ~discard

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
def _tie_weights(seats: int, dtype: np.dtype) -> Array:
    weights = [_TIE_WEIGHTS[subset.bit_count()] for subset in range(1 << seats)]
    return np.array(weights, dtype)[:, None, None]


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
