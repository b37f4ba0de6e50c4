"""Runs a Python bot's file in its own process, much as `python bot.py` would."""

import importlib
import os
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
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
from pathlib import Path
from types import ModuleType
from typing import Any

from gops.entrants.specs import PythonBot
from gops.entrants.syntax import imported_names, is_library, python_files, require_text
from gops.errors import InputError
from gops.game.faults import AS_SCRIPT, PRIVATE_PACKAGE


class Importer:
    """`library_path` is `sys.path` as Python set it up, without the organiser's own folders."""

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
        libraries = [sysconfig.get_path("stdlib"), str(Path(__file__).parents[1])]
        if not place.is_relative_to(self._bot.folder.top):
            libraries += self._library_path
        is_installed = {"site-packages", "dist-packages"}.intersection(place.parts)
        if is_installed or not place.is_dir() or any(map(place.is_relative_to, libraries)):
            raise ImportError
        loader: Any = partial(_SourceLoader, read=self._read)
        loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (loader, SOURCE_SUFFIXES)
        return FileFinder(str(place), *loaders)

    def _read(self, path: str) -> bytes:
        source = self._bot.sources.get(self._note(path))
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
