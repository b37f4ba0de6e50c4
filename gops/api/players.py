"""Players as the Python API and `gops.rl` are given them."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeAlias

from gops.entrants.programs import command_words, program
from gops.entrants.references import resolve
from gops.entrants.specs import BotSpec, ObjectBot
from gops.errors import InputError, did_you_mean
from gops.game.bot import Bot
from gops.game.contest import Player, unique_names
from gops.game.state import State
from gops.hosting.proxy import Terminal
from gops.hosting.table import Table, seat_players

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
    terminal = Terminal(sys.stdout, sys.stderr, sys.stdin)
    table = seat_players(bots, start, terminal=terminal)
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
