"""The files that authors are sent, and what they say of results: their own, and nobody else's."""

import re
from collections.abc import Callable, Iterator, Sequence
from statistics import mean

from gops.display.commands import home_command
from gops.display.standings import ranking_note, stat_columns, summary, title
from gops.display.text import counted, printable
from gops.entrants.specs import BotSpec
from gops.entrants.stand_in import stand_in
from gops.errors import without_folders
from gops.game.referee import seating
from gops.game.seeds import deal_seeds
from gops.results.recorded import RecordedRun, Recount
from gops.results.roster import is_built_in
from gops.stats.scoreboard import FaultSummary
from gops.stats.standings import Row, Season, SeasonRow, Standings
from gops.tournament.runner import Batch

_HOW_TO_REPEAT = (
    "To see a fault again, go to the folder with your files. Then run the `gops play` command that "
    "is shown under the fault."
)
_RESERVED_ON_WINDOWS = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_MAX_FILE_NAME_BYTES = 200


def letter(lines: Sequence[str]) -> str:
    """A message may hold a path on the organiser's machine. The commands are the author's own."""
    commands = {line for line in lines if line.lstrip().startswith("gops play ")}
    shared = [printable(line if line in commands else without_folders(line)) for line in lines]
    return "\n".join([*shared, "", _HOW_TO_REPEAT] if commands else shared) + "\n"


def feedback_file_names(names: Sequence[str]) -> list[str]:
    """Name a file after each, that any system allows and none takes for another's."""
    files, taken = [], set()
    for name in names:
        safe = re.sub(r'[<>:"/\\|?*]', "_", printable(name)).strip(". ") or "_"
        safe = safe.encode()[:_MAX_FILE_NAME_BYTES].decode(errors="ignore")
        safe = f"_{safe}" if _RESERVED_ON_WINDOWS.fullmatch(safe) else safe
        file, number = f"{safe}.txt", 1
        while file.casefold() in taken:
            number += 1
            file = f"{safe} ({number}).txt"
        files.append(file)
        taken.add(file.casefold())
    return files


def season_lines(row: SeasonRow, season: Season) -> Iterator[str]:
    yield f"{title(season)}, in which a missed round counts as 0"
    yield _rank(row, len(season.standings))
    yield _wins(row.mean_win_rate, *row.mean_win_rate_ci)


def _rank(row: Row | SeasonRow, count: int) -> str:
    luck = ", but too close to a neighbour for the order to be settled" if row.is_unsettled else ""
    return f"  rank     {row.rank} of {count}{luck}"


def _wins(rate: float, low: float, high: float) -> str:
    return f"  wins     {rate:.1%}, with a 95% range of {low:.1%} to {high:.1%}"


class RoundFeedback:
    """`standings` has the real names, and is what `count` adds up to."""

    def __init__(self, run: RecordedRun, count: Recount, standings: Standings) -> None:
        self._header, self._schedule, self._standings = run.header, count.schedule, standings
        self._rows = {row.name: row for row in standings.standings}
        self._built_ins = {bot.name for bot in run.header.bots if is_built_in(bot)}
        self._faults: dict[FaultSummary, range] = {}
        """The deals that repeat each fault."""
        for fault, row in zip(count.scoreboard.fault_summaries(), standings.faults, strict=True):
            deal = fault.faults.deal
            self._faults[fault] = range(self._warm_up_start(row.reproduce, deal), deal + 1)
        wanted = {key for fault in self._faults for key in self._keys(fault)}
        contests = (run.record.decode(*line) for line in (run.record.lines() if wanted else ()))
        self._contests = {k: c for c in contests if (k := (frozenset(c.players), c.seed)) in wanted}

    def _keys(self, fault: FaultSummary) -> list[tuple[frozenset[str], int]]:
        """Return the players and the seed of each contest that it takes to repeat a fault."""
        table = frozenset(self._schedule.bots[bot].name for bot in fault.lineup)
        return [(table, seed) for seed in deal_seeds(self._header.seed, self._faults[fault])]

    def _warm_up_start(self, command: str, deal: int) -> int:
        """The run tried whether earlier deals are needed. If that is lost, play the whole batch."""
        if found := re.search(r" --warm-up \d+:(\d+):", command):
            return int(found[1])
        if command.startswith("gops play"):
            return deal
        return next(cut.start for cut in self._schedule.all_cuts() if deal in cut)

    def lines(self, name: str, hide: Callable[[str], str]) -> Iterator[str]:
        """`hide` takes the other entrants' names out of a text."""
        standings, rows = self._standings, self._rows
        yield f"  round    {summary(standings, self._schedule)}"
        if not standings.complete:
            yield "           It is unfinished, so these results may change."
        if row := rows.get(name):
            columns, against = stat_columns(row), standings.head_to_head[name]
            # In a knockout, a disqualified bot has no row but still takes up a place.
            places = len(self._schedule.bots if standings.bracket else rows)
            yield f"{_rank(row, places)}. {ranking_note(standings)}"
            yield _wins(row.win_rate, *row.win_rate_ci)
            yield f"  results  {row.wins:,} won, {row.draws:,} drawn and {row.losses:,} lost"
            yield f"  Elo      {row.elo:.0f} +/- {columns['+/-']}, where 1500 is the average"
            yield f"  points   {columns['Points']} on average, a margin of {columns['Margin']}"
            ahead = sum(rate > 0.5 for rate in against.values())
            yield f"  field    ahead of {ahead} out of {counted(len(against), 'opponent')}"
            groups = {
                "the bots ranked above it": [k for k in rows if rows[k].rank < row.rank],
                "the bots ranked below it": [k for k in rows if rows[k].rank > row.rank],
                **{hide(each): [each] for each in rows if each in self._built_ins},
            }
            for label, group in groups.items():
                if rates := [against[each] for each in group if each in against]:
                    yield f"           ahead {mean(rates):.0%} of the time against {label}"
        for absent in (each for each in standings.disqualified if each.bot == name):
            yield f"  no rank  it was disqualified for {absent.reason}"
        if name in self._header.skipped:
            yield f"  no rank  it could not play: {hide(self._header.skipped[name])}"
            yield "           To see that again, run `gops check .` in the folder with your files."
        for fault in (f for f in self._faults if self._schedule.bots[f.bot].name == name):
            yield f"  fault    {fault.kind} in {counted(fault.faults.times, 'contest')}"
            yield f"           {hide(fault.faults.message)}"
            yield "           Run this beside your files. Stand-ins repeat your opponents' bids."
            yield f"           {self._command(fault, name, hide)}"

    def _command(self, fault: FaultSummary, name: str, hide: Callable[[str], str]) -> str:
        """Seat the author's own files against stand-ins that play the opponents' recorded bids."""
        header, deals = self._header, self._faults[fault]
        contests = [self._contests[key] for key in self._keys(fault)]
        seats, own = range(header.seats), contests[-1].players.index(name)
        names = [name if seat == own else f"rival{seat}" for seat in seats]
        # These names are seated anew, so a stand-in plays for whoever sat as far from the author.
        bids: list[list[list[Sequence[int]]]] = [[] for _ in seats]
        for contest in contests:
            order = seating(contest.seed, names) if header.version > 1 else [*seats]
            shift = contest.players.index(name) - order.index(own)
            for place, seat in enumerate(order):
                bids[seat].append([g.bids[(place + shift) % header.seats] for g in contest.games])
        bots = [BotSpec(name) if at == own else stand_in(names[at], bids[at]) for at in seats]
        table = (tuple(bots), fault.lineup, *self._schedule.settings.conditions)
        batch = Batch(*table, seed=header.seed, deals=deals, seeds_by_name=header.version > 1)
        entrant = header.bots[fault.bot]
        file = str(entrant.bot).removeprefix(f"{name}/")
        is_plain = re.fullmatch(r"\w[^/=]*\.py", file) and not entrant.params and hide(file) == file
        word = file if is_plain else "."  # with which gops finds the bot again
        return home_command(batch, own, word, (fault.kind, fault.faults), deals[:-1])
