"""A private copy of a bot's files, which is restored each time the bot's process starts.

So a bot cannot leave itself notes from one batch to the next. Only what the bot has changed is
copied again, because its data files may be large.
"""

import os
import shutil
import site
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, TypeVar

from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import HostingError
from gops.home import tables_folder
from gops.hosting.reaper import remove_tree

Spec = TypeVar("Spec", bound=BotSpec)
Contents: TypeAlias = Mapping[str, Path | bytes | None]
"""By path within a copy: the file to copy, or its bytes, or None for a folder."""

_SCRATCH, _FILES = "scratch", "files"
_OLD_TIME = (10**9, 10**9)  # any write moves a file's time away from this, however soon it comes


class WorkingCopy:
    """A folder that holds the bot's files, and an empty scratch folder beside them."""

    def __init__(self, bot: BotSpec, parent: str) -> None:
        self.path = tempfile.mkdtemp(prefix="", dir=parent)
        self.scratch = os.path.join(self.path, _SCRATCH)
        self._top, files = _own_files(bot) if isinstance(bot, FolderBot) else ("", {})
        folders = (parent for name in files for parent in Path(name).parents[:-1])
        self._contents: Contents = {_SCRATCH: None, **dict.fromkeys(map(str, folders)), **files}
        self._stamps: dict[str, tuple[int, ...]] = {}

    def moved(self, bot: Spec) -> Spec:
        """Return the bot as it runs in this copy."""
        if isinstance(bot, FolderBot):
            return replace(bot, folder=bot.folder.moved_to(os.path.join(self.path, self._top)))
        return bot

    def environment(self, private_home: bool) -> dict[str, str]:
        """Return the variables that send a bot's temporary files to its scratch folder."""
        variables = dict.fromkeys(["TMPDIR", "TEMP", "TMP"], self.scratch)
        if private_home:
            variables |= dict.fromkeys(["HOME", "USERPROFILE"], self.scratch)
            # These two are otherwise found from the real home.
            variables["GOPS_HOME"] = str(tables_folder().parent)
            variables["PYTHONUSERBASE"] = site.getuserbase()
        return variables

    def restore(self) -> None:
        """Make the copy as it was handed in. Links that the bot has made are never followed."""
        try:
            os.makedirs(self.path, exist_ok=True)
            os.chmod(self.path, 0o700)
            unchanged = set(self._remove_changes(""))
            for name in sorted(self._contents.keys() - unchanged):
                self._create(name)
        except OSError as error:
            raise HostingError(
                f"cannot make a working copy of a bot's files: {error}; check that the temporary "
                "folder has free space"
            ) from None

    def _remove_changes(self, folder: str) -> Iterator[str]:
        """Yield what is left."""
        for entry in os.listdir(os.path.join(self.path, folder)):
            name = os.path.join(folder, entry)
            path = os.path.join(self.path, name)
            if _stamp(path) == self._stamps.get(name):
                yield name
                if self._contents[name] is None:
                    yield from self._remove_changes(name)
            elif stat.S_ISDIR(os.lstat(path).st_mode):
                # It is moved away first, in case it cannot be removed.
                os.chmod(path, 0o700)
                discarded = tempfile.mkdtemp(dir=os.path.dirname(self.path))
                os.rename(path, os.path.join(discarded, "_"))
                remove_tree(discarded)
            else:
                if sys.platform == "win32":  # which does not delete a read-only file
                    os.chmod(path, 0o600)
                os.unlink(path)

    def _create(self, name: str) -> None:
        path, source = Path(self.path, name), self._contents[name]
        if source is None:
            path.mkdir(0o700)
        else:
            if isinstance(source, bytes):
                path.write_bytes(source)
            else:
                shutil.copyfile(source, path)
            path.chmod(0o700 if isinstance(source, Path) and os.access(source, os.X_OK) else 0o600)
            os.utime(path, _OLD_TIME)
        self._stamps[name] = _stamp(str(path))


def _stamp(path: str) -> tuple[int, ...]:
    """Return a value that changes when a file does, or when a folder is replaced."""
    found = os.lstat(path)
    if stat.S_ISDIR(found.st_mode):
        return found.st_mode, found.st_ino
    return found.st_mode, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _own_files(bot: FolderBot) -> tuple[str, Contents]:
    """Return the folder in a copy that stands for the bot's root, and all that the copy holds.

    A bot with no root shares its folder, so it gets only the files that it names.
    """
    root, snapshot = Path(bot.folder.root or bot.folder.path), bot.snapshot
    files: dict[str, Path | bytes | None] = {".": None}
    if bot.folder.root:
        for path in root.rglob("*"):
            files[str(path.relative_to(root))] = None if path.is_dir() else path
    else:
        files |= {name: root / name for name in snapshot.data_files} | dict(snapshot.sources)
    depth = max(Path(name).parts.count("..") for name in files)
    top = os.path.join(_FILES, *["_"] * depth, root.name or "_")
    return top, {os.path.normpath(os.path.join(top, name)): files[name] for name in files}


class WorkingCopies:
    """The copies that one process has made. Each is lent to one seat at a time."""

    def __init__(self, get_parent: Callable[[], str]) -> None:
        self._get_parent = get_parent
        self._idle: dict[object, list[WorkingCopy]] = {}

    @contextmanager
    def borrow(self, bot: BotSpec) -> Iterator[WorkingCopy]:
        key: object = None
        if isinstance(bot, FolderBot):
            named = (bot.snapshot.data_files, *bot.snapshot.sources.items())
            key = bot.folder.root or (bot.folder.path, named)
        idle = self._idle.setdefault(key, [])
        copy = idle.pop() if idle else WorkingCopy(bot, self._get_parent())
        try:
            yield copy
        finally:
            idle.append(copy)
