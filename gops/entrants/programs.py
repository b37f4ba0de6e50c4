"""A bot that is a program: its command, the files that it names, and its language's runtime."""

import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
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


JAVA_NOTICE = re.compile(r"Picked up JAVA_TOOL_OPTIONS: .*\n")
"""What a JVM writes to standard error as it starts. It has no option to leave this out."""

HEAP_IS_FULL = re.compile(
    r"OutOfMemoryError: (Java heap space|GC overhead)|FATAL ERROR: .*JavaScript heap out of memory"
)

# Each of these can turn colour on even in a pipe, and several outrank NO_COLOR.
_FORCES_COLOUR = re.compile(
    "FORCE_COLOU?R|CLICOLOR(_FORCE)?|COLORTERM|PY(THON)?_COLORS|GREP_OPTIONS"
    "|TTY_(COMPATIBLE|INTERACTIVE)|DOTNET_SYSTEM_CONSOLE_ALLOW_ANSI_COLOR_REDIRECTION"
)
_RUNTIME_MB, _COLLECTOR_SHARE = 100, 0.08
"""Room for what a runtime needs besides its heap: a fixed part, and a share of the limit."""


def program_environment(
    inherited: Mapping[str, str], memory_mb: float, scratch: str = ""
) -> dict[str, str]:
    """Variables reach a runtime even behind a script, and its command line overrides them."""
    variables = {
        name: value for name, value in inherited.items() if not _FORCES_COLOUR.fullmatch(name)
    }
    variables |= {"NO_COLOR": "1", "TERM": "dumb"}
    options = []
    if scratch:  # Java does not read TMPDIR
        options.append(("JAVA_TOOL_OPTIONS", f'-Djava.io.tmpdir="{scratch}"'))
    if memory_mb < math.inf:
        # A collector that is not told the limit sizes its heap for the whole machine.
        heap_mb = int(max(memory_mb * (1 - _COLLECTOR_SHARE) - _RUNTIME_MB, memory_mb / 4))
        options += [
            # Unlike -Xmx, this only lowers the default, so it cannot clash with an author's -Xms.
            ("JAVA_TOOL_OPTIONS", f"-XX:ErgoHeapSizeLimit={heap_mb}m"),
            ("NODE_OPTIONS", f"--max-old-space-size={heap_mb}"),
        ]
        variables.setdefault("GOMEMLIMIT", f"{heap_mb}MiB")
    for name, option in options:
        variables[name] = f"{option} {variables.get(name, '')}".strip()  # the last one wins
    return variables


_MAX_LINES, _MAX_WIDTH = 30, 200
# Java and Node put the cause first, so a long stack would push it out of the last lines.
_LONG_STACK = re.compile(r"^((?:[ \t]+at .*\n){4})(?:[ \t]+at .*\n){2,}", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FOLDERS = re.compile(r"(?<![^\s'\"`‘(=])(/|[A-Za-z]:\\)([\w.+@~-]+[/\\])+")


def compiler_lines(output: str, folder: Folder, scratch: str) -> tuple[str, ...]:
    """Return the first lines, where the cause is. Of any other path, only the last name is left."""
    output = _COLOUR.sub("", JAVA_NOTICE.sub("", output))
    output = re.sub(rf"{re.escape(scratch)}[\w./\\-]*", "<temporary file>", output)
    for path, shown in (
        (folder.path, "."),
        (folder.root, ".."),
        (os.path.expanduser("~"), "/home"),
    ):
        output = re.sub(rf"{re.escape(path)}(?![\w-])", shown, output) if path[1:] else output
    lines = _lines(_FOLDERS.sub("", output))
    lines = lines if len(lines) <= _MAX_LINES else (*lines[:_MAX_LINES], "...")
    return tuple("".join(each if each.isprintable() else "?" for each in line) for line in lines)


def last_lines(stderr: str, folder: Folder) -> tuple[str, ...]:
    """Paths in the bot's folder are given from there, since its author has it somewhere else."""
    for path in (os.path.realpath(folder.top), folder.top):
        stderr = stderr.replace(path + os.sep, "")
    return _lines(_LONG_STACK.sub(r"\1    ...\n", _COLOUR.sub("", stderr)))[-_MAX_LINES:]


def _lines(text: str) -> tuple[str, ...]:
    lines = [line.rstrip().expandtabs(4) for line in text.split("\n") if line.strip()]
    return tuple(line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}..." for line in lines)
