"""Turns a Python bot into a Player: runs its file, finds the bot, and checks its params."""

import importlib
import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from types import ModuleType
from typing import Any, TextIO

from gops.entrants.specs import BotSpec, BrokenBot, ModuleBot, ObjectBot, PythonBot
from gops.errors import InputError
from gops.game.bot import Bot
from gops.game.contest import BidFunction, Player
from gops.game.faults import SourceMap
from gops.game.state import Seat, State
from gops.hosting.data_files import enter_bot_folder
from gops.hosting.find_bot import find_bot
from gops.hosting.importer import Importer
from gops.hosting.inprocess_importer import InProcessImporter
from gops.hosting.params import check_params
from gops.hosting.seeding import Generators, PrivateGenerators, ProcessGenerators
from gops.hosting.subprocess_importer import SubprocessImporter

_USE_MAIN_GUARD = 'move that code under `if __name__ == "__main__":`'
_files_being_run: ContextVar[tuple[str, ...]] = ContextVar("files_being_run", default=())


def load_in_own_process(bot: BotSpec, start: State, library_path: Sequence[str]) -> Player:
    """Load a bot that has this process to itself."""
    importer = None
    if isinstance(bot, PythonBot):
        enter_bot_folder(bot.folder)
        importer = SubprocessImporter(bot, library_path)
    return _load(bot, start, importer, ProcessGenerators())


def load_in_shared_process(
    bot: BotSpec, start: State, cleanup: ExitStack, output: TextIO | None = None
) -> Player:
    """Load a bot beside others. `cleanup` removes its modules, and `output` gets its prints."""
    if isinstance(bot, BrokenBot):
        raise InputError(bot.problem)
    if isinstance(bot, ObjectBot):
        return _object_player(bot)
    generators, importer = PrivateGenerators(bot), None
    if isinstance(bot, PythonBot):
        importer = cleanup.enter_context(closing(InProcessImporter(bot, generators, output)))
    with generators:
        return generators.wrap(_load(bot, start, importer, generators))


def _load(bot: BotSpec, start: State, importer: Importer | None, generators: Generators) -> Player:
    """Also start one contest, in case the bot refuses this table. Raise with every problem."""
    assert isinstance(bot, PythonBot | ModuleBot)
    if importer and os.path.realpath(importer.bot.path) in _files_being_run.get():
        raise InputError(f"it plays a game against itself as it loads; {_USE_MAIN_GUARD}")
    source_map, module = bot.source_map, None
    try:
        if importer:
            source_map = source_map._replace(files=importer.files)
            module = _run_file(importer)
        else:
            module = importlib.import_module(bot.module)
            if not bot.is_built_in:
                source_map = SourceMap({str(module.__file__): bot.module.replace(".", "/") + ".py"})
        found = find_bot(module, bot.attribute)
        source_map = _with_entry(source_map, found)
        params, problems = check_params(bot, found)
        if not problems:
            is_class = isinstance(found, type)
            reseed = None if bot.is_built_in else generators.reseed  # they use only `view.rng`
            player = Player(
                bot.name, _starter(found, params, is_class, reseed), source_map, is_class
            )
            player.start(Seat(0, start, None, 0))
            return player
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        message = source_map.to_forfeit(error).message
        if module is None and isinstance(error, SystemExit | EOFError):
            action = "exits" if isinstance(error, SystemExit) else "asks for input"
            message += f" (it {action} as it loads; {_USE_MAIN_GUARD})"
        raise InputError(message) from error
    raise InputError(*(source_map.locate([], problem) for problem in problems))


def _run_file(importer: Importer) -> ModuleType:
    token = _files_being_run.set((*_files_being_run.get(), os.path.realpath(importer.bot.path)))
    try:
        return importer.run()
    finally:
        _files_being_run.reset(token)


def _object_player(spec: ObjectBot) -> Player:
    bot = spec.bot
    found = bot if callable(bot) else getattr(bot, "bid", None)
    if not callable(found):
        raise InputError(
            f"{bot!r} is not a bot; give a bot's name or path, a function or a gops.Bot"
        )
    source_map = _with_entry(None, found)
    if isinstance(bot, Bot):
        if spec.params:
            raise InputError("an instance of a bot takes no params; pass its class instead")
        return Player(spec.name, _starter(lambda: bot, {}, is_class=True), source_map)
    params, problems = check_params(spec, found) if spec.params else ({}, [])
    if problems:
        raise InputError(*(source_map.locate([], problem) for problem in problems))
    return Player(spec.name, _starter(found, params, isinstance(bot, type)), source_map)


def _starter(
    found: Any, params: dict[str, Any], is_class: bool, reseed: Callable[[int], None] | None = None
) -> Callable[[Seat], BidFunction]:
    """Return a Player's `start`, for a bot's class or its `bid` function."""
    is_mutable = any(isinstance(value, list | dict) for value in params.values())

    def start(seat: Seat) -> BidFunction:
        if reseed:
            reseed(seat.seed or 0)
        own_params = deepcopy(params) if is_mutable else params
        get_bid: BidFunction = found
        if is_class:
            bot = found(**own_params)
            if isinstance(bot, Bot):
                bot.prepare(seat.start.rules, len(seat.start.hands))
            get_bid = bot.bid
        elif own_params:
            get_bid = partial(found, **own_params)
        return get_bid

    return start


def _with_entry(source_map: SourceMap | None, found: Any) -> SourceMap:
    """Make the `bid` function the place that messages show by default.

    With no map, the file of that function is taken to be the bot's only file.
    """
    function = getattr(found, "bid" if isinstance(found, type) else "func", found)
    code = getattr(inspect.unwrap(function), "__code__", None)
    source_map = source_map or SourceMap({code.co_filename: code.co_filename} if code else {})
    if code is None or code.co_filename not in source_map.files:
        return source_map
    return SourceMap(source_map.files, (code.co_filename, code.co_firstlineno), code)
