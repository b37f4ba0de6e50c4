"""Notices a full disk, and finds whether a bot filled it.

Removing one bot's working copy may free the disk before anyone else has looked. So whoever finds it
full leaves a mark first, and any job or build that was under way starts again.
"""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from glob import escape, glob
from itertools import chain
from pathlib import Path

from gops.errors import DiskFull
from gops.game.faults import COPIES_PREFIX

COPIED_AT = 10**9
"""The time that every copied file has, so that what a bot writes can be told from it."""
FILLED_THE_DISK = "filled the disk with the files that it wrote"
_NO_ROOM = re.compile(
    "No space left on device|Disk quota exceeded|not enough space|ENOSPC|disk is full"
    "|No usable temporary directory"
)
_MARK = "was-full"
_BLOCK, _LEAST_FREE, _WORTH_NAMING = 4096, 16384, 1_000_000
_MOST_WRITTEN = 500_000_000
"""A bot is to blame for a full disk only if it wrote this much, or half of a smaller disk."""


def new_temporary_folder() -> str:
    """The mark is the time of a file, which must be made while there is room."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix=COPIES_PREFIX))
    Path(folder, _MARK).touch()
    os.utime(Path(folder, _MARK), (0, 0))
    return folder


def times_full(temporary: str) -> set[int]:
    """Return when it was last found full, also by other runs and Dask workers on this machine."""
    times = set()
    for mark in glob(os.path.join(escape(os.path.dirname(temporary)), f"{COPIES_PREFIX}*", _MARK)):
        with suppress(OSError):
            times.add(os.stat(mark).st_mtime_ns)
    return times - {0}


def require_room(folder: str, writers: Mapping[str, tuple[str, int]], output: str = "") -> None:
    """Raise if a folder's disk is full, or was too small for a process with this error output.

    `writers` has the working copy and the process of each bot that may have filled it.
    """
    total, _, free = shutil.disk_usage(folder)
    allowed = min(_MOST_WRITTEN, max(total // 2, 4_000_000))
    is_full = free < _LEAST_FREE and bool(writers)
    if is_full or (_NO_ROOM.search(output) and (free < allowed or not _can_write_in(folder))):
        written = {name: _bytes_written(*each) for name, each in writers.items()}
        most, name = max(((size, name) for name, size in written.items()), default=(0, ""))
        note = f" {name} had written {most // 10**6:,} MB." if most > _WORTH_NAMING else ""
        raise disk_full(folder, name if most > allowed else "", note)


def disk_full(folder: str, culprit: str = "", note: str = "") -> DiskFull:
    """Leave the mark, and return the error to raise. Call it before anything is removed."""
    if is_temporary := os.path.basename(folder).startswith(COPIES_PREFIX):
        with suppress(OSError):
            os.utime(Path(folder, _MARK), ns=(time.time_ns(),) * 2)
    if culprit:
        return DiskFull(f"{culprit} {FILLED_THE_DISK}", culprit)
    return DiskFull(
        f"the disk that holds {os.path.dirname(folder) if is_temporary else folder} is full, so "
        f"gops stopped; free some space{', or set TMPDIR to another disk' * is_temporary}. A "
        f"tournament with --out then continues with --resume.{note}"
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
