"""Running a tournament with its results published, and reading its contests back."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from gops.api.games import checked_seed
from gops.config.reading import read_settings
from gops.config.settings import Settings
from gops.display.commands import play_command
from gops.display.report import report
from gops.display.standings import results_text, timings_csv
from gops.display.text import printable
from gops.errors import InputError
from gops.game.contest import Result
from gops.game.rules import whole_number
from gops.home import TOURNAMENT_RECORD
from gops.hosting.pool import MAX_JOBS, open_pool
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.results.game_sample import sample_record
from gops.results.seeding import seeded
from gops.stats.standings import Standings
from gops.tournament.pipeline import TournamentRun, play_tournament
from gops.tournament.runner import Reporter

_MAX_LINES_PER_BOT = 40


class WarningReporter(Reporter):
    """Passes on warnings as Python's, and the start of what bots print to standard error."""

    def __init__(self) -> None:
        self._lines_printed: Counter[str] = Counter()

    def warn(self, text: str) -> None:
        warnings.warn(printable(text), RuntimeWarning, stacklevel=2)

    def printed(self, texts: Mapping[str, str]) -> None:
        for name, text in texts.items():
            lines = text.splitlines()[: _MAX_LINES_PER_BOT - self._lines_printed[name]]
            self._lines_printed[name] += len(lines)
            shown = [f"[{name}] {line[:200]}" for line in lines]
            if lines and self._lines_printed[name] == _MAX_LINES_PER_BOT:
                shown.append(
                    f"The rest of what {name} prints is not shown. To see it all, use `gops play`."
                )
            for line in shown:
                print(printable(line), file=sys.stderr)

    def finished(self, standings: Standings, outcome: TournamentRun) -> None:
        """Hear the results, even if they could not be written."""


def run_tournament(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    seed: int | None = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    skip_broken: bool = False,
    cluster: str | None = None,
    reuse: str | os.PathLike[str] | None = None,
) -> Standings:
    """Rank the bots of a YAML file, or of a mapping with the same keys."""
    if jobs is not None and not 1 <= (whole_number(jobs) or 0) <= MAX_JOBS:
        raise InputError(f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}")
    if resume and out is None:
        raise InputError("resume needs out; set it to the folder of the unfinished tournament")
    settings = read_settings(config if isinstance(config, Mapping) else _path(config, "config"))
    if seed is not None:
        settings = settings._replace(seed=checked_seed(seed))
    if reuse is not None:
        settings = settings._replace(reuse=_path(reuse, "reuse"))
    folder = None if out is None else _path(out, "out")
    return hold_tournament(settings, jobs, folder, resume, skip_broken, cluster, WarningReporter())


def hold_tournament(
    settings: Settings,
    jobs: int | None,
    out: Path | None,
    resume: bool,
    skip_broken: bool,
    cluster: str | None,
    reporter: WarningReporter,
) -> Standings:
    settings = settings.with_sandbox(None, (), out, out and out / TOURNAMENT_RECORD)
    settings = seeded(settings, reporter.warn)
    with ExitStack() as stack:
        folder = None
        if out and not settings.problems:
            folder = stack.enter_context(closing(ResultsFolder(out, resume)))
            if resume and not folder.earlier:
                reporter.warn(
                    f"{out} holds no tournament to resume, so this one starts from the beginning."
                )
        with closing(open_pool(jobs, None if settings.problems else cluster)) as pool:
            outcome = play_tournament(settings, pool, folder, skip_broken, reporter)
        standings = _standings(outcome)
        standings.as_table = results_text((standings, outcome.schedule), "table").rstrip()
        try:
            if folder:
                _publish(folder, standings, outcome)
        finally:
            reporter.finished(standings, outcome)
    return standings


def _standings(outcome: TournamentRun) -> Standings:
    schedule, scoreboard = outcome.schedule, outcome.scoreboard
    commands = {}
    for summary, batch, warm_up in outcome.reproductions:
        at_table = scoreboard.tables[summary.lineup].faults
        faults = [(kind, count) for (_, kind), count in at_table.items()]
        commands[summary] = play_command(
            batch, summary.faults.seed, faults, warm_up, schedule.settings, batch.names
        )
    standings = schedule.standings(scoreboard, commands, outcome.skipped, outcome.complete)
    standings.identify(schedule.settings.ids)
    standings.notices = outcome.notices
    return standings


def _publish(folder: ResultsFolder, standings: Standings, outcome: TournamentRun) -> None:
    schedule = outcome.schedule
    for format in ("json", "csv"):
        folder.write_result(f"standings.{format}", results_text((standings, schedule), format))
    sample = sample_record(Record(folder.record_path), standings, schedule)
    folder.write_result("report.html", report(standings, schedule, sample))
    folder.write_result("timings.csv", timings_csv(outcome.timings))


def read_record(path: str | os.PathLike[str]) -> Iterator[Result]:
    """Yield the contests of a saved game, a record, or a tournament's folder. No bot is run."""
    return iter(Record(_path(path, "the record")))


def _path(given: Any, what: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{what} must be a path, not {given!r}")
    return Path(given)
