"""The card that `hint` names: a draw from `champion`'s mix, as the likeliest is easy to beat."""

from collections.abc import Iterator
from typing import NamedTuple

from gops.bots.champion import Champion
from gops.game.contest import Result, Setup
from gops.game.rules import Card, PublicState
from gops.game.seeds import derive_seeds
from gops.game.state import Seat, State, View, new_view, public_state


class Hint(NamedTuple):
    card: Card
    mix: dict[Card, float]


def positions(result: Result, setup: Setup) -> Iterator[tuple[State, PublicState]]:
    """Yield the position before each turn's bids, and what every seat was shown of it."""
    for played, game in enumerate(result.games):
        state = setup.start(len(result.players))
        for number, (prize, _, bids, _) in enumerate(game.plain_turns):
            state = state.turn_up(prize)
            yield state, (prize, state.pot, game.plain_turns[:number], result.games[:played])
            state = state.play(bids)


class Hints:
    """Shows `champion` each turn of one seat, once and in order, whenever it is asked.

    So a turn's hint is the same at the prompt, after `gops resume` and in a review.
    """

    def __init__(self, contest: Result, setup: Setup, seat: int) -> None:
        seats, seed = len(contest.players), derive_seeds(contest.seed, b"hints")[seat]
        self._setup, self._seat = setup, Seat(seat, setup.start(seats), setup.target, seed)
        self._champion = Champion()
        self._champion.prepare(setup.rules, seats)
        self._given: list[Hint] = []

    def up_to(self, so_far: Result, now: View | None = None) -> list[Hint]:
        """Return the hint for each turn that was played, and for the one that is `now` showing."""
        seat = self._seat
        turns = [(shown, at.hands[seat.index]) for at, shown in positions(so_far, self._setup)]
        turns += [(public_state(now), now.hand)] if now else []
        for shown, hand in turns[len(self._given) :]:
            view = new_view(shown, hand, seat)
            mix = self._champion.mix(view)
            self._given.append(Hint(view.rng.choices(list(mix), list(mix.values()))[0], mix))
        return self._given
