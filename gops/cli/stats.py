"""`gops stats`: each person's wins and losses."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from gops.cli import options
from gops.cli.console import print_stderr
from gops.cli.options import Format
from gops.display.text import Style, counted, fitted, printable, table, width_of
from gops.entrants.specs import plain_name
from gops.errors import InputError, did_you_mean
from gops.records.saves import read_saves
from gops.stats.personal import PersonalRecord, people_in, personal_records


def stats(
    player: Annotated[str | None, options.option("NAME", "Show only this person.")] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Show your wins and losses against each opponent.

    gops stats
        Show the results of everyone who has played here.
    gops stats --player Red
        Show the results of the person who played as human:Red.
    """
    saves = list(read_saves(lambda problem: print_stderr(f"{problem}; that game is not counted")))
    people = {person for plan, _ in saves for person in people_in(plan)}
    if player is not None:
        people = _called(player, people)
    records = [each for each in personal_records(saves, format != "json") if each.player in people]
    unfinished = sum(1 for plan, each in saves if not each.complete and people & {*people_in(plan)})
    if format == "json":
        print(json.dumps({"records": [r._asdict() for r in records], "unfinished": unfinished}))
    else:
        print(_text(records, unfinished, Style.of(sys.stdout)))


def _called(typed: str, people: set[str]) -> set[str]:
    alike = {each for each in people if plain_name(each) == plain_name(typed)}
    if found := people & {typed} or alike:
        return found
    hint = did_you_mean(typed, people) or "; `gops stats` shows everyone"
    raise InputError(f"no saved game has a person called '{typed}'{hint}")


def _text(records: Sequence[PersonalRecord], unfinished: int, style: Style) -> str:
    parts = [
        fitted(style.paint(printable(person), "bold"), style.width)
        + "\n"
        + _table([record for record in records if record.player == person], style.width)
        for person in dict.fromkeys(record.player for record in records)
    ]
    notes = [] if records else ["No game has been finished yet. Start one with `gops play`."]
    if unfinished:
        notes.append(f"Unfinished, and not counted: {counted(unfinished, 'game')}.")
    return "\n\n".join([*parts, *(fitted(note, style.width) for note in notes)])


def _table(records: Sequence[PersonalRecord], width: int) -> str:
    """Where the table would be too wide, leave out `Played` and wrap the opponents' names."""
    headers = ["Played", "Won", "Drawn", "Lost"][width < 60 :]
    numbers = [[f"{count:,}" for count in record[-len(headers) :]] for record in records]
    room = width - 2 - width_of(table(numbers, headers, "r"))
    rows = []
    for record, cells in zip(records, numbers, strict=True):
        counts = Counter(map(printable, record.against)).items()
        against = ", ".join(f"{count} x {name}" if count > 1 else name for name, count in counts)
        first, *more = fitted(against, room).split("\n")
        rows += [[first, *cells], *([line, *[""] * len(cells)] for line in more)]
    return table(rows, ["Against", *headers], "lr")
