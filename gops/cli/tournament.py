"""`gops tournament`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gops.api.tournaments import WarningReporter, hold_tournament
from gops.cli import ctrl_c, options
from gops.cli.console import print_stderr, progress_bar
from gops.cli.options import RARE, SandboxFlag
from gops.config.reading import read_settings
from gops.config.schema import MAX_MINUTES
from gops.display.standings import ResultsFormat, Round, results_text, timings_text
from gops.display.text import Style
from gops.errors import GopsError, InputError
from gops.hosting.pool import MAX_JOBS
from gops.records.folder import FolderInUseError, WriteError
from gops.stats.standings import Season, Standings
from gops.tournament.admission import BrokenEntrants
from gops.tournament.pipeline import TournamentRun

FORMAT = options.choice("Print a table (the default), Markdown, CSV or JSON.", RARE)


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
    minutes: Annotated[
        float | None, options.option("N", "Play as many games as fit in N minutes.")
    ] = None,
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
    format: Annotated[ResultsFormat, FORMAT] = "table",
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
    if minutes is not None and not 0 < minutes <= MAX_MINUTES:
        raise InputError(f"--minutes must be above 0, and at most {MAX_MINUTES:,}")
    settings = read_settings(config, minutes=minutes).with_sandbox(sandbox)
    if seed is not None:
        settings = settings._replace(seed=seed)
    settings = settings._replace(reuse=reuse)
    if cluster:
        logging.disable()  # Dask logs a traceback for what we explain in a line
    try:
        standings = hold_tournament(
            settings, jobs, out, resume, skip_broken, cluster, TerminalReporter(format)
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


class TerminalReporter(WarningReporter):
    """The person at the terminal."""

    def __init__(self, format: ResultsFormat = "table") -> None:
        super().__init__()
        self._format = format

    def warn(self, text: str) -> None:
        print_stderr(text)

    note = warn

    @contextmanager
    def playing(self, contests: int) -> Iterator[None]:
        with ctrl_c.deferred(), progress_bar("Playing", contests) as self._advance:
            yield

    def advance(self, contests: int) -> None:
        self._advance(contests)

    def should_stop(self) -> bool:
        return ctrl_c.was_pressed

    def finished(self, standings: Standings, outcome: TournamentRun) -> None:
        print_results((standings, outcome.schedule), self._format)
        if text := timings_text(outcome.timings, outcome.schedule.settings.limits):
            print(f"\n{text}", file=sys.stderr)
