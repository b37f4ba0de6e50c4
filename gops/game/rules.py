"""The rules of GOPS: cards, who takes a stake, when a match ends. No I/O or randomness."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import add, index
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from gops.errors import InputError

Card: TypeAlias = int
"""Ace is 1 and king is 13."""

CardSet: TypeAlias = int
"""A bit mask in which card `c` is bit `c`."""

Ties: TypeAlias = Literal["carry", "discard"]
"""What becomes of a stake that nobody takes. `settle_turn` applies it."""
TIE_RULES: tuple[Ties, ...] = get_args(Ties)

Item = TypeVar("Item")

KING = 13
MIN_SEATS, MAX_SEATS = 2, 7
DEFAULT_TARGET = 200
STALEMATE_GAMES = 10


@dataclass(frozen=True, slots=True)
class Rules:
    """The variant: how many cards make a suit, and what becomes of a prize that nobody takes."""

    cards: int = KING
    ties: Ties = "carry"

    def __post_init__(self) -> None:
        if type(self.cards) is not int or not 1 <= self.cards <= KING:
            raise InputError(f"cards must be from 1 to {KING}, not {self.cards!r}")
        if self.ties not in TIE_RULES:
            raise InputError(f"ties must be {' or '.join(map(repr, TIE_RULES))}, not {self.ties!r}")

    @property
    def suit(self) -> tuple[Card, ...]:
        """Every card of a fresh hand, which is also every prize."""
        return CARDS_IN[full_suit(self.cards)]


STANDARD = Rules()


class Turn(NamedTuple):
    """One prize, bid for. `winner` is an index into `bids`, or None if nobody took the stake."""

    prize: Card
    stake: int
    bids: tuple[Card, ...]
    winner: int | None


PlainTurn: TypeAlias = tuple[Card, int, tuple[Card, ...], int | None]
"""A Turn's fields in a plain tuple, which is much faster to create."""


class Game(NamedTuple):
    """A game, finished or not. Everything is in the order of the seats."""

    plain_turns: tuple[PlainTurn, ...]
    scores: tuple[int, ...]

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(map(Turn._make, self.plain_turns))

    @property
    def prizes(self) -> tuple[Card, ...]:
        return tuple(turn[0] for turn in self.plain_turns)

    @property
    def bids(self) -> tuple[tuple[Card, ...], ...]:
        """One tuple for each player."""
        return tuple(zip(*[turn[2] for turn in self.plain_turns], strict=True))


PublicState: TypeAlias = tuple[Card, int, tuple[PlainTurn, ...], tuple[Game, ...]]
"""What every seat is shown: the prize, the pot, this game's turns, and the earlier games."""


def full_suit(cards: int) -> CardSet:
    return (2 << cards) - 2


def card_set(cards: Iterable[Card]) -> CardSet:
    return sum(1 << card for card in set(cards))


def _cards_of_every_set() -> list[tuple[Card, ...]]:
    sets: list[tuple[Card, ...]] = [(), ()]  # bit 0 stands for no card
    for card in range(1, KING + 1):
        sets += map(add, sets.copy(), repeat((card,)))
    return sets


CARDS_IN = _cards_of_every_set()
"""The sorted cards of each CardSet."""


def whole_number(value: Any) -> int | None:
    """Return any integer type but bool as a plain int, and anything else as None."""
    if type(value) is int:
        return value
    if type(value).__name__ in ("bool", "bool_"):
        return None
    try:
        return int.__int__(index(value))
    except TypeError:
        return None


def check_seats(count: int) -> None:
    if not MIN_SEATS <= (whole_number(count) or 0) <= MAX_SEATS:
        raise InputError(f"a table must have {MIN_SEATS} to {MAX_SEATS} players, not {count!r}")


def rotated(seat: int, items: tuple[Item, ...]) -> tuple[Item, ...]:
    """Return the items of all seats, starting with this seat's."""
    return items[seat:] + items[:seat]


def rotated_turns(seat: int, turns: Iterable[PlainTurn]) -> tuple[PlainTurn, ...]:
    return tuple(
        (prize, stake, rotated(seat, bids), None if won is None else (won - seat) % len(bids))
        for prize, stake, bids, won in turns
    )


def turn_winner(bids: Sequence[Card], ties: Ties) -> int | None:
    """Return the index of the bid that takes the stake, or None."""
    for bid in sorted(bids, reverse=True):
        if bids.count(bid) == 1:
            return bids.index(bid)
        if ties != "carry":  # only then does a tie at the top let a lower bid win
            break
    return None


def settle_turn(
    prize: Card, pot: int, bids: tuple[Card, ...], scores: list[int], ties: Ties
) -> tuple[PlainTurn, int]:
    """Apply the rules of a turn: add the stake to the winner's score, or carry or discard it.

    Return the turn, and the pot for the next one.
    """
    if len(bids) == 2:  # `turn_winner` gives the same, but this is by far the most common case
        first, second = bids
        winner: int | None = None if first == second else 0 if first > second else 1
    else:
        winner = turn_winner(bids, ties)
    stake = prize + pot
    if winner is None:
        return (prize, stake, bids, None), stake if ties == "carry" else 0
    scores[winner] += stake
    return (prize, stake, bids, winner), 0


def checked_bids(
    bids: Iterable[Any], hands: tuple[CardSet, ...]
) -> tuple[tuple[Card, ...], tuple[CardSet, ...]]:
    """Return the bids as plain ints, and the hands without them."""
    try:
        bids = tuple(bids)
    except TypeError:
        raise InputError(f"the bids must be a list of cards, not {bids!r}") from None
    if len(bids) != len(hands):
        raise InputError(f"there must be {len(hands)} bids, one for each seat, not {len(bids)}")
    cards, hands_after = [], []
    for seat, bid in enumerate(bids):
        card, hand = whole_number(bid), CARDS_IN[hands[seat]]
        if card is None or card not in hand:
            raise InputError(f"the bid of seat {seat} must be one of {hand}, not {bid!r}")
        cards.append(card)
        hands_after.append(hands[seat] - (1 << card))
    return tuple(cards), tuple(hands_after)


def leaders(points: Sequence[int], forfeited: Iterable[int] = ()) -> list[int]:
    """Return the seats that are level at the top, among those that have not forfeited."""
    eligible = [seat for seat in range(len(points)) if seat not in forfeited]
    best = max((points[seat] for seat in eligible), default=0)
    return [seat for seat in eligible if points[seat] == best]


def points_left(game: Game, rules: Rules) -> int:
    """Return the most that can still be won in a game: its face-down prizes, and the pot."""
    _, stake, _, winner = game.plain_turns[-1]
    face_down = sum(rules.suit) - sum(game.prizes)
    return face_down + (stake if face_down and winner is None and rules.ties == "carry" else 0)


class MatchScore:
    """Adds up the games of a match, and judges after each whether it is over."""

    def __init__(self, seats: int, target: int) -> None:
        self.target = target
        self.totals = (0,) * seats
        self.over = False
        self._undecided_games = 0

    def add_game(self, scores: Sequence[int]) -> None:
        self.totals = tuple(map(sum, zip(self.totals, scores, strict=True)))
        reached = max(self.totals) >= self.target
        if reached and len(leaders(self.totals)) == 1:
            self.over = True
        elif reached or not any(scores):
            self._undecided_games += 1
            self.over = self._undecided_games >= STALEMATE_GAMES
        else:
            self._undecided_games = 0
