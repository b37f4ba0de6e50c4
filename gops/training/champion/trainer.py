"""One iteration of training, with the schedules for the learning rate and the entropy bonus."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from gops.bots._champion.features import MIN_NETWORK_SEATS, Positions
from gops.game.rules import MAX_SEATS
from gops.training.champion.networks import ActorCritic
from gops.training.champion.rollout import collect, concatenate
from gops.training.champion.update import Updater
from gops.training.champion.vector_env import training_games

_WARMUP_ITERATIONS = 10
_FINAL_ENTROPY_SHARE = 0.15


class TrainingConfig(NamedTuple):
    """The defaults are the settings for the shipped networks."""

    seat_counts: tuple[int, ...] = tuple(range(MIN_NETWORK_SEATS, MAX_SEATS + 1))
    """An iteration plays one rollout for each item."""
    games_per_rollout: int = 128
    learning_rate: float = 0.001
    entropy_coef: float = 0.025
    """The weight of the entropy bonus at the start. It falls during training."""
    start_games: Callable[[np.random.Generator, int, int], Positions] = training_games
    """Takes a generator, a number of games and a number of seats."""


class Trainer:
    """Trains `model` in place, against itself or against copies of a frozen `opponent`."""

    def __init__(
        self,
        model: ActorCritic,
        config: TrainingConfig,
        rng: np.random.Generator,
        opponent: ActorCritic | None = None,
    ) -> None:
        torch.set_num_threads(1)  # the networks are too small to gain from more
        self.model, self._config, self._rng, self._opponent = model, config, rng, opponent
        self._updater = Updater(model, rng)
        self.iterations = 0

    @property
    def games_played(self) -> int:
        return self.iterations * len(self._config.seat_counts) * self._config.games_per_rollout

    def iterate(self, progress: float) -> None:
        """Play games and learn from them. `progress` goes from 0 to 1 during the training."""
        config, rng = self._config, self._rng
        self.iterations += 1
        remaining = 1 - progress
        learning_rate = config.learning_rate * min(remaining, self.iterations / _WARMUP_ITERATIONS)
        entropy_share = _FINAL_ENTROPY_SHARE + (1 - _FINAL_ENTROPY_SHARE) * remaining**2
        starts = [config.start_games(rng, config.games_per_rollout, n) for n in config.seat_counts]
        rollouts = [collect(rng, games, self.model, self._opponent) for games in starts]
        value_batch = concatenate([values for values, _ in rollouts])
        policy_batch = concatenate([policies for _, policies in rollouts])
        self._updater.update_value(value_batch, learning_rate)
        self._updater.update_policy(
            policy_batch, learning_rate, config.entropy_coef * entropy_share
        )
