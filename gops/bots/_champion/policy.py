"""Chooses `champion`'s mix for a turn.

`MultiplayerTurn` rates a turn with three or more seats, using the networks. At any table,
`AdaptivePolicy` moves from the safe mix toward a best response, as far as its model is confident.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from math import fsum, sqrt
from operator import contains
from random import Random
from typing import Any

import numpy as np

from gops.bots import _two_player
from gops.bots._champion import network
from gops.bots._champion.network import (
    Positions,
    final_points,
    for_points_if_decided,
    is_decided,
    play,
    value_inputs,
)
from gops.bots._champion.opponent_model import OpponentModel
from gops.bots._champion.response import STYLE_PRIORS, respond
from gops.bots._champion.turn_game import SEARCH_STEPS, TrickProbabilities, TurnGame
from gops.game.rules import KING, Card, Turn, card_set
from gops.game.state import State, View
from gops.solver.matrix_game import solve_matrix
from gops.solver.win_model import Array

MATCH_NOISE = 0.11  # as a share of a game's points, with one game left
_MAX_GAMES_LEFT = 4  # training covers matches with up to this many games left
_POSITION_BUDGET = {3: 110, 4: 100, 5: 85, 6: 72, 7: 60}  # positions to evaluate, by seats
_MIN_CONFIDENCE = 0.03  # a lower confidence would hardly change the mix
_MAX_CONFIDENCE = 0.9  # with two players; this limits the loss to a faked habit
_STRONG_TEMPERATURE = 0.02  # the chance of winning that a strong player may lose on one bid
_GAMES_REPLAYED = 3


class MultiplayerTurn:
    """A mix here has a probability for each card in a seat's hand. My seat is 0."""

    def __init__(self, view: View) -> None:
        self._state = state = view.state
        head_start, match_noise = _summarise_match(view)
        self._shift = KING - state.rules.cards
        self._cards = np.add(state.hands, self._shift - 1)
        hands = [card_set(hand) >> 1 << self._shift for hand in state.hands]
        points, prizes = np.add(state.scores, head_start), card_set(state.prizes_left) >> 1
        discard = state.rules.ties == "discard"
        self.position = _one_position(hands, points, prizes, state.stake, match_noise, discard)
        self.is_decided = bool(is_decided(self.position)[0])
        self._contest = for_points_if_decided(self.position)

    @cached_property
    def _solved(self) -> tuple[TurnGame, Array, Array]:
        """The turn's game, its mixes, and the seat in those of each seat here.

        It starts from the same seat whoever asks, so all champions at a table share one search.
        """
        hands, points, *shared = (column[0].tolist() for column in self.position)
        seats = [(hand, each - min(points)) for hand, each in zip(hands, points, strict=True)]
        first = min(range(len(seats)), key=lambda seat: seats[seat:] + seats[:seat])
        game, mixes = _search(*zip(*seats[first:], *seats[:first], strict=True), *shared)
        return game, mixes, (np.arange(len(seats)) - first) % len(seats)

    def safe_mixes(self) -> Array:
        """Return each seat's mix, near an equilibrium of this turn."""
        _, mixes, order = self._solved
        return np.take_along_axis(mixes[order], self._cards, 1)

    def adapted_mix(self, model: OpponentModel) -> Array:
        """Return my mix, and tell `model` how each style would bid from each seat."""
        game, safe, order = self._solved
        habits = np.zeros(game.legal.shape)
        habits[order[:, None], self._cards, 0] = model.habits(self._state)[0]
        beliefs = model.style_beliefs[:, order.argsort(), None, None]
        learner = partial(network.run, "learner")
        mixes, styles = respond(game, safe[..., None], habits, beliefs, learner, model.is_new)
        model.predict(styles[:, order[:, None], self._cards, 0])
        mine: Array = mixes[order[0], self._cards[0], 0]
        return mine

    def win_probability(self) -> float:
        """Estimate my chance of winning, if everyone plays well."""
        if self.is_decided:
            return float(self.position.points.argmax() == 0)
        hands, mixes = self._state.hands, self.safe_mixes()
        count, samples = len(hands[0]) * (100 // len(hands)), []
        for first in range(len(hands)):  # every seat gets the same random numbers, so luck cancels
            rotated = hands[first:] + hands[:first], np.roll(mixes, -first, 0)
            for bids in _sample_bids(*rotated, count, Random(0)):
                samples.append(bids[-first:] + bids[:-first])
        values = self._values_after(play(*self._repeat_for(samples)), len(hands))
        return fsum(values[:, 0].tolist()) / fsum(values.ravel().tolist())

    def action_values(self, mixes: Array, rng: Random) -> Array:
        """Return my chance of winning after each of my cards, if the opponents bid by `mixes`.

        Who takes the stake matters most, so its chance is computed exactly. Only the cards that
        the opponents spend are sampled.
        """
        hand, *hands = self._state.hands
        sample_count = _POSITION_BUDGET[1 + len(hands)] // len(hand) // 2
        samples = _sample_bids(hands, mixes, sample_count, rng)
        before, bids = self._repeat_for([(card, *bids) for bids in samples for card in hand])
        after = _won_and_lost(before, bids)
        sums = self._values_after(after, 1).reshape(2, len(samples), -1).cumsum(1)[:, -1]
        by_card = np.zeros((len(self._cards), KING))
        np.put_along_axis(by_card[1:], self._cards[1:], mixes, 1)
        tricks = TrickProbabilities(by_card[..., None], self.position.discard)
        takes_stake = tricks.against_all()[0, self._cards[0], 0]
        values: Array = (takes_stake * sums[0] + (1 - takes_stake) * sums[1]) / len(samples)
        return values

    def _repeat_for(self, samples: Sequence[tuple[Card, ...]]) -> tuple[Positions, Array]:
        """Return this position once for each set of bids, and the bids as card indices."""
        return self._contest.rows(np.zeros(len(samples), int)), np.add(samples, self._shift - 1)

    def _values_after(self, after: Positions, seats: int) -> Array:
        """Return the chance that each of the first seats wins, once this turn has been played."""
        hand_size = len(self._state.hands[0])
        if hand_size <= 2:
            points = final_points(after) if hand_size == 2 else after.points
            return network.softmax(points / np.maximum(after.match_noise[:, None], 0.01))[:, :seats]
        inputs = value_inputs(after.from_seats(seats))
        logits = network.run("value", inputs.reshape(-1, hand_size, inputs.shape[1]))
        return network.softmax(logits * [1, 0])[..., 0].reshape(-1, seats)


def _one_position(*fields: Any) -> Positions:
    """Make a single row from a value for each field of `Positions`."""
    dtypes = (int, np.float32, int, np.float32, np.float32, bool)
    return Positions(*(np.array([each], dtype) for each, dtype in zip(fields, dtypes, strict=True)))


@lru_cache(maxsize=4)
def _search(hands: tuple[int, ...], *other_fields: Any) -> tuple[TurnGame, Array]:
    game = TurnGame(_one_position(hands, *other_fields), partial(network.run, "turn"))
    mixes = game.solve(SEARCH_STEPS[len(hands)])[..., 0].astype(np.float64)
    return game, mixes / mixes.cumsum(1)[:, -1:]


def _won_and_lost(before: Positions, bids: Array) -> Positions:
    """Play each set of bids twice: first as if I take the stake, and then as if I do not."""
    after, won = play(before, bids), before.points.copy()
    won[:, 0] += before.stake
    opponents = before._replace(hands=before.hands[:, 1:], points=before.points[:, 1:])
    without_me, took = play(opponents, bids[:, 1:]), after.points[:, 0] == won[:, 0]
    lost = before.points.copy()
    lost[:, 1:] = np.where(took[:, None], without_me.points, after.points[:, 1:])
    taken = after._replace(points=won, stake=after.stake * 0)
    missed = after._replace(points=lost, stake=np.where(took, without_me.stake, after.stake))
    return Positions(*map(np.concatenate, zip(taken, missed, strict=True)))


def _summarise_match(view: View) -> tuple[list[int], float]:
    """Return a head start for each seat, and the `match_noise` of the games after this one."""
    totals = view.totals
    if view.target is None:
        return list(totals), 0.0
    game_points, share = sum(view.rules.suit), 1.25 / len(totals)
    leader = max(map(sum, zip(totals, view.scores, strict=True)))
    points_to_go = view.target - leader - share * (view.stake + sum(view.prizes_left))
    games = max(0, points_to_go / (share * game_points))
    shrink = sqrt(_MAX_GAMES_LEFT / max(games, _MAX_GAMES_LEFT))
    head_start = [round((total - totals[0]) * shrink) for total in totals]
    return head_start, MATCH_NOISE * game_points * sqrt(games) * shrink


def _sample_bids(
    hands: Sequence[Sequence[Card]], mixes: Array, count: int, rng: Random
) -> list[tuple[Card, ...]]:
    """Draw sets of bids by systematic sampling, which has less variance than independent draws."""
    bids = []
    for hand, mix in zip(hands, mixes, strict=True):
        cumulative = mix.cumsum()
        quantiles = (np.arange(count) + rng.random()) * (cumulative[-1] / count)
        places = cumulative[:-1].searchsorted(quantiles).tolist()
        places.sort(key=lambda _: rng.random())
        bids.append([hand[place] for place in places])
    return list(zip(*bids, strict=True))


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
        # With more than two, it also follows its own seat, to know what the others make of it.
        model = (range(1, 2),) if seats == 2 else (range(seats), STYLE_PRIORS)
        self._opponents = OpponentModel(*model)
        for game in (*view.past_games[-_GAMES_REPLAYED:], view.history):
            state = State.new(seats, rules.cards, rules.ties)
            for turn in game[: rules.cards - 1]:
                state = state.turn_up(turn.prize)
                self._respond(state.view(0, seed=0))
                self._opponents.observe(turn)
                state = state.play(turn.bids)

    def _respond(self, view: View) -> list[float]:
        if len(view.hands) == 2:
            return self._two_player_mix(view)
        mix: list[float] = MultiplayerTurn(view).adapted_mix(self._opponents).tolist()
        return mix

    def _two_player_mix(self, view: View) -> list[float]:
        """Return a restricted Nash response.

        The opponent is assumed to follow its habits with the chance `confidence`, and otherwise to
        play a best response.
        """
        matrix = np.array(_two_player.payoffs(view))
        _, mine, theirs = solve_matrix(matrix.tolist())
        # Strong players differ, so any bid that loses little counts as strong.
        near_best = network.softmax((matrix.T * mine).cumsum(1)[:, -1] / -_STRONG_TEMPERATURE)
        habits, (exploitable,) = self._opponents.habits(view.state)
        self._opponents.predict((near_best + theirs)[None, None] / 2)
        confidence = _MAX_CONFIDENCE * exploitable * exploitable
        if confidence < _MIN_CONFIDENCE:
            return mine
        expected = (matrix * habits).cumsum(1)[:, -1:]
        return solve_matrix((confidence * expected + (1 - confidence) * matrix).tolist())[1]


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
