"""Reads the files of one hand-in into memory, within the limits."""

import codecs
import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath, PurePosixPath

from gops.errors import InputError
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
        for name in zips:
            path = PurePosixPath(name)
            folder = (*path.parent.parts, *([path.stem] if found or len(zips) > 1 else []))
            _add(files, hand_in_zip_tree(files.pop(name), name, encoding), folder)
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
