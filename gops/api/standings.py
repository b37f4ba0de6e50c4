"""`gops standings`: one round's standings or a season's, from the records alone."""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from gops.api.tournaments import ranked
from gops.display.commands import path_word, shell_command
from gops.display.report import report, season_report
from gops.display.standings import Round
from gops.errors import InputError
from gops.game.faults import STRIKE_KINDS
from gops.records.format import TOURNAMENT_RECORD
from gops.results.game_sample import sample_record
from gops.results.recorded import RecordedRun, Recount, open_run, recount
from gops.results.roster import Roster, anonymous_run
from gops.stats.people import Person
from gops.stats.standings import Season, Standings, compute_season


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
        standings = ranked(schedule, scoreboard, commands, skipped, complete)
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
