"""The kinds of bot. Each is a plain value that says how to load one, and can be pickled."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gops.game.faults import NO_SOURCE, SourceMap


class Folder(NamedTuple):
    """Where a bot's files are."""

    path: str
    shown: str = ""
    """The path as messages show it: from the YAML file or the working directory."""
    root: str = ""
    """The top of a tree that belongs to this bot alone, as a hand-in's does. It contains `path`."""

    def join(self, file: str) -> str:
        return os.path.normpath(os.path.join(self.path, file))

    def show(self, file: str) -> str:
        return file if self.shown in ("", ".") else f"{self.shown}/{file}"

    @property
    def within_root(self) -> tuple[str, ...]:
        return Path(self.path).relative_to(self.root).parts if self.root else ()

    @property
    def parents(self) -> list[str]:
        """The folders above `path`, up to `root`, nearest first."""
        return list(map(str, Path(self.path).parents))[: len(self.within_root)]

    def files_in_root(self) -> list[str]:
        files = filter(Path.is_file, Path(self.root).rglob("*")) if self.root else ()
        return sorted(file.relative_to(self.root).as_posix() for file in files)

    def moved_to(self, copy: str) -> "Folder":
        """Return this folder in a copy of `root` or, if it has none, in a copy of `path`."""
        path = os.path.join(copy, *self.within_root)
        return self._replace(path=path, root=copy if self.root else "")


class Snapshot(NamedTuple):
    """A bot's files as they were when play began. Paths are from the bot's folder."""

    sources: Mapping[str, bytes] = {}
    """Its Python files, so that an edit during a run changes nothing."""
    data_files: tuple[str, ...] = ()
    """The other files that it names."""
    relative_data: tuple[str, ...] = ()
    """The data files that it seems to open by a relative path, and not by way of `__file__`."""
    imports: tuple[str, ...] = ()
    """The modules that it imports anywhere, with any name that is taken from them."""
    top_imports: tuple[str, ...] = ()
    """The modules that it is sure to import as it loads."""
    shareable: bool = False


class HandIn(NamedTuple):
    """Where a handed-in bot came from. This is for reports, and has no effect on how it runs."""

    id: str = ""
    """The learning platform's ID for its author, or those of a group's members joined by `;`."""
    entry: str = ""
    """The file that was entered, by its path from the top of the hand-in."""
    digest: str = ""
    exports: tuple[str, ...] = ()
    """The folders or zips that were read together for it, from the working directory."""
    unused_bots: tuple[str, ...] = ()
    """The paths of other files that seem to hold a bot, which the entered one does not use."""


@dataclass(frozen=True)
class Human:
    name: str = ""


@dataclass(frozen=True)
class BotSpec:
    """The base class of all kinds of bot."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)
    """How unquoted params were typed, in case the bot wants text."""
    argument: str = ""
    """What names it on a command line, if `reference` does not."""
    hand_in: HandIn | None = None

    @property
    def reference(self) -> str:
        """What it is, as a record's header has it."""
        return ""

    @property
    def is_built_in(self) -> bool:
        return False

    @property
    def shareable(self) -> bool:
        """Whether it is known to leave a process as it found it, so that it may share one."""
        return self.is_built_in

    @property
    def source_map(self) -> SourceMap:
        """Where its code is, as far as that is known without running it."""
        return NO_SOURCE


@dataclass(frozen=True, kw_only=True)
class ModuleBot(BotSpec):
    """A built-in, or a bot in an installed package."""

    module: str
    attribute: str = ""

    @property
    def reference(self) -> str:
        return f"{self.module}:{self.attribute}" if self.attribute else self.module

    @property
    def is_built_in(self) -> bool:
        return self.module.startswith("gops.bots.")


@dataclass(frozen=True, kw_only=True)
class FolderBot(BotSpec):
    """The base class of bots that have files of their own."""

    folder: Folder
    file_patterns: tuple[str, ...] | None = None
    """Its `files:`, which narrow its folder."""
    snapshot: Snapshot = field(default_factory=Snapshot)
    """Empty until `with_snapshot` fills it in."""

    def _source_map(self, files: list[str]) -> SourceMap:
        """The first file is the one to show by default."""
        paths = {self.folder.join(file): self.folder.show(file) for file in files}
        # A made-up file in each parent lets the map shorten that folder's path in messages too.
        for depth, parent in enumerate(self.folder.parents, 1):
            paths[os.path.join(parent, "_")] = self.folder.shown.rsplit("/", depth)[0] + "/_"
        return SourceMap(paths, (self.folder.join(files[0]), 0)) if files else NO_SOURCE


@dataclass(frozen=True, kw_only=True)
class PythonBot(FolderBot):
    file: str
    module: str = ""
    """Its dotted name, if it is part of a package in the folder."""
    attribute: str = ""

    @property
    def path(self) -> str:
        return self.folder.join(self.file)

    @property
    def reference(self) -> str:
        place = self.module or self.folder.show(self.file)
        return f"{place}:{self.attribute}" if self.attribute else place

    @property
    def shareable(self) -> bool:
        return self.snapshot.shareable

    @property
    def source_map(self) -> SourceMap:
        return self._source_map([self.file, *self.snapshot.sources])


@dataclass(frozen=True, kw_only=True)
class ProgramBot(FolderBot):
    """A program in any language, which speaks the line protocol."""

    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    """A command that has yet to be run, before it can play."""
    unbuilt: "ProgramBot | None" = None
    """If `folder` is the result of a build, the bot as it was entered."""

    @property
    def source_map(self) -> SourceMap:
        return self._source_map(list(self.snapshot.data_files))


@dataclass(frozen=True, kw_only=True)
class ObjectBot(BotSpec):
    """A function, a class or an instance that was given to the Python API."""

    bot: Any


@dataclass(frozen=True, kw_only=True)
class BrokenBot(BotSpec):
    """An entrant that is known not to load, such as a hand-in with no bot in it."""

    problem: str
    details: tuple[str, ...] = ()
    """More lines for its author, such as a compiler's output."""

    @property
    def shareable(self) -> bool:
        return True


def as_entered(bot: BotSpec) -> BotSpec:
    """Return the bot with its sources, and not with what a build made of them."""
    return bot.unbuilt or bot if isinstance(bot, ProgramBot) else bot


def code_of(bot: BotSpec) -> object:
    """Return a value that is equal for two entries of the same bot, whatever their params."""
    bot = as_entered(bot)
    if isinstance(bot, ProgramBot):
        return bot.folder.path, bot.command, bot.build
    return (bot.path, bot.attribute) if isinstance(bot, PythonBot) else bot.reference
