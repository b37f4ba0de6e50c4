"""Fits other languages' runtimes to the protocol and the limits, and shortens their errors."""

import math
import os
import re
from collections.abc import Mapping

from gops.entrants.specs import Folder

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
