"""A game's position: `State` for the whole table, and `View` for one player.

They share a module because each returns the other, in `State.view` and `View.state`.
"""

from collections.abc import Iterable
from operator import add, attrgetter
from random import Random
from typing import TYPE_CHECKING, Any

from gops.errors import InputError
from gops.game.rules import (
    CARDS_IN,
    KING,
    MIN_SEATS,
    Card,
    CardSet,
    PlainTurn,
    PublicState,
    Rules,
    Ties,
    Turn,
    check_seats,
    checked_bids,
    full_suit,
    leaders,
    rotated,
    rotated_turns,
    settle_turn,
    whole_number,
)


class State:
    """A position, in the order of the seats. It never changes, and holds no deck order.

    Two are equal when the position is the same, however it came about.
    """

    __slots__ = ("_hands", "_held", "_left", "_pot", "_prize", "_rules", "_scores", "_turns")

    def __init__(
        self,
        rules: Rules,
        prize: Card | None,
        pot: int,
        held: tuple[CardSet, ...],
        scores: tuple[int, ...],
        left: CardSet,
        turns: tuple[PlainTurn, ...],
    ) -> None:
        """This checks nothing, and is not part of the public API. Use `State.new`."""
        self._rules, self._prize, self._pot, self._held = rules, prize, pot, held
        self._scores, self._left, self._turns = scores, left, turns
        self._hands: tuple[tuple[Card, ...], ...] | None = None

    @staticmethod
    def new(seats: int = MIN_SEATS, cards: int = KING, ties: Ties = "carry") -> "State":
        """Return a game's start, with no prize showing."""
        check_seats(seats)
        rules, suit = Rules(cards, ties), full_suit(cards)
        return State(rules, None, 0, (suit,) * seats, (0,) * seats, suit, ())

    @property
    def prize(self) -> Card | None:
        """The prize that is showing, or None between turns."""
        return self._prize

    @property
    def pot(self) -> int:
        """The points carried by ties."""
        return self._pot

    @property
    def stake(self) -> int:
        """The prize that is showing, plus the pot."""
        return (self._prize or 0) + self._pot

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Everyone's cards, lowest first."""
        if self._hands is None:
            self._hands = tuple([CARDS_IN[hand] for hand in self._held])
        return self._hands

    @property
    def scores(self) -> tuple[int, ...]:
        return self._scores

    @property
    def prizes_left(self) -> tuple[Card, ...]:
        """The prizes still face down, lowest first."""
        return CARDS_IN[self._left]

    @property
    def history(self) -> tuple[Turn, ...]:
        return tuple(map(Turn._make, self._turns))

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def over(self) -> bool:
        return not self._left and self._prize is None

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that are level at the top. There are none until the game is over."""
        return tuple(leaders(self._scores)) if self.over else ()

    def turn_up(self, prize: Card) -> "State":
        """Show one of `prizes_left`."""
        if self._prize:
            raise InputError(f"the {self._prize} is already showing; call play first")
        card = whole_number(prize)
        if card is None or card not in self.prizes_left:
            raise self._error(f"the prize must be one of {self.prizes_left}, not {prize!r}")
        left = self._left - (1 << card)
        return State(self._rules, card, self._pot, self._held, self._scores, left, self._turns)

    def play(self, bids: Iterable[Card]) -> "State":
        """Spend one card from each hand, and settle the stake."""
        if self._prize is None:
            raise self._error("no prize is showing; call turn_up first")
        bids, held = checked_bids(bids, self._held)
        scores = list(self._scores)
        turn, pot = settle_turn(self._prize, self._pot, bids, scores, self._rules.ties)
        return State(self._rules, None, pot, held, tuple(scores), self._left, (*self._turns, turn))

    def view(self, seat: int, seed: int | None = None) -> "View":
        """Return what a seat is shown. `seed` is for its `rng`."""
        index, count = whole_number(seat), len(self._held)
        if index is None or not 0 <= index < count:
            raise InputError(f"the seat must be from 0 to {count - 1}, not {seat!r}")
        if seed is not None and whole_number(seed) is None:
            raise InputError(f"the seed must be a whole number, not {seed!r}")
        if self._prize is None:
            raise self._error("no prize is showing; call turn_up first")
        return view_of_state(self, Seat(index, self, None, whole_number(seed)))

    def _error(self, reason: str) -> InputError:
        return InputError("the game is over; start another with State.new" if self.over else reason)

    def _key(self) -> tuple[Any, ...]:
        # The hash of None can differ between processes, so 0 stands for no prize.
        return self._prize or 0, self._pot, self._held, self._scores, self._left

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and (self._key(), self.rules) == (other._key(), other.rules)

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = ("prize", "pot", "hands", "scores", "prizes_left")
        return f"State({', '.join(f'{name}={getattr(self, name)}' for name in shown)})"


class Seat:
    """What stays the same for one player through a contest, and a cache for its views."""

    __slots__ = ("index", "last_state", "past_games", "rng", "seed", "start", "target", "totals")

    def __init__(self, index: int, start: State, target: int | None, seed: int | None) -> None:
        self.index, self.start, self.target, self.seed = index, start, target, seed
        self.rng: Random | None = None
        self.last_state: tuple[int, State] | None = None
        """The last `View.state` that was asked for, after the number of games before it."""
        self.past_games: tuple[tuple[Turn, ...], ...] = ()
        self.totals: tuple[tuple[int, ...], ...] = ()
        """The match's totals before each game."""


class View:
    """All that a player may know when it bids. Index 0 is always that player.

    A View never changes. Most attributes are computed only when they are asked for.
    """

    __slots__ = ("_hand", "_prize", "_public", "_seat")
    _hand: tuple[Card, ...]
    _prize: Card
    _public: PublicState
    _seat: Seat

    if TYPE_CHECKING:

        @property
        def prize(self) -> Card: ...

        @property
        def hand(self) -> tuple[Card, ...]: ...

    else:  # nearly every bid reads these two, and `attrgetter` takes half the time of a method
        prize = property(attrgetter("_prize"), doc="The card just turned up.")
        hand = property(attrgetter("_hand"), doc="The cards that you may bid, lowest first.")

    @property
    def pot(self) -> int:
        """The points carried by ties."""
        return self._public[1]

    @property
    def stake(self) -> int:
        """What this turn is worth: the prize plus the pot."""
        return self._public[0] + self._public[1]

    @property
    def state(self) -> State:
        """The position, with you at seat 0, to play on from."""
        (prize, _, turns, games), seat = self._public, self._seat
        game, state = seat.last_state or (-1, seat.start)
        if game != len(games) or len(state._turns) > len(turns):
            state = _rotated_state(seat.index, seat.start)
        for earlier_prize, _, bids, _ in turns[len(state._turns) :]:
            state = state if state._prize else state.turn_up(earlier_prize)
            state = state.play(rotated(seat.index, bids))
        state = state if state._prize else state.turn_up(prize)
        seat.last_state = (len(games), state)
        return state

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """Everyone's cards."""
        return self.state.hands

    @property
    def scores(self) -> tuple[int, ...]:
        """Everyone's points in this game."""
        return self.state.scores

    @property
    def prizes_left(self) -> tuple[Card, ...]:
        """The prizes still face down, lowest first."""
        return self.state.prizes_left

    @property
    def history(self) -> tuple[Turn, ...]:
        """This game's turns, in order."""
        return self.state.history

    @property
    def past_games(self) -> tuple[tuple[Turn, ...], ...]:
        """The history of each earlier game of the match."""
        games, seat = self._public[3], self._seat
        known = seat.past_games
        for game in games[len(known) :]:
            known += (tuple(map(Turn._make, rotated_turns(seat.index, game.plain_turns))),)
        seat.past_games = known
        return known[: len(games)]

    @property
    def totals(self) -> tuple[int, ...]:
        """Everyone's points in the match before this game."""
        games, seat = self._public[3], self._seat
        known = seat.totals or ((0,) * len(seat.start.scores),)
        for game in games[len(known) - 1 :]:
            known += (tuple(map(add, known[-1], rotated(seat.index, game.scores))),)
        seat.totals = known
        return known[len(games)]

    @property
    def target(self) -> int | None:
        """The match's target, or None in a single game."""
        return self._seat.target

    @property
    def rules(self) -> Rules:
        return self._seat.start.rules

    @property
    def rng(self) -> Random:
        """Your own generator. Draw from it, and a seed repeats your play."""
        seat = self._seat
        if seat.rng is None:  # seeding is slow, and many bots never use it
            seat.rng = Random(seat.seed)
        return seat.rng

    def __repr__(self) -> str:
        return repr(self.state).replace("State", "View", 1)


def new_view(public: PublicState, hand: tuple[Card, ...], seat: Seat) -> View:
    view = View()
    view._public, view._prize, view._hand, view._seat = public, public[0], hand, seat
    return view


def view_of_state(state: State, seat: Seat) -> View:
    """Return a seat's view of a single game that has a prize showing."""
    return new_view(
        (state._prize or 0, state._pot, state._turns, ()), state.hands[seat.index], seat
    )


def public_state(view: View) -> PublicState:
    return view._public


def _rotated_state(seat: int, state: State) -> State:
    held, scores = rotated(seat, state._held), rotated(seat, state._scores)
    turns = rotated_turns(seat, state._turns)
    return State(state._rules, state._prize, state._pot, held, scores, state._left, turns)
