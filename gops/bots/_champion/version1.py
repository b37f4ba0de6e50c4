"""`champion version=1` with three or more seats, in which one network gives the mix directly.

A tournament that began with this play must finish with it, so its bids must never change.
"""

from math import fsum, sqrt

import numpy as np

from gops.bots._champion import network
from gops.bots._champion.features import Array, score_spreads, turn_inputs
from gops.bots._champion.multiplayer import MATCH_NOISE, MultiplayerTurn
from gops.bots._champion.opponent_model import Habits
from gops.game.state import View

_MIN_CONFIDENCE = 0.03
_ENTROPY_COEF = 0.004  # its value at the end of this version's training


class Version1Turn(MultiplayerTurn):
    data = network.DATA.with_name("networks_v1.npz")

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._rng = view.rng
        if self.is_decided:
            noise = np.array([MATCH_NOISE * sum(view.rules.suit)], np.float32)
            self._contest = self._contest._replace(match_noise=noise)
        inputs = turn_inputs(self._contest.from_seats(len(view.hands)))
        self._logits = np.take_along_axis(network.run("policy", inputs, self.data), self._cards, 1)

    def safe_mixes(self) -> Array:
        return network.softmax(self._logits)

    def strong_mixes(self, habits: Habits) -> Array:
        return self.safe_mixes()[1:]

    def adapted_mix(self, habits: Habits, their_mixes: Array) -> Array:
        logits = self._logits[0]
        exploitable = fsum(habits.exploitable.tolist()) / len(their_mixes)
        confidence = exploitable * exploitable * min((exploitable - 0.4) / 0.15, 1)
        if confidence >= _MIN_CONFIDENCE:
            best_response = self._as_logits(self.action_values(their_mixes, self._rng))
            logits = logits + confidence / 2 * (best_response - logits)
        return network.softmax(logits)

    def _as_logits(self, values: Array) -> Array:
        """Convert action values to logits, on the scale that training used."""
        game_spread, contest_spread = score_spreads(self._contest)
        best = float(values.max())
        outcome_deviation = sqrt(max(best * (1 - best), 0)) + 0.02
        scale = float(contest_spread[0] / game_spread[0]) / outcome_deviation
        return values * (scale / _ENTROPY_COEF)
