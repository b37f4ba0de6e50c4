import re
from pathlib import Path
from typing import Annotated

import typer

from gops.entrants.references import BUILT_INS, files_named, human_in
from gops.errors import GopsError, InputError, os_problem
from gops.records.format import write_atomically
from gops.submissions.entry_file import STARTER


def command(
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
