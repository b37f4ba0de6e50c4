"""Adds groups and examples to Typer's plain help.

Typer's Rich help has groups, but it shows Python's types, and cuts flags short on a narrow screen.

A command's docstring has one sentence of purpose, a blank line, and then examples. Each example is
a command, followed by an indented line that says what it does.
"""

from collections import defaultdict
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup

from gops.cli.options import COMMON


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter)


def _write_help(command: Any, ctx: Any, formatter: Any) -> None:
    groups, usage = defaultdict(list), ["[OPTIONS]"]
    if isinstance(command, TyperGroup):
        usage.insert(0, "COMMAND")
    for name, each in getattr(command, "commands", {}).items():
        groups[each.rich_help_panel].append((name, each.help.partition("\n")[0]))
    for each in command.get_params(ctx):
        if isinstance(each, TyperArgument):
            groups["Arguments"].append((each.metavar, each.help))
            usage.insert(-1, str(each.metavar) if each.required else f"[{each.metavar}]")
        else:
            name = each.get_help_record(ctx)[0]
            groups[each.rich_help_panel or COMMON].append((name, each.help))
            if each.required:
                usage.insert(-1, name)
    purpose, _, *examples = map(str.strip, command.help.splitlines())
    # The examples come last, so that they are still on the screen after a long list of options.
    groups["Examples"] = list(zip(examples[::2], examples[1::2], strict=True))
    formatter.write_usage(ctx.command_path, " ".join(usage))
    formatter.write_paragraph()
    formatter.write_text(purpose)
    for heading, rows in groups.items():
        is_stacked = heading == "Examples" or formatter.width < 59
        formatter.write_paragraph()
        formatter.write_text(f"{heading}:")
        with formatter.indentation():
            formatter.write_dl(rows, col_max=2 if is_stacked else 22)
