"""Reads a bot for what works on its author's machine, and may not on the organiser's."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gops.entrants.programs import windows_line_endings
from gops.entrants.specs import BotSpec, Folder, ProgramBot, PythonBot
from gops.entrants.syntax import UNREADABLE, imported_names, parse, walk_imported

_OLDEST_PYTHON = (3, 11)
_EVERYWHERE = ("gops", "numpy")
_NOT_EVERYWHERE = {
    "is only on Windows": "msvcrt winreg winsound os.startfile",
    "is not on Windows": "curses fcntl pwd resource termios os.fork signal.alarm signal.setitimer",
    "is not in newer versions of Python": "asyncore cgi distutils imp",
    "is not in Python 3.11": "annotationlib compression itertools.batched math.sumprod",
    "needs a screen": "tkinter turtle",
    "needs a network": "ftplib socket urllib.request",
    "reads settings that only this machine may have": "os.environ os.getenv",
}
_WHY = {
    name: f"{why}; avoid it in a bot that you hand in"
    for why, names in _NOT_EVERYWHERE.items()
    for name in names.split()
}
_PERSONAL_PATH = re.compile(r"(~[/\\]|[A-Za-z]:[/\\]|/(home|Users|content|kaggle|mnt)/).+")
_NOT_IN_PLAY = re.compile("__name__ ==.*|.*TYPE_CHECKING")
_MAX_PATH_LENGTH = 300


def portability_warnings(bot: BotSpec) -> list[str]:
    places: dict[str, str] = {}
    if isinstance(bot, ProgramBot):
        places = dict.fromkeys(_warnings_for_program(bot), "")
    elif isinstance(bot, PythonBot):
        for name, source in bot.snapshot.sources.items():
            with suppress(*UNREADABLE):
                for line, text in sorted(_warnings_for_source(bot, source)):
                    places.setdefault(text, f"{bot.folder.show(name)}:{line}: ")
    return [place + text for text, place in places.items()]


def _warnings_for_program(bot: ProgramBot) -> Iterator[str]:
    first = (bot.build or bot.command)[0]
    if os.path.isfile(bot.folder.join(first)) and not os.path.isabs(first):
        with suppress(OSError), open(bot.folder.join(first), "rb") as file:
            if file.read(2) != b"#!":
                yield (
                    f"'{first}' is compiled, so it may not run on another machine; hand in its "
                    "source, with a `build` command"
                )
    else:
        yield f"'{first}' must be installed on the organiser's machine"
    if problem := windows_line_endings(bot):
        yield problem
    yield from filter(None, (_warnings_for_path(bot.folder, word) for word in bot.command[1:]))


def _warnings_for_source(bot: PythonBot, source: bytes) -> Iterator[tuple[int, str]]:
    tree = parse(source, "")
    try:
        parse(source, "", _OLDEST_PYTHON)
    except SyntaxError as error:
        yield (
            error.lineno or 1,
            "this line does not work in Python 3.11, which the organiser may have; write it "
            "another way",
        )
    for node in walk_imported(tree, _NOT_IN_PLAY):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if why := _WHY.get(name := f"{node.value.id}.{node.attr}"):
                yield node.lineno, f"{name} {why}"
        elif isinstance(node, ast.Constant) and (
            text := _warnings_for_path(bot.folder, node.value)
        ):
            yield node.lineno, text
        for text in filter(
            None, (_warnings_for_import(bot, module) for module in imported_names(node))
        ):
            yield getattr(node, "lineno", 1), text


def _warnings_for_import(bot: PythonBot, module: str) -> str:
    parts = module.split(".")
    for name in (parts[0], ".".join(parts[:2])):
        if name in _WHY:
            return f"{name} {_WHY[name]}"
    name = parts[0]
    if name in sys.stdlib_module_names or name in _EVERYWHERE:
        return ""
    own = [*bot.snapshot.sources, *bot.folder.files_in_root()]
    if any(name in file.removesuffix(".py").split("/") for file in own):
        return ""
    return f"{name} is not in the bot's folder; hand it in too, or ask the organiser to install it"


def _warnings_for_path(folder: Folder, text: object) -> str:
    """Say why a value, if it is a path, would not be found on another machine."""
    if not isinstance(text, str) or not re.search(r"[./\\]\w", text):
        return ""
    if len(text) > _MAX_PATH_LENGTH or not text.isprintable():
        return ""
    is_here = re.match(r"/(?!dev/|tmp/).+/", text) and os.path.exists(text)
    if is_here or _PERSONAL_PATH.fullmatch(text):
        return (
            f"'{text}' is a path on one machine only; keep the file beside the bot, and use a "
            "relative path"
        )
    parts = re.split(r"[/\\]", text)
    for place in (folder.path, *folder.parents):
        if found := _find_ignoring_case(Path(place), parts):
            if parts.count("..") > len(folder.parents):
                return f"'{text}' is outside the bot's folder; keep the file beside the bot"
            if "\\" in text:
                return f"'{text}' is found only on Windows; write the path with /"
            if found != parts and "." in parts[-1]:
                return (
                    f"'{text}' is really '{'/'.join(found)}'; use the same capital letters, or "
                    "Linux will not find it"
                )
            return ""
    if not folder.root and not os.path.isabs(text) and os.path.isfile(text):
        return f"'{text}' is in the working directory; keep the file beside the bot"
    return ""


def _find_ignoring_case(folder: Path, parts: list[str]) -> list[str] | None:
    found: list[str] = []
    for part in parts:
        try:
            names = [".", "..", *os.listdir(folder.joinpath(*found))]
        except OSError:
            return None
        alike = [name for name in names if name.casefold() == part.casefold()]
        if part and not alike:
            return None
        found.append(part if not part or part in alike else alike[0])
    return found if parts[0] else None
