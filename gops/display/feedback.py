"""What `gops standings --feedback` tells each author: their own results, and nobody else's."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean

from gops.display.commands import setup_options, shell_command
from gops.display.evaluation import HOW_TO_REPEAT
from gops.display.standings import ranking_note, stat_columns, summary, title
from gops.display.text import counted, printable
from gops.errors import without_folders
from gops.game.contest import Setup
from gops.game.faults import OUT_OF_MEMORY
from gops.game.referee import seating
from gops.game.seeds import deal_seeds
from gops.records.reader import Contest
from gops.results import rival
from gops.results.recorded import RecordedRun, Recount
from gops.results.roster import is_built_in
from gops.stats.standings import FaultRow, Row, Season, SeasonRow, Standings
from gops.tournament.record import Header


def letter(lines: list[str]) -> str:
    if any(line.lstrip().startswith("gops play") for line in lines):
        lines = [*lines, "", HOW_TO_REPEAT]
    return "\n".join(lines) + "\n"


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
        names, faults = run.header.names, {(f.bot, f.kind): f for f in standings.faults}
        self._deals: dict[tuple[str, str], tuple[frozenset[str], range]] = {}
        for bot, kind, first, lineup in count.scoreboard.fault_summaries():
            start = self._warm_up_start(faults[names[bot], kind].reproduce, first.deal)
            table = frozenset(names[each] for each in lineup)
            self._deals[names[bot], kind] = table, range(start, first.deal + 1)
        seed = run.header.seed
        wanted = {(t, s) for t, deals in self._deals.values() for s in deal_seeds(seed, deals)}
        contests = (run.record.decode(*line) for line in (run.record.lines() if wanted else ()))
        self._contests = {k: c for c in contests if (k := (frozenset(c.players), c.seed)) in wanted}

    def _warm_up_start(self, command: str, deal: int) -> int:
        """The run tried whether earlier deals are needed. If that is lost, play the whole batch."""
        if found := re.search(r" --warm-up \d+:(\d+):", command):
            return int(found[1])
        if command.startswith("gops play"):
            return deal
        return next(cut.start for cut in self._schedule.all_cuts() if deal in cut)

    def lines(self, name: str, hide: Callable[[str], str]) -> Iterator[str]:
        """`hide` takes the other entrants' names out of a text."""

        def told(text: str) -> str:
            return printable(hide(without_folders(text)))

        standings, rows = self._standings, self._rows
        yield f"  round    {summary(standings, self._schedule)}"
        if not standings.complete:
            yield "           It is unfinished, so these results may change."
        if row := rows.get(name):
            columns, against = stat_columns(row), standings.head_to_head[name]
            yield f"{_rank(row, len(rows))}. {ranking_note(standings)}"
            yield _wins(row.win_rate, *row.win_rate_ci)
            yield f"  results  {row.wins:,} won, {row.draws:,} drawn and {row.losses:,} lost"
            yield f"  Elo      {row.elo:.0f} +/- {columns['+/-']}, where 1500 is the average"
            yield f"  points   {columns['Points']} on average, a margin of {columns['Margin']}"
            ahead = sum(rate > 0.5 for rate in against.values())
            yield f"  field    ahead of {ahead} out of {counted(len(against), 'opponent')}"
            groups = {
                "the bots ranked above it": [k for k in rows if rows[k].rank < row.rank],
                "the bots ranked below it": [k for k in rows if rows[k].rank > row.rank],
                **{told(each): [each] for each in rows if each in self._built_ins},
            }
            for label, group in groups.items():
                if rates := [against[each] for each in group if each in against]:
                    yield f"           ahead {mean(rates):.0%} of the time against {label}"
        for absent in (each for each in standings.disqualified if each.bot == name):
            yield f"  no rank  it was disqualified for {absent.reason}"
        if name in self._header.skipped:
            yield f"  no rank  it could not play: {told(self._header.skipped[name])}"
            yield "           To see that again, run `gops check .` in the folder with your files."
        for fault in (each for each in standings.faults if each.bot == name):
            yield f"  fault    {fault.kind} in {counted(fault.count, 'contest')}"
            yield f"           {told(fault.message)}"
            yield f"           {self._command(fault, hide)}"

    def _command(self, fault: FaultRow, hide: Callable[[str], str]) -> str:
        """Seat the author's own files against stand-ins that play the opponents' recorded bids."""
        header, settings = self._header, self._schedule.settings
        table, deals = self._deals[fault.bot, fault.kind]
        contests = [self._contests[table, seed] for seed in deal_seeds(header.seed, deals)]
        names, file = [f"rival{seat}" for seat in range(header.seats)], _own_file(header, fault.bot)
        own = contests[-1].players.index(fault.bot)
        names[own] = fault.bot
        # `gops play` seats a deal of the warm-up by these names, and the last as they are given.
        seats = [*range(header.seats)]
        orders = [seating(c.seed, names) if header.version > 1 else seats for c in contests[:-1]]
        words = []
        for seat in seats:
            places = (order.index(seat) - order.index(own) for order in [*orders, seats])
            bids = "/".join(map(partial(_bids, fault.bot), contests, places))
            stand_in = [f"{rival.__name__}:bid", f"bids={bids}"]
            words += stand_in if seat != own else [file if hide(file) == file else "."]
        words += [*setup_options(settings.setup, Setup()), "--seed", str(contests[-1].seed)]
        words += [f"--seed-as={name}" for name in names if header.version > 1]
        if deals[1:]:
            words += ["--warm-up", f"{header.seed}:{deals.start}:{deals.stop - 1}"]
        limits = ["bid_seconds", "game_seconds"] if fault.kind == "timeout" else []
        for key in limits + ["memory_mb"] * (OUT_OF_MEMORY in fault.message):
            if (limit := getattr(settings.limits, key)) < math.inf:
                words += [f"--{key.replace('_', '-')}", f"{limit:.9g}"]
        words.append("--sandbox" if "sandbox" in fault.message else "--no-sandbox")
        return shell_command(["gops", "play", *words])


def _own_file(header: Header, name: str) -> str:
    """Return what names a hand-in's bot in its author's folder. With `.`, gops finds it again."""
    entrant = header.bots[header.names.index(name)]
    file = str(entrant.bot).removeprefix(f"{name}/")
    return file if re.fullmatch(r"\w[^/=]*\.py", file) and not entrant.params else "."


def _bids(name: str, contest: Contest, place: int) -> str:
    """Spell the bids of the player who sat so many places after the named one."""
    seat = (contest.players.index(name) + place) % len(contest.players)
    return ",".join("".join(rival.LETTERS[bid] for bid in g.bids[seat]) for g in contest.games)
