"""The rules of a turn, applied to many positions at once. A test checks them against `State`.

A card is given by its index, so the ace is 0.
"""

import numpy as np

from gops.bots._champion.features import Array, Positions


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
