"""Reads the files of one hand-in within the limits, and keeps them in the data folder."""

import codecs
import errno
import io
import os
import re
import sys
import tokenize
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory

from gops.errors import GopsError, InputError
from gops.home import hand_ins_folder
from gops.submissions.archives import File, Tree, hand_in_zip_tree
from gops.submissions.entry_file import ENTRY_FILE, BotFiles, is_starter

MAX_MEGABYTES, MAX_FILES, MAX_ZIPS_DEEP, MAX_FOLDERS_DEEP = 200, 10_000, 4, 30


def read_contents(tree: Tree, encoding: str) -> dict[str, bytes]:
    """Return the files by path. A zip may be data, so it is opened only if there is no bot."""
    files = read_files(tree)
    for depth in range(MAX_ZIPS_DEEP + 1):
        zips = [name for name in files if name.lower().endswith(".zip")]
        found = BotFiles(files).candidates() if zips else []
        # The starter gives way only to a zip that is known to hold a bot.
        if found and all(is_starter(files[name]) for name in found):
            zips = zips_with_a_bot(files, encoding)
        elif found:
            break
        if not zips:
            break
        if depth == MAX_ZIPS_DEEP:
            raise InputError(
                f"it is over the limit of {MAX_ZIPS_DEEP} zips inside one another; hand in one zip"
            )
        opened = {files.pop(name): name for name in zips}  # copies count as one
        for content, name in opened.items():
            path = PurePosixPath(name)
            folder = (*path.parent.parts, *([path.stem] if found or len(opened) > 1 else []))
            _add(files, hand_in_zip_tree(content, name, encoding), folder)
    return dict(sorted(files.items()))


def read_files(tree: Tree) -> dict[str, bytes]:
    """Return the files by path, opening no zip."""
    files: dict[str, bytes] = {}
    _add(files, tree, ())
    return files


def zips_with_a_bot(files: dict[str, bytes], encoding: str) -> list[str]:
    """List the zips that were left as data, but hold a bot that is not also outside them."""
    found, outside = [], set(files.values())
    for name in (name for name in files if name.lower().endswith(".zip")):
        with suppress(InputError):
            tree = hand_in_zip_tree(files[name], name, encoding)
            python = read_files({k: v for k, v in _walk(tree, ()) if k.lower().endswith(".py")})
            if any(python[bot] not in outside for bot in BotFiles(python).clear_bots):
                found.append(name)
    return found


def _add(files: dict[str, bytes], tree: Tree, folder: tuple[str, ...]) -> None:
    """Read nothing until all of it is known to be within the limits."""
    size, found = sum(map(len, files.values())), []
    for name, file in _walk(tree, folder):
        size += file.size
        found.append((name, file))
        if size > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB; hand in less data")
        if len(files) + len(found) > MAX_FILES:
            raise InputError(f"it is over the limit of {MAX_FILES:,} files; hand in fewer")
    names = {name for name, _ in found}
    for name, file in found:
        usual = name if usual_name(name) in names else usual_name(name)
        content = _in_utf8(file.read()) if usual.endswith(".py") else file.read()
        if files.setdefault(usual, content) != content:
            raise InputError(f"it holds two different files called {usual}; hand in only one")


def _walk(tree: Tree, folder: tuple[str, ...], depth: int = 0) -> Iterator[tuple[str, File]]:
    if depth > MAX_FOLDERS_DEEP:
        raise InputError(
            f"it is over the limit of {MAX_FOLDERS_DEEP} folders inside one another; use fewer "
            "levels of folders"
        )
    for name, item in tree.items():
        path = (*folder, name) if name else folder
        if ".." in PurePath(name).parts or "\0" in name or PurePath(name).anchor:
            raise InputError(
                f"the path '{'/'.join(path)}' leads out of the hand-in; zip its folder again"
            )
        if isinstance(item, File):
            yield "/".join(path) or "file", item
        else:
            yield from _walk(item(), path, depth + 1)


def usual_name(name: str) -> str:
    """Correct an ending in capitals, or the .txt that Notepad and mail filters add."""
    name = re.sub(r"(?i)(?<![^/])bot\.ya?ml(\.txt)?$", ENTRY_FILE, name)
    return re.sub(r"(?i)\.py(\.txt)?$", ".py", name)


def _in_utf8(source: bytes) -> bytes:
    """Take a source that Python could not decode to be in Windows-1252, as a YAML file is."""
    with suppress(SyntaxError, UnicodeError, LookupError):
        source.decode(tokenize.detect_encoding(io.BytesIO(source).readline)[0])
        return source
    if b"\0" in source or source.startswith(codecs.BOM_UTF8):
        return source
    return source.decode("cp1252", "replace").encode()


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

    A folder is written once and never changed, because another run may be using it.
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
