"""Keeps unpacked hand-ins in the data folder.

A folder there is written once and never changed, because another run may be using it.
"""

import errno
import os
import re
import sys
from collections.abc import Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from gops.errors import GopsError, InputError
from gops.home import hand_ins_folder

_IS_WINDOWS = sys.platform == "win32"
# Windows would open a device, a hidden stream or another file, perhaps with no error.
_BAD_ON_WINDOWS = re.compile(
    r'(?i)(^|/)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\.|/|$)|[<>:"|?*]|[. ](/|$)'
)
_SYSTEM_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.EMFILE, errno.ENFILE)


def digest(name: str, files: Mapping[str, bytes]) -> str:
    """Records and saved games hold this value, so it must never change."""
    listing = [name, *((path, sha256(content).digest()) for path, content in files.items())]
    return sha256(ascii(listing).encode()).hexdigest()[:16]


def store(folder_name: str, files: Mapping[str, bytes]) -> Path:
    """Return a folder that holds exactly these files.

    Earlier releases ran bots in these folders. One that was changed is left for the saved games
    that use it, and the next name is tried.
    """
    parent = Path(os.path.realpath(hand_ins_folder()))
    try:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for number in count():
            folder = parent / (f"{folder_name}-{number}" if number else folder_name)
            if (not os.path.lexists(folder) and _create(folder, files)) or _holds(folder, files):
                break
    except OSError as error:
        raise GopsError(
            f"cannot unpack hand-ins into {parent}: {error.strerror}; set GOPS_HOME to a folder "
            "that you can write to and that has free space"
        ) from None
    return folder


def _create(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Return False if another run made the folder first."""
    with TemporaryDirectory(".part", ".", folder.parent, ignore_cleanup_errors=True) as temporary:
        draft = Path(temporary, "files")
        for name, content in files.items():
            _write(draft, name, content)
        try:
            draft.rename(folder)
        except OSError:
            if not os.path.lexists(folder):
                raise
            return False
    return True


def _write(top: Path, name: str, content: bytes) -> None:
    """`top` is in a new folder, so an error that is not the disk's comes from the name."""
    path, reason = top / name, "Windows does not allow it"
    try:
        if not (_IS_WINDOWS and _BAD_ON_WINDOWS.search(name)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)  # on some systems, names that differ in case are one file
            path.write_bytes(content)
            path.chmod(0o700)  # few zips keep the executable bit
            return
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) in _SYSTEM_ERRORS:
            raise
        reason = getattr(error, "strerror", "it cannot be encoded")
    raise InputError(f"{name[:100]!r} is a name that cannot be used ({reason}); rename that file")


def _holds(folder: Path, files: Mapping[str, bytes]) -> bool:
    subfolders = {parent for name in files for parent in PurePosixPath(name).parents[:-1]}
    try:
        found = list(folder.rglob("*"))
        return (
            len(found) <= len(files) + len(subfolders)
            and not any(path.is_symlink() for path in [folder, *found])
            and all(_has_content(folder / name, content) for name, content in files.items())
        )
    except OSError:
        return False


def _has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
