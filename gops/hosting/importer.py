"""The base class of the two ways to run a bot's files: in a shared process, and in its own."""

import os
import sys
from abc import ABC, abstractmethod
from functools import lru_cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import CodeType, ModuleType

from gops.entrants.specs import PythonBot
from gops.entrants.syntax import require_text


class Importer(ABC):
    """Runs a bot's file and its helpers from their snapshot."""

    def __init__(self, bot: PythonBot) -> None:
        self.bot = bot
        self.files = dict(bot.source_map.files)
        """The real path of each file that has been run or may be, and how to show it."""
        self._stem = os.path.splitext(os.path.basename(bot.file))[0].replace(".", "_")

    @abstractmethod
    def run(self) -> ModuleType:
        """Run the bot's file."""

    def execute(self, module: ModuleType, path: str) -> None:
        exec(_compile(self._source(path), path), vars(module))

    def _source(self, path: str) -> bytes:
        name = os.path.relpath(path, self.bot.folder.path).replace(os.sep, "/")
        self.files[path] = self.bot.folder.show(name)
        if name in self.bot.snapshot.sources:
            return self.bot.snapshot.sources[name]
        with open(path, "rb") as file:
            return file.read()

    def _take_over(self, found: ModuleSpec | None) -> ModuleSpec | None:
        """Have a module that the import system has found run through `execute`."""
        if found and found.origin and isinstance(found.loader, SourceFileLoader):
            found.loader = _Loader(found.name, found.origin, self)
        return found

    def _new_module(self, name: str) -> ModuleType:
        """Put an empty module for the bot's own file into `sys.modules`."""
        path = self.bot.path
        found = spec_from_file_location(name, path, loader=_Loader(name, path, self))
        assert found
        module = sys.modules[name] = module_from_spec(found)
        return module


def add_package(name: str, folders: list[str]) -> None:
    package = ModuleSpec(name, None, is_package=True)
    package.submodule_search_locations = folders
    sys.modules[name] = module_from_spec(package)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def exec_module(self, module: ModuleType) -> None:
        self._importer.execute(module, self.path)


@lru_cache(maxsize=2048)
def _compile(source: bytes, path: str) -> CodeType:
    require_text(source, path)
    return compile(source, path, "exec", dont_inherit=True)
