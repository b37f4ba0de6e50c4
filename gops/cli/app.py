"""Builds the Typer app, runs a subcommand, and turns errors into messages and exit statuses."""

import os
import sys
from importlib import import_module
from typing import Annotated

import typer
from typer.core import TyperGroup, TyperOption

from gops import __version__
from gops.cli.console import prepare_streams, print_stderr
from gops.cli.usage import Command, Group, unknown_command
from gops.display.text import unescaped
from gops.errors import GopsError, InputError, os_problem

_GROUPS = {
    "Play": ("play", "rules", "resume", "replay", "stats"),
    "Write a bot": ("bots", "new", "check", "compare"),
    "Run a tournament": ("tournament", "standings"),
    "Study the game": ("advise", "solve"),
}
_COMMANDS = {name: heading for heading, names in _GROUPS.items() for name in names}


def run_and_report_errors(arguments: list[str]) -> None:
    prepare_streams()
    arguments = list(map(unescaped, arguments))
    try:
        _run_and_exit(arguments)
    except SystemExit as ending:
        if ending.code == InputError.exit_status:
            _suggest_command(arguments)
        raise


def _run_and_exit(arguments: list[str]) -> None:
    try:
        try:
            run(arguments)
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
    """Run one subcommand. Typer ends it by raising SystemExit."""
    _app_for(arguments[0] if arguments else "")(arguments or ["--help"], prog_name="gops")


def _app_for(name: str) -> typer.Typer:
    """Return an app that has the named subcommand or, for any other word, all of them."""
    app = typer.Typer(
        cls=Group, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(_global_options)
    # Importing every subcommand would load NumPy before the first prompt of `gops play`.
    for each in [name] if name in _COMMANDS else [] if name == "--version" else _COMMANDS:
        module = import_module(f"gops.cli.{each}")
        cls = getattr(module, "Command", Command)
        app.command(each, cls=cls, rich_help_panel=_COMMANDS[each])(module.command)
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
    if command and command not in (*_COMMANDS, "help"):
        raise unknown_command(command)
    run([command, "--help"] if command else [])


def _suggest_command(arguments: list[str]) -> None:
    from gops.cli.mistakes import probably_meant
    from gops.display.commands import shell_command

    group = typer.main.get_command(_app_for(arguments[0]))
    assert isinstance(group, TyperGroup)
    options = {
        name: {
            flag: not option.is_flag
            for option in command.params
            if isinstance(option, TyperOption)
            for flag in option.opts
        }
        for name, command in group.commands.items()
    }
    if meant := probably_meant(arguments, options):
        print_stderr(f"You probably meant: {shell_command(['gops', *meant])}")


def _show_version(requested: bool) -> None:
    if requested:
        print(f"gops {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version)] = False,
) -> None:
    """Play the card game GOPS (Goofspiel), write bots for it, and run tournaments.

    gops rules
        Learn the game.
    gops play --level 1
        Play an easy game against the computer.
    gops help play
        See the options of one command, with examples.
    """
