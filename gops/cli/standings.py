"""`gops standings`, which ranks again without playing."""

from pathlib import Path
from typing import Annotated

import typer

from gops.api.standings import StoredResults
from gops.cli import options
from gops.cli.console import print_stderr
from gops.cli.tournament import FORMAT, print_results
from gops.display.standings import ResultsFormat, results_text
from gops.display.text import counted
from gops.errors import InputError
from gops.home import TOURNAMENT_RECORD
from gops.records.format import write_atomically


def standings(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="FOLDER...",
            help="A tournament's results folder. Give several to rank a season.",
        ),
    ],
    without: Annotated[
        list[str] | None,
        options.option(
            "NAME",
            "Leave out the entrant with this name or id, and its games. You can repeat this "
            "option.",
        ),
    ] = None,
    anonymous: Annotated[
        bool,
        options.flag(
            "--anonymous", "Hide the names of the hand-ins, so that you can publish the results."
        ),
    ] = False,
    out: Annotated[
        Path | None, options.option("FOLDER", "Save the standings and a report in this folder.")
    ] = None,
    feedback: Annotated[
        Path | None,
        options.option("FOLDER", "Write each student's own results to a file in this folder."),
    ] = None,
    same: Annotated[
        list[str] | None,
        options.option(
            "PAIR",
            "In a season, count two ids or names as one person, as in 201=101.",
            options.RARE,
        ),
    ] = None,
    format: Annotated[ResultsFormat, FORMAT] = "table",
) -> None:
    """Rank the bots from saved results, without playing again.

    gops standings results
        Show the standings of the tournament in the folder results.
    gops standings week1 week2 --out season
        Rank a season of two tournaments, and write a report.
    gops standings results --anonymous --out public --feedback private
        Write a report that hides the students' names, and a file for each student.
    """
    for flag, folder in {"--out": out, "--feedback": feedback}.items():
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{flag} {folder} is a file; give the name of a folder")
    if anonymous and out and feedback and feedback.resolve().is_relative_to(out.resolve()):
        raise InputError(f"the feedback has real names; choose a folder for it outside {out}")
    if out and (out / TOURNAMENT_RECORD).exists():
        raise InputError(f"{out} holds a tournament's own results; choose another folder for --out")
    results = StoredResults(folders, without or [], anonymous, print_stderr, same or [])
    ranked = results.season() if len(folders) > 1 else results.round()
    letters = results.feedback(ranked) if feedback else {}
    print_results(ranked, format)
    if out:
        files = {
            "standings.json": results_text(ranked, "json"),
            "standings.csv": results_text(ranked, "csv"),
            "report.html": results.report(ranked),
        }
        _write(out, files)
        print_stderr(f"The report is {out / 'report.html'}")
    if feedback:
        _write(feedback, letters)
        print_stderr(f"Wrote {counted(len(letters), 'feedback file')} in {feedback}")
    for note in results.private_notes() if anonymous else ():
        print_stderr(note)  # so that the key is in no file or output that is published


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_atomically(folder / name, text.encode(errors="backslashreplace"))
