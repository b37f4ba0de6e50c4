"""A bot's files are its folder. This one list serves copies, builds, clusters and fingerprints.

A fingerprint is how `--resume` and `--reuse` tell whether a bot has changed. Bots often share a
folder, so it has each file once, by its path from the tournament file.
"""

import glob
import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, TypeVar

from gops.entrants.programs import files_named_in
from gops.entrants.specs import (
    BotSpec,
    FolderBot,
    ModuleBot,
    ProgramBot,
    PythonBot,
    as_entered,
    shown_path,
)
from gops.errors import InputError, first_few
from gops.home import RESULTS, TOURNAMENT_RECORD, hand_ins_folder, tables_folder

Player = TypeVar("Player")

MAX_FILES, MAX_BYTES = 10_000, 200_000_000
TOO_LARGE = f"its folder holds more than {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB"
_VIRTUAL_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_RESULTS = (TOURNAMENT_RECORD, *RESULTS)
_MAX_BYTES_PINNED = 2_000_000  # for all of one bot's sources, which go with each of its batches


class Listing(NamedTuple):
    files: tuple[str, ...] | None
    """None if they are past the limits. An empty folder is listed too, with a / at its end."""
    left_out: tuple[str, ...] = ()


def named_files(bot: BotSpec) -> list[str]:
    """List the files that its entry names, which are always among its files."""
    if isinstance(bot, ProgramBot):
        built, run = (files_named_in(bot.folder, words) for words in (bot.build, bot.command))
        # An absolute path may be a log or a tool, unless it is the file that is run.
        return [name for name in built + run if not os.path.isabs(name) or name in run[:1]]
    return [bot.file] if isinstance(bot, PythonBot) else []


def private_paths(players: Iterable[object], *others: Path | None) -> frozenset[str]:
    """Return the real paths of all that is not a file of any other bot.

    That is the data folder, the players' exports and main files, and `others`.
    """
    paths: list[str | Path] = [tables_folder().parent, *filter(None, others)]
    for bot in players:
        if isinstance(bot, BotSpec) and bot.hand_in:
            paths += bot.hand_in.exports
        if isinstance(bot, FolderBot) and not bot.folder.root:
            paths += map(bot.folder.join, _main_files(bot))
        elif isinstance(bot, FolderBot) and Path(bot.folder.root).parent != hand_ins_folder():
            paths.append(bot.folder.root)
    return frozenset(map(os.path.realpath, paths))


def _main_files(bot: FolderBot) -> list[str]:
    """A program's are the first file that its command names, and the first that its build does."""
    if not isinstance(bot, ProgramBot):
        return named_files(bot)
    run = files_named_in(bot.folder, bot.command)
    return run[:1] + [each for each in files_named_in(bot.folder, bot.build) if each not in run][:1]


def with_files(players: Sequence[Player], private: Collection[str] = ()) -> list[Player]:
    """List the files of each bot that has no list yet. A shared folder is walked once."""

    @cache
    def listing(top: str, patterns: tuple[str, ...] | None, is_own_tree: bool) -> Listing:
        return _whole_tree(top) if is_own_tree else list_folder(top, patterns, private)

    def listed(bot: Player) -> Player:
        if not isinstance(bot, FolderBot) or bot.files is not None:
            return bot
        folder = bot.folder
        for name in bot.file_patterns or ():
            if glob.escape(name) == name and not os.path.exists(folder.join(name)):
                raise InputError(
                    f"{bot.name}: `files` has '{name}', but there is no {folder.show(name)}; "
                    "give each path from the bot's own folder"
                )
        files, left_out = listing(folder.top, bot.file_patterns, bool(folder.root))
        if files is not None and not folder.root:
            own = (name for name in named_files(bot) if not os.path.isabs(name))
            files = tuple(sorted({*files, *own}))
        return replace(bot, files=files, left_out=left_out)

    return list(map(listed, players))


def files_to_copy(bot: FolderBot) -> tuple[str, ...]:
    if bot.files is None:
        raise InputError(
            f"{bot.name}: {TOO_LARGE}, which is too much to copy; move the bot to a folder of its "
            "own, or list what it needs under `files`"
        )
    return bot.files


def with_sources(bot: PythonBot, imported: Iterable[str], is_confined: bool) -> PythonBot:
    """Add the files that the bot's process says it has imported, by their paths from its folder.

    A confined bot has only its listed files, so any other that it names is a lie.
    """
    folder, listed, room = bot.folder, set(bot.files or ()), _MAX_BYTES_PINNED
    paths = sorted({folder.join(name) for name in imported if name.lower().endswith(".py")})
    sources = {}
    for path in dict.fromkeys([bot.path, *paths[:MAX_FILES]]):
        from_top = shown_path(path, folder.top)
        if (from_top in listed or not is_confined) and os.path.isfile(path):
            listed.add(from_top)
            with suppress(OSError):
                if os.path.getsize(path) <= room:
                    sources[folder.name_of(path)] = source = Path(path).read_bytes()
                    room -= len(source)
    return replace(bot, sources=sources, files=None if bot.files is None else tuple(sorted(listed)))


def _whole_tree(top: str) -> Listing:
    """A hand-in or the result of a build holds nothing that is not the bot's."""
    paths = (path for path in Path(top).rglob("*") if not (path.is_dir() and os.listdir(path)))
    names = (path.relative_to(top).as_posix() + "/" * path.is_dir() for path in paths)
    return Listing(tuple(sorted(names)))


def list_folder(top: str, patterns: Sequence[str] | None, private: Collection[str]) -> Listing:
    """Links are followed, as they are when the bot opens them."""
    left_out = set()

    def walk(name: str, above: frozenset[str]) -> Iterator[str]:
        path = os.path.join(top, name)
        real = os.path.realpath(path)
        if name != "." and real in private:
            left_out.update([name] if os.path.isfile(path) else [])
        elif os.path.isfile(path):
            yield name
        elif real not in above and (entries := _entries(path, is_top=name == ".")) is not None:
            if not entries and name != ".":
                yield f"{name}/"
            for entry in entries:
                yield from walk(entry if name == "." else f"{name}/{entry}", above | {real})

    matches = (m for each in patterns or () for m in glob.iglob(each, root_dir=top, recursive=True))
    starts = (Path(m).as_posix() for m in matches if _is_reached(top, Path(m), private))
    files: set[str] = set()
    size = 0
    for start in ["."] if patterns is None else starts:
        for name in (each for each in walk(start, frozenset()) if each not in files):
            files.add(name)
            size += os.path.getsize(os.path.join(top, name))
            if len(files) > MAX_FILES or size > MAX_BYTES:
                return Listing(None)
    return Listing(tuple(sorted(files)), tuple(sorted(left_out)))


def _entries(folder: str, is_top: bool = False) -> list[str] | None:
    """Return None for a folder that holds no bot's files, or cannot be read."""
    try:
        entries = sorted(os.listdir(folder))
    except OSError:
        return None
    has_results = sum(each in entries for each in _RESULTS) > 1 or _holds_record(folder)
    is_made = any(each in entries for each in _VIRTUAL_ENVIRONMENT) or has_results
    if not is_top and (is_made or os.path.basename(folder) == "__pycache__"):
        return None
    return [each for each in entries if each[0] != "." and not (has_results and each in _RESULTS)]


def _holds_record(folder: str) -> bool:
    with suppress(OSError), open(os.path.join(folder, TOURNAMENT_RECORD), "rb") as file:
        return file.read(16) == b'{"format":"gops"'
    return False


def _is_reached(top: str, match: Path, private: Collection[str]) -> bool:
    """A pattern narrows the list, so it does not lead into a folder that is left out."""
    folders = (os.path.join(top, each) for each in match.parents if each.name not in ("", ".."))
    return all(os.path.realpath(f) not in private and _entries(f) is not None for f in folders)


class Fingerprint(TypedDict):
    """What a record's header keeps of the files of bots that have loaded."""

    digests: dict[str, str]
    left_out: list[str]
    bots: dict[str, dict[str, Any] | None]


def file_digests(bots: Sequence[BotSpec]) -> dict[str, str]:
    """Digest each listed file once. A hand-in has one digest of its own instead."""
    digests: dict[str, str] = {}
    for bot in map(as_entered, bots):
        if isinstance(bot, FolderBot) and not bot.hand_in and bot.files is not None:
            paths = _paths(bot).items()
            digests |= {key: _digest_of(bot, name) for key, name in paths if key not in digests}
    return dict(sorted(digests.items()))


def fingerprint(bots: Sequence[BotSpec]) -> Fingerprint:
    left_out: set[str] = set()
    own: dict[str, dict[str, Any] | None] = {}
    for bot in map(as_entered, bots):
        found = own[bot.name] = _whole_digests(bot)
        if not isinstance(bot, FolderBot) or bot.hand_in:
            continue
        if bot.files is None or found is None:
            own[bot.name] = None
            continue
        left_out.update(_key(bot, name) for name in bot.left_out)
        if bot.file_patterns is not None:
            found["files"] = sorted(_paths(bot))
    return {"digests": file_digests(bots), "left_out": sorted(left_out), "bots": own}


def changed_files(bots: Sequence[BotSpec], before: Fingerprint) -> dict[str, str]:
    """By name, say how each bot's files differ from an earlier `fingerprint`, if they do."""
    after, changes = fingerprint(bots), {}
    for bot in map(as_entered, bots):
        was, now = before["bots"].get(bot.name, {}), after["bots"][bot.name]
        if was is None or now is None:
            changes[bot.name] = f"{TOO_LARGE} now or did then, so its files cannot be compared"
            continue
        changed = [key for key in now if key != "files" and now[key] != was.get(key)]
        if isinstance(bot, FolderBot) and not bot.hand_in:
            changed += _changes_in_folder(bot, before, after["digests"])
        if changed:
            changes[bot.name] = f"{first_few(changed)} changed"
    return changes


def _changes_in_folder(bot: FolderBot, before: Fingerprint, now: dict[str, str]) -> list[str]:
    """A narrower `files` is no change. Nor is it one that an entrant has come or gone."""
    paths, was, left_out = _paths(bot), before["digests"], set(before["left_out"])
    had = (before["bots"].get(bot.name) or {}).get("files")
    changed = {
        key for key in paths if (key in was or key not in left_out) and was.get(key) != now[key]
    }
    if had is not None:
        changed |= paths.keys() - set(had) - left_out
    prefix = _key(bot, "_")[:-1]
    for key in set(was if had is None else had) - paths.keys() - left_out:
        name = key.removeprefix(prefix)
        if key.startswith(prefix) and _would_be_listed(name, bot.file_patterns):
            changed |= set() if os.path.exists(bot.folder.join(name)) else {key}
    return sorted(changed)


def _would_be_listed(name: str, patterns: Sequence[str] | None) -> bool:
    if patterns is None:
        return not name.startswith("../") and not os.path.isabs(name)
    plain = (posixpath.normpath(pattern.replace("**/", "*")) for pattern in patterns)
    return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}/*") for each in plain)


def _key(bot: FolderBot, name: str) -> str:
    return name if os.path.isabs(name) else posixpath.normpath(bot.folder.show(name))


def _paths(bot: FolderBot) -> dict[str, str]:
    """Map the key of each file to its path from the bot's folder. An empty folder is no file."""
    own = named_files(bot)
    if isinstance(bot, ProgramBot) and not own:
        own = list(filter(os.path.isabs, bot.command[:1]))
    return {_key(bot, name): name for name in (*(bot.files or ()), *own) if name[-1] != "/"}


def _digest_of(bot: FolderBot, name: str) -> str:
    if isinstance(bot, PythonBot) and name in bot.sources:
        return hashlib.sha256(bot.sources[name]).hexdigest()[:16]
    return file_digest(bot.folder.join(name))


def file_digest(path: str) -> str:
    """What cannot be read has an empty digest."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return ""


def _whole_digests(bot: BotSpec) -> dict[str, Any] | None:
    """A hand-in or a package has one digest for all its files."""
    digests = {"its hand-in": bot.hand_in.digest} if bot.hand_in else {}
    if bot.is_built_in:
        digests["the built-in's code"] = _built_ins_digest()
    elif isinstance(bot, ModuleBot):
        package = bot.module.partition(".")[0]
        digests[f"the package {package}"] = tree_digest(package_paths(package))
    return digests if all(digests.values()) else None


@cache
def _built_ins_digest() -> str:
    return tree_digest([str(Path(__file__).parents[1] / name) for name in ("bots", "solver")])


def tree_digest(paths: Sequence[str]) -> str:
    """Digest some files and folders together. Return nothing if a folder is past the limits."""
    found = []
    for path in paths:
        names = list_folder(path, None, ()).files if os.path.isdir(path) else [""]
        if names is None:
            return ""
        found += [(name, file_digest(str(Path(path, name)))) for name in names]
    return hashlib.sha256(ascii(found).encode()).hexdigest()[:16]


def package_paths(package: str) -> list[str]:
    """Return the folders or the file of a top-level module, without importing it."""
    found = find_spec(package)
    return list(found.submodule_search_locations or filter(None, [found.origin])) if found else []
