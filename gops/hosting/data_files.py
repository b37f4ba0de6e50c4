"""Makes a bot's own folder its working directory, so that a relative write stays there.

A file that is not in that folder can still be read from a fallback folder. For that, Python's
functions that only read are wrapped. Nothing that writes is ever sent to a fallback.
"""

import builtins
import glob
import io
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from gops.entrants.specs import Folder

_READING_FUNCTIONS = {
    os: ("stat", "access", "listdir"),
    os.path: ("exists", "isfile", "isdir"),  # on Windows, these do not call `os.stat`
}
_folders: list[str] = []
"""The bot's own folder and then the fallbacks, or nothing if there are no fallbacks."""


def enter_bot_folder(folder: Folder) -> None:
    """A hand-in falls back on its own outer folders, and any other bot on the organiser's."""
    if os.path.isdir(folder.path):
        fallbacks = folder.parents if folder.root else [os.getcwd()]
        os.chdir(folder.path)
        if fallbacks not in ([], [os.getcwd()]):
            _folders[:] = [os.getcwd(), *fallbacks]
            wrap_file_functions()


@cache
def wrap_file_functions() -> None:
    """A library may keep a reference to one of them, so call this before importing any."""
    for module, names in _READING_FUNCTIONS.items():
        for name in names:
            setattr(module, name, _Wrapped(_read, getattr(module, name)))
    builtins.open = io.open = _Wrapped(_open, io.open)
    os.scandir = _Wrapped(_scandir, os.scandir)
    glob.iglob = _Wrapped(_iglob, glob.iglob)
    for name in ("glob", "rglob"):
        setattr(Path, name, _with_fallback(getattr(Path, name)))


class _Wrapped:
    """Not a function, which would become a method if a library stored it on a class."""

    def __init__(self, wrapper: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._call = partial(wrapper, original)
        self.__wrapped__, self.__name__ = original, original.__name__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        has_base = options.get("dir_fd") is not None or options.get("root_dir") is not None
        is_plain = _folders and arguments and not has_base
        return (self._call if is_plain else self.__wrapped__)(*arguments, **options)


def _read(original: Callable[..., Any], path: Any, *arguments: Any, **options: Any) -> Any:
    return original(_found(path), *arguments, **options)


def _open(original: Callable[..., Any], path: Any, *arguments: Any, **options: Any) -> Any:
    mode = arguments[0] if arguments else options.get("mode", "r")
    if set(mode).isdisjoint("wax+"):
        return original(_found(path), *arguments, **options)
    if (name := _relative_name(path)) and _found(parent := os.path.dirname(name)) != parent:
        # The bot was told that this subfolder exists, since a fallback has it.
        Path(_folders[0], parent).mkdir(parents=True, exist_ok=True)
    return original(path, *arguments, **options)


def _scandir(original: Callable[..., Any], path: Any) -> Any:
    if (found := _found(path)) is path:
        return original(path)
    with original(found) as entries:
        return _Listing([_FallbackEntry(entry, path) for entry in entries])


class _FallbackEntry:
    """A `DirEntry` whose path is the one that the bot asked for, and so is safe to write to."""

    def __init__(self, entry: "os.DirEntry[str]", folder: Any) -> None:
        self._entry, self.path = entry, os.path.join(folder, entry.name)

    def __fspath__(self) -> Any:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)


class _Listing(AbstractContextManager[Any]):
    """Stands for the iterator that `os.scandir` returns."""

    def __init__(self, entries: list[_FallbackEntry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> "_Listing":
        return self

    def __next__(self) -> _FallbackEntry:
        return next(self._entries)

    def close(self, *_: object) -> None:
        pass

    __exit__ = close


def _iglob(original: Callable[..., Any], pattern: Any, **options: Any) -> Iterator[Any]:
    """Return the matches from the first folder that has any."""
    roots = _folders if _relative_name(pattern) else [os.curdir]
    matches = (list(original(pattern, **options | {"root_dir": root})) for root in roots)
    return iter(next(filter(None, matches), []))


def _with_fallback(path_glob: Callable[..., Any]) -> Callable[..., Iterator[Path]]:
    def method(path: Path, *arguments: Any, **options: Any) -> Iterator[Path]:
        matches = list(path_glob(path, *arguments, **options))
        name = _relative_name(path)
        for folder in _folders[1:] if name else ():
            found = () if matches else path_glob(Path(folder, name), *arguments, **options)
            matches += [path / each.relative_to(Path(folder, name)) for each in found]
        return iter(matches)

    return method


def _found(path: Any) -> Any:
    """Return the path in the first folder that has it, or else as it is."""
    if name := _relative_name(path):
        for folder in _folders:
            with suppress(OSError, ValueError):
                os.lstat(there := os.path.join(folder, name))
                return path if folder == _folders[0] else there
    return path


def _relative_name(path: Any) -> str:
    """Return a path from the bot's folder, or nothing if the fallbacks do not apply to it."""
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not (_folders and isinstance(name, str)):
        return ""
    if os.path.isabs(name):  # as `Path.resolve` makes of a relative one
        home = os.path.join(_folders[0], "")
        return name.removeprefix(home) if name.startswith(home) else ""
    return name if os.getcwd() == _folders[0] else ""  # a bot that has moved knows where it is
