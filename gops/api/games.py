"""Games and matches from Python, and the players that they and `gops.rl` are given."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias

from gops.api.positions import can_be_played_out
from gops.entrants.programs import command_words, program
from gops.entrants.references import resolve
from gops.entrants.specs import BotSpec, ObjectBot
from gops.errors import HostingError, InputError, did_you_mean
from gops.game.contest import Bot, Player, Result, Setup, unique_names
from gops.game.faults import Forfeit
from gops.game.referee import Referee
from gops.game.rules import DEFAULT_TARGET, KING, STANDARD, Card, Rules, Ties, whole_number
from gops.game.seeds import MAX_SEED, fresh_seed
from gops.game.state import State
from gops.hosting.table import Table

AnyBot: TypeAlias = (
    str | os.PathLike[str] | Callable[..., int] | type[Bot] | Bot | Mapping[str, Any]
)

_ENTRY_KEYS = ("bot", "command", "build", "name", "params")


def listed_players(players: Any) -> list[AnyBot]:
    if isinstance(players, str | Mapping) or not isinstance(players, Iterable):
        raise InputError(f"the players must be a list, not {players!r}")
    return list(players)


def bot_specs(players: Sequence[AnyBot]) -> list[BotSpec]:
    bots = list(map(_spec_of, players))
    names = unique_names([bot.name for bot in bots])
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]


def seat_bots(bots: Sequence[BotSpec], start: State) -> Table:
    """Raise if one does not load."""
    table = Table(bots, start, terminal=sys.stdout)
    for error in table.load_errors.values():
        table.close()
        raise error
    return table


@lru_cache(maxsize=16)
def function_players(*functions: Callable[..., int]) -> list[Player]:
    """Seating takes as long as a game, and a plain function needs it only once."""
    return seat_bots(bot_specs(functions), State.new(len(functions))).players


def _words(entry: Mapping[str, Any], key: str) -> tuple[str, ...]:
    given = entry[key]
    if not isinstance(given, str | Sequence):
        raise InputError(f"a {key} must be a list of words, not {given!r}")
    return command_words(given if isinstance(given, str) else [*map(str, given)], key)


def _spec_of(given: AnyBot) -> BotSpec:
    entry: Mapping[str, Any] = given if isinstance(given, Mapping) else {"bot": given}
    for key in entry:
        if key not in _ENTRY_KEYS:
            hint = did_you_mean(str(key), _ENTRY_KEYS) or f"; use {', '.join(_ENTRY_KEYS)}"
            raise InputError(f"a player has no key {key!r}{hint}")
    if ("bot" in entry) == ("command" in entry):
        raise InputError(
            "a player must have either a 'bot' or a 'command'; give exactly one of them in "
            f"{given!r}"
        )
    bot, params = entry.get("bot"), entry.get("params") or {}
    if not isinstance(params, Mapping) or not all(isinstance(key, str) for key in params):
        raise InputError(f"params must map names to values, not {params!r}")
    spec: BotSpec
    if "command" in entry:
        build = _words(entry, "build") if "build" in entry else ()
        spec = program(_words(entry, "command"), Path.cwd(), build)
    elif "build" in entry:
        raise InputError("a 'build' goes only with a 'command'; remove it from this player")
    elif isinstance(bot, str | os.PathLike):
        spec = resolve(os.fspath(bot), Path.cwd())
    else:
        named = bot.func if isinstance(bot, partial) else bot
        spec = ObjectBot(str(getattr(named, "__name__", type(named).__name__)), bot=bot)
    return replace(spec, name=str(entry.get("name") or spec.name), params=params)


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
                referee = Referee(table.players, setup, interrupts=interrupts, start=start)
                result = referee.play(seed)
    except Forfeit as forfeit:
        raise InputError(forfeit.message) from None
    for fault in result.faults:
        warnings.warn(fault.text, RuntimeWarning, stacklevel=3)
    return result
