"""`gops standings`: one round's standings or a season's, from the records alone."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from gops.display.commands import path_word, shell_command
from gops.display.feedback import RoundFeedback, feedback_file_names, letter, season_lines
from gops.display.report import report, season_report
from gops.display.standings import Round
from gops.errors import InputError
from gops.game.faults import STRIKE_KINDS
from gops.home import TOURNAMENT_RECORD
from gops.results.game_sample import sample_record
from gops.results.recorded import RecordedRun, Recount, open_run, recount
from gops.results.roster import AnonymousRecord, Roster, anonymous_run
from gops.stats.standings import Season, Standings, compute_season
from gops.submissions.people import Person


class StoredResults:
    """The results in some folders, with some entrants removed, and perhaps under other names."""

    def __init__(
        self,
        folders: Sequence[Path],
        without: Sequence[str],
        anonymous: bool,
        warn: Callable[[str], None],
        same: Sequence[str] = (),
    ) -> None:
        self._folders, self._anonymous = folders, anonymous
        self._warn = cache(warn)  # anonymous results are counted again for the feedback
        self._counted = cache(self._count)
        runs = [open_run(folder, warn) for folder in folders]
        paths = [run.record.path.resolve() for run in runs]
        for folder, path in zip(folders, paths, strict=True):
            if paths.count(path) > 1:
                raise InputError(f"{folder} is given more than once; name each folder only once")
        self._roster = Roster(runs, same, warn)
        self._removed = set(map(self._roster.find, without))
        self._aliases = self._roster.aliases() if anonymous else {}

    def private_notes(self) -> Iterator[str]:
        """Say who is behind each name that was replaced, and what was not replaced."""
        people, hidden = self._roster.people, self._aliases.keys() | self._removed
        if self._aliases:
            yield "These are the real names. They are not in the results, so keep them private:"
        for number, alias in self._aliases.items():
            name, id, *_ = people[number]
            yield f"  {alias}: {name}{f' (id {id})' if id else ''}"
        if kept := [each.name for at, each in enumerate(people) if at not in hidden]:
            yield f"These bots keep their names, because they are not hand-ins: {', '.join(kept)}."
        # The organiser must read the titles, since a record does not name a group's members.
        titles = self._round_names() if self._folders[1:] else [self.round()[0].name]
        yield f"Before you publish, check that no title names a student: {', '.join(titles)}."

    def round(self, index: int = 0) -> Round:
        _, count, standings = self._counted(index, self._anonymous)
        return standings, count.schedule

    def _count(self, index: int, anonymous: bool) -> tuple[RecordedRun, Recount, Standings]:
        run, folder = self._roster.runs[index], self._folders[index]
        removed = {n for n, at in self._roster.numbers[index].items() if at in self._removed}
        if anonymous:
            names, title = self._shown_names(index), self._title(run, self._aliases)
            run, removed = anonymous_run(run, names, title), {names[name] for name in removed}
        count = recount(run)
        if self._folders[1:] and (run.header.pairing != "round-robin" or not count.complete):
            why = "unfinished" if run.header.pairing == "round-robin" else f"a {run.header.pairing}"
            fix = "finish it with --resume, or leave" if why == "unfinished" else "leave"
            raise InputError(
                f"{folder} is {why}, so its win rates cannot count in a season; {fix} it out"
            )
        if not count.complete:
            self._warn(
                f"The tournament in {folder} is unfinished, so its standings are partial. To "
                "finish it, run its `gops tournament` command again with --resume."
            )
        return run, count, self._standings(run, count, removed, folder)

    def feedback(self, results: Round | Season) -> dict[str, str]:
        """Return a text for the author of each hand-in, by the name of its file."""
        roster, private = self._roster, self._roster.private_people()
        names = {number: roster.people[number].name for number in roster.hand_ins()}
        if not names:
            raise InputError("these results have no `hand-ins` to write to; remove --feedback")
        order = sorted(names, key=lambda number: (names[number].casefold(), names[number]))
        texts = {n: [f"The results of your GOPS bot: {names[n]}"] for n in order}
        for number, alias in self._aliases.items():
            texts.get(number, []).append(f"In the published results, you are {alias}.")
        if isinstance(results, Season):
            rows = {row.name: row for row in results.standings}
            for number in names.keys() - self._removed:
                row = rows[self._aliases.get(number, names[number])]
                texts[number] += ["", *season_lines(row, results)]
        hide = roster.hider(private)
        for index, numbers in enumerate(roster.numbers):
            round = RoundFeedback(*self._counted(index, False))
            title = self._title(roster.runs[index], private)
            title = f"Round {index + 1}: {title}" if roster.runs[1:] else title
            for name, number in numbers.items():
                if number in names and number not in self._removed:
                    texts[number] += ["", title, *round.lines(name, partial(hide, number))]
        files = zip(feedback_file_names([names[number] for number in order]), order, strict=True)
        return {file: letter(texts[n]) for file, n in files if n not in self._removed}

    def report(self, results: Round | Season) -> str:
        if isinstance(results, Season):
            return season_report(results)
        standings, schedule = results
        sample = sample_record(self._counted(0, self._anonymous)[0].record, standings, schedule)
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
            for number, (name, id, *_) in enumerate(self._roster.people)
            if number not in self._removed
        }
        return compute_season(self._round_names(), rounds, people)

    def _shown_names(self, index: int) -> dict[str, str]:
        numbers = self._roster.numbers[index]
        return {name: self._aliases.get(number, name) for name, number in numbers.items()}

    def _title(self, run: RecordedRun, private: Collection[int]) -> str:
        return "Tournament" if self._roster.hints_at(run.header.name, private) else run.header.name

    def _round_names(self) -> list[str]:
        paths = [run.record.path for run in self._roster.runs]
        paths = [path.parent if path.name == TOURNAMENT_RECORD else path for path in paths]
        names = [path.resolve().name for path in paths]
        if len(set(names)) < len(names):
            names = [f"{path.resolve().parent.name}/{path.resolve().name}" for path in paths]
        are_alike = len(set(names)) < len(names)  # a whole path would be published with the results
        return [
            f"round {at}" if are_alike or self._roster.hints_at(name, self._aliases) else name
            for at, name in enumerate(names, 1)
        ]

    def _standings(
        self, run: RecordedRun, count: Recount, removed: Collection[str], folder: Path
    ) -> Standings:
        anonymous = isinstance(run.record, AnonymousRecord)
        (schedule, scoreboard, complete, first_faults), names = count, run.header.names
        tables_before = {
            (each.bot, each.kind): each.lineup for each in scoreboard.fault_summaries()
        }
        if bots := {bot for bot, name in enumerate(names) if name in removed}:
            self._remove(bots, count, folder)
        commands = {}
        for summary in scoreboard.fault_summaries():
            bot, kind, _, lineup = summary
            if anonymous:
                commands[summary] = ""
            elif (names[bot], kind) in run.commands and tables_before.get((bot, kind)) == lineup:
                commands[summary] = run.commands[names[bot], kind]
            else:
                contest = str(first_faults[lineup, bot, kind])
                words = ["gops", "replay", path_word(folder), "--contest", contest]
                commands[summary] = shell_command(words)
        skipped = {name: why for name, why in run.header.skipped.items() if name not in removed}
        standings = schedule.standings(scoreboard, commands, skipped, complete)
        standings.identify(run.header.ids)
        standings.notices = [each for each in run.header.notices if not {*each.bots} & {*removed}]
        if anonymous:  # these are in the order of the class list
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
