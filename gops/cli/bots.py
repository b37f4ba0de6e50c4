"""`gops bots` and `gops new`."""

import ast
import re
from pathlib import Path
from typing import Annotated

import typer

from gops.display.text import printable, shortened, table
from gops.entrants.references import BUILT_INS, bot_files, built_in, files_named, human_in
from gops.entrants.syntax import NO_BOT, UNREADABLE, may_define_bot, parse
from gops.errors import GopsError, InputError, os_problem
from gops.records.format import write_atomically
from gops.submissions.entry_file import STARTER


def bots() -> None:
    """List the built-in bots, and your own bots in bots/.

    gops bots
        See each bot's name, its params and how it plays.
    gops play one-up by=2
        Play against a bot from the list, with one param changed.
    """
    _print_table("Built-in", {built_in(file.stem).name: file for file in bot_files(BUILT_INS)})
    if drop_ins := bot_files(Path("bots")):
        _print_table("In bots/", {file.stem: file for file in drop_ins})
    print("Play against one with `gops play NAME`. Start your own with `gops new NAME`.")


def _print_table(heading: str, files: dict[str, Path]) -> None:
    rows = [[printable(name), *_describe(file)] for name, file in files.items()]
    print(table(rows, [heading, "Params", "Plays"], "l"), end="\n\n")


def _describe(file: Path) -> tuple[str, str]:
    """Return a bot's params and summary from its text, since loading it would run its code."""
    try:
        tree = parse(file.read_bytes(), file.name)
    except SyntaxError as error:
        return "", printable(f"BROKEN: {file.as_posix()}:{error.lineno}: {error.msg}")
    except UNREADABLE:
        return "?", ""
    if not may_define_bot(tree):
        return "", printable(f"BROKEN: {file.as_posix()} {NO_BOT}")
    functions = {each.name: each for each in tree.body if isinstance(each, ast.FunctionDef)}
    classes = [e for e in tree.body if isinstance(e, ast.ClassDef) and e.bases and e.name[0] != "_"]
    bot = functions.get("bid") or (classes[-1] if classes else None)
    takes_params = bot if isinstance(bot, ast.FunctionDef) else None
    for each in bot.body if isinstance(bot, ast.ClassDef) else []:
        if isinstance(each, ast.FunctionDef) and each.name == "__init__":
            takes_params = each
    summary = (bot and ast.get_docstring(bot)) or ast.get_docstring(tree) or ""
    params = _params(takes_params.args) if takes_params else ""
    return shortened(params, 60), shortened(summary.partition("\n")[0], 100)


def _params(arguments: ast.arguments) -> str:
    """Leave out `view` or `self`."""
    names = [each.arg for each in (*arguments.args, *arguments.kwonlyargs)]
    defaults = [*[None] * len(names), *arguments.defaults, *arguments.kw_defaults][-len(names) :]
    pairs = list(zip(names, defaults, strict=False))[0 if arguments.posonlyargs else 1 :]
    return ", ".join(f"{name}={ast.unparse(value)}" if value else name for name, value in pairs)


def new(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="The bot's name. Use letters, digits, _ and -.")
    ],
) -> None:
    """Create a small working bot in bots/, for you to edit.

    gops new my_bot
        Create the file bots/my_bot.py.
    gops play my_bot
        Play against the new bot.
    """
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
        raise InputError(
            f"'{name}' cannot be a bot's name; start with a letter, and use up to 60 letters, "
            "digits, _ and -"
        )
    if human_in(name) or files_named(name, BUILT_INS):
        raise InputError(f"'{name}' is already a built-in player; choose another name")
    folder = Path("bots")
    if taken := files_named(name, folder):
        raise InputError(f"{taken[0].as_posix()} already exists; choose another name")
    folder.mkdir(exist_ok=True)
    try:
        write_atomically(folder / f"{name}.py", STARTER.encode())
    except OSError as error:
        raise GopsError(f"cannot write bots/{name}.py: {os_problem(error)}") from None
    print(f"Wrote bots/{name}.py. Next:\n  gops check {name}\n  gops play {name}")
