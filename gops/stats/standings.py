"""Computes the standings of a tournament or a season. Every output format shows these."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations, pairwise
from math import log
from operator import add
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.game.faults import STRIKE_KINDS, Kind
from gops.stats.intervals import Rate, Z, clearly_above, t_critical, win_rate
from gops.stats.people import Person
from gops.stats.scoreboard import WIN_UNITS, Bracket, FaultSummary, Lineup, Scoreboard, TableTotals

_Seats: TypeAlias = list[tuple[TableTotals, int]]
"""Each of a bot's tables that count, with its seat there."""
PairResults: TypeAlias = Mapping[tuple[int, int], tuple[float, int]]
"""For each pair of bots: the first one's score (a draw is half), and their number of contests."""
_Floats: TypeAlias = NDArray[np.float64]

MEAN_RATING = 1500.0
_ELO_PER_LOGIT = 400 / log(10)
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-7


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


@dataclass
class Standings:
    name: str
    seed: int
    complete: bool
    played: int
    standings: list[Row]
    head_to_head: dict[str, dict[str, float]]
    faults: list[FaultRow]
    disqualified: list[Absent]
    skipped: list[Absent]
    notices: list[Notice] = field(default_factory=list)
    bracket: list[list[Tie]] | None = None
    """A knockout's rounds, the first round first. Byes are not listed."""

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


def compute_standings(
    scoreboard: Scoreboard,
    names: Sequence[str],
    commands: Mapping[FaultSummary, str],
    skipped: Mapping[str, str],
    title: str,
    seed: int,
    complete: bool,
    bracket: Bracket | None = None,
) -> Standings:
    """Rank the bots. `commands` maps each fault summary to the command that reproduces it."""
    entered = [bot for bot in range(len(names)) if bot not in scoreboard.removed]
    ranked = [bot for bot in entered if bot not in scoreboard.disqualified]
    tables = {
        lineup: table
        for lineup, table in scoreboard.tables.items()
        if scoreboard.is_counted(lineup)
    }
    # In a knockout, a disqualified bot is not ranked, but the ties that it won still count.
    rated = sorted({*ranked, *(bot for lineup in tables for bot in lineup)})
    lineups = defaultdict(list)
    for lineup in tables:
        for bot in lineup:
            lineups[bot].append(lineup)
    pair_results, residuals = _pair_results(rated, tables, scoreboard.groups)
    ratings = elo_ratings(len(rated), pair_results, residuals) if rated else []
    opponents = max(map(len, tables), default=2) - 1
    rows, rates = {}, {}
    for bot, rating in zip(rated, ratings, strict=True):
        seats = [(tables[lineup], lineup.index(bot)) for lineup in lineups[bot]]
        rates[bot] = _win_rate(seats, scoreboard.groups)
        rows[bot] = _row(names[bot], seats, rates[bot], rating, opponents)
    order = sorted(
        ranked, key=lambda bot: (-rows[bot].win_rate, -rows[bot].mean_margin, names[bot])
    )
    if bracket:
        order.sort(key=bracket.ranks.__getitem__)
        for bot in order:
            rows[bot].rank = bracket.ranks[bot]
    else:
        for row in rows.values():
            row.rank = 1 + sum(other.win_rate > row.win_rate for other in rows.values())
        for upper, lower in pairwise(order):
            rows[upper].too_close_to_next = not clearly_above(rates[upper], rates[lower])

    above = {}
    for (first, second), (score, contests) in pair_results.items():
        above[rated[first], rated[second]] = round(score / contests, 6)
        above[rated[second], rated[first]] = round(1 - score / contests, 6)
    met = [*order, *(bot for bot in rated if bot in scoreboard.disqualified)]
    faults = [
        FaultRow(names[bot], kind, count.times, count.message, command)
        for (bot, kind, count, _), command in commands.items()
    ]
    return Standings(
        name=title,
        seed=seed,
        complete=complete,
        played=sum(table.played for table in tables.values()),
        standings=[rows[bot] for bot in order],
        head_to_head={
            names[a]: {names[b]: above[a, b] for b in met if (a, b) in above} for a in met
        },
        faults=faults,
        disqualified=[_disqualified(names[bot], faults) for bot in entered if bot not in order],
        skipped=[Absent(name, reason) for name, reason in skipped.items()],
        bracket=_named_ties(bracket, names) if bracket else None,
    )


def _named_ties(bracket: Bracket, names: Sequence[str]) -> list[list[Tie]]:
    return [
        [
            Tie([names[bot] for bot in lineup], [*wins], None if winner is None else names[winner])
            for lineup, _, wins, _, winner in ties
        ]
        for ties in bracket.rounds
    ]


def _win_rate(seats: _Seats, groups: int) -> Rate:
    shares = played = [0] * groups
    for table, seat in seats:
        shares = list(map(add, shares, table.shares_by_group(seat)))
        played = list(map(add, played, table.played_by_group()))
    deals = max((table.played for table, _ in seats), default=0)
    return win_rate([share / WIN_UNITS for share in shares], played, deals)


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


def _pair_results(
    ranked: list[int], tables: dict[Lineup, TableTotals], groups: int
) -> tuple[PairResults, list[list[float]]]:
    """Return the arguments of `elo_ratings`, with each bot numbered by its index in `ranked`."""
    indices = {bot: index for index, bot in enumerate(ranked)}
    results: dict[tuple[int, int], tuple[float, int]] = {}
    residuals = [[0.0] * len(ranked) for _ in range(groups)]
    played_groups = set()
    for lineup, table in tables.items():
        played = table.played_by_group()
        played_groups |= {group for group, count in enumerate(played) if count}
        for pair, (first, second) in enumerate(combinations([indices[bot] for bot in lineup], 2)):
            half_points = table.above_by_group(pair)
            score, contests = results.get((first, second), (0.0, 0))
            results[first, second] = (score + sum(half_points) / 2, contests + table.played)
            mean = sum(half_points) / table.played
            for residual, observed, count in zip(residuals, half_points, played, strict=True):
                excess = (observed - mean * count) / 2
                residual[first] += excess
                residual[second] -= excess
    return results, [residuals[group] for group in sorted(played_groups)]


def _disqualified(name: str, faults: list[FaultRow]) -> Absent:
    strikes = [row for row in faults if row.bot == name and row.kind in STRIKE_KINDS]
    plural = {"timeout": "timeouts", "crash": "crashes"}
    counts = [f"{row.count} {plural[row.kind] if row.count > 1 else row.kind}" for row in strikes]
    return Absent(name, " and ".join(counts))


def elo_ratings(
    bots: int, pair_results: PairResults, residuals: Sequence[Sequence[float]]
) -> list[tuple[float, float]]:
    """Return each bot's rating, and the half-width of its 95% interval.

    The ratings are a Bradley-Terry fit to which bot placed above which.

    `residuals` has a row for each group of deals: each bot's score there, less what its overall
    rate predicts.
    """
    strengths, hessian = _fit(bots, pair_results)
    ratings = MEAN_RATING + _ELO_PER_LOGIT * (strengths - strengths.mean())
    half_widths = _ELO_PER_LOGIT * _half_widths(hessian, np.reshape(residuals, (-1, bots)))
    return list(zip(ratings.tolist(), half_widths.tolist(), strict=True))


def _fit(bots: int, pair_results: PairResults) -> tuple[_Floats, _Floats]:
    """Minimise the negative log-likelihood by Newton's method. Return strengths and its Hessian."""
    scores = np.zeros((bots, bots))
    for (first, second), (score, count) in pair_results.items():
        scores[first, second] += score
        scores[second, first] += count - score
    strengths, contests = np.zeros(bots), scores + scores.T
    for _ in range(_MAX_ITERATIONS):
        win_chances = _sigmoid(strengths[:, None] - strengths)
        gradient = (contests * win_chances - scores).sum(axis=1)
        weights = contests * win_chances * (1 - win_chances)
        hessian = np.diag(weights.sum(axis=1)) - weights
        # The prior is one draw against an average bot, which keeps every rating finite.
        gradient += _sigmoid(strengths) - 0.5
        hessian += np.diag(np.maximum(_sigmoid(strengths) * _sigmoid(-strengths), 1e-12))
        step = np.linalg.solve(hessian, gradient)
        step_size = np.abs(step).max()
        strengths -= step / max(step_size, 1.0)  # a full step can overshoot
        if step_size < _TOLERANCE:
            break
    return strengths, hessian


def _sigmoid(logits: _Floats) -> _Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def _half_widths(hessian: _Floats, residuals: _Floats) -> _Floats:
    """Take the wider of the sandwich estimate's interval and the model's own.

    The sandwich estimate allows for shared deals, but is zero when no result varies.
    """
    groups, bots = residuals.shape
    influences = np.linalg.solve(hessian, residuals.T)
    influences -= influences.mean(axis=0)
    sandwich_variance = (influences**2).sum(axis=1) * groups / max(groups - 1, 1)
    # A rating is relative to the mean of all bots. A lone bot has no others to be relative to.
    contrasts = np.eye(bots) - 1 / bots if bots > 1 else np.eye(1)
    model_variance = (contrasts * np.linalg.solve(hessian, contrasts)).sum(axis=0)
    half_widths: _Floats = np.maximum(
        t_critical(groups) * np.sqrt(sandwich_variance), Z * np.sqrt(model_variance)
    )
    return half_widths


@dataclass
class SeasonRow:
    name: str
    rank: int
    ranks: list[int | None]
    win_rates: list[float | None]
    mean_win_rate: float
    id: str | None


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
    table = []
    for number, person in people.items():
        rows = [each.get(number) for each in rounds]
        mean = round(sum(row.win_rate for row in rows if row) / len(rounds), 6)
        ranks = [row.rank if row else None for row in rows]
        rates = [row.win_rate if row else None for row in rows]
        table.append(SeasonRow(person.name, 0, ranks, rates, mean, person.id))
    for row in table:
        row.rank = 1 + sum(other.mean_win_rate > row.mean_win_rate for other in table)
    return Season(names, sorted(table, key=lambda row: (row.rank, row.name)))
