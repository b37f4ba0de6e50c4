"""One iteration of training, with its settings, and checkpoints of a run."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from gops.bots._champion.features import Positions
from gops.errors import GopsError
from gops.training.champion.networks import Networks
from gops.training.champion.rollout import collect, concatenate
from gops.training.champion.update import Updater
from gops.training.champion.vector_env import training_games

_WARMUP_ITERATIONS = 10
_CHECKPOINT_VERSION = 1
_LOAD_ERRORS = (OSError, EOFError, LookupError, TypeError, RuntimeError, pickle.UnpicklingError)


class TrainingConfig(NamedTuple):
    """The defaults are the settings for the shipped networks."""

    seat_counts: tuple[int, ...] = (3, 3, 4, 4, 5, 6, 7)
    """An iteration plays one rollout for each item. A small table is the hardest to defend."""
    games_per_rollout: int = 192
    learning_rate: float = 0.0015
    start_games: Callable[[np.random.Generator, int, int], Positions] = training_games
    """Takes a generator, a number of games and a number of seats."""


class Trainer:
    """Trains `model` in place, against itself or against copies of a frozen `champion`."""

    def __init__(
        self,
        model: Networks,
        config: TrainingConfig,
        rng: np.random.Generator,
        champion: Networks | None = None,
    ) -> None:
        torch.set_num_threads(1)  # the networks are too small to gain from more
        torch.set_flush_denormal(True)  # products of tiny probabilities would be very slow
        self.model, self._config, self._rng, self._champion = model, config, rng, champion
        self._updater = Updater(model, rng)
        self.iterations = 0

    @property
    def games_played(self) -> int:
        return self.iterations * len(self._config.seat_counts) * self._config.games_per_rollout

    def iterate(self, progress: float) -> None:
        """Play games and learn from them. `progress` goes from 0 to 1 during the training."""
        config, rng = self._config, self._rng
        self.iterations += 1
        warmup = self.iterations / _WARMUP_ITERATIONS
        learning_rate = config.learning_rate * min(1 - progress, warmup)
        starts = [config.start_games(rng, config.games_per_rollout, n) for n in config.seat_counts]
        rollouts = [collect(rng, games, self.model, self._champion) for games in starts]
        self._updater.update_value(concatenate([each for each, _ in rollouts]), learning_rate)
        self._updater.update_turn(concatenate([each for _, each in rollouts]), learning_rate)

    def save_checkpoint(self, path: Path) -> None:
        checkpoint = {
            "version": _CHECKPOINT_VERSION,
            "iterations": self.iterations,
            "rng": self._rng.bit_generator.state,
            "networks": [each.state_dict() for each in self.model],
            "optimizers": [each.state_dict() for each in self._updater.optimizers],
        }
        partial = path.with_name(path.name + ".partial")
        torch.save(checkpoint, partial)
        partial.replace(path)

    def load_checkpoint(self, path: Path) -> None:
        try:
            checkpoint = torch.load(path)
            if checkpoint["version"] > _CHECKPOINT_VERSION:
                raise GopsError(f"{path} is from a newer gops; upgrade gops")
            self.iterations = checkpoint["iterations"]
            self._rng.bit_generator.state = checkpoint["rng"]
            for module, state in zip(self.model, checkpoint["networks"], strict=True):
                module.load_state_dict(state)
            optimizers = self._updater.optimizers
            for optimizer, state in zip(optimizers, checkpoint["optimizers"], strict=True):
                optimizer.load_state_dict(state)
        except _LOAD_ERRORS:
            raise GopsError(
                f"{path} is damaged or is not a checkpoint; give --checkpoint a new file name"
            ) from None
