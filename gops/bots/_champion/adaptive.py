"""Moves from the safe mix toward a best response, as far as the opponent model is confident."""

from operator import contains

import numpy as np

from gops.bots._champion.multiplayer import MultiplayerTurn
from gops.bots._champion.network import softmax
from gops.bots._champion.opponent_model import OpponentModel
from gops.bots._two_player import payoffs
from gops.game.rules import Card, Turn
from gops.game.state import State, View
from gops.solver.matrix_game import solve_matrix

_MIN_CONFIDENCE = 0.03  # a lower confidence would hardly change the mix
_MAX_CONFIDENCE = 0.9  # with two players; this limits the loss to a faked habit
_STRONG_TEMPERATURE = 0.02  # the chance of winning that a strong player may lose on one bid
_GAMES_REPLAYED = 3


class AdaptivePolicy:
    """Follows one contest, and gives the chance with which to bid each card."""

    _opponents: OpponentModel

    def __init__(self) -> None:
        self._last: tuple[int, State] | None = None
        """The number of finished games and the position, at the last call of `mix`."""

    def mix(self, view: View) -> dict[Card, float]:
        if self._last and (turn := _turn_between(*self._last, view)):
            self._opponents.observe(turn)
        else:
            self._replay_history(view)
        self._last = len(view.past_games), view.state
        return dict(zip(view.hand, self._respond(view), strict=True))

    def _replay_history(self, view: View) -> None:
        """Rebuild the opponent model, for a view that does not follow the previous one."""
        seats, rules = len(view.hands), view.rules
        self._opponents = OpponentModel(seats)
        for game in (*view.past_games[-_GAMES_REPLAYED:], view.history):
            state = State.new(seats, rules.cards, rules.ties)
            for turn in game[: rules.cards - 1]:
                state = state.turn_up(turn.prize)
                self._respond(state.view(0, seed=0))
                self._opponents.observe(turn)
                state = state.play(turn.bids)

    def _respond(self, view: View) -> list[float]:
        return self._two_player_mix(view) if len(view.hands) == 2 else self._multiplayer_mix(view)

    def _two_player_mix(self, view: View) -> list[float]:
        """Return a restricted Nash response.

        The opponent is assumed to follow its habits with the chance `confidence`, and otherwise to
        play a best response.
        """
        matrix = np.array(payoffs(view))
        _, mine, theirs = solve_matrix(matrix.tolist())
        # Strong players differ, so any bid that loses little counts as strong.
        near_best = softmax((matrix.T * mine).cumsum(1)[:, -1] / -_STRONG_TEMPERATURE)
        habits = self._opponents.habits(view.state)
        self._opponents.predict((near_best + theirs)[None] / 2)
        exploitable = float(habits.exploitable[0])
        confidence = _MAX_CONFIDENCE * exploitable * exploitable
        if confidence < _MIN_CONFIDENCE:
            return mine
        expected = (matrix * habits.mix).cumsum(1)[:, -1:]
        return solve_matrix((confidence * expected + (1 - confidence) * matrix).tolist())[1]

    def _multiplayer_mix(self, view: View) -> list[float]:
        turn, habits = MultiplayerTurn(view), self._opponents.habits(view.state)
        strong_mixes = 0.95 * turn.strong_mixes(habits) + 0.05 / len(view.hand)
        mix: list[float] = turn.adapted_mix(habits, self._opponents.predict(strong_mixes)).tolist()
        return mix


def _turn_between(games: int, last: State, view: View) -> Turn | None:
    """Return the turn that was bid for at `last`, if `view` is the next that offers a choice."""
    new_games, game = len(view.past_games) - games, view.history
    if new_games == 1 and not game:
        game = view.past_games[-1][:-1]
    elif new_games:
        return None
    if not game or game[:-1] != last.history or game[-1].prize != last.prize:
        return None
    held = map(contains, last.hands, game[-1].bids)
    return game[-1] if len(view.hands) == len(last.hands) and all(held) else None
