"""Reads a bot for paths and imports that work on its author's machine, and may not elsewhere."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from gops.entrants.programs import files_named_in, windows_line_endings
from gops.entrants.specs import BotSpec, Folder, ProgramBot, PythonBot
from gops.entrants.syntax import imported_names, is_library, python_files

_NOT_EVERYWHERE = {
    "is only on Windows": "msvcrt winreg winsound",
    "is not on Windows": "curses fcntl pwd resource termios",
    "is not in newer versions of Python": "asyncore cgi distutils imp",
    "is not in Python 3.11": "annotationlib compression itertools.batched math.sumprod",
    "needs a screen": "tkinter turtle",
    "needs a network": "ftplib socket urllib.request",
}
_WHY = {name: why for why, names in _NOT_EVERYWHERE.items() for name in names.split()}
_PERSONAL_PATH = re.compile(r"(~[/\\]|[A-Za-z]:[/\\]|/(home|Users|content|kaggle|mnt)/).+")
_MAX_PATH_LENGTH = 300


def portability_warnings(bot: BotSpec) -> list[str]:
    places: dict[str, str] = {}
    if isinstance(bot, ProgramBot):
        places = dict.fromkeys(_warnings_for_program(bot), "")
    elif isinstance(bot, PythonBot):
        folder = bot.folder
        for file, nodes in python_files([bot.path], folder.import_path):
            for node in sorted(nodes, key=lambda node: getattr(node, "lineno", 0)):
                texts = [_warning_for_import(folder, name) for name in imported_names(node)]
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    texts.append(_warning_for_path(folder, node.value))
                for text in filter(None, texts):
                    shown = folder.show(folder.name_of(str(file)))
                    places.setdefault(text, f"{shown}:{getattr(node, 'lineno', 1)}: ")
    return [place + text for text, place in places.items()]


def _warnings_for_program(bot: ProgramBot) -> Iterator[str]:
    first = (bot.build or bot.command)[0]
    if not files_named_in(bot.folder, [first]):
        yield f"'{first}' must be installed on the organiser's machine"
    else:
        with open(bot.folder.join(first), "rb") as file:
            if file.read(2) != b"#!":
                yield (
                    f"'{first}' is compiled, so it may not run on another machine; hand in its "
                    "source, with a `build` command"
                )
    paths = (_warning_for_path(bot.folder, word) for word in bot.command[1:])
    yield from filter(None, [windows_line_endings(bot), *paths])


def _warning_for_import(folder: Folder, module: str) -> str:
    top, *rest = module.split(".")
    for name in filter(_WHY.__contains__, (top, ".".join([top, *rest[:1]]))):
        return f"{name} {_WHY[name]}; avoid it in a bot that you hand in"
    if top in (*sys.stdlib_module_names, "gops", "numpy") or not is_library(
        top, folder.import_path
    ):
        return ""
    return f"{top} is not in the bot's folder; hand it in too, or ask the organiser to install it"


def _warning_for_path(folder: Folder, text: str) -> str:
    """Say why a string, if it is a path, would not be found on another machine."""
    if len(text) > _MAX_PATH_LENGTH or not text.isprintable() or not re.search(r"[./\\]\w", text):
        return ""
    is_here = re.match(r"/(?!dev/|tmp/).+/", text) and os.path.exists(text)
    if is_here or _PERSONAL_PATH.fullmatch(text):
        return (
            f"'{text}' is a path on one machine only; keep the file beside the bot, and use a "
            "relative path"
        )
    parts = re.split(r"[/\\]", text)
    found = _find_ignoring_case(Path(folder.path), parts)
    if found and parts.count("..") > len(folder.within_root):
        return f"'{text}' is outside the bot's folder; keep the file beside the bot"
    if found and "\\" in text:
        return f"'{text}' is found only on Windows; write the path with /"
    if found and found != parts and "." in parts[-1]:
        return (
            f"'{text}' is really '{'/'.join(found)}'; use the same capital letters, or Linux will "
            "not find it"
        )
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
