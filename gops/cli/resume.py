from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gops.cli import options
from gops.cli.options import Format
from gops.cli.session import Session, play_until_done
from gops.errors import InputError
from gops.records.reader import Record
from gops.records.saves import read_plan, saves_newest_first


def command(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A saved game. The default is the latest one."),
    ] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Continue a saved game or match.

    gops resume
        Continue the latest game.
    gops resume game.jsonl
        Continue a game that you started with --save game.jsonl.
    """
    path, *older = [file] if file else saves_newest_first()
    if path.is_dir() or (record := Record(path)).is_tournament:
        raise InputError(
            f"{path} is not a saved game; to continue a tournament, run its `gops tournament` "
            "command again with --resume"
        )
    so_far = record.contest(1)
    if so_far.complete:
        replay = _command("replay", *([file] if file else []))
        problem = f"the game in {path} is already over; to see it, run `{replay}`"
        raise InputError(problem, *_unfinished(older))
    session = Session(read_plan(record, so_far), path, so_far)
    greeting = "Continuing the saved game. Type a card, or help."
    raise typer.Exit(play_until_done(session, format == "json", greeting))


def _unfinished(paths: list[Path]) -> list[str]:
    for path in paths:
        with suppress(InputError):
            if not Record(path).contest(1).complete:
                return [f"An earlier one is unfinished: {_command('resume', path)}"]
    return []


def _command(*words: str | Path) -> str:
    from gops.display.commands import shell_command  # it would delay the first prompt

    return shell_command(["gops", *map(str, words)])
