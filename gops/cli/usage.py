"""Typer's command classes, with our own help and our own messages for a wrong command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from gops.cli.help import command_help, first_example, overview, term
from gops.cli.options import BadValue
from gops.display.text import shortened
from gops.errors import InputError


class Command(TyperCommand):
    allow_extra_args = True  # so that `parse_args` can refuse them in its own words

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(command_help(self))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            with _explaining_options(self, f"gops {self.name}"):
                extra = super().parse_args(ctx, args)
        except typer.BadParameter as error:
            raise InputError(self._explain(error)) from None
        if extra:
            raise InputError(
                f"`gops {self.name}` did not expect '{shortened(' '.join(extra)[:200], 40)}'; "
                f"`gops {self.name} --help` shows how to use it"
            )
        return extra

    def _explain(self, error: typer.BadParameter) -> str:
        parameter = error.param
        assert isinstance(parameter, TyperArgument | TyperOption)
        if isinstance(error, BadValue):
            return f"{parameter.opts[0]} {error.message}"
        if error.message:  # Typer checks that a path can be read
            return f"{error.message} Check its permissions, or choose another path."
        return f"`gops {self.name}` needs {term(parameter)}, as in `{first_example(self)}`"


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write(overview(self))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _explaining_options(self, "gops"):
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            raise unknown_command(args[0])
        return super().resolve_command(ctx, args)


def unknown_command(name: str) -> InputError:
    return InputError(
        f"there is no command '{shortened(name[:200], 40)}'; `gops --help` lists the commands"
    )


@contextmanager
def _explaining_options(command: TyperCommand | TyperGroup, name: str) -> Iterator[None]:
    """Explain an option that is unknown, lacks its value, or has a value that it does not take."""
    try:
        yield
    except Exception as error:  # Typer does not export the classes of these errors
        if not (typed := getattr(error, "option_name", None)):
            raise
        known = next((each for each in command.params if typed in each.opts), None)
        if isinstance(known, TyperOption) and not known.is_flag:
            problem = f"{typed} needs a value after it, as in `{term(known)}`"
        elif known or typed == "--help":
            problem = f"{typed} takes no value; remove the = and what follows it"
        else:
            shown = shortened(typed[:200], 40)
            problem = f"`{name}` has no option {shown}; `{name} --help` lists the options"
        raise InputError(problem) from None
