"""Seeds the global random generators that a bot may use, so that a seed repeats its play."""

import random
import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, NamedTuple

from gops.entrants.specs import BotSpec, PythonBot
from gops.game.contest import BidFunction, Player
from gops.game.state import Seat, View

_SEED_OFFSET = 1 << 64
"""Added to a seat's seed, so that `random` does not give the same numbers as `view.rng`."""


class _Library(NamedTuple):
    seed: Callable[[Any, int], object]
    get_state: Callable[[Any], Any]
    set_state: Callable[[Any, Any], object]


_LIBRARIES = {
    "random": _Library(
        lambda module, seed: module.seed(seed),
        lambda module: module.getstate(),
        lambda module, state: module.setstate(state),
    ),
    "numpy.random": _Library(
        lambda module, seed: module.seed((seed >> 32) % (1 << 32)),
        lambda module: module.get_state(legacy=False),
        lambda module, state: module.set_state(state),
    ),
    "torch": _Library(
        # NumPy gets the high half of the seed. With the same half, the two would draw alike.
        lambda module, seed: module.default_generator.manual_seed(seed % (1 << 32)),
        lambda module: module.get_rng_state(),
        lambda module, state: module.set_rng_state(state),
    ),
}


class Generators:
    """The generators that one bot draws from, by the name of their module."""

    def __init__(self) -> None:
        self._seed = 0
        self._modules: dict[str, ModuleType] = {}

    def reseed(self, seat_seed: int) -> None:
        """Seed them all for a contest. Every command and the API seed a bot through this."""
        self._seed = seat_seed + _SEED_OFFSET
        for name, module in self._modules.items():
            _LIBRARIES[name].seed(module, self._seed)

    def _add(self, name: str, module: ModuleType) -> None:
        self._modules[name] = module
        _LIBRARIES[name].seed(module, self._seed)


class ProcessGenerators(Generators):
    """For a bot that has the process to itself. A library is also seeded when it is imported."""

    def __init__(self) -> None:
        super().__init__()
        for name in _LIBRARIES:
            if module := sys.modules.get(name):
                self._add(name, module)
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        found: Any = PathFinder.find_spec(name, path) if name in _LIBRARIES else None
        if not (found and found.origin):
            return None
        execute = found.loader.exec_module

        def execute_and_seed(module: ModuleType) -> None:
            execute(module)
            self._add(name, module)

        found.loader.exec_module = execute_and_seed
        return found  # type: ignore[no-any-return]


class PrivateGenerators(Generators):
    """For a bot that shares a process. Its files import a private copy of `random`.

    Other libraries cannot be copied. So within `with`, their generators hold the bot's state, and
    afterwards they get the caller's state back. That is slow, so it is done only for a bot that
    imports something from outside the standard library.
    """

    _lock = threading.RLock()

    def __init__(self, bot: BotSpec) -> None:
        super().__init__()
        self._swapped = [] if bot.is_built_in else list(_LIBRARIES)
        if isinstance(bot, PythonBot):
            others = [name for name in _LIBRARIES if name != "random"]
            self._swapped = others if _may_use_libraries(bot) else []
        self._own_states: dict[str, Any] = {}
        self._callers_states: dict[str, Any] | None = None

    def private_random(self) -> ModuleType:
        if "random" not in self._modules:
            module, generator = ModuleType("random"), random.Random()
            for name in random.__all__:
                setattr(module, name, getattr(generator, name, getattr(random, name)))
            self._add("random", module)
        return self._modules["random"]

    def __enter__(self) -> None:
        if self._swapped:
            self._lock.acquire()
            self._callers_states = {}
            self.swap_in()

    def swap_in(self) -> None:
        """Give the bot's state to each library that has been imported and does not have it yet."""
        if self._callers_states is None:
            return
        if "numpy" in sys.modules:
            import_module("numpy.random")  # NumPy itself would import it only on first use
        for name in self._swapped:
            if name not in self._callers_states and (module := sys.modules.get(name)):
                self._callers_states[name] = _LIBRARIES[name].get_state(module)
                if name in self._own_states:
                    _LIBRARIES[name].set_state(module, self._own_states[name])
                else:
                    self._add(name, module)

    def __exit__(self, *_: object) -> None:
        if self._swapped:
            for name, state in (self._callers_states or {}).items():
                self._own_states[name] = _LIBRARIES[name].get_state(self._modules[name])
                _LIBRARIES[name].set_state(self._modules[name], state)
            self._callers_states = None
            self._lock.release()

    def wrap(self, player: Player) -> Player:
        """Return a player whose code always runs with its own state swapped in."""

        def start(seat: Seat) -> BidFunction:
            with self:
                get_bid = player.start(seat)

            def bid(view: View) -> Any:
                with self:
                    return get_bid(view)

            return bid

        return player.wrapped(start) if self._swapped else player


def _may_use_libraries(bot: PythonBot) -> bool:
    packages = {name.partition(".")[0] for name in bot.snapshot.imports}
    is_plain = packages <= {*sys.stdlib_module_names, "gops"} and "importlib" not in packages
    return not (bot.shareable or is_plain)
