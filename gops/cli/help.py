"""Lays out `--help`.

A command's docstring has one sentence of purpose, a blank line, and then examples. Each example is
a command, followed by an indented line that says what it does. Options appear in the order of the
function's parameters, and so do their groups.
"""

import inspect
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from gops.cli.options import COMMON, RARE
from gops.display.text import WIDTH, Style

_MAX_NAME_WIDTH = 22  # a longer name gets a line of its own
_MIN_TEXT_WIDTH = 30
_HELP = ("--help", "Show this help.")

_Sections = Mapping[str, Sequence[tuple[str, str]]]


def command_help(command: TyperCommand) -> str:
    arguments = [each for each in command.params if isinstance(each, TyperArgument)]
    options = [each for each in command.params if isinstance(each, TyperOption)]
    sections = {"Arguments": [(term(each), each.help or "") for each in arguments]}
    for each in options:
        rows = sections.setdefault(each.rich_help_panel or COMMON, [])
        rows.append((term(each), each.help or ""))
    if len(sections.get(RARE, ())) == 1:  # too few for a heading
        sections.setdefault(COMMON, []).extend(sections.pop(RARE))
    sections.setdefault(RARE if RARE in sections else COMMON, []).append(_HELP)
    usage = [term(each) if each.required else f"[{term(each)}]" for each in arguments]
    usage += [term(each) for each in options if each.required]
    usage += ["[OPTIONS]"] if options else []
    return _page(" ".join([f"gops {command.name}", *usage]), command.help, sections)


def overview(group: TyperGroup) -> str:
    """Return the text of `gops --help`."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for name, command in group.commands.items():
        assert isinstance(command, TyperCommand)
        purpose, _ = _purpose_and_examples(command.help)
        sections.setdefault(str(command.rich_help_panel), []).append((name, purpose))
    sections[COMMON] = [("--version", "Show the version."), _HELP]
    return _page("gops COMMAND [OPTIONS]", group.help, sections)


def term(parameter: TyperArgument | TyperOption) -> str:
    """Return a parameter as the help shows it, such as `--seed N`."""
    if isinstance(parameter, TyperArgument):
        return parameter.metavar or ""
    return f"{parameter.opts[0]} {parameter.metavar or ''}".strip()


def first_example(command: TyperCommand) -> str:
    return _purpose_and_examples(command.help)[1][0][0]


def _purpose_and_examples(docstring: str | None) -> tuple[str, list[tuple[str, str]]]:
    purpose, _, rest = inspect.cleandoc(docstring or "").partition("\n\n")
    lines = [line.strip() for line in rest.splitlines()]
    return purpose, list(zip(lines[::2], lines[1::2], strict=True))


def _page(usage: str, docstring: str | None, sections: _Sections) -> str:
    width = min(Style.of(sys.stdout).width, WIDTH) - 1
    purpose, examples = _purpose_and_examples(docstring)
    lengths = [len(name) for rows in sections.values() for name, _ in rows]
    column = 4 + max(length for length in lengths if length <= _MAX_NAME_WIDTH)
    if width - column < _MIN_TEXT_WIDTH:
        column = 6
    lines = [*_wrap(usage, width, "Usage: ", 7), "", *_wrap(purpose, width, "", 0)]
    for heading, rows in sections.items():
        if rows:
            lines += ["", *_wrap(f"{heading}:", width, "", 0), *_rows(rows, column, width)]
    # The examples come last, so that they are still on the screen after a long list of options.
    return "\n".join([*lines, "", "Examples:", *_rows(examples, 6, width)])


def _rows(rows: Sequence[tuple[str, str]], column: int, width: int) -> Iterable[str]:
    """Start each text at `column`, on the next line if its name is in the way."""
    for name, text in rows:
        start = f"  {name}  "
        if len(start) > column:
            yield start.rstrip()
            start = ""
        yield from _wrap(text, width, start.ljust(column), column)


def _wrap(text: str, width: int, start: str, indent: int) -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=start, subsequent_indent=" " * indent, break_on_hyphens=False
    )
