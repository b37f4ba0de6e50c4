"""A private copy of a bot's files. Each process gets a new one, so a bot can keep no notes."""

import os
import re
import shutil
import site
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from glob import glob
from itertools import chain
from pathlib import Path
from typing import TypeVar

from gops.entrants.files import files_to_copy
from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import NO_ROOM, DiskFull, HostingError, os_problem
from gops.game.faults import COPIES_PREFIX
from gops.home import tables_folder
from gops.hosting.reaper import remove_tree

Spec = TypeVar("Spec", bound=BotSpec)

COPIED_AT = 10**9
"""The time that every copied file has, so that what a bot writes can be told from it."""
FILLED_THE_DISK = "filled the disk with the files that it wrote"
_NO_ROOM = re.compile(
    "No space left on device|Disk quota exceeded|not enough space|ENOSPC|disk is full"
)
_BLOCK, _LEAST_FREE = 4096, 16384
_MOST_WRITTEN = 500_000_000
"""A bot is to blame for a full disk only if it wrote this much, or half of a smaller disk."""


def deep_enough(names: Iterable[str]) -> str:
    """Return a relative folder from which none of these paths leads out, even with `..`."""
    return os.path.join("files", *["_"] * max((n.split("/").count("..") for n in names), default=0))


def working_copy(bot: Spec, parent: str) -> tuple[str, Spec]:
    """Return a new folder with its files and a scratch folder, and the bot as it runs there."""
    path = ""
    try:
        path = tempfile.mkdtemp(prefix="", dir=parent)
        os.mkdir(scratch_in(path))
        if not isinstance(bot, FolderBot):
            return path, bot
        names = files_to_copy(bot)
        top = os.path.join(path, deep_enough(names), os.path.basename(bot.folder.top) or "_")
        os.makedirs(top)
        for name in names:
            source, copy = Path(bot.folder.top, name), Path(os.path.normpath(Path(top, name)))
            (copy if name.endswith("/") else copy.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                shutil.copyfile(source, copy)
                copy.chmod(0o700 if os.access(source, os.X_OK) else 0o600)
                os.utime(copy, (COPIED_AT, COPIED_AT))
    except OSError as error:
        remove_tree(path)
        if error.errno in NO_ROOM:
            raise _disk_full(parent) from None
        raise HostingError(f"cannot copy {error.filename}: {os_problem(error)}") from None
    return path, replace(bot, folder=bot.folder.moved_to(top))


def scratch_in(copy: str) -> str:
    return os.path.join(copy, "scratch")


def variables_for(copy: str, private_home: bool) -> dict[str, str]:
    """Return the variables that send a bot's temporary files to its scratch folder."""
    variables = dict.fromkeys(["TMPDIR", "TEMP", "TMP"], scratch_in(copy))
    if private_home:
        variables |= dict.fromkeys(["HOME", "USERPROFILE"], scratch_in(copy))
        # These two are otherwise found from the real home.
        variables["GOPS_HOME"] = str(tables_folder().parent)
        variables["PYTHONUSERBASE"] = site.getuserbase()
    return variables


def require_room(folder: str, writers: Mapping[str, tuple[str, int]], output: str = "") -> None:
    """Raise if a folder's disk is full, or was too small for a process with this error output.

    `writers` has the working copy and the process of each bot that may have filled it.
    """
    total, _, free = shutil.disk_usage(folder)
    allowed = min(_MOST_WRITTEN, max(total // 2, 4_000_000))
    is_full = free < _LEAST_FREE and bool(writers)
    if is_full or (_NO_ROOM.search(output) and (free < allowed or not _can_write_in(folder))):
        written = {name: _bytes_written(*each) for name, each in writers.items()}
        raise _disk_full(folder, next((name for name in written if written[name] > allowed), ""))


def _disk_full(folder: str, culprit: str = "") -> DiskFull:
    if culprit:
        return DiskFull(f"{culprit} {FILLED_THE_DISK}", culprit)
    is_temporary = os.path.basename(folder).startswith(COPIES_PREFIX)
    return DiskFull(
        f"the disk that holds {os.path.dirname(folder) if is_temporary else folder} is full, so "
        f"gops stopped; free some space{', or set TMPDIR to another disk' * is_temporary}. A "
        "tournament with --out then continues with --resume."
    )


def _can_write_in(folder: str) -> bool:
    """A disk with free space may still be out of inodes, or over a user's quota."""
    with suppress(OSError), tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        return file.write(bytes(_LEAST_FREE)) == _LEAST_FREE
    return False


def _bytes_written(copy: str, pid: int) -> int:
    """Count its new and changed files, and the deleted ones that its process holds open."""
    found = []
    for path in (os.path.join(at, name) for at, *names in os.walk(copy) for name in chain(*names)):
        with suppress(OSError):
            found.append(os.lstat(path))
    for path in glob(f"/proc/{pid}/fd/*"):
        with suppress(OSError):
            found += [each for each in [os.stat(path)] if not each.st_nlink]
    return sum(max(each.st_size, _BLOCK) for each in found if each.st_mtime > COPIED_AT)
