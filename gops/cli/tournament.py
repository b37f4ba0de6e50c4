"""`gops tournament`, and `gops standings`, which ranks again without playing."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gops.api.tournaments import StoredResults, WarningReporter, hold_tournament
from gops.cli import ctrl_c, options
from gops.cli.console import print_stderr, progress_bar
from gops.cli.options import RARE, SandboxFlag
from gops.config.reading import read_settings
from gops.display.standings import ResultsFormat, Round, results_text, timings_text
from gops.display.text import Style
from gops.errors import GopsError, InputError
from gops.hosting.pool import MAX_JOBS
from gops.records.folder import FolderInUseError, WriteError
from gops.records.format import TOURNAMENT_RECORD, write_atomically
from gops.stats.standings import Season, Standings
from gops.tournament.admission import BrokenEntrants
from gops.tournament.pipeline import TournamentRun

_FORMAT = options.choice("Print a table (the default), Markdown, CSV or JSON.", RARE)


def tournament(
    config: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="A tournament file, in YAML. It can be as short as this one line: `bots: [random, "
            "one-up, expert]`.",
        ),
    ],
    out: Annotated[
        Path | None,
        options.option("FOLDER", "Save the games, the standings and a report in this folder."),
    ] = None,
    skip_broken: Annotated[
        bool,
        options.flag("--skip-broken", "Leave out the bots that do not load, and play the rest."),
    ] = False,
    resume: Annotated[
        bool, options.flag("--resume", "Continue the unfinished tournament in the --out folder.")
    ] = False,
    seed: Annotated[int | None, options.SEED] = None,
    reuse: Annotated[
        Path | None,
        options.option(
            "FOLDER",
            "Copy the games of unchanged bots from this results folder, and play only the rest.",
            RARE,
        ),
    ] = None,
    sandbox: SandboxFlag = None,
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    cluster: Annotated[
        str | None,
        options.option(
            "ADDRESS", "Play on the Dask cluster whose scheduler has this address.", RARE
        ),
    ] = None,
    format: Annotated[ResultsFormat, _FORMAT] = "table",
) -> None:
    """Play a tournament between bots, and rank them.

    gops tournament tournaments/classic.yaml
        Play a tournament that comes with the source of gops.
    gops tournament class.yaml --skip-broken --out results
        Play your own tournament, and write results/report.html.
    gops tournament class.yaml --skip-broken --out results --resume
        Continue that tournament after it was stopped.
    """
    if resume and not out:
        raise InputError(
            "--resume needs --out; add it, with the folder of the unfinished tournament"
        )
    settings = read_settings(config, for_tournament=True).with_sandbox(sandbox)
    if seed is not None:
        settings = settings._replace(seed=seed)
    settings = settings._replace(reuse=reuse)
    logging.disable()  # Dask logs a traceback for what we explain in a line
    try:
        standings = hold_tournament(
            settings, jobs, out, resume, skip_broken, cluster, _Organiser(format)
        )
    except BrokenEntrants as error:
        advice = "Nothing was played. Fix these bots, or add --skip-broken to play without them."
        raise InputError(*error.problems, advice) from None
    except FolderInUseError as error:
        advice = "add --resume to continue it, or choose another folder"
        raise InputError(f"{error}; {advice}") from None
    except WriteError as error:
        raise GopsError(f"{error} Fix that, then run the same command with --resume.") from None
    if not standings.complete:
        advice = "To continue, run the same command with --resume."
        if not out:
            advice = "Next time, add --out FOLDER, so that you can continue with --resume."
        print_stderr(f"Interrupted: these standings are partial. {advice}")
        raise typer.Exit(130)
    if out:
        print_stderr(f"The report is {out / 'report.html'}")


def print_results(results: Round | Season, format: ResultsFormat) -> None:
    text = results_text(results, format, Style.of(sys.stdout))
    if format == "table":
        sys.stdout.write(text)
    else:  # these are files, so UTF-8 whatever the console is
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()


class _Organiser(WarningReporter):
    """The person at the terminal."""

    def __init__(self, format: ResultsFormat) -> None:
        super().__init__()
        self._format = format

    def warn(self, text: str) -> None:
        print_stderr(text)

    note = warn

    @contextmanager
    def playing(self, contests: int, done: int) -> Iterator[None]:
        with ctrl_c.deferred(), progress_bar("Playing", contests, done) as self._advance:
            yield

    def advance(self, contests: int) -> None:
        self._advance(contests)

    def should_stop(self) -> bool:
        return ctrl_c.was_pressed

    def finished(self, standings: Standings, outcome: TournamentRun) -> None:
        print_results((standings, outcome.schedule), self._format)
        if text := timings_text(outcome.timings):
            print(f"\n{text}", file=sys.stderr)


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
    format: Annotated[ResultsFormat, _FORMAT] = "table",
) -> None:
    """Rank the bots from saved results, without playing again.

    gops standings results
        Show the standings of the tournament in the folder results.
    gops standings week1 week2 --out season
        Rank a season of two tournaments, and write a report.
    gops standings results --anonymous --out public
        Write a report that hides the students' names.
    """
    if out and out.exists() and not out.is_dir():
        raise InputError(f"--out {out} is a file; give the name of a folder")
    if out and (out / TOURNAMENT_RECORD).exists():
        raise InputError(f"{out} holds a tournament's own results; choose another folder for --out")
    results = StoredResults(folders, without or [], anonymous, print_stderr)
    ranked = results.season() if len(folders) > 1 else results.round()
    print_results(ranked, format)
    if out:
        files = {
            "standings.json": results_text(ranked, "json"),
            "standings.csv": results_text(ranked, "csv"),
            "report.html": results.report(ranked),
        }
        out.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            write_atomically(out / name, text.encode(errors="backslashreplace"))
        print_stderr(f"The report is {out / 'report.html'}")
    for note in results.private_notes() if anonymous else ():
        print_stderr(note)  # so that the key is in no file or output that is published
