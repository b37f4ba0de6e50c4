"""The kinds of bot. Each is a plain value that says how to load one, and can be pickled."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gops.game.faults import Kind, SourceMap


def shown_path(path: str | Path, base: str | Path) -> str:
    """Return the way from `base` to `path`, with slashes."""
    try:
        return os.path.relpath(path, base).replace(os.sep, "/")
    except ValueError:  # on another drive
        return Path(path).as_posix()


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
    def top(self) -> str:
        """Where the list of the bot's files starts."""
        return self.root or self.path

    @property
    def within_root(self) -> tuple[str, ...]:
        return Path(self.path).relative_to(self.top).parts

    @property
    def import_path(self) -> list[str]:
        """`path`, and then the folders above it up to `root`."""
        return [self.path, *map(str, Path(self.path).parents)][: 1 + len(self.within_root)]

    def name_of(self, path: str) -> str:
        """Return the path of a file from this folder."""
        return shown_path(path, self.path)

    def moved_to(self, copy: str) -> "Folder":
        """Return this folder in a copy of `top`."""
        path = os.path.join(copy, *self.within_root)
        return self._replace(path=path, root=copy if self.root else "")

    def source_map(self, files: Sequence[str]) -> SourceMap:
        """The first file is the one to show by default."""
        paths = {self.join(file): self.show(file) for file in files}
        # A made-up file in each folder lets the map shorten that folder's path in messages too.
        for depth, folder in enumerate(self.import_path):
            shown = self.shown.rsplit("/", depth)[0] + "/_" if depth else self.show("_")
            paths[os.path.join(folder, "_")] = shown
        return SourceMap(paths, (self.join(files[0]) if files else "", 0))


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
    platform: str = ""
    """The learning platform that gave `id`."""
    earlier_ids: tuple[str, ...] = ()
    """The ids that its author had in earlier exports, since Moodle gives new ones each time."""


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
    libraries: tuple[str, ...] = ()
    """The slow libraries that it was seen to import as it loaded."""

    @property
    def reference(self) -> str:
        """What it is, as a record's header has it."""
        return ""

    @property
    def is_built_in(self) -> bool:
        return False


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
    files: tuple[str, ...] | None = None
    """From `folder.top`. It is None until `with_files` lists them, and if there are too many."""
    left_out: tuple[str, ...] = ()
    """The files of its folder that are not its own, such as other entrants."""


@dataclass(frozen=True, kw_only=True)
class PythonBot(FolderBot):
    file: str
    module: str = ""
    """Its dotted name, if it is part of a package in the folder."""
    attribute: str = ""
    sources: Mapping[str, bytes] = field(default_factory=dict)
    """The Python files that it imported when it first loaded. It keeps running this text."""

    @property
    def path(self) -> str:
        return self.folder.join(self.file)

    @property
    def reference(self) -> str:
        place = self.module or self.folder.show(self.file)
        return f"{place}:{self.attribute}" if self.attribute else place


@dataclass(frozen=True, kw_only=True)
class ProgramBot(FolderBot):
    """A program in any language, which speaks the line protocol."""

    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    """A command that has yet to be run, before it can play."""
    unbuilt: "ProgramBot | None" = None
    """If `folder` is the result of a build, the bot as it was entered."""


@dataclass(frozen=True, kw_only=True)
class ObjectBot(BotSpec):
    """A function, a class or an instance that was given to the Python API."""

    bot: Any


@dataclass(frozen=True, kw_only=True)
class BrokenBot(BotSpec):
    """An entrant that is known not to load, such as a hand-in with no bot in it."""

    problem: str
    kind: Kind = "error"
    """The kind of fault with which it forfeits each contest."""
    details: tuple[str, ...] = ()
    """More lines for its author, such as a compiler's output."""


def as_entered(bot: BotSpec) -> BotSpec:
    """Return the bot with its sources, and not with what a build made of them."""
    return bot.unbuilt or bot if isinstance(bot, ProgramBot) else bot


def code_of(bot: BotSpec) -> object:
    """Return a value that is equal for two entries of the same bot, whatever their params."""
    bot = as_entered(bot)
    if isinstance(bot, ProgramBot):
        return bot.folder.path, bot.command, bot.build
    return (bot.path, bot.attribute) if isinstance(bot, PythonBot) else bot.reference


ID_SEPARATOR = ";"
"""Joins the ids of a group's members."""


def member_ids(id: str | None) -> set[str]:
    return set((id or "").split(ID_SEPARATOR)) - {""}


def plain_name(name: str) -> str:
    """A name that was typed by hand may differ in capitals, spaces and the coding of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
