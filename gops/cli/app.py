"""Builds the Typer app and its help, runs a subcommand, and turns errors into exit statuses.

A command's docstring has one sentence of purpose, a blank line, and then examples. Each example is
a command, followed by an indented line that says what it does.
"""

import os
import sys
from collections import defaultdict
from difflib import get_close_matches
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from gops import __version__
from gops.cli.console import prepare_streams, print_stderr
from gops.cli.options import COMMON
from gops.display.text import WIDTH, Style, shortened, unescaped
from gops.errors import GopsError, InputError, os_problem

_GROUPS = {
    "Play": ("play", "rules", "resume", "replay", "stats"),
    "Write a bot": ("bots", "new", "check", "compare", "exploit"),
    "Run a tournament": ("tournament", "standings"),
    "Study the game": ("advise", "solve"),
}
_COMMANDS = {name: heading for heading, names in _GROUPS.items() for name in names}
_MODULES = {"rules": "play", "resume": "play", "new": "bots", "advise": "study", "solve": "study"}
_MODULES |= dict.fromkeys(["check", "compare", "exploit"], "evaluate")
"""A subcommand is the function of its name, in the module of its name unless it is listed here."""


def run_and_report_errors(arguments: list[str]) -> None:
    prepare_streams()
    try:
        try:
            run(list(map(unescaped, arguments)))
        finally:
            sys.stdout.flush()
    except GopsError as error:
        for problem in getattr(error, "problems", [str(error)]):
            print_stderr(problem)
        sys.exit(error.exit_status)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print_stderr(f"{error.filename or 'gops had to stop'}: {os_problem(error)}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail to flush again on exit
        sys.exit(1)


def run(arguments: list[str]) -> None:
    """Run one subcommand, and raise SystemExit with its status."""
    name = arguments[0] if arguments else ""
    width = min(Style.of(sys.stdout).width, WIDTH) - 1
    try:
        status = _app_for(name)(
            arguments or ["--help"], prog_name="gops", standalone_mode=False, terminal_width=width
        )
    except typer.TyperException as error:
        raise _usage_error(error, f"gops {name}" if name in _COMMANDS else "gops") from None
    sys.exit(status)


def _usage_error(error: Any, command: str) -> InputError:
    """Take Typer's message, to be escaped and printed like any other."""
    if similar := getattr(error, "possibilities", None):
        # Typer counts the dashes as a likeness, and so would offer --ties for --prizes.
        error.possibilities = get_close_matches(error.option_name, similar, cutoff=0.8)
    message = error.format_message()
    return InputError(shortened(message[:1000], 200), f"Try `{command} --help` for help.")


def _app_for(name: str) -> typer.Typer:
    """Return an app that has the named subcommand or, for any other word, all of them."""
    app = typer.Typer(
        cls=Group, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(_global_options)
    # Importing every subcommand would load NumPy before the first prompt of `gops play`.
    for each in [name] if name in _COMMANDS else [] if name == "--version" else _COMMANDS:
        module = import_module(f"gops.cli.{_MODULES.get(each, each)}")
        cls = getattr(module, f"{each.title()}Command", Command)
        app.command(each, cls=cls, rich_help_panel=_COMMANDS[each])(getattr(module, each))
    app.command("help", cls=Command, rich_help_panel="Get help")(_help)
    return app


def _help(
    command: Annotated[str, typer.Argument(metavar="COMMAND", help="The command to explain.")] = "",
) -> None:
    """List the commands, or explain one command.

    gops help
        List the commands.
    gops help play
        See the options of gops play, with examples.
    """
    run([command, "--help"] if command else [])


def _show_version(requested: bool) -> None:
    if requested:
        print(f"gops {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Play the card game GOPS (Goofspiel), write bots for it, and run tournaments.

    gops rules
        Learn the game.
    gops play --level 1
        Play an easy game against the computer.
    gops help play
        See the options of one command, with examples.
    """


def _write_help(command: Any, ctx: Any, formatter: Any) -> None:
    """Typer's Rich help has groups too, but it shows Python's types and cuts flags short."""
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
            name = each.get_help_record(ctx)[0].replace("<", "[").replace(">", "]")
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


class Command(TyperCommand):
    format_help = _write_help


class Group(TyperGroup):
    format_help = _write_help
