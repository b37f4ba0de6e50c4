"""Cuts a tournament's rounds into batches. The number of workers has no effect on the cuts."""

from collections.abc import Iterator
from dataclasses import replace

from gops.bots import champion
from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.records.format import FORMAT_VERSIONS
from gops.stats.scoreboard import Lineup, Scoreboard
from gops.stats.tally import counts_in_group
from gops.tournament.batch import Batch
from gops.tournament.pairing import Round, make_pairing

GAMES_PER_MATCH = 5
"""Roughly, for estimates."""

_MAX_COUNTS_KEPT = 3_000_000
_VERSIONED_BOTS = ("gops.bots.champion", "gops.bots.expert")


def has_versions(bot: BotSpec) -> bool:
    """Tell whether its play with three or more seats depends on `champion.VERSION`."""
    return bot.reference.partition(":")[0] in _VERSIONED_BOTS


class Schedule:
    """A record is in the order of the batches, so neither the order nor the cuts may change."""

    def __init__(
        self,
        settings: Settings,
        bots: list[BotSpec],
        seed: int,
        keep_lines: bool = False,
        version: int = FORMAT_VERSIONS["tournament"],
        champion_version: int = champion.VERSION,
    ) -> None:
        """`version` is that of the record's format. A run is resumed with its own two versions."""
        self.settings, self.bots, self.seed, self._keep_lines = settings, bots, seed, keep_lines
        self.seeds_by_name = version >= 2
        self.champion_version = champion_version if settings.seats > 2 else champion.VERSION
        self.bots_as_played = list(map(self._as_played, bots))
        self.pairing = make_pairing(settings, len(bots), seed)
        self.lineups = self.pairing.expected_lineups
        self.contests = len(self.lineups) * settings.deals
        self.max_deals = settings.deals + self.pairing.extra_deals
        # Intervals come from the spread between groups of deals, whose count bounds the memory.
        affordable = _MAX_COUNTS_KEPT // (len(self.lineups) * counts_in_group(settings.seats))
        self.groups = min(self.max_deals, max(20, min(affordable, 200)))
        self.games_per_contest = games = GAMES_PER_MATCH if settings.setup.target else 1
        # A bot's globals last for one batch, so the size must not depend on who else has entered.
        batch_games = max(100, settings.deals * games // 4)
        if version == 1:
            batch_games = max(50, self.contests * games // 100)
        self.batch_size = min(1000, batch_games) // games

    def _as_played(self, bot: BotSpec) -> BotSpec:
        if self.champion_version == champion.VERSION or not has_versions(bot):
            return bot
        return replace(bot, params={"version": self.champion_version, **bot.params})

    def new_scoreboard(self) -> Scoreboard:
        return Scoreboard(self.groups, is_knockout=self.settings.pairing == "knockout")

    def progress(self, batch: Batch) -> int:
        """Return how many of `contests` a batch holds. Extra deals are not among them."""
        return len(batch.deals) if batch.deals.start < self.settings.deals else 0

    def batches(self, round: Round) -> Iterator[Batch]:
        """Visit every table on each run of deals, so that partial standings are fair."""
        for first in range(0, len(round.deals), self.batch_size):
            for lineup in round.lineups:
                yield self.batch(lineup, round.deals[first : first + self.batch_size])

    def all_batches(self, results: Scoreboard) -> Iterator[tuple[Batch, Iterator[Batch]]]:
        """Yield each batch, with the rest of its round. The caller enters each on `results`."""
        while round := self.pairing.next_round(results):
            batches = self.batches(round)
            for batch in batches:
                yield batch, batches

    def batch(self, lineup: Lineup, deals: range) -> Batch:
        return Batch(
            bots=tuple(self.bots_as_played[bot] for bot in lineup),
            lineup=lineup,
            setup=self.settings.setup,
            limits=self.settings.limits,
            isolate=self.settings.isolate,
            sandbox=self.settings.sandbox,
            seed=self.seed,
            deals=deals,
            groups=(self.groups, self.max_deals),
            keep_lines=self._keep_lines,
            seeds_by_name=self.seeds_by_name,
        )
