from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gops.cli import options
from gops.cli.options import Format
from gops.cli.rematch import play_until_done
from gops.cli.session import Session
from gops.errors import InputError
from gops.records.reader import Record
from gops.records.saves import read_plan, saves_newest_first


def command(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A saved game. The default is the latest one."),
    ] = None,
    format: Annotated[Format, options.FORMAT] = Format.table,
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
            f"{path} is not a saved game; a tournament goes on with `gops tournament --resume`"
        )
    so_far = record.contest(1)
    if so_far.complete:
        raise InputError(f"{path} is already over; `gops replay` shows it", *_unfinished(older))
    session = Session(read_plan(record, so_far), path, so_far)
    greeting = "Going on with the saved game. Type a card, or help."
    raise typer.Exit(play_until_done(session, format is Format.json, greeting))


def _unfinished(paths: list[Path]) -> list[str]:
    from gops.display.commands import shell_command

    for path in paths:
        with suppress(InputError):
            if not Record(path).contest(1).complete:
                return [
                    f"An earlier one is unfinished: {shell_command(['gops', 'resume', str(path)])}"
                ]
    return []
