"""A contest: who plays it, how it is set up, and how it came out."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from gops.errors import InputError
from gops.game.faults import NO_SOURCE, Fault, SourceMap
from gops.game.rules import (
    STANDARD,
    Card,
    Game,
    PublicState,
    Rules,
    check_seats,
    leaders,
    points_left,
)
from gops.game.seeds import deck_order
from gops.game.state import Seat, State, View


class Bot:
    """Subclass this for a bot with a memory. Each seat gets a fresh instance for each contest."""

    def prepare(self, rules: Rules, seats: int) -> None:
        """Get ready for a contest. Raise to refuse a table that this bot cannot play at."""

    def bid(self, view: View) -> Card:
        """Return a card from `view.hand`."""
        raise NotImplementedError


BidFunction: TypeAlias = Callable[[View], Any]
BidRequest: TypeAlias = Callable[[PublicState, tuple[Card, ...]], None]
"""Takes what every seat is shown, and the player's own hand."""

MAX_TARGET = 100_000
_new_state = cache(State.new)


class Player(NamedTuple):
    """What the referee knows of a person or a bot."""

    name: str
    start: Callable[[Seat], BidFunction]
    """Called once a contest. The function that it returns is called for each bid."""
    source_map: SourceMap = NO_SOURCE
    has_constructor: bool = True
    """Whether `start` runs code of the bot's own, which may fail or take too long."""
    request_bid: BidRequest | None = None
    """For a bot in another process: sends it the turn, so that all at a table think at once."""

    def wrapped(self, start: Callable[[Seat], BidFunction]) -> "Player":
        """Return this player behind a wrapper, which decides when the bot itself is asked."""
        return self._replace(start=start, request_bid=None)


class Setup(NamedTuple):
    rules: Rules = STANDARD
    target: int | None = None
    prizes: tuple[Card, ...] | None = None
    """The order for every game, in place of a shuffle."""
    tie_turns: int = 0
    """For this many turns of each game the others copy the first player, to test it on big pots."""

    def check(self, seats: int) -> None:
        check_seats(seats)
        if self.target is not None and not (
            isinstance(self.target, Real) and 1 <= self.target <= MAX_TARGET
        ):
            raise InputError(f"the target must be from 1 to {MAX_TARGET:,}, not {self.target!r}")
        if self.prizes is not None and tuple(sorted(self.prizes)) != self.rules.suit:
            missing = ", ".join(str(card) for card in self.rules.suit if card not in self.prizes)
            raise InputError(
                f"the prizes must list each card from 1 to {self.rules.cards} exactly once"
                + (f"; missing: {missing}" if missing else "")
            )

    def start(self, seats: int) -> State:
        return _new_state(seats, self.rules.cards, self.rules.ties)

    def deck(self, deck_seed: int, game: int) -> Sequence[Card]:
        """Return the order of the prizes for a game of the contest, counting from 0."""
        return self.prizes or deck_order(deck_seed, game, self.rules.cards)


class Result(NamedTuple):
    """A contest, or as much of it as has been played. All is in the order of `players`."""

    seed: int
    players: tuple[str, ...]
    totals: tuple[int, ...]
    games: tuple[Game, ...]
    faults: tuple[Fault, ...] = ()
    complete: bool = True

    @property
    def winners(self) -> tuple[str, ...]:
        if not self.complete:
            return ()
        forfeited = [self.players.index(fault.bot) for fault in self.faults]
        return tuple(self.players[seat] for seat in leaders(self.totals, forfeited))

    def sure_winner(self, setup: Setup) -> int | None:
        """Return the seat that nobody can catch, if the contest is sure to end with this game."""
        second, first = sorted(self.totals)[-2:]
        seat = self.totals.index(first)
        left = points_left(self.games[-1], setup.rules)
        if first - second <= left or first < (setup.target or 0):
            return None
        return None if any(fault.bot == self.players[seat] for fault in self.faults) else seat

    def forfeited_by(self, game: int, turn: int) -> list[int]:
        """Return the seats whose bid on this turn was made for them. Both count from 1."""
        early = [fault for fault in self.faults if (fault.game, fault.turn) <= (game, turn)]
        return [self.players.index(fault.bot) for fault in early]


def unique_names(names: Sequence[str]) -> list[str]:
    """Add a number to each name that occurs more than once."""
    unique: list[str] = []
    for name in names:
        number, candidate = 0, name
        while names.count(name) > 1 and (candidate in names or candidate in unique):
            number += 1
            candidate = f"{name} {number}"
        unique.append(candidate)
    return unique
