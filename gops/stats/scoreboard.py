"""Counts the results that the standings need: a tally for each batch, added up table by table.

The tables are kept apart so that a disqualified bot's tables can be left out. A knockout's bracket
is worked out from the scoreboard alone. In a bracket, bots are numbered by seed, from 0.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from operator import add
from typing import NamedTuple, TypeAlias

from gops.game.faults import MAX_STRIKES, STRIKE_KINDS, Fault, Kind

WIN_UNITS = 420
"""The units in one win. Any number of winners up to seven divides it evenly."""
MAX_EXTRA_DEALS = 10
"""How many more contests a level tie gets. Records depend on it, so it must not change."""
Lineup: TypeAlias = tuple[int, ...]
"""The indices of the bots that sit at one table."""
Totals: TypeAlias = tuple[int, ...]


class FaultCount(NamedTuple):
    """How often a bot made one kind of fault, with the message, deal and seed of the first."""

    times: int
    message: str
    deal: int
    seed: int

    @property
    def place(self) -> str:
        """The `file:line` that starts the message."""
        return self.message.partition(": ")[0]

    def after(self, earlier: "FaultCount | None") -> "FaultCount":
        """Add this count to an earlier one, whose first fault is kept."""
        return earlier._replace(times=earlier.times + self.times) if earlier else self


class Group(NamedTuple):
    """The counts for one group of deals."""

    played: int
    shares: list[int]
    """Each seat's share of the wins, in WIN_UNITS."""
    above: list[int]
    """For each pair of seats: 2 whenever the first placed above the second, and 1 if level."""


class Tally(NamedTuple):
    """The counts for one batch. The lists are in seat order."""

    played: int
    wins: list[int]
    draws: list[int]
    points: list[int]
    groups: dict[int, Group]
    faults: dict[tuple[int, Kind], FaultCount]


def counts_in_group(seats: int) -> int:
    """Return how many integers a Group holds."""
    return 1 + seats + seats * (seats - 1) // 2


class TallyBuilder:
    """Builds a Tally a contest at a time. `groups` is (number of groups, number of deals).

    If the number of deals is 0, they go to the groups in turn, however many there come to be.
    """

    def __init__(self, names: tuple[str, ...], groups: tuple[int, int]) -> None:
        self._names = names
        self._groups, self._deals = groups
        # How often each (group, totals, forfeited seats) occurred.
        self._outcomes: dict[tuple[int, Totals, tuple[int, ...]], int] = defaultdict(int)
        self._faults: dict[tuple[int, Kind], FaultCount] = {}
        self._strikes: Counter[str] = Counter()
        self.has_disqualified_bot = False
        """Whether this batch alone disqualifies a bot. If so, the rest of it can be skipped."""

    def add(
        self, deal: int, seed: int, totals: Totals, faults: Sequence[Fault], players: Sequence[str]
    ) -> None:
        """`totals` are in the order of `players`, which may not be the table's."""
        if players != self._names:
            totals = tuple(totals[players.index(name)] for name in self._names)
        forfeited: tuple[int, ...] = ()
        for fault in faults:
            seat = self._names.index(fault.bot)
            forfeited += (seat,)
            first = self._faults.get((seat, fault.kind))
            self._faults[seat, fault.kind] = FaultCount(1, fault.message, deal, seed).after(first)
            if fault.kind in STRIKE_KINDS:
                self._strikes[fault.bot] += 1
                self.has_disqualified_bot |= self._strikes[fault.bot] >= MAX_STRIKES
        group = deal * self._groups // self._deals if self._deals else deal % self._groups
        self._outcomes[group, totals, forfeited] += 1

    def tally(self) -> Tally:
        seats = len(self._names)
        wins, draws, points = [0] * seats, [0] * seats, [0] * seats
        placings: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
        for (group, totals, forfeited), times in self._outcomes.items():
            ordered = sorted(totals)
            places = [ordered.index(total) for total in totals]
            for seat, total in enumerate(totals):
                points[seat] += times * total
            for seat in forfeited:
                places[seat] = -1
            placings[group][tuple(places)] += times
        groups = {}
        for group, counts in placings.items():
            shares, above = [0] * seats, [0] * (seats * (seats - 1) // 2)
            for placing, times in counts.items():
                winners = [seat for seat in range(seats) if placing[seat] == max(0, *placing)]
                for seat in winners:
                    (wins if len(winners) == 1 else draws)[seat] += times
                    shares[seat] += times * WIN_UNITS // len(winners)
                for pair, (first, second) in enumerate(combinations(placing, 2)):
                    if first >= second:
                        above[pair] += 2 * times if first > second else times
            groups[group] = Group(counts.total(), shares, above)
        return Tally(sum(self._outcomes.values()), wins, draws, points, groups, self._faults)


class TableTotals:
    """The sum of one table's tallies. Groups share a flat array, as a run may have millions."""

    __slots__ = ("_counts", "_width", "draws", "faults", "played", "points", "wins")

    def __init__(self, seats: int, groups: int) -> None:
        self.played = 0
        self.wins = self.draws = self.points = (0,) * seats
        self.faults: dict[tuple[int, Kind], FaultCount] = {}
        self._width = counts_in_group(seats)
        self._counts = array("I", [0]) * (groups * self._width)

    def add(self, tally: Tally) -> None:
        self.played += tally.played
        self.wins = tuple(map(add, self.wins, tally.wins))
        self.draws = tuple(map(add, self.draws, tally.draws))
        self.points = tuple(map(add, self.points, tally.points))
        for number, (played, shares, above) in tally.groups.items() if self._counts else ():
            for index, count in enumerate([played, *shares, *above], number * self._width):
                self._counts[index] += count
        for key, faults in tally.faults.items():
            self.faults[key] = faults.after(self.faults.get(key))

    def played_by_group(self) -> Sequence[int]:
        return self._counts[:: self._width]

    def shares_by_group(self, seat: int) -> Sequence[int]:
        return self._counts[1 + seat :: self._width]

    def above_by_group(self, pair: int) -> Sequence[int]:
        return self._counts[1 + len(self.wins) + pair :: self._width]


class FaultSummary(NamedTuple):
    """All of a bot's faults of one kind, and the table where the first happened."""

    bot: int
    kind: Kind
    faults: FaultCount
    lineup: Lineup


class Scoreboard:
    """The totals of every table so far, and the bots that have been disqualified.

    With `groups=0` it keeps no counts by group, and so cannot give standings. A batch cannot know
    of strikes in earlier ones, so `caps_strikes` leaves out those after a bot's last.
    """

    def __init__(self, groups: int, is_knockout: bool = False, caps_strikes: bool = False) -> None:
        self.groups, self._is_knockout, self._caps_strikes = groups, is_knockout, caps_strikes
        self.tables: dict[Lineup, TableTotals] = {}
        self.disqualified: set[int] = set()
        self.disqualified_at: dict[int, Lineup] = {}
        self.removed: set[int] = set()
        """The bots that the organiser took out after the run."""
        self._strikes: Counter[int] = Counter()

    def is_counted(self, lineup: Lineup) -> bool:
        """Return whether a table counts. In a knockout, a disqualified bot's earlier ties do."""
        if self._is_knockout:
            return all(self.disqualified_at.get(bot) != lineup for bot in lineup)
        return self.disqualified.isdisjoint(lineup) and self.removed.isdisjoint(lineup)

    def add(self, lineup: Lineup, tally: Tally) -> None:
        if lineup not in self.tables:
            self.tables[lineup] = TableTotals(len(lineup), self.groups)
        counted = dict(tally.faults)
        for (seat, kind), faults in tally.faults.items():
            if kind in STRIKE_KINDS:
                left = MAX_STRIKES - self._strikes[lineup[seat]]
                if self._caps_strikes and 0 < left < faults.times:
                    counted[seat, kind] = faults._replace(times=left)
                self._strikes[lineup[seat]] += faults.times
                if self._strikes[lineup[seat]] >= MAX_STRIKES:
                    self.disqualified.add(lineup[seat])
                    self.disqualified_at.setdefault(lineup[seat], lineup)
        self.tables[lineup].add(tally._replace(faults=counted))

    def fault_summaries(self) -> list[FaultSummary]:
        """Sum the faults at tables that count. A bot with no such table keeps all its faults."""
        counted_bots = {bot for lineup in self.tables if self.is_counted(lineup) for bot in lineup}
        counted_bots -= self.disqualified
        summaries: dict[tuple[int, Kind], FaultSummary] = {}
        for lineup, table in self.tables.items():
            for (seat, kind), faults in table.faults.items():
                bot = lineup[seat]
                if bot in self.removed or (not self.is_counted(lineup) and bot in counted_bots):
                    continue
                if first := summaries.get((bot, kind)):
                    summaries[bot, kind] = first._replace(faults=faults.after(first.faults))
                else:
                    summaries[bot, kind] = FaultSummary(bot, kind, faults, lineup)
        return sorted(summaries.values())


class TieResult(NamedTuple):
    lineup: Lineup
    played: int
    wins: tuple[float, ...]
    is_settled: bool
    winner: int | None
    """None while the tie is open, and also if both bots were disqualified in it."""


class Bracket(NamedTuple):
    rounds: list[list[TieResult]]
    """The rounds that have begun, without byes. Disqualifications can leave one empty."""
    ranks: list[int]
    """By bot. Every bot that is not out yet has rank 1."""

    @property
    def open_ties(self) -> list[TieResult]:
        return [tie for ties in self.rounds[-1:] for tie in ties if not tie.is_settled]


def draw_order(bots: int) -> list[int | None]:
    """Return the bots in the order of the draw, in which neighbours meet. None is a bye.

    The best seed meets the worst, and the two best seeds can meet only in the final.
    """
    order = [0]
    while len(order) < bots:
        order = [each for bot in order for each in (bot, 2 * len(order) - 1 - bot)]
    return [bot if bot < bots else None for bot in order]


def work_out_bracket(bots: int, deals: int, scoreboard: Scoreboard) -> Bracket:
    """Follow the draw as far as the results go. `deals` is the length of a tie."""
    bracket, left = Bracket([], [1] * bots), draw_order(bots)
    while len(left) > 1 and not bracket.open_ties:
        ties, winners = [], list[int | None]()
        for pair in zip(left[::2], left[1::2], strict=True):
            lineup = tuple(sorted(bot for bot in pair if bot is not None))
            if len(lineup) < 2:
                winners.append(lineup[0] if lineup else None)
                continue
            tie = _tie_result(lineup, deals, scoreboard)
            ties.append(tie)
            winners.append(tie.winner)
            for loser in {*lineup} - {tie.winner} if tie.is_settled else ():
                bracket.ranks[loser] = len(left) // 2 + 1
        bracket.rounds.append(ties)
        left = winners
    while bracket.rounds and not bracket.rounds[-1]:  # disqualifications left nobody to meet
        bracket.rounds.pop()
    return bracket


def _tie_result(lineup: Lineup, deals: int, scoreboard: Scoreboard) -> TieResult:
    table = scoreboard.tables.get(lineup)
    if not table:
        return TieResult(lineup, 0, (0.0, 0.0), False, None)
    wins = tuple(won + drawn / 2 for won, drawn in zip(table.wins, table.draws, strict=True))
    still_in = [bot for bot in lineup if scoreboard.disqualified_at.get(bot) != lineup]
    if len(still_in) < 2:
        return TieResult(lineup, table.played, wins, True, still_in[0] if still_in else None)
    first, second = zip(wins, table.points, strict=True)
    if table.played < (deals + MAX_EXTRA_DEALS if first == second else deals):
        return TieResult(lineup, table.played, wins, False, None)
    return TieResult(lineup, table.played, wins, True, lineup[0] if first >= second else lineup[1])
