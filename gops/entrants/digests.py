"""Fingerprints of a bot's files, so that `--resume` and `--reuse` can tell if it has changed."""

import ast
import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gops.entrants.programs import files_in_command
from gops.entrants.snapshot import module_files, strings_in
from gops.entrants.specs import BotSpec, FolderBot, ModuleBot, ProgramBot, PythonBot, as_entered
from gops.entrants.syntax import UNREADABLE, parse

HAND_IN_SOURCE = "its hand-in"
"""A hand-in has one digest for all its files, under this key."""


def source_digests(bot: BotSpec) -> dict[str, str]:
    """A built-in has none, since it is checked by replaying its recorded games."""
    bot = as_entered(bot)
    if bot.hand_in:
        return {HAND_IN_SOURCE: bot.hand_in.digest}
    if isinstance(bot, PythonBot):
        return {name: digest(source) for name, source in bot.snapshot.sources.items()}
    if isinstance(bot, ProgramBot) and bot.build:
        own = {n: digest(Path(bot.folder.join(n)).read_bytes()) for n in bot.snapshot.data_files}
        return own | {"its build command": digest(ascii(bot.build).encode())}
    if isinstance(bot, ProgramBot):
        words = files_in_command(bot) or list(filter(os.path.isabs, bot.command[:1]))
        suffixes = {os.path.splitext(word)[1] for word in words}
        names = [
            *words,
            *(n for n in bot.snapshot.data_files if os.path.splitext(n)[1] in suffixes),
        ]
        return {os.path.normpath(n): digest(Path(bot.folder.path, n).read_bytes()) for n in names}
    if isinstance(bot, ModuleBot) and not bot.is_built_in:
        top, *rest = bot.module.split(".")
        found = find_spec(top)  # of a top-level name, so nothing is imported
        files = [Path(found.origin)] if found and found.has_location and found.origin else []
        for package in (found and found.submodule_search_locations) or []:
            files += module_files(Path(package), rest)
        return {bot.module: digest(files[-1].read_bytes())} if files else {}
    return {}


def data_digests(bot: BotSpec) -> dict[str, str]:
    """Fingerprint the files that a bot names, in its folder or in the working directory.

    A hand-in has none, since its digest covers all its files.
    """
    bot = as_entered(bot)
    if not isinstance(bot, FolderBot) or bot.folder.root or bot.shareable:
        return {}
    paths = {bot.folder.show(name): bot.folder.join(name) for name in bot.snapshot.data_files}
    texts = [*strings_in(bot.params)]
    for name, source in bot.snapshot.sources.items():
        with suppress(*UNREADABLE):
            nodes = ast.walk(parse(source, name))
            texts += strings_in([node.value for node in nodes if isinstance(node, ast.Constant)])
    paths |= {text: text for text in texts if os.path.isfile(text)}
    digests = {}
    for shown, path in sorted(paths.items()):
        with suppress(OSError), open(path, "rb") as file:
            digests[shown] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return digests


def digest(source: bytes) -> str:
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


def fingerprint(bots: Sequence[BotSpec]) -> dict[str, Any]:
    """Return what a record's header keeps of the bots' files."""
    return {bot.name: source_digests(bot) | data_digests(bot) for bot in bots}


def changed_files(bots: Sequence[BotSpec], before: dict[str, Any]) -> dict[str, str]:
    """By name, say how each bot's files differ from an earlier `fingerprint`, if they do."""
    changes = {}
    for name, now in fingerprint(bots).items():
        was = before.get(name, {})
        if files := sorted(file for file in {*was, *now} if was.get(file) != now.get(file)):
            changes[name] = f"{', '.join(files)} changed"
    return changes
