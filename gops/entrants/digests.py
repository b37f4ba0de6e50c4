"""Fingerprints of bots' files, by which `--resume` and `--reuse` tell whether a bot has changed.

Bots often share a folder, so each file is stored once, by its path from the tournament file.
"""

import hashlib
import os
import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypedDict

from gops.entrants.files import TOO_LARGE, list_folder, named_files
from gops.entrants.specs import BotSpec, FolderBot, ModuleBot, ProgramBot, PythonBot, as_entered

_MAX_NAMED = 5


class Fingerprint(TypedDict):
    """What a record's header keeps of the files of bots that have loaded."""

    digests: dict[str, str]
    left_out: list[str]
    bots: dict[str, dict[str, Any] | None]


def fingerprint(bots: Sequence[BotSpec]) -> Fingerprint:
    digests: dict[str, str] = {}
    left_out: set[str] = set()
    own: dict[str, dict[str, Any] | None] = {}
    for bot in map(as_entered, bots):
        found = own[bot.name] = _whole_digests(bot)
        if not isinstance(bot, FolderBot) or bot.hand_in:
            continue
        if bot.files is None or found is None:
            own[bot.name] = None
            continue
        paths = _paths(bot)
        digests |= {key: _digest_of(bot, name) for key, name in paths.items() if key not in digests}
        left_out.update(_key(bot, name) for name in bot.left_out)
        if bot.file_patterns is not None:
            found["files"] = sorted(paths)
    return {"digests": dict(sorted(digests.items())), "left_out": sorted(left_out), "bots": own}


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
        if len(changed) > _MAX_NAMED:
            changed[_MAX_NAMED:] = [f"and {len(changed) - _MAX_NAMED:,} more"]
        if changed:
            changes[bot.name] = f"{', '.join(changed)} changed"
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
