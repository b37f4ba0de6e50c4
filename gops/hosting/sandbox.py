"""What a sandboxed bot may reach.

`sandbox_linux.py` enforces it, and docs/reference/sandbox.md lists it.
"""

import os
import re
import site
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gops.entrants.programs import files_in_command
from gops.entrants.specs import BotSpec, FolderBot, ModuleBot, ProgramBot, PythonBot
from gops.home import hand_ins_folder, tables_folder
from gops.hosting.installed import installed_software, package_files, software_around

_KEPT_VARIABLES = re.compile(
    r"PATH|LANG|LC_\w+|TZ|JAVA_HOME|LD_LIBRARY_PATH|PYTHON(PATH|HOME|UTF8)"
    r"|(OMP|OPENBLAS|MKL)_NUM_THREADS|GOPS_RUN_[0-9A-F]{16}"  # the last is the reaper's tag
)
# Error output may quote the bot's code, so a name such as `prizePermutations` must not match EPERM.
_REFUSED = re.compile(
    r"(?i:Permission ?(denied|Error)|not permitted|name resolution)"
    r"|\b(EACCES|EPERM|EAI_AGAIN)\b|AccessDenied|gaierror|UnknownHost"
)
# A Node.js module with no path is built in or is in `node_modules`, which the sandbox allows.
_NOT_FOUND = re.compile(
    r"(?i:No ?such ?file)|\bENOENT\b|(File|Directory|Module|Class)NotFound|Cannot find module '[./]"
)


class Access(NamedTuple):
    """The files and folders that one sandboxed process may use."""

    readable: tuple[str, ...]
    writable: tuple[str, ...]


class Sandbox(NamedTuple):
    hidden: frozenset[str] = frozenset()
    """The real paths of the config, the record and the entrants. No rule makes them readable."""

    def hiding(self, bots: Iterable[object], *paths: Path | None) -> "Sandbox":
        found = [tables_folder().parent, *filter(None, paths)]
        found += (Path(path) for bot in bots for path in _private_paths(bot))
        return Sandbox(self.hidden | {os.path.realpath(path) for path in found})

    def with_own_files(self, bot: BotSpec) -> BotSpec:
        """A bot in a shared folder gets the files that it names, unless they are hidden."""
        if not isinstance(bot, FolderBot) or bot.folder.root:
            return bot
        entered = set(map(os.path.realpath, _private_paths(bot)))

        def is_own(name: str) -> bool:
            path = Path(os.path.realpath(bot.folder.join(name)))
            places = {path, *path.parents} - {home, *home.parents}
            return str(path) in entered or self.hidden.isdisjoint(map(str, places))

        home, snapshot = Path(os.path.realpath(bot.folder.path)), bot.snapshot
        named = [
            *snapshot.data_files,
            *(_implied_files(bot) if isinstance(bot, ProgramBot) else ()),
        ]
        snapshot = snapshot._replace(
            sources={name: text for name, text in snapshot.sources.items() if is_own(name)},
            data_files=tuple(filter(is_own, dict.fromkeys(named))),
        )
        return replace(bot, snapshot=snapshot)

    def access(self, bot: BotSpec, working_copy: str) -> Access:
        """`bot` is where the organiser has it, and not yet in its working copy."""
        if isinstance(bot, ProgramBot) and bot.unbuilt:
            bot = self.with_own_files(bot.unbuilt)
        readable = [*installed_software(self.hidden), str(tables_folder())]
        if isinstance(bot, ModuleBot):
            readable += package_files(bot.module)
        elif isinstance(bot, FolderBot) and not bot.folder.root:
            # The organiser wrote its params and its command, which may have absolute paths.
            readable += map(bot.folder.join, bot.snapshot.data_files if bot.params else ())
            if isinstance(bot, ProgramBot):
                readable += filter(os.path.isfile, filter(os.path.isabs, bot.command))
                readable += software_around(bot.folder.join(bot.command[0]), self.hidden)
        return Access(tuple(readable), (working_copy,))


def _private_paths(bot: object) -> list[str]:
    paths = [*bot.hand_in.exports] if isinstance(bot, BotSpec) and bot.hand_in else []
    if isinstance(bot, FolderBot) and bot.folder.root:
        if Path(bot.folder.root).parent != Path(os.path.realpath(hand_ins_folder())):
            paths.append(bot.folder.root)  # the data folder is always hidden
    elif isinstance(bot, PythonBot):
        paths.append(bot.path)
    elif isinstance(bot, ProgramBot):
        paths += map(
            bot.folder.join, files_in_command(replace(bot, command=bot.command + bot.build))
        )
    return list(filter(None, paths))


def _implied_files(bot: ProgramBot) -> Iterator[str]:
    """List what a command uses without naming a file, as `java -cp classes Steady` does."""
    folder = Path(bot.folder.path)
    words = [part for word in bot.command[1:] for part in word.split(os.pathsep)]
    names = [*words, *(f"{word}.py" for word in words), "package.json", "node_modules"]
    classes = [f"{word.replace('.', '/')}.class" for word in words]
    for name in classes:  # which grows, since a class holds the names of those that it uses
        if os.path.isfile(folder / name):
            used = re.findall(rb"[A-Za-z_][\w$/]*", (folder / name).read_bytes())
            classes += {f"{each.decode()}.class" for each in used} - {*classes}
    for name in (*names, *classes):
        path = Path(bot.folder.join(name))
        if folder in path.parents:
            files = filter(
                os.path.isfile, sorted(path.rglob("*")) if os.path.isdir(path) else [path]
            )
            yield from (file.relative_to(folder).as_posix() for file in files)


def kept_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the few environment variables that installed software needs."""
    kept = {name: value for name, value in environment.items() if _KEPT_VARIABLES.fullmatch(name)}
    return kept | {"PYTHONUSERBASE": site.getuserbase()}  # it would be found from the home


def with_refusal(bot: BotSpec, message: str, stderr: str = "") -> str:
    """Name the sandbox in the message of a fault that it seems to have caused."""
    if _REFUSED.search(message + stderr):
        return f"{message} (the sandbox refused this)"
    if not bot.hand_in and _NOT_FOUND.search(message + stderr):  # a hand-in has all its files
        hint = "check the missing file's name; in the sandbox, a bot has only its own files"
        return f"{message} ({hint})"
    return message
