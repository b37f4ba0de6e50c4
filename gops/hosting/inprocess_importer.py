"""For a bot that shares a process. It gets a private copy of its file and of its helpers.

So two bots may each have a helper of the same name, and no two seats share a global.
"""

import builtins
import importlib
import itertools
import os
import sys
import threading
from collections.abc import Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any, TextIO

from gops.entrants.helper_modules import is_helper, is_library_folder
from gops.entrants.specs import PythonBot
from gops.game.faults import PRIVATE_PACKAGE
from gops.hosting.importer import Importer, add_package
from gops.hosting.seeding import PrivateGenerators

_package_numbers = itertools.count()
_meta_path_lock = threading.Lock()


class InProcessImporter(Importer):
    """Keeps one bot's modules under a package of their own in `sys.modules`, until `close`.

    Pickle and Numba store a module's name and look it up later, so each module is also entered
    under its plain name. Those aliases never answer an import statement.
    """

    def __init__(
        self, bot: PythonBot, generators: PrivateGenerators, output: TextIO | None = None
    ) -> None:
        super().__init__(bot)
        self._generators = generators
        self._package = f"{PRIVATE_PACKAGE}{next(_package_numbers)}"
        self._builtins = {**vars(builtins), "__import__": self._import}
        if output:
            self._builtins["print"] = partial(print, file=output)
        self._folders = [bot.folder.path]
        self._original_path = list(sys.path)
        self._modules: list[ModuleType] = []
        self._replaced_modules: dict[str, ModuleType] = {}
        self._cached_is_helper = cache(is_helper)  # a bot may import on every bid

    def run(self) -> ModuleType:
        add_package(self._package, self._folders)
        with _meta_path_lock:  # the list is replaced, since another thread may be reading it
            sys.meta_path = [self, *sys.meta_path]
        try:
            if self.bot.module:
                return importlib.import_module(f"{self._package}.{self.bot.module}")
            module = self._new_module(f"{self._package}.{self._stem}")
            self.execute(module, self.bot.path)
            return module
        finally:
            if added := self._adopt_added_folders():
                sys.path[:] = [entry for entry in sys.path if entry not in added]

    def execute(self, module: ModuleType, path: str) -> None:
        self._modules.append(module)
        plain = module.__name__.removeprefix(self._package + ".")
        if "." not in plain and not hasattr(module, "__path__") and self._is_helper(plain):
            module.__name__ = plain
            self._alias(plain, module)
        vars(module)["__builtins__"] = self._builtins
        super().execute(module, path)

    def close(self) -> None:
        """Leave the import system as it was found."""
        with _meta_path_lock:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        for name, module in sys.modules.copy().items():
            if name.partition(".")[0] == self._package or module in self._modules:
                sys.modules.pop(name, None)
        sys.modules.update(self._replaced_modules)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        """Find this bot's helpers for Python's import system."""
        is_own = name.startswith(self._package + ".")
        return self._take_over(PathFinder.find_spec(name, path)) if is_own else None

    def _alias(self, name: str, module: ModuleType) -> None:
        if name in sys.modules and not _is_a_bots_module(name):  # the caller imported it too
            self._replaced_modules[name] = sys.modules[name]
        sys.modules[name] = module

    def _adopt_added_folders(self) -> list[str]:
        """A folder that the bot puts on `sys.path` holds its own helpers, not shared libraries."""
        added = [p for p in sys.path if p not in self._original_path and not is_library_folder(p)]
        for folder in map(os.path.abspath, reversed(added)):
            if folder not in self._folders:
                self._folders.insert(0, folder)
        return added

    def _is_helper(self, name: str) -> bool:
        return self._cached_is_helper(name, tuple(self._folders))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """Stands for `__import__` in the bot's files."""
        top = name.partition(".")[0]
        if not level and name == "random":
            return self._generators.private_random()
        self._adopt_added_folders()
        if not level and self._is_helper(top):
            module = __import__(f"{self._package}.{name}", fromlist=fromlist)
            if fromlist == []:  # called from C code, such as pickle's, which then uses sys.modules
                self._alias(name, sys.modules[f"{self._package}.{name}"])
            return module if fromlist else sys.modules[f"{self._package}.{top}"]
        if not level and _is_a_bots_module(top):
            raise ModuleNotFoundError(f"No module named '{top}'", name=top)
        module = __import__(name, globals, locals, fromlist, level)
        self._generators.swap_in()
        return module


def _is_a_bots_module(name: str) -> bool:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    return spec is not None and spec.name.startswith(PRIVATE_PACKAGE)
