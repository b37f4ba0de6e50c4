"""Who meets whom, and how their deals are cut into batches. The workers have no say in either."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb, gcd
from random import Random
from typing import NamedTuple

from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.game.seeds import derive_seeds
from gops.stats.scoreboard import (
    MAX_EXTRA_DEALS,
    Bracket,
    FaultSummary,
    Lineup,
    Scoreboard,
    counts_in_group,
    work_out_bracket,
)
from gops.stats.standings import Absent, RankedBy, Standings, rank_bots
from gops.tournament.runner import Batch


class Round(NamedTuple):
    """Tables that can be played without waiting for any result. Each plays the same deals.

    Each table plays its deals in order from 0, up to `Schedule.max_deals`. It must not play the
    same deal twice in a run, since a record identifies a contest by its players and its deal.
    """

    lineups: Sequence[Lineup]
    deals: range


def _expected_lineups(settings: Settings, bots: int, seed: int) -> list[Lineup]:
    """A record is checked against the tables that its seed gives, so those must not change."""
    match settings.pairing:
        case "round-robin":
            return choose_tables(bots, settings.seats, settings.max_tables, seed)
        case "gauntlet":
            rivals = choose_tables(bots - 1, settings.seats - 1, settings.max_tables, seed)
            return [(0, *(bot + 1 for bot in table)) for table in rivals]
        case "knockout":
            # If the better seed always wins, each bot but the first loses to its mirror.
            return [((1 << bot.bit_length()) - 1 - bot, bot) for bot in range(1, bots)]


def choose_tables(bots: int, seats: int, max_tables: int, seed: int) -> list[Lineup]:
    """Return every possible table, or a balanced sample if there are too many."""
    possible, rng = comb(bots, seats), Random(derive_seeds(seed, b"tables")[0])
    if possible > 2 * max_tables:
        return sorted(_balanced_sample(bots, seats, max_tables, rng))
    left_out = _balanced_sample(bots, seats, max(possible - max_tables, 0), rng)
    return [table for table in combinations(range(bots), seats) if table not in left_out]


def _balanced_sample(bots: int, seats: int, count: int, rng: Random) -> set[Lineup]:
    """Draw different tables so that no bot sits at two more than another does.

    The bots are shuffled into a ring, and each table that is drawn is used at every rotation of the
    ring. Only `rng.random` is called, since Python keeps its results the same between versions.
    """
    ring = sorted(range(bots), key=lambda _: rng.random())

    def rotated(places: Iterable[int], by: int) -> Lineup:
        return tuple(sorted(ring[(place + by) % bots] for place in places))

    # The remainder is made up of tables of neighbours, laid end to end round the ring.
    lap = bots // gcd(bots, seats)
    neighbours = [rotated(range(seats), number * seats + number // lap) for number in range(bots)]
    tables: set[Lineup] = set()
    while count - len(tables) > bots:
        places: set[int] = set()
        while len(places) < seats:
            places.add(int(rng.random() * bots))
        if rotated(places, 0) not in neighbours:
            tables.update(rotated(places, by) for by in range(bots))
    return tables.union(neighbours[: count - len(tables)])


GAMES_PER_MATCH = 5
"""Roughly, for estimates."""

_MAX_COUNTS_KEPT = 3_000_000
_PASS_ENDS, _LONGEST_PASS = (1, 100, 200, 400, 700), 1000
"""In games. Starting two hand-ins takes as long as 70 quick games, so passes must be few."""


class Schedule:
    """In a pass, every table plays one batch of the same deals.

    The cuts decide results, because a bot's globals last for one batch. So they depend on nothing
    but the number of the deal, and a run that is ended early matches one with fewer `games`.
    """

    def __init__(
        self,
        settings: Settings,
        bots: list[BotSpec],
        seed: int,
        keep_lines: bool = False,
        is_old: bool = False,
    ) -> None:
        self.is_old = is_old
        """A record of version 1 or 2 is counted and ranked as it was when it was played."""
        self.settings, self.bots, self.seed, self._keep_lines = settings, bots, seed, keep_lines
        self._is_knockout = settings.pairing == "knockout"
        self.lineups = _expected_lineups(settings, len(bots), seed)
        """All the tables of the run. For a knockout it is a guess, for the progress bar."""
        self.max_deals = settings.deals + (MAX_EXTRA_DEALS if self._is_knockout else 0)
        # Intervals come from the spread between groups of deals, whose count bounds the memory.
        affordable = _MAX_COUNTS_KEPT // (len(self.lineups) * counts_in_group(settings.seats))
        self.groups = min(self.max_deals, max(20, min(affordable, 200)))
        self.games_per_contest = GAMES_PER_MATCH if settings.setup.target else 1

    def new_scoreboard(self) -> Scoreboard:
        return Scoreboard(self.groups, self._is_knockout, caps_strikes=not self.is_old)

    def bracket(self, results: Scoreboard) -> Bracket | None:
        """In a knockout, the bots are in the order of their seeds."""
        bots, deals = len(self.bots), self.settings.deals
        return work_out_bracket(bots, deals, results) if self._is_knockout else None

    def standings(
        self,
        results: Scoreboard,
        commands: Mapping[FaultSummary, str],
        skipped: Mapping[str, str],
        complete: bool,
    ) -> Standings:
        """The tables of a bot that is disqualified or removed are left out."""
        settings, is_counted = self.settings, results.is_counted
        played = sum(table.played for key, table in results.tables.items() if is_counted(key))
        if self._is_knockout:
            scope = len(self.lineups), len(self.lineups), settings.deals
            ranked_by: RankedBy = "round"
        else:
            fixed = settings.pairing == "gauntlet"  # the first bot, which is at every table
            bots = len(self.bots) - len(results.removed | results.disqualified)
            tables = sum(map(is_counted, self.lineups))
            possible = tables and comb(bots - fixed, settings.seats - fixed)
            scope = tables, possible, self.deals_played(results)
            ranked_by = "elo" if (fixed or tables < possible) and not self.is_old else "win_rate"
        heading = Standings(settings.name, self.seed, complete, played, *scope, ranked_by)
        heading.skipped = [Absent(name, reason) for name, reason in skipped.items()]
        names = [bot.name for bot in self.bots]
        return rank_bots(heading, results, names, commands, self.bracket(results))

    def deals_played(self, results: Scoreboard) -> int:
        """Return how many deals every table that counts has played."""
        tables = map(results.tables.get, filter(results.is_counted, self.lineups))
        return min((table.played if table else 0 for table in tables), default=0)

    def rounds(self, results: Scoreboard) -> Iterator[Round]:
        """Enter all of a round in `results` before taking the next. Level ties play on."""
        if not self._is_knockout:
            yield Round(self.lineups, range(self.settings.deals))
        while (bracket := self.bracket(results)) and (ties := bracket.open_ties):
            played = ties[0].played  # open ties have all played the same deals
            deals = range(played, max(played + 1, self.settings.deals))
            yield Round([tie.lineup for tie in ties], deals)

    def batches(self, round: Round) -> Iterator[Batch]:
        for deals in self._cuts(round.deals):
            for lineup in round.lineups:
                yield Batch(
                    tuple(self.bots[bot] for bot in lineup),
                    lineup,
                    *self.settings.conditions,
                    seed=self.seed,
                    deals=deals,
                    groups=(self.groups, 0),
                    keep_lines=self._keep_lines,
                    seeds_by_name=True,
                )

    def all_cuts(self) -> Iterator[range]:
        """Yield the deals of each pass."""
        return self._cuts(range(self.max_deals))

    def pass_end(self, deal: int) -> int:
        """Return the first deal of the next pass. Extra deals are played one at a time."""
        longest = _LONGEST_PASS // self.games_per_contest
        ends = (max(end // self.games_per_contest, 1) for end in _PASS_ENDS)
        end = next((end for end in ends if end > deal), (deal // longest + 1) * longest)
        return max(min(end, self.settings.deals), deal + 1)

    def _cuts(self, deals: range) -> Iterator[range]:
        while cut := deals[: self.pass_end(deals.start) - deals.start]:
            yield cut
            deals = deals[len(cut) :]
