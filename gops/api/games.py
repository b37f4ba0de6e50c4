"""Games and matches from Python."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from types import FunctionType
from typing import Any

from gops.api.players import AnyBot, bot_specs, function_players, listed_players, seat_bots
from gops.api.positions import can_be_played_out
from gops.errors import HostingError, InputError
from gops.game.contest import Result, Setup
from gops.game.faults import Forfeit
from gops.game.referee import Referee
from gops.game.rules import DEFAULT_TARGET, KING, STANDARD, Card, Rules, Ties, whole_number
from gops.game.seeds import MAX_SEED, fresh_seed
from gops.game.state import State


def play_game(
    players: Sequence[AnyBot],
    *,
    seed: int | None = None,
    cards: int = KING,
    ties: Ties = "carry",
    prizes: Sequence[Card] | None = None,
    start: State | None = None,
    strict: bool = False,
) -> Result:
    """Play one game, or the rest of one from `start`.

    A player is a reference, a `bid` function, a Bot subclass or an instance, or an entry such as
    `{"bot": "one-up", "params": {"by": 2}}`. One that fails forfeits, with a warning; with
    `strict`, its exception is raised instead.
    """
    rules, order = Rules(cards, ties), _order(prizes)
    if start is not None:
        _check_start(start, rules, len(listed_players(players)))
        rules, order = start.rules, order and _whole_order(order, start)
    return _play(players, Setup(rules, None, order), seed, strict, start)


def play_match(
    players: Sequence[AnyBot],
    *,
    target: int = DEFAULT_TARGET,
    seed: int | None = None,
    cards: int = KING,
    ties: Ties = "carry",
    prizes: Sequence[Card] | None = None,
    strict: bool = False,
) -> Result:
    """Play games until someone leads with `target` points or more."""
    return _play(players, Setup(Rules(cards, ties), target, _order(prizes)), seed, strict, None)


def checked_seed(seed: Any) -> int:
    number = int(seed) if isinstance(seed, bool) else whole_number(seed)
    if number is None or not 0 <= number <= MAX_SEED:
        raise InputError(f"the seed must be a whole number from 0 to {MAX_SEED}, not {seed!r}")
    return number


def _order(prizes: Sequence[Card] | None) -> tuple[Card, ...] | None:
    if prizes is not None and not isinstance(prizes, Iterable):
        raise InputError(f"the prizes must be a list of cards, not {prizes!r}")
    return None if prizes is None else tuple(whole_number(prize) or 0 for prize in prizes)


def _check_start(start: State, rules: Rules, seats: int) -> None:
    if not isinstance(start, State):
        raise InputError(f"start must be a State, such as view.state, not {start!r}")
    if len(start.hands) != seats:
        raise InputError(
            f"start has {len(start.hands)} seats, not {seats}; give one player for each seat"
        )
    if rules.cards not in (STANDARD.cards, start.rules.cards) or (
        rules.ties not in (STANDARD.ties, start.rules.ties)
    ):
        raise InputError(f"start has {start.rules}, not {rules}; leave out cards and ties")
    if not can_be_played_out(start):
        raise InputError("in start, each hand must have one card for each prize that is to come")


def _whole_order(order: tuple[Card, ...], start: State) -> tuple[Card, ...]:
    """Take the order of the face-down prizes, with or without the others in front."""
    gone = [card for card in start.rules.suit if card not in start.prizes_left]
    to_come = tuple(card for card in order if card not in gone)
    ending = order[len(order) - len(to_come) :]
    if tuple(sorted(to_come)) != start.prizes_left or ending != to_come:
        raise InputError(f"the prizes must end with each of {start.prizes_left} once")
    return (*gone, *to_come)


def _play(
    bots: Sequence[AnyBot], setup: Setup, seed: int | None, strict: bool, start: State | None
) -> Result:
    bots, seed = listed_players(bots), fresh_seed() if seed is None else checked_seed(seed)
    setup.check(len(bots))
    functions = [bot for bot in bots if isinstance(bot, FunctionType)]
    interrupts = (BaseException,) if strict else (KeyboardInterrupt, HostingError)
    try:
        if len(functions) == len(bots):
            players = function_players(*functions)
            result = Referee(players, setup, interrupts=interrupts, start=start).play(seed)
        else:
            with closing(seat_bots(bot_specs(bots), start or setup.start(len(bots)))) as table:
                result = Referee(table.players, setup, interrupts=interrupts, start=start).play(
                    seed
                )
    except Forfeit as forfeit:
        raise InputError(forfeit.message) from None
    for fault in result.faults:
        warnings.warn(fault.text, RuntimeWarning, stacklevel=3)
    return result
