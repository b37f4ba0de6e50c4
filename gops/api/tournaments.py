"""Running a tournament with its results published, and reading stored results back."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from gops.api.games import checked_seed
from gops.config.reading import read_settings, settings_from
from gops.config.settings import Settings
from gops.display.commands import path_word, play_command, shell_command
from gops.display.report import report, season_report
from gops.display.standings import Round, results_text, timings_csv
from gops.display.text import printable
from gops.errors import InputError
from gops.game.contest import Result
from gops.game.faults import STRIKE_KINDS
from gops.game.rules import whole_number
from gops.hosting.pool import MAX_JOBS, open_pool
from gops.records.folder import ResultsFolder
from gops.records.format import TOURNAMENT_RECORD
from gops.records.reader import Record
from gops.results.game_sample import sample_record
from gops.results.recorded import RecordedRun, Recount, open_run, recount, seeded
from gops.results.roster import Roster, anonymous_run
from gops.stats.people import Person
from gops.stats.scoreboard import FaultSummary, Scoreboard
from gops.stats.standings import Season, Standings, compute_season, compute_standings
from gops.tournament.pipeline import TournamentRun, play_tournament
from gops.tournament.runner import Reporter
from gops.tournament.schedule import Schedule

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
    if isinstance(config, Mapping):
        settings = settings_from(config)
    else:
        settings = read_settings(_path(config, "config"), for_tournament=True)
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
    standings = _ranked(schedule, scoreboard, commands, outcome.skipped, outcome.complete)
    standings.identify(schedule.settings.ids)
    standings.notices = outcome.notices
    return standings


def _ranked(
    schedule: Schedule,
    board: Scoreboard,
    commands: Mapping[FaultSummary, str],
    skipped: Mapping[str, str],
    complete: bool,
) -> Standings:
    names, title = [bot.name for bot in schedule.bots], schedule.settings.name
    bracket = schedule.bracket(board)
    return compute_standings(
        board, names, commands, skipped, title, schedule.seed, complete, bracket
    )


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


class StoredResults:
    """The results in some folders, with some entrants removed, and perhaps under other names."""

    def __init__(
        self,
        folders: Sequence[Path],
        without: Sequence[str],
        anonymous: bool,
        warn: Callable[[str], None],
    ) -> None:
        self._folders, self._anonymous = folders, anonymous
        self._warn = warn
        runs = [open_run(folder, warn) for folder in folders]
        paths = [run.record.path.resolve() for run in runs]
        for folder, path in zip(folders, paths, strict=True):
            if paths.count(path) > 1:
                raise InputError(f"{folder} is given more than once; name each folder only once")
        self._roster = Roster(runs, warn)
        self._removed = set(map(self._roster.find, without))
        self._aliases = self._roster.aliases() if anonymous else {}

    def private_notes(self) -> Iterator[str]:
        """Say who is behind each name that was replaced, and what was not replaced."""
        people, hidden = self._roster.people, self._aliases.keys() | self._removed
        if self._aliases:
            yield "These are the real names. They are not in the results, so keep them private:"
        for number, alias in self._aliases.items():
            name, id = people[number]
            yield f"  {alias}: {name}{f' (id {id})' if id else ''}"
        if kept := [each.name for at, each in enumerate(people) if at not in hidden]:
            yield f"These bots keep their names, because they are not hand-ins: {', '.join(kept)}."
        # The organiser must read the titles, since a record does not name a group's members.
        titles = self._round_names() if self._folders[1:] else [self._title(self._roster.runs[0])]
        yield f"Before you publish, check that no title names a student: {', '.join(titles)}."

    def round(self, index: int = 0) -> Round:
        run, names = self._roster.runs[index], self._shown_names(index)
        removed = {names[n] for n, at in self._roster.numbers[index].items() if at in self._removed}
        if self._anonymous:
            run = anonymous_run(run, names, self._title(run))
        self._record, count = run.record, recount(run)
        folder = self._folders[index]
        if not count.complete:
            self._warn(
                f"The tournament in {folder} is unfinished, so its standings are partial. To "
                "finish it, run its `gops tournament` command again with --resume."
            )
        return self._standings(run, count, removed, folder), count.schedule

    def report(self, results: Round | Season) -> str:
        if isinstance(results, Season):
            return season_report(results)
        standings, schedule = results
        sample = sample_record(self._record, standings, schedule)
        if self._anonymous:
            # The record's order is that of the class list, so the contests are numbered again.
            contests = sorted(sample.contests, key=lambda each: each.result.players)
            contests = [each._replace(number=at) for at, each in enumerate(contests, 1)]
            sample = sample._replace(contests=contests)
        return report(standings, schedule, sample)

    def season(self) -> Season:
        rounds = []
        for index, numbers in enumerate(self._roster.numbers):
            number_of = {shown: numbers[name] for name, shown in self._shown_names(index).items()}
            standings, _ = self.round(index)
            rounds.append({number_of[row.name]: row for row in standings.standings})
        people = {
            number: Person(self._aliases.get(number, name), None if self._anonymous else id)
            for number, (name, id) in enumerate(self._roster.people)
            if number not in self._removed
        }
        return compute_season(self._round_names(), rounds, people)

    def _shown_names(self, index: int) -> dict[str, str]:
        numbers = self._roster.numbers[index]
        return {name: self._aliases.get(number, name) for name, number in numbers.items()}

    def _public(self, text: str, instead: str) -> str:
        return instead if self._roster.hints_at(text, set(self._aliases)) else text

    def _title(self, run: RecordedRun) -> str:
        return self._public(run.header.name, "Tournament")

    def _round_names(self) -> list[str]:
        paths = [run.record.path for run in self._roster.runs]
        paths = [path.parent if path.name == TOURNAMENT_RECORD else path for path in paths]
        names = [path.resolve().name for path in paths]
        if len(set(names)) < len(names):
            names = [path.as_posix() for path in paths]
        return [self._public(name, f"round {at}") for at, name in enumerate(names, 1)]

    def _standings(
        self, run: RecordedRun, count: Recount, removed: Collection[str], folder: Path
    ) -> Standings:
        (schedule, scoreboard, complete, first_faults), names = count, run.header.names
        tables_before = {
            (each.bot, each.kind): each.lineup for each in scoreboard.fault_summaries()
        }
        if bots := {bot for bot, name in enumerate(names) if name in removed}:
            self._remove(bots, count, folder)
        commands = {}
        for summary in scoreboard.fault_summaries():
            bot, kind, _, lineup = summary
            if self._anonymous:
                commands[summary] = ""
            elif (names[bot], kind) in run.commands and tables_before.get((bot, kind)) == lineup:
                commands[summary] = run.commands[names[bot], kind]
            else:
                contest = str(first_faults[lineup, bot, kind])
                words = ["gops", "replay", path_word(folder), "--contest", contest]
                commands[summary] = shell_command(words)
        skipped = {name: why for name, why in run.header.skipped.items() if name not in removed}
        standings = _ranked(schedule, scoreboard, commands, skipped, complete)
        standings.identify(run.header.ids)
        standings.notices = [each for each in run.header.notices if not {*each.bots} & {*removed}]
        if self._anonymous:  # these are in the order of the class list
            standings.faults.sort(key=lambda each: each.bot)
            standings.disqualified.sort(key=lambda each: each.bot)
        return standings

    def _remove(self, bots: set[int], count: Recount, folder: Path) -> None:
        schedule, scoreboard = count.schedule, count.scoreboard
        if schedule.settings.pairing == "knockout":
            raise InputError(
                f"--without cannot change the knockout in {folder}, because other bots would have "
                "met; play it again without that entrant"
            )
        schedule.lineups = [lineup for lineup in schedule.lineups if bots.isdisjoint(lineup)]
        if not schedule.lineups:
            raise InputError(
                f"--without leaves no table in {folder} to rank; leave out fewer entrants"
            )
        scoreboard.removed = bots
        struck = {
            lineup[seat]
            for lineup, table in scoreboard.tables.items()
            for seat, kind in table.faults
            if kind in STRIKE_KINDS and not bots.isdisjoint(lineup)
        }
        for bot in sorted(struck & scoreboard.disqualified - bots):
            self._warn(
                f"{schedule.bots[bot].name} stays disqualified in {folder}, although it timed out "
                "or crashed against a removed entrant. Its other contests were not all played. "
                "To give it another chance, play the tournament again with --reuse."
            )
