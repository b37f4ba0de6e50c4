"""Notices a full disk, and finds whether a bot filled it."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from glob import glob
from itertools import chain

from gops.errors import DiskFull
from gops.game.faults import COPIES_PREFIX

COPIED_AT = 10**9
"""The time that every copied file has, so that what a bot writes can be told from it."""
FILLED_THE_DISK = "filled the disk with the files that it wrote"
_NO_ROOM = re.compile(
    "No space left on device|Disk quota exceeded|not enough space|ENOSPC|disk is full"
)
_BLOCK, _LEAST_FREE = 4096, 16384
_MOST_WRITTEN = 500_000_000
"""A bot is to blame for a full disk only if it wrote this much, or half of a smaller disk."""


def require_room(folder: str, writers: Mapping[str, tuple[str, int]], output: str = "") -> None:
    """Raise if a folder's disk is full, or was too small for a process with this error output.

    `writers` has the working copy and the process of each bot that may have filled it.
    """
    total, _, free = shutil.disk_usage(folder)
    allowed = min(_MOST_WRITTEN, max(total // 2, 4_000_000))
    is_full = free < _LEAST_FREE and bool(writers)
    if is_full or (_NO_ROOM.search(output) and (free < allowed or not _can_write_in(folder))):
        written = {name: _bytes_written(*each) for name, each in writers.items()}
        raise disk_full(folder, next((name for name in written if written[name] > allowed), ""))


def disk_full(folder: str, culprit: str = "") -> DiskFull:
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
