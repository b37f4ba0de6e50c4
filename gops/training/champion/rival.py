"""A player that is trained to beat a table of frozen champions.

At an equilibrium, one rival cannot win more than a fair share. So the rival's gain shows how far
`champion` is from an equilibrium.
"""

import time

import numpy as np

from gops.bots._champion.features import CARD_MASKS, Array, Positions, policy_inputs
from gops.bots._champion.vector_rules import play
from gops.game.rules import Rules
from gops.training.champion import vector_env
from gops.training.champion.networks import ActorCritic
from gops.training.champion.rollout import sample_bids
from gops.training.champion.trainer import Trainer, TrainingConfig

_ROLLOUTS = 5
_GAMES_AT_ONCE = 1000


class Rival:
    """It has seat 0, and trains only on single games under the standard rules."""

    def __init__(self, seats: int, rng: np.random.Generator, from_scratch: bool) -> None:
        model, champion = ActorCritic.load(), ActorCritic.load()
        if from_scratch:
            model = ActorCritic.random(rng)
        self.model, self._champion, self._seats = model, champion, seats
        training_rng, self._test_rng = rng.spawn(2)
        config = TrainingConfig(
            seat_counts=(seats,) * _ROLLOUTS,
            entropy_coef=0.01,
            start_games=lambda _, count, seats: vector_env.new_games(count, seats, Rules()),
        )
        self.trainer = Trainer(model, config, training_rng, opponent=champion)
        self.seconds_trained = 0.0

    def train(self, until: float, total: float) -> None:
        """Train until `until` CPU-seconds are used, on a schedule that ends at `total`."""
        while self.seconds_trained < until:
            began = time.process_time()
            self.trainer.iterate(self.seconds_trained / total)
            self.seconds_trained += time.process_time() - began

    def test(self, games: int) -> list[float]:
        """Return its share of the win in each of many new games."""
        counts = np.diff([*range(0, games, _GAMES_AT_ONCE), games])
        return [share for count in counts for share in self._play(count).tolist()]

    def _play(self, count: int) -> Array:
        games = vector_env.new_games(count, self._seats, Rules())
        while not vector_env.is_last_turn(games):
            games = vector_env.turn_up_random(self._test_rng, games)
            inputs = policy_inputs(games.from_seats(self._seats))
            bids = sample_bids(self._test_rng, games, inputs, self._champion)
            bids[:, 0] = self._best_cards(games)
            games = play(games, bids)
        return vector_env.rewards(games)[:, 0]

    def _best_cards(self, games: Positions) -> Array:
        """A best response needs no mixing, so the rival bids its most likely card."""
        legal = CARD_MASKS[games.hands[:, 0]]
        cards: Array = self.model.bid_probabilities(policy_inputs(games), legal).argmax(1)
        return cards
