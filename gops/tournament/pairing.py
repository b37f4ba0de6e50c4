"""Pairings decide who meets whom.

To add one, subclass `Pairing`, name it in `config.settings.PairingName`, and add it to
`make_pairing`. The standings rank by win rate, unless the pairing gives a bracket.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb, gcd
from random import Random
from typing import NamedTuple

from gops.config.settings import Settings
from gops.game.seeds import derive_seeds
from gops.stats.bracket import MAX_EXTRA_DEALS, Bracket, work_out_bracket
from gops.stats.scoreboard import Lineup, Scoreboard


class Round(NamedTuple):
    """Tables that can be played without waiting for any result. Each plays the same deals.

    Each table plays its deals in order from 0, up to `Settings.deals` plus the pairing's
    `extra_deals`. It must not play the same deal twice in a run, since a record identifies a
    contest by its players and its deal.
    """

    lineups: Sequence[Lineup]
    deals: range


class Pairing(ABC):
    expected_lineups: Sequence[Lineup]
    """All the tables of the run, or a guess at them. The progress bar depends on it."""
    extra_deals = 0
    """How many deals a table may need beyond `Settings.deals`."""

    @abstractmethod
    def next_round(self, results: Scoreboard) -> Round | None:
        """Return None at the end. `results` holds every earlier round in full."""

    def bracket(self, results: Scoreboard) -> Bracket | None:
        return None


class FixedPairing(Pairing):
    """A single round."""

    def __init__(self, lineups: Sequence[Lineup], deals: range) -> None:
        self.expected_lineups = lineups
        self._rounds = iter([Round(lineups, deals)])

    def next_round(self, results: Scoreboard) -> Round | None:
        return next(self._rounds, None)


class Knockout(Pairing):
    """The bots are in the order of their seeds. Level ties play on, one deal at a time."""

    extra_deals = MAX_EXTRA_DEALS

    def __init__(self, bots: int, deals: int) -> None:
        self._bots, self._deals = bots, deals
        # If the better seed always wins, each bot but the first loses to its mirror in the draw.
        self.expected_lineups = [((1 << bot.bit_length()) - 1 - bot, bot) for bot in range(1, bots)]

    def bracket(self, results: Scoreboard) -> Bracket:
        return work_out_bracket(self._bots, self._deals, results)

    def next_round(self, results: Scoreboard) -> Round | None:
        ties = self.bracket(results).open_ties
        if not ties:
            return None
        played = ties[0].played  # open ties have all played the same deals
        return Round([tie.lineup for tie in ties], range(played, max(played + 1, self._deals)))


def make_pairing(settings: Settings, bots: int, seed: int) -> Pairing:
    """A record is checked against the tables that its seed gives, so those must not change."""
    seats, deals = settings.seats, range(settings.deals)
    match settings.pairing:
        case "round-robin":
            return FixedPairing(choose_tables(bots, seats, settings.max_tables, seed), deals)
        case "gauntlet":
            rivals = choose_tables(bots - 1, seats - 1, settings.max_tables, seed)
            return FixedPairing([(0, *(bot + 1 for bot in table)) for table in rivals], deals)
        case "knockout":
            return Knockout(bots, settings.deals)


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
