"""Turns beliefs about every seat into each seat's mix, with three or more seats.

The beliefs come only from bids that all have seen. So one champion can work out what another would
bid, and can recognise it. Arrays are indexed by seat, card and game, as in `TurnGame`.
"""

from collections.abc import Callable

import numpy as np

from gops.bots._champion.network import points_left
from gops.bots._champion.turn_game import TrickProbabilities, TurnGame, sum_below, sum_cards
from gops.game.rules import KING
from gops.solver.win_model import Array

STYLE_PRIORS = (
    0.1,  # a champion bids the mix that this module gives its seat
    0.16,  # a safe player bids the safe mix
    0.04,  # a reader knows the champions' mixes, and makes the best reply
    0.3,  # a learner bids as policies that are trained by self-play do, on average
    0.17,  # an outbidder expects habits, and takes the stake from them if it is worth the card
)
_LAPSES = (0.03, 0.03, 0.03, 0.06, 0.1)  # for each style, the chance of a random bid
_TEMPERATURE, _READER_TEMPERATURE, _OUTBIDDER_TEMPERATURE = 0.006, 0.01, 0.04
_EXTRA_CARD_VALUE = 0.25  # a card in hand is worth this much more against weak opponents
_THREAT_WEIGHTS = {3: 1, 4: 1.25, 5: 0.75, 6: 0.6, 7: 0.5}  # by seats
_SAFE_AT, _BOLD_AT = 0.6, 0.33  # the threats at which it is wholly safe, and wholly bold


def respond(
    game: TurnGame,
    safe: Array,
    habits: Array,
    beliefs: Array,
    learner: Callable[[Array], Array],
    is_first_turn: bool,
) -> tuple[Array, Array]:
    """Return the mix of a champion in each seat, and the mixes of each style.

    `beliefs` has the chance of each style. With the remaining chance, a seat bids by `habits`.
    """
    seats, even = len(safe), game.legal / sum_cards(game.legal)
    logits = 2 * learner(game.inputs)[:, :KING].reshape(-1, seats, KING).transpose(1, 2, 0)
    learnt, outbids = game.softmax(logits), _outbid(game, (habits + even) / 2)
    sharp = habits * habits / sum_cards(habits * habits)  # its likeliest habit is usually right
    no_style, expected = 1 - beliefs.cumsum(0)[-1], (safe, safe, safe, learnt, outbids)
    predicted = no_style * sharp
    for belief, mix, lapse in zip(beliefs, expected, _LAPSES, strict=True):
        predicted += belief * (mix + lapse * (even - mix))

    # A reader would beat a bold mix, and two bold champions would bid alike and cancel.
    champion, _, reader, _, outbidder = beliefs
    threat = _of_others(champion + reader) * _THREAT_WEIGHTS[seats]
    boldness = np.clip((_SAFE_AT - threat) / (_SAFE_AT - _BOLD_AT), 0, 1) * (not is_first_turn)
    weakness = _of_others(outbidder + no_style) / (seats - 1)
    payoffs = game.action_values(predicted) + _EXTRA_CARD_VALUE * weakness * game.spend
    weights = game.softmax(payoffs * boldness / _TEMPERATURE) * (safe + boldness * learnt)
    mixes = np.where(boldness, weights / sum_cards(weights), safe)

    replies = game.softmax(game.action_values(mixes) / _READER_TEMPERATURE)
    styles = np.array([mixes, safe, replies, learnt, outbids])
    return mixes, styles + np.reshape(_LAPSES, (-1, 1, 1, 1)) * (even - styles)


def _of_others(chances: Array) -> Array:
    sums: Array = chances.cumsum(0)[-1] - chances
    return sums


def _outbid(game: TurnGame, expected: Array) -> Array:
    """A card costs the later prize that it could win against the other seats' cards."""
    positions, below = game.positions, sum_below(game.legal)
    held = sum_cards(game.legal)
    strength = (below.sum(0) - below) / (held * (len(below) - 1))
    later = (points_left(positions) - positions.stake) / (held - 1)
    takes = TrickProbabilities(expected, positions.discard).against_all()
    gains = positions.stake * takes - later * strength * strength
    return game.softmax(gains * 2 / (positions.stake + later) / _OUTBIDDER_TEMPERATURE)
