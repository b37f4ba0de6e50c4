"""A bot that is a program: its command, its executable, and the files that it names."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gops.entrants.specs import Folder, ProgramBot
from gops.errors import InputError

_SCRIPT = re.compile(r"[^-].*\.([cm]?js|ts|py|rb|pl|php|lua|sh|r|jl|jar|java|tcl|go|dll)", re.I)
_SHELL = re.compile(r"(ba|da|k|z)?sh")
_SHELL_SCRIPT = re.compile(rf"#!.*\b{_SHELL.pattern}\b")
_MAX_SCRIPT_BYTES = 1 << 16


def command_words(command: Sequence[str], noun: str = "command") -> tuple[str, ...]:
    """Take a list of words, or one string that is split as a shell would."""
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":
            lexer.escape = ""
        try:
            command = list(lexer)
        except ValueError as error:
            raise InputError(
                f"the {noun} cannot be split into words ({error}); check its quotes and backslashes"
            ) from None
    if not command or not command[0] or any("\0" in word for word in command):
        raise InputError(f"the {noun} must start with a program to run")
    return tuple(command)


def program(command: Sequence[str], folder: Path, build: tuple[str, ...] = ()) -> ProgramBot:
    command, home = command_words(command), Folder(os.path.abspath(folder))
    files = files_named_in(home, command)
    main = [*files, *filter(_is_script, command + build[1:]), command[0]][0]
    return ProgramBot(Path(main).stem, folder=home, command=command, build=build)


def _is_script(word: str) -> bool:
    return bool(_SCRIPT.fullmatch(word)) and not re.search(r"[\s=;(]", word)


def files_named_in(folder: Folder, command: Sequence[str]) -> list[str]:
    """List the words that are files. An absolute path to run is installed software, not a file."""
    words = command[1:] if command and os.path.isabs(command[0]) else command
    return [Path(word).as_posix() for word in words if os.path.isfile(folder.join(word))]


def resolve_command(bot: ProgramBot) -> list[str]:
    """Return the command with its executable's full path, or say what is missing."""
    first, *rest = bot.command
    beside = os.path.join(bot.folder.path, first)
    found = (None if os.path.dirname(first) else shutil.which(first)) or shutil.which(beside)
    if not found and sys.platform == "win32":
        found = shutil.which(f"{beside}.exe")
    if not found and os.path.isfile(beside):
        raise InputError(
            f"'{first}' is not executable; run `chmod +x` on it, or start the command with the "
            "program that runs it, such as sh"
        )
    if not found:
        where = "" if os.path.dirname(first) else " on the PATH"
        raise InputError(
            f"there is no program '{first}'{where}; check the name, or install or build the program"
        )
    # Only the first word is checked, since later ones may be arguments that are not files.
    script = next((word for word in rest if not word.startswith("-")), "")
    if _is_script(script) and not os.path.exists(bot.folder.join(script)):
        raise InputError(
            f"there is no file '{bot.folder.show(script)}' for {first} to run; check the name"
        )
    return [*_interpreter_of_windows_script(found), os.path.abspath(found), *rest]


def _interpreter_of_windows_script(path: str) -> list[str]:
    """Read a `#!` line that ends in CR, since the system would take that for part of the name."""
    line = _start_of(path).partition("\n")[0]
    if sys.platform != "win32" and line.startswith("#!") and line.endswith("\r"):
        return line[2:].strip().split(maxsplit=1)
    return []


def windows_line_endings(bot: ProgramBot) -> str:
    """Name a shell script in the command that its line endings may break."""
    runs_a_file = _SHELL.fullmatch(Path(bot.command[0]).stem) and "-c" not in bot.command
    for at, file in enumerate(files_named_in(bot.folder, bot.command)):
        text = _start_of(bot.folder.join(file))
        is_shell = (runs_a_file and not at) or file.endswith(".sh") or _SHELL_SCRIPT.match(text)
        if is_shell and "\r\n" in text:
            name = os.path.basename(file)
            return f"'{name}' has Windows line endings (CRLF); save it with Unix ones (LF)"
    return ""


def _start_of(path: str) -> str:
    if os.path.isfile(path):  # opening a named pipe would never return
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(_MAX_SCRIPT_BYTES).partition(b"\0")[0]
            return start.decode(errors="surrogateescape")
    return ""
