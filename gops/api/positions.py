"""Positions from Python: making one for a test, and asking the coach about one."""

import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from gops.coach.advice import Advice, Coach
from gops.errors import InputError
from gops.game.rules import KING, MIN_SEATS, Card, Ties, card_set
from gops.game.state import Seat, State, View, view_of_state
from gops.home import tables_folder
from gops.solver.position import checked_goal


@contextmanager
def _plain_type_errors() -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        raise InputError(f"an argument of make_view has the wrong type: {error}") from None


@_plain_type_errors()
def make_view(
    prize: Card,
    *,
    hand: Iterable[Card] | None = None,
    hands: Sequence[Iterable[Card]] | None = None,
    prizes_left: Iterable[Card] | None = None,
    pot: int | None = None,
    scores: Sequence[int] | None = None,
    history: Iterable[tuple[Card, Sequence[Card]]] = (),
    seats: int | None = None,
    cards: int = KING,
    ties: Ties = "carry",
    target: int | None = None,
    seed: int = 0,
) -> View:
    """Build a position for a test.

    `history` lists the (prize, bids) of earlier turns, your bid first, and the rest follows from
    it. Or state `hand`, `hands`, `prizes_left`, `pot` or `scores` outright.
    """
    history = list(history)
    by_seat = [each for each in (hands, scores, *(bids for _, bids in history)) if each is not None]
    state = State.new(seats or (len(by_seat[0]) if by_seat else MIN_SEATS), cards, ties)
    seats = len(state.hands)
    if any(len(each) != seats for each in by_seat):
        raise InputError(
            f"hands, scores and each turn's bids must have {seats} items, one for each seat"
        )
    for shown, bids in history:
        state = state.turn_up(shown).play(bids)
    state = state.turn_up(prize)

    def checked(what: str, some: Iterable[Card]) -> list[Card]:
        some = list(some)
        if len(set(some)) < len(some) or not set(some) <= set(state.rules.suit):
            raise InputError(f"{what} must be different cards from 1 to {cards}, not {some}")
        return list(map(int, some))

    held = [checked("a hand", each) for each in (state.hands if hands is None else hands)]
    if hand is not None:
        held[0] = checked("the hand", hand)
        if hands is None and not history:
            held = [held[0]] * seats
    if not held[0] or (hands and len({*map(len, held)}) > 1):
        raise InputError("the hands must all have the same number of cards, and at least one")
    if (pot or 0) < 0:
        raise InputError(f"the pot must be 0 or more, not {pot}")
    left = list(state.prizes_left[: len(held[0]) - 1])
    if prizes_left is not None:
        left = checked("the prizes", [prize, *prizes_left])[1:]
    pot, scores = state.pot if pot is None else pot, tuple(scores or state.scores)
    masks = tuple(map(card_set, held))
    turns = tuple(turn[:] for turn in state.history)
    state = State(state.rules, state.prize, pot, masks, scores, card_set(left), turns)
    return view_of_state(state, Seat(0, state, target, seed))


def can_be_played_out(state: State) -> bool:
    """Tell whether each hand has one card for each prize to come, as a made position may not."""
    prizes = len(state.prizes_left) + (1 if state.prize else 0)
    return all(len(hand) == prizes for hand in state.hands)


_one_at_a_time = threading.Lock()  # a coach keeps its tables' files open


def advise(position: View | State, goal: str = "points") -> Advice:
    """Return best play for seat 0: for "points", or to "win" the game or a View's match.

    With three or more seats, the advice is always an estimate for the win.
    """
    state = position.state if isinstance(position, View) else position
    if not isinstance(state, State):
        raise InputError(f"advise needs a View or a State, not {position!r}")
    aim = checked_goal(goal)
    if state.prize is None:
        raise InputError(
            "no prize is showing, so there is nothing to bid for; give a position with a prize"
        )
    if not can_be_played_out(state):
        raise InputError(
            "each hand must have one card for the prize that is showing, and one for each prize in "
            "prizes_left"
        )
    view = position if isinstance(position, View) else state.view(0)
    with _one_at_a_time:
        return _coach(tables_folder()).advise_view(view, aim)


@cache
def _coach(tables: Path) -> Coach:
    return Coach(tables, lambda text: warnings.warn(text, RuntimeWarning, stacklevel=4))
