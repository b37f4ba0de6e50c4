"""Cuts a tournament's rounds into batches. The number of workers has no effect on the cuts."""

from collections.abc import Iterator

from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.stats.scoreboard import Lineup, Scoreboard
from gops.stats.tally import counts_in_group
from gops.tournament.batch import Batch
from gops.tournament.pairing import Round, make_pairing

GAMES_PER_MATCH = 5
"""Roughly, for estimates."""

_MAX_COUNTS_KEPT = 3_000_000


class Schedule:
    """The cuts decide results, because a bot's globals last for one batch."""

    def __init__(
        self, settings: Settings, bots: list[BotSpec], seed: int, keep_lines: bool = False
    ) -> None:
        self.settings, self.bots, self.seed, self._keep_lines = settings, bots, seed, keep_lines
        self.pairing = make_pairing(settings, len(bots), seed)
        self.lineups = self.pairing.expected_lineups
        self.contests = len(self.lineups) * settings.deals
        self.max_deals = settings.deals + self.pairing.extra_deals
        # Intervals come from the spread between groups of deals, whose count bounds the memory.
        affordable = _MAX_COUNTS_KEPT // (len(self.lineups) * counts_in_group(settings.seats))
        self.groups = min(self.max_deals, max(20, min(affordable, 200)))
        self.games_per_contest = games = GAMES_PER_MATCH if settings.setup.target else 1
        # The size must not depend on who else has entered.
        self.batch_size = min(1000, max(100, settings.deals * games // 4)) // games

    def new_scoreboard(self) -> Scoreboard:
        return Scoreboard(self.groups, is_knockout=self.settings.pairing == "knockout")

    def progress(self, batch: Batch) -> int:
        """Return how many of `contests` a batch holds. Extra deals are not among them."""
        return len(batch.deals) if batch.deals.start < self.settings.deals else 0

    def batches(self, round: Round) -> Iterator[Batch]:
        """Visit every table on each run of deals, so that partial standings are fair."""
        for deals in self._cuts(round.deals):
            for lineup in round.lineups:
                yield self.batch(lineup, deals)

    def all_cuts(self) -> Iterator[range]:
        """Yield each run of deals that a batch can have. Extra deals are played one at a time."""
        yield from self._cuts(range(self.settings.deals))
        yield from (range(deal, deal + 1) for deal in range(self.settings.deals, self.max_deals))

    def _cuts(self, deals: range) -> Iterator[range]:
        return (deals[at : at + self.batch_size] for at in range(0, len(deals), self.batch_size))

    def batch(self, lineup: Lineup, deals: range) -> Batch:
        return Batch(
            bots=tuple(self.bots[bot] for bot in lineup),
            lineup=lineup,
            setup=self.settings.setup,
            limits=self.settings.limits,
            isolate=self.settings.isolate,
            sandbox=self.settings.sandbox,
            seed=self.seed,
            deals=deals,
            groups=(self.groups, self.max_deals),
            keep_lines=self._keep_lines,
            seeds_by_name=True,
        )
