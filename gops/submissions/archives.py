"""Shows a folder or a zip as a tree of files, without system files and virtual environments."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from gops.errors import InputError

MAX_ZIP_ENTRIES = 200_000
"""Ignored files count too, since even listing more would be slow."""

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError, NotImplementedError)
_UTF8_FLAG = 0x800
_IGNORED = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "site-packages", "venv")
# Someone with only one name may be ". Student" to Moodle.
_HIDDEN = re.compile(r"\._|\.(?!\.$|.*_assignsubmission_)")
_VENV_MARKERS = ("pyvenv.cfg", "conda-meta")
_VENV_CONTENTS = (*_VENV_MARKERS, "bin", "etc", "include", "lib", "lib64", "scripts", "share")


class File(NamedTuple):
    size: int
    read: Callable[[], bytes]
    """Raises InputError if it cannot."""


Item: TypeAlias = "File | Callable[[], Tree]"
Tree: TypeAlias = dict[str, Item]
"""What is in a folder, by name. A folder within it is listed only when it is called."""


def folder_tree(path: Path, encoding: str, within: Path | None = None) -> Tree:
    """Links at the top are the organiser's, and are followed. Others may not leave `within`."""
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        raise InputError(f"the folder '{path.name}' cannot be read: {error.strerror}") from None
    # Unzipping on Linux can leave names that are not text, which Python gives as surrogates.
    raw = {e.name: os.fsencode(e.name) for e in entries if re.search("[\udc80-\udcff]", e.name)}
    codec = _codec(raw.values(), encoding, f"the folder {path.name!r}", is_export=not within)
    found: list[tuple[str, Item]] = []
    for entry in entries:
        real = Path(os.path.realpath(entry))
        name = raw[entry.name].decode(codec) if entry.name in raw else entry.name
        if within and entry.is_symlink() and not (real.is_relative_to(within) and real.is_file()):
            continue
        if os.path.isdir(real):
            found.append((name, partial(folder_tree, real, encoding, within or real)))
        elif os.path.isfile(real):
            found.append((name, file_at(real, name)))
        elif not within:
            found.append((name, dict))
    return _tree(found)


def _codec(names: Collection[bytes], encoding: str, shown: str, is_export: bool) -> str:
    """Choose how to read names that are not marked as UTF-8, as those from a Mac are not.

    Authors use different systems, so for a hand-in `encoding` is only the second choice.
    """
    for codec in [encoding or "utf-8"] if is_export else ["utf-8", encoding or "utf-8"]:
        with suppress(UnicodeError):
            b"/".join(names).decode(codec)
            return codec
    problem = f"are not in the `encoding` {encoding}" if encoding else "are not in UTF-8"
    raise InputError(
        f"the file names in {shown} {problem}; use only ASCII in them, or give its `encoding` "
        "beside `hand-ins` in a tournament file, such as cp850 for Western European Windows, cp932 "
        "for Japanese, cp936 for Chinese or cp866 for Russian"
    )


def file_at(path: Path, name: str) -> File:
    def read() -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}") from None

    return File(path.stat().st_size, read)


def hand_in_zip_tree(data: bytes, name: str, encoding: str) -> Tree:
    if data.count(b"PK\1\2") > MAX_ZIP_ENTRIES:
        raise InputError(
            f"{name} is over the limit of {MAX_ZIP_ENTRIES:,} entries in a zip; zip only the files "
            "that the bot needs"
        )
    return zip_tree(io.BytesIO(data), name, encoding, is_export=False)


def zip_tree(file: IO[bytes], name: str, encoding: str, is_export: bool) -> Tree:
    archive = _open_zip(file, name, None)
    unmarked = [
        _raw_name(member)
        for member in archive.infolist()
        if not member.flag_bits & _UTF8_FLAG and not member.orig_filename.isascii()
        if not _unicode_path(member)
    ]
    unicode_paths = list(map(_unicode_path, archive.infolist()))
    if unmarked:
        archive = _open_zip(file, name, _codec(unmarked, encoding, name, is_export))
    top: dict[str, Any] = {}
    for member, unicode_path in zip(archive.infolist(), unicode_paths, strict=True):
        path = unicode_path or member.orig_filename
        *folders, last = [part for part in re.split(r"[/\\]", path) if part != "."] or [""]
        folder = top
        for part in filter(None, folders):
            if not isinstance(folder.get(part), dict):
                folder[part] = {}
            folder = folder[part]
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if last and not is_link and not isinstance(folder.get(last), dict):
            folder[last] = File(member.file_size, partial(_read_member, archive, member, last))
    return _as_tree(top)


def _open_zip(file: IO[bytes], name: str, encoding: str | None) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file, metadata_encoding=encoding)
    except _ZIP_ERRORS:
        raise InputError(f"{name} is damaged, or is not a zip; make it again") from None


def _raw_name(member: zipfile.ZipInfo) -> bytes:
    """The member must come from a zip that was opened with the default encoding."""
    return member.orig_filename.encode("utf-8" if member.flag_bits & _UTF8_FLAG else "cp437")


def _unicode_path(member: zipfile.ZipInfo) -> str:
    """Return the path in the Unicode Path field, which Python 3.11 does not read.

    The field holds the checksum of the name that it stands for. A program that renames a member
    may leave the old field behind (PKWARE's APPNOTE, 4.6.9).
    """
    extra = member.extra
    while len(extra) >= 4:
        end = 4 + int.from_bytes(extra[2:4], "little")
        if extra[:2] == b"up" and extra[5:9] == zlib.crc32(_raw_name(member)).to_bytes(4, "little"):
            with suppress(UnicodeDecodeError):
                return extra[9:end].decode()
        extra = extra[end:]
    return ""


def _as_tree(nested: dict[str, Any]) -> Tree:
    items = [(k, v if isinstance(v, File) else partial(_as_tree, v)) for k, v in nested.items()]
    return _tree(items)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    if member.flag_bits & 1:
        raise InputError(f"{name} needs a password; zip it again without one")
    # Python unpacks the other methods without bound, whatever size the zip declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{name} is compressed in a way that gops cannot read; zip it again with the usual "
            "method (Deflate)"
        )
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except _ZIP_ERRORS:
        raise InputError(f"{name} is damaged within its zip; make the zip again") from None


def _tree(items: Sequence[tuple[str, Item]]) -> Tree:
    """Sort a folder's items by name, and leave out those that are ignored."""
    is_venv = any(name in _VENV_MARKERS for name, _ in items)
    ignored = (*_IGNORED, *_VENV_CONTENTS) if is_venv else _IGNORED
    tree: Tree = {}
    for typed, item in items:
        name = unicodedata.normalize("NFC", typed)  # Macs store an accent apart from its letter
        if name in tree:
            raise InputError(
                f"two files or folders are called '{name}', and differ only in how the letters are "
                "stored; rename or remove one"
            )
        if not _HIDDEN.match(name) and name.lower() not in ignored:
            tree[name] = item
    return dict(sorted(tree.items()))
