"""For a bot with a process of its own. Its files are imported as those of any script would be."""

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from gops.entrants.helper_modules import is_helper, is_library_folder
from gops.entrants.specs import PythonBot
from gops.game.faults import AS_SCRIPT, PRIVATE_PACKAGE
from gops.hosting.importer import Importer, add_package

_PACKAGE = f"{PRIVATE_PACKAGE}0"  # stands for the bot's folder in `from . import helper`


class SubprocessImporter(Importer):
    """`library_path` is `sys.path` as Python set it up, without the organiser's own folders."""

    def __init__(self, bot: PythonBot, library_path: Sequence[str]) -> None:
        super().__init__(bot)
        self._library_path, self._own_packages = library_path, {_PACKAGE}

    def run(self) -> ModuleType:
        bot, folder = self.bot, self.bot.folder
        organisers = [entry for entry in sys.path if entry not in self._library_path]
        sys.path[:] = self._library_path
        is_importable = is_helper(self._stem, (folder.path,)) and bot.file == f"{self._stem}.py"
        # Its folder comes after the libraries, so that no helper can hide one. A hand-in does not
        # get the organiser's folders, from which it could import its rivals.
        sys.path += [folder.path, *(folder.parents if folder.root else organisers)]
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.argv[:] = [bot.path]
        add_package(_PACKAGE, [folder.path])
        if bot.module:
            return importlib.import_module(bot.module)
        module = self._new_module(self._stem if is_importable else AS_SCRIPT)
        if is_importable:
            sys.modules["__main__"] = _main_alias(module)
        else:  # multiprocessing's children will run it by its path, under this same name
            module.__spec__, sys.modules["__main__"] = None, module
        self.execute(module, bot.path)
        return module

    def execute(self, module: ModuleType, path: str) -> None:
        if not module.__package__ and b"from ." in self._source(path):
            module.__package__, module.__spec__ = _PACKAGE, None
        super().execute(module, path)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        """Find the bot's own modules for Python's import system."""
        top, _, rest = name.partition(".")
        if top == _PACKAGE and is_helper(rest.partition(".")[0], (self.bot.folder.path,)):
            loader: Any = _RelativeImportLoader()
            return ModuleSpec(name, loader)
        found = PathFinder.find_spec(name, path)
        if found and not rest and self._is_own(found):
            self._own_packages.add(name)
        return self._take_over(found) if top in self._own_packages else found

    def _is_own(self, found: ModuleSpec) -> bool:
        home = os.path.dirname(next(iter(found.submodule_search_locations or [found.origin or ""])))
        is_library = found.name == "gops" or home in self._library_path or is_library_folder(home)
        return home == self.bot.folder.path or not is_library


class _RelativeImportLoader:
    """Makes `from . import helper` give the same module as `import helper`."""

    def create_module(self, found: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.removeprefix(f"{_PACKAGE}."))


def _main_alias(module: ModuleType) -> ModuleType:
    """A pickle that was made by running the bot's file looks for its classes in `__main__`."""

    def look_up(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(module, name)

    main = ModuleType("__main__")
    vars(main)["__getattr__"] = look_up
    return main
