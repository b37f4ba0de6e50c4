"""A player that is trained to beat a table of frozen champions.

It has `champion`'s kind of networks. It is told the champions' mixes, and it bids the card that it
rates best against them. At an equilibrium, one rival cannot win more than a fair share. So the
rival's gain shows how far `champion` is from an equilibrium.
"""

import time
from random import Random

import numpy as np

from gops.bots._champion.multiplayer import MultiplayerTurn
from gops.bots._champion.turn_game import TurnGame
from gops.bots._champion.vector_rules import play
from gops.bots.champion import Champion
from gops.game.rules import Card, Rules
from gops.game.state import State
from gops.training.champion import vector_env
from gops.training.champion.networks import Networks
from gops.training.champion.rollout import champion_mixes, sample_bids, with_best_response
from gops.training.champion.trainer import Trainer, TrainingConfig

_ROLLOUTS = 3
_GAMES_AT_ONCE = 200
_FINE_TUNING_RATE = 0.0004  # a copy would lose much of its skill at the full learning rate


class Rival:
    """It has seat 0, and trains only on single games under the standard rules."""

    def __init__(self, seats: int, rng: np.random.Generator, from_scratch: bool) -> None:
        self._seats, self._champion = seats, Networks.load()
        self._model = Networks.random(rng) if from_scratch else Networks.load()
        training_rng, self._test_rng = rng.spawn(2)
        config = TrainingConfig(
            seat_counts=(seats,) * _ROLLOUTS,
            start_games=lambda _, count, seats: vector_env.new_games(count, seats, Rules()),
        )
        if not from_scratch:
            config = config._replace(learning_rate=_FINE_TUNING_RATE)
        self.trainer = Trainer(self._model, config, training_rng, self._champion)
        self.seconds_trained = 0.0

    def train(self, until: float, total: float) -> None:
        """Train until `until` CPU-seconds are used, on a schedule that ends at `total`."""
        while self.seconds_trained < until:
            began = time.process_time()
            self.trainer.iterate(self.seconds_trained / total)
            self.seconds_trained += time.process_time() - began

    def test(self, games: int) -> list[float]:
        """Return its share of the win in each of many new games, against `adapt: false`."""
        counts = np.diff([*range(0, games, _GAMES_AT_ONCE), games])
        return [share for count in counts for share in self._play_together(count)]

    def _play_together(self, count: int) -> list[float]:
        games = vector_env.new_games(count, self._seats, Rules())
        while not vector_env.is_last_turn(games):
            games = vector_env.turn_up_random(self._test_rng, games)
            turn = TurnGame(games, self._model.turn.run)
            mixes = with_best_response(turn, champion_mixes(games, self._champion))
            games = play(games, sample_bids(self._test_rng, mixes))
        shares: list[float] = vector_env.rewards(games)[:, 0].tolist()
        return shares

    def gain_from_adapting(self) -> float:
        """Return how much more it wins in one new game if the champions adapt.

        The game is played twice with the same random numbers, so that most luck cancels.
        """
        seed = int(self._test_rng.integers(2**32))
        return self.play_bots(seed, adapt=True) - self.play_bots(seed, adapt=False)

    def play_bots(self, seed: int, adapt: bool) -> float:
        """Play one game against the real bots, and return its share of the win."""
        rng, state = Random(seed), State.new(self._seats)
        champions = [Champion(adapt) for _ in range(1, self._seats)]
        while not state.over:
            state = state.turn_up(rng.choice(state.prizes_left))
            mixes = [bot.mix(state.view(seat)) for seat, bot in enumerate(champions, 1)]
            bids = [rng.choices(list(mix), list(mix.values()))[0] for mix in mixes]
            state = state.play([self._best_card(state, mixes), *bids])
        return (0 in state.winners) / len(state.winners)

    def _best_card(self, state: State, their_mixes: list[dict[Card, float]]) -> Card:
        turn = MultiplayerTurn(state.view(0))
        mixes = turn.over_all_cards(np.array([list(mix.values()) for mix in their_mixes]))
        best = with_best_response(TurnGame(turn.position, self._model.turn.run), mixes)[0]
        return int(best.argmax()) + 1
