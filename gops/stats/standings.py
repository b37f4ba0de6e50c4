"""Computes the standings of a tournament or a season. Every output format shows these."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from operator import add
from typing import Any, Literal, TypeAlias

from gops.game.faults import STRIKE_KINDS, Kind
from gops.stats.intervals import Rate, clearly_above, mean_rate, win_rate
from gops.stats.ratings import Ratings
from gops.stats.scoreboard import (
    WIN_UNITS,
    Bracket,
    FaultSummary,
    Scoreboard,
    TableTotals,
    TieResult,
)
from gops.submissions.people import Person

_Seats: TypeAlias = list[tuple[TableTotals, int]]
"""Each of a bot's tables that count, with its seat there."""
RankedBy: TypeAlias = Literal["win_rate", "elo", "round"]


class _Keyed:
    def __getitem__(self, key: str) -> Any:
        """Allow `row["name"]`, as on the parsed JSON."""
        return vars(self)[key]


@dataclass
class Row(_Keyed):
    """One ranked bot."""

    rank: int
    name: str
    played: int
    wins: int
    draws: int
    losses: int
    win_rate: float
    win_rate_ci: tuple[float, float]
    mean_points: float
    mean_margin: float
    elo: float
    elo_ci: tuple[float, float]
    faults: int
    too_close_to_next: bool = False
    id: str | None = None
    """The learning platform's number for a hand-in's author."""
    is_unsettled = False  # it is too close to the bot above, or to the one below
    seed_and_rate = (0, Rate(0.0, 0.0, 1.0, {}))  # for a season. Neither is a field.


@dataclass
class FaultRow(_Keyed):
    bot: str
    kind: Kind
    count: int
    message: str
    reproduce: str


@dataclass
class Absent(_Keyed):
    """A bot that is not ranked, because it was disqualified or skipped."""

    bot: str
    reason: str
    id: str | None = None


@dataclass
class Notice(_Keyed):
    """Something that the organiser should look at. It never changes a result."""

    kind: Literal["same-play", "uses-built-in", "unused-bot"]
    bots: list[str]
    message: str


@dataclass
class Tie(_Keyed):
    """One meeting in a knockout. The better seed is first, and a draw is half a win."""

    players: list[str]
    wins: list[float]
    winner: str | None
    """None if the run stopped before the tie was settled, or both bots were disqualified."""
    could_be_luck: bool = False


@dataclass
class Standings:
    name: str
    seed: int
    complete: bool
    played: int
    tables: int
    possible_tables: int
    contests_per_table: int
    ranked_by: RankedBy
    standings: list[Row] = field(default_factory=list)
    head_to_head: dict[str, dict[str, float]] = field(default_factory=dict)
    faults: list[FaultRow] = field(default_factory=list)
    disqualified: list[Absent] = field(default_factory=list)
    skipped: list[Absent] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    bracket: list[list[Tie]] | None = None
    """A knockout's rounds, the first round first. Byes are not listed."""
    as_table = ""  # what `run_tournament`'s result looks like when it is printed

    def __repr__(self) -> str:
        return self.as_table or f"Standings({asdict(self)})"

    def to_dict(self) -> dict[str, Any]:
        """Return what parsing the JSON output would give."""
        return dict(json.loads(json.dumps(asdict(self, dict_factory=_without_unused_keys))))

    def have_met(self, players: Sequence[str]) -> bool:
        """Return whether the first player met all the others in contests that count."""
        rivals = self.head_to_head.get(players[0], {})
        return all(map(rivals.__contains__, players[1:]))

    def identify(self, ids: Mapping[str, str]) -> None:
        """Set each bot's `id` from a mapping by name."""
        for row in self.standings:
            row.id = ids.get(row.name)
        for absent in (*self.disqualified, *self.skipped):
            absent.id = ids.get(absent.bot)


def _without_unused_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in pairs if key not in ("id", "bracket") or value}


def rank_bots(
    heading: Standings,
    scoreboard: Scoreboard,
    names: Sequence[str],
    commands: Mapping[FaultSummary, str],
    bracket: Bracket | None,
) -> Standings:
    """Add the rows to a heading. `commands` has the command that repeats each kind of fault."""
    entered = [bot for bot in range(len(names)) if bot not in scoreboard.removed]
    ranked = [bot for bot in entered if bot not in scoreboard.disqualified]
    tables = {key: table for key, table in scoreboard.tables.items() if scoreboard.is_counted(key)}
    # In a knockout, a disqualified bot is not ranked, but the ties that it won still count.
    rated = sorted({*ranked, *(bot for lineup in tables for bot in lineup)})
    lineups = defaultdict(list)
    for lineup in tables:
        for bot in lineup:
            lineups[bot].append(lineup)
    at, by_elo = {bot: at for at, bot in enumerate(rated)}, heading.ranked_by == "elo"
    unseen = 1 - heading.tables / heading.possible_tables if by_elo and heading.tables else 0
    numbered = {tuple(map(at.__getitem__, lineup)): table for lineup, table in tables.items()}
    ratings = Ratings(max(len(rated), 1), numbered, unseen)
    opponents = max(map(len, tables), default=2) - 1
    rows, rates = {}, {}
    for bot in rated:
        seats = [(tables[lineup], lineup.index(bot)) for lineup in lineups[bot]]
        rates[bot] = _win_rate(seats, scoreboard.groups, unseen)
        rating = ratings.elo[at[bot]], ratings.half_width(at[bot])
        rows[bot] = _row(names[bot], seats, rates[bot], rating, opponents)
        rows[bot].seed_and_rate = heading.seed, rates[bot]
    scores = {bot: rows[bot].elo if by_elo else rows[bot].win_rate for bot in ranked}
    order = sorted(ranked, key=lambda bot: (-scores[bot], -rows[bot].mean_margin, names[bot]))

    def is_clear(upper: int, lower: int) -> bool:
        if by_elo:
            return scores[upper] - scores[lower] > ratings.half_width(at[upper], at[lower])
        return clearly_above(rates[upper], rates[lower])

    if bracket:
        order.sort(key=bracket.ranks.__getitem__)
        for bot in order:
            rows[bot].rank = bracket.ranks[bot]
    else:
        _set_ranks({bot: rows[bot] for bot in order}, scores, is_clear)

    above = {}
    for (first, second), (score, contests) in ratings.pair_results.items():
        above[rated[first], rated[second]] = round(score / contests, 6)
        above[rated[second], rated[first]] = round(1 - score / contests, 6)
    met = [*order, *(bot for bot in rated if bot in scoreboard.disqualified)]
    faults = [
        FaultRow(names[bot], kind, count.times, count.message, command)
        for (bot, kind, count, _), command in commands.items()
    ]
    return replace(
        heading,
        standings=[rows[bot] for bot in order],
        head_to_head={
            names[a]: {names[b]: above[a, b] for b in met if (a, b) in above} for a in met
        },
        faults=faults,
        disqualified=[_disqualified(names[bot], faults) for bot in entered if bot not in order],
        bracket=bracket and [[_tie(e, names, scoreboard) for e in ties] for ties in bracket.rounds],
    )


def _set_ranks(
    rows: Mapping[int, "Row | SeasonRow"],
    scores: Mapping[int, float],
    is_clear: Callable[[int, int], bool],
) -> None:
    """The rows are in order, with the best first."""
    for number, row in rows.items():
        row.rank = 1 + sum(score > scores[number] for score in scores.values())
    for upper, lower in pairwise(rows):
        if not is_clear(upper, lower):
            rows[upper].too_close_to_next = True
            rows[upper].is_unsettled = rows[lower].is_unsettled = True


def _tie(result: TieResult, names: Sequence[str], scoreboard: Scoreboard) -> Tie:
    tie = Tie([names[bot] for bot in result.lineup], [*result.wins], None)
    if result.winner is not None:
        rate = _win_rate([(scoreboard.tables[result.lineup], 0)], scoreboard.groups)
        tie.winner = names[result.winner]
        tie.could_be_luck = scoreboard.is_counted(result.lineup) and rate.low <= 0.5 <= rate.high
    return tie


def _win_rate(seats: _Seats, groups: int, unseen: float = 0.0) -> Rate:
    shares = played = [0] * groups
    for table, seat in seats:
        shares = list(map(add, shares, table.shares_by_group(seat)))
        played = list(map(add, played, table.played_by_group()))
    deals = max((table.played for table, _ in seats), default=0)
    rates = [sum(table.shares_by_group(seat)) / WIN_UNITS / table.played for table, seat in seats]
    return win_rate([share / WIN_UNITS for share in shares], played, deals, rates, unseen)


def _row(name: str, seats: _Seats, rate: Rate, rating: tuple[float, float], opponents: int) -> Row:
    """Return a bot's row, with its rank still to be set."""
    played = sum(table.played for table, _ in seats)
    wins = sum(table.wins[seat] for table, seat in seats)
    draws = sum(table.draws[seat] for table, seat in seats)
    points = sum(table.points[seat] for table, seat in seats)
    margin = points - (sum(sum(table.points) for table, _ in seats) - points) / opponents
    faults = (n for table, seat in seats for key, n in table.faults.items() if key[0] == seat)
    elo, half_width = rating
    return Row(
        rank=0,
        name=name,
        played=played,
        wins=wins,
        draws=draws,
        losses=played - wins - draws,
        win_rate=round(rate.rate, 6),
        win_rate_ci=(round(rate.low, 6), round(rate.high, 6)),
        mean_points=round(points / max(played, 1), 4),
        mean_margin=round(margin / max(played, 1), 4),
        elo=round(elo, 2),
        elo_ci=(round(elo - half_width, 2), round(elo + half_width, 2)),
        faults=sum(count.times for count in faults),
    )


def _disqualified(name: str, faults: list[FaultRow]) -> Absent:
    strikes = [row for row in faults if row.bot == name and row.kind in STRIKE_KINDS]
    plural = {"timeout": "timeouts", "crash": "crashes"}
    counts = [f"{row.count} {plural[row.kind] if row.count > 1 else row.kind}" for row in strikes]
    return Absent(name, " and ".join(counts))


@dataclass
class SeasonRow:
    name: str
    rank: int
    ranks: list[int | None]
    win_rates: list[float | None]
    mean_win_rate: float
    mean_win_rate_ci: tuple[float, float]
    id: str | None
    too_close_to_next: bool = False
    is_unsettled = False


@dataclass
class Season:
    """Each person's rank in each round, ranked by mean win rate."""

    rounds: list[str]
    standings: list[SeasonRow]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_without_unused_keys)


def compute_season(
    names: list[str], rounds: Sequence[Mapping[int, Row]], people: Mapping[int, Person]
) -> Season:
    """Each round maps a person's number to their row. A round without one counts as 0."""
    table, means = {}, {}
    for number, person in people.items():
        rows = [each.get(number) for each in rounds]
        means[number] = mean = mean_rate([row.seed_and_rate for row in rows if row], len(rounds))
        ranks = [row.rank if row else None for row in rows]
        rates = [row.win_rate if row else None for row in rows]
        rate = round(sum(filter(None, rates)) / len(rounds), 6)
        ends = round(mean.low, 6), round(mean.high, 6)
        table[number] = SeasonRow(person.name, 0, ranks, rates, rate, ends, person.id)
    table = dict(sorted(table.items(), key=lambda each: (-each[1].mean_win_rate, each[1].name)))
    scores = {number: row.mean_win_rate for number, row in table.items()}
    _set_ranks(table, scores, lambda upper, lower: clearly_above(means[upper], means[lower]))
    return Season(names, list(table.values()))
