"""Turns a Python bot into a Player: runs its file, finds the bot in it, and checks its params."""

import importlib
import inspect
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from importlib.util import module_from_spec, spec_from_file_location
from numbers import Real
from pathlib import Path
from types import ModuleType, UnionType
from typing import Any

from gops.entrants.specs import BotSpec, BrokenBot, ModuleBot, ObjectBot, PythonBot
from gops.entrants.syntax import NO_BOT, imported_names, is_library, python_files, require_text
from gops.errors import InputError, did_you_mean
from gops.game.contest import BidFunction, Bot, Player
from gops.game.faults import AS_SCRIPT, NO_SOURCE, PRIVATE_PACKAGE, SourceMap
from gops.game.state import Seat, State

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")  # it imports, so an import hook cannot call it


class Importer:
    """Runs a bot's file in its own process, much as `python bot.py` would.

    `library_path` is `sys.path` as Python set it up, without the organiser's own folders.
    """

    def __init__(self, bot: PythonBot, library_path: Sequence[str]) -> None:
        self._bot, self._library_path = bot, library_path
        self.source_map = bot.folder.source_map([bot.file, *bot.sources])
        self.imported = {bot.file, *bot.sources}
        """Its files that have run, or that an import statement names. They are from its folder."""

    def run(self) -> ModuleType:
        bot, folders = self._bot, self._bot.folder.import_path
        os.chdir(bot.folder.path)
        # Its folder comes last, so that a neighbour such as bots/random.py hides no library.
        sys.path[:], sys.argv[:] = [*self._library_path, *folders], [bot.path]
        sys.path_hooks.insert(0, self._finder)
        sys.path_importer_cache.pop(bot.folder.path, None)
        sys.modules[PRIVATE_PACKAGE] = package = ModuleType(PRIVATE_PACKAGE)
        package.__path__ = [bot.folder.path]
        if not bot.sources:  # otherwise it has loaded before
            self._follow_imports()
        if bot.module:
            return importlib.import_module(bot.module)

        stem = Path(bot.file).stem
        is_module_name = bot.file == f"{stem}.py" and "." not in stem
        name = stem if is_module_name and not is_library(stem, folders) else AS_SCRIPT
        loader = _SourceLoader(name, bot.path, self._read)
        found = spec_from_file_location(name, bot.path, loader=loader)
        assert found
        # A pickle that was made by running the file looks for its classes in `__main__`.
        module = sys.modules[name] = sys.modules["__main__"] = module_from_spec(found)
        module.__spec__ = None  # so that multiprocessing's children run it by its path
        loader.exec_module(module)
        return module

    def _follow_imports(self) -> None:
        """Note the files that it may import later, and refuse a helper that it cannot import."""
        folder = self._bot.folder
        for file, nodes in python_files([self._bot.path], folder.import_path):
            self._note(str(file))
            tops = {name.partition(".")[0] for node in nodes for name in imported_names(node)}
            tops.discard("gops")
            for helper in (each for top in sorted(tops) for each in self._hidden_helpers(top)):
                raise InputError(
                    f"{folder.show(folder.name_of(str(helper)))} has the name of a Python library, "
                    "so an import gives the library and not this file; rename the file"
                )

    def _hidden_helpers(self, name: str) -> Iterator[Path]:
        """A file with a `bid` of its own is another bot, and not a helper."""
        folders = self._bot.folder.import_path
        for folder in folders:
            for file in (Path(folder, f"{name}.py"), Path(folder, name, "__init__.py")):
                is_helper = file.is_file() and str(file) != self._bot.path
                if is_helper and is_library(name, folders) and b"def bid" not in file.read_bytes():
                    yield file

    def _note(self, path: str) -> str:
        folder = self._bot.folder
        self.imported.add(name := folder.name_of(path))
        self.source_map.files[path] = folder.show(name)
        return name

    def _finder(self, path: str) -> FileFinder:
        """Take over each folder that is not a library's."""
        place = Path(os.path.abspath(path))
        libraries = [_STANDARD_LIBRARY, str(Path(__file__).parents[1])]
        if not place.is_relative_to(self._bot.folder.top):
            libraries += self._library_path
        is_installed = {"site-packages", "dist-packages"}.intersection(place.parts)
        if is_installed or not place.is_dir() or any(map(place.is_relative_to, libraries)):
            raise ImportError
        loader: Any = partial(_SourceLoader, read=self._read)
        loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (loader, SOURCE_SUFFIXES)
        return FileFinder(str(place), *loaders)

    def _read(self, path: str) -> bytes:
        bot, name = self._bot, self._note(path)
        if bot.sources and name in bot.left_out and name not in (bot.files or ()):
            # Nothing would notice a change to that file.
            raise ImportError(f"{name} is another entrant; name it in an import statement")
        source = bot.sources.get(name)
        return Path(path).read_bytes() if source is None else source


class _SourceLoader(SourceFileLoader):
    """Uses no `__pycache__`, which would run old code after a quick edit."""

    def __init__(self, name: str, path: str, read: Callable[[str], bytes]) -> None:
        super().__init__(name, path)
        self._read = read

    def exec_module(self, module: ModuleType) -> None:
        source = self._read(self.path)
        require_text(source, self.path)
        if not module.__package__ and b"from ." in source:  # the dot stands for the bot's folder
            module.__package__, module.__spec__ = PRIVATE_PACKAGE, None
        exec(compile(source, self.path, "exec", dont_inherit=True), vars(module))


_SEED_OFFSET = 1 << 64
"""Added to a seat's seed, so that `random` does not give the same numbers as `view.rng`."""
_SEEDERS: dict[str, Callable[[Any, int], object]] = {
    "random": lambda module, seed: module.seed(seed),
    # NumPy gets the high half of the seed. With the same half as PyTorch, the two would draw alike.
    "numpy.random": lambda module, seed: module.seed((seed >> 32) % (1 << 32)),
    "torch": lambda module, seed: module.default_generator.manual_seed(seed % (1 << 32)),
}


class Generators:
    """Seeds this process's global random generators, including one that is imported later."""

    def __init__(self) -> None:
        self.reseed(-_SEED_OFFSET)
        sys.meta_path.insert(0, self)

    def reseed(self, seat_seed: int) -> None:
        self._seed = seat_seed + _SEED_OFFSET
        for name, seed in _SEEDERS.items():
            if module := sys.modules.get(name):
                seed(module, self._seed)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        found: Any = PathFinder.find_spec(name, path) if name in _SEEDERS else None
        if not (found and found.origin):
            return None
        execute = found.loader.exec_module

        def execute_and_seed(module: ModuleType) -> None:
            execute(module)
            _SEEDERS[name](module, self._seed)

        found.loader.exec_module = execute_and_seed
        return found  # type: ignore[no-any-return]


_USE_MAIN_GUARD = 'move that code under `if __name__ == "__main__":`'
_LOADING = "GOPS_LOADING"
"""The variable that tells a bot's process which bots started it as they loaded."""


def load_here(bot: BotSpec, start: State) -> Player:
    """Load a built-in or an object in the referee's process."""
    if isinstance(bot, BrokenBot):
        raise InputError(bot.problem)
    return _object_player(bot) if isinstance(bot, ObjectBot) else _load(bot, start, None, None)


def load_in_own_process(bot: BotSpec, start: State, importer: Importer | None) -> Player:
    own = os.path.realpath(bot.path) if isinstance(bot, PythonBot) else bot.reference
    callers = os.environ.get(_LOADING, "")
    if own in callers.split("\n"):
        raise InputError(f"it plays a game against itself as it loads; {_USE_MAIN_GUARD}")
    os.environ[_LOADING] = f"{callers}\n{own}"
    reseed = None if bot.is_built_in else Generators().reseed  # they use only `view.rng`
    player = _load(bot, start, importer, reseed)
    os.environ[_LOADING] = callers
    return player


def _load(
    bot: BotSpec, start: State, importer: Importer | None, reseed: Callable[[int], None] | None
) -> Player:
    """Also start one contest, in case the bot refuses this table. Raise with every problem."""
    assert isinstance(bot, PythonBot | ModuleBot)
    source_map, module = importer.source_map if importer else NO_SOURCE, None
    try:
        module = importer.run() if importer else importlib.import_module(bot.module)
        if not (importer or bot.is_built_in):
            source_map = SourceMap({str(module.__file__): bot.module.replace(".", "/") + ".py"})
        found = _find_bot(module, bot.attribute)
        source_map = _with_entry(source_map, found)
        params, problems = check_params(bot, found)
        if not problems:
            is_class = isinstance(found, type)
            starter = _starter(found, params, is_class, reseed)
            player = Player(bot.name, starter, source_map, is_class)
            player.start(Seat(0, start, None, 0))
            return player
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) and not reseed:  # Ctrl-C reaches no bot's process
            raise
        message = source_map.to_forfeit(error).message
        if module is None and isinstance(error, SystemExit | EOFError):
            action = "exits" if isinstance(error, SystemExit) else "asks for input"
            message += f" (it {action} as it loads; {_USE_MAIN_GUARD})"
        raise InputError(message) from error
    raise InputError(*(source_map.locate([], problem) for problem in problems))


def _find_bot(module: ModuleType, attribute: str) -> Callable[..., Any]:
    """Return the function or class that is the bot in a module that has been run."""
    names: dict[str, Callable[..., Any]] = vars(module)
    if attribute:
        if not callable(found := names.get(attribute)):
            hint = did_you_mean(attribute, names)
            raise InputError(f"there is no function or class '{attribute}'{hint}")
        if isinstance(found, type) and not _has_bid(found):
            raise InputError(f"class {attribute} has no method bid; add `def bid(self, view):`")
        return found

    # An imported `bid` is the bot only if the file defines none of its own.
    own = {k: v for k, v in names.items() if getattr(v, "__module__", None) == module.__name__}
    classes = [v for k, v in own.items() if isinstance(v, type) and k == v.__name__ and k[0] != "_"]
    bots: list[Callable[..., Any]] = [
        each
        for each in classes
        if issubclass(each, Bot) and _has_bid(each) and not inspect.isabstract(each)
    ]
    if callable(names.get("bid")) and ("bid" in own or not bots):
        bots.append(names["bid"])
    if len(bots) > 1:
        choices = [getattr(bot, "__name__", "bid") for bot in bots]
        raise InputError(
            f"holds more than one bot ({', '.join(choices)}); to choose one, add ':{choices[-1]}' "
            "after the file name, or start the other names with _"
        )
    if bots:
        return bots[0]
    for each in classes:
        if issubclass(each, Bot):
            raise InputError(f"class {each.__name__} has no method bid; add `def bid(self, view):`")
        if _has_bid(each):
            raise InputError(
                f"class {each.__name__} must be a subclass of gops.Bot; write "
                f"`class {each.__name__}(gops.Bot):`"
            )
    raise InputError(NO_BOT)


def _has_bid(cls: type) -> bool:
    return getattr(cls, "bid", Bot.bid) is not Bot.bid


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


_KINDS = {"int": "a whole number", "float": "a number", "bool": "true or false", "str": "text"}


def check_params(bot: BotSpec, function: Callable[..., Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the keyword arguments to pass to `function`, and all that is wrong with them."""
    options: dict[str, Any] = {}
    if sys.version_info >= (3, 14):  # annotations may name what only a type checker imports
        from annotationlib import Format

        options["annotation_format"] = Format.FORWARDREF
    parameters = list(inspect.signature(function, **options).parameters.values())
    if not isinstance(function, type):
        if not parameters or parameters[0].kind is inspect.Parameter.KEYWORD_ONLY:
            return {}, ["bid must take the view as its first argument, as in `def bid(view):`"]
        del parameters[0]
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    values, problems = dict(bot.params), []
    for name, value in bot.params.items():
        if name in named:
            try:
                values[name] = _convert(value, bot.spellings.get(name), named[name])
            except ValueError as wanted:
                problems.append(f"param '{name}' must be {wanted}, not {value!r}")
        elif not takes_any:
            hint = did_you_mean(name, named) or f" (it takes {', '.join(named) or 'none'})"
            problems.append(f"there is no param '{name}'{hint}")
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in values:
            problems.append(
                f"param '{name}' has no default and was not given; give it a value, or a default "
                "in the code"
            )
    return values, problems


def _convert(value: Any, spelling: str | None, parameter: inspect.Parameter) -> Any:
    """Convert a value to the annotated type, or else to the type of the default."""
    if parameter.annotation is parameter.empty:
        kind = type(parameter.default).__name__
        if value is None or isinstance(value, list | dict) or kind == "bool":
            return value
        if kind in ("int", "float") and not isinstance(value, str):
            return value
    else:
        kind = str(parameter.annotation)
        if not isinstance(parameter.annotation, UnionType):
            kind = getattr(parameter.annotation, "__name__", kind)
        if kind.endswith(" | None") and value is not None:
            kind = kind.removesuffix(" | None")
    if kind not in _KINDS or type(value).__name__ == kind:
        return value
    is_number = kind in ("int", "float")
    if is_number and isinstance(value, Real) and not isinstance(value, bool | int | float):
        return _convert(float(value), spelling, parameter)  # a NumPy number
    if kind == "str" and spelling is not None:
        return spelling
    if is_number and isinstance(value, str):  # a number in quotes
        with suppress(ValueError):
            return float(value) if kind == "float" else int(value)
    if kind == "float" and type(value) is int:
        return value
    if kind == "int" and type(value) is float and value.is_integer():
        return int(value)
    raise ValueError(_KINDS[kind])
