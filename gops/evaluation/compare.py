"""`gops compare`: plays two bots until it is known which of them wins more."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gops.config.settings import Settings
from gops.entrants.references import built_in
from gops.entrants.specs import BotSpec, code_of
from gops.errors import InputError
from gops.game.contest import unique_names
from gops.hosting.pool import Pool
from gops.stats.intervals import Estimate, Finding, estimate_mean, rounds
from gops.stats.scoreboard import WIN_UNITS, Lineup, Scoreboard
from gops.tournament.admission import load_all
from gops.tournament.runner import Batch, Reporter, Reproduction, Runner
from gops.tournament.schedule import GAMES_PER_MATCH, choose_tables

FILLER = "random"
_MAX_TABLES = 20
_ONE_GROUP_PER_DEAL = (1, 1)


class CompareConfig(NamedTuple):
    pair: Sequence[BotSpec]
    opponents: Sequence[BotSpec]
    seed: int
    within: float
    max_contests: int
    settings: Settings


class Comparison(NamedTuple):
    players: list[str]
    played: int = 0
    win_rates: tuple[float, ...] = (0.0, 0.0)
    difference: Estimate = Estimate()
    finding: Finding = "undecided"
    complete: bool = False
    disqualified: Sequence[str] = ()
    reproductions: Sequence[tuple[str, Reproduction]] = ()
    """Each with the name of the bot at fault."""


def compare(
    config: CompareConfig, pool: Pool, reporter: Reporter, on_update: Callable[[Comparison], None]
) -> Comparison:
    bots, lineups = _bots_and_lineups(config)
    deals = config.max_contests // len(lineups)
    if not deals:
        raise InputError(
            f"--max-games is too low: one deal is played at {len(lineups)} tables, so give at "
            f"least {len(lineups)}"
        )
    count = 2 + len(config.opponents)
    loaded = load_all(bots[:count], config.settings, pool)
    if problems := [f"{bot.name}: {each}" for bot, own in loaded for each in own]:
        raise InputError(*problems)
    bots[:count] = [bot for bot, _ in loaded]

    conditions, seed = config.settings.conditions, config.seed
    tables = [(tuple(bots[bot] for bot in lineup), lineup) for lineup in lineups]
    # When the two meet at a larger table, fixed seats would favour one of them.
    is_reseated = not config.opponents and config.settings.seats > 2
    new_batch = partial(Batch, seed=seed, groups=_ONE_GROUP_PER_DEAL, seeds_by_name=is_reseated)
    batches = (
        new_batch(seated, lineup, *conditions, deals=run)
        for run in rounds(deals, GAMES_PER_MATCH if config.settings.setup.target else 1)
        for seated, lineup in tables
    )
    runner = Runner(pool, Scoreboard(groups=0), reporter.should_stop)
    so_far = Comparison([bot.name for bot in bots[:2]])
    # Each deal makes one outcome, however many tables play it.
    units = WIN_UNITS * sum(0 in lineup for lineup in lineups)
    shares, leads = [0, 0], Counter[int]()
    differences: Counter[float] = Counter()
    with reporter.playing(deals * len(lineups)):
        for batch, result in runner.play(batches):
            if result:
                reporter.printed(result.printed)
            if not result or runner.scoreboard.disqualified:
                break
            for deal, group in result.tally.groups.items():
                for own, share in zip(batch.lineup, group.shares, strict=True):
                    if own < 2:
                        shares[own] += share
                        leads[deal] += -share if own else share
            if batch.lineup == lineups[-1]:
                differences.update(leads.pop(deal) / units for deal in batch.deals)
                difference = estimate_mean(differences)
                finding = difference.finding(config.within)
                complete = finding != "undecided" or batch.deals.stop == deals
                rates = tuple(each / (units * batch.deals.stop) for each in shares)
                played = batch.deals.stop * len(lineups)
                so_far = Comparison(so_far.players, played, rates, difference, finding, complete)
                on_update(so_far)
                if complete:
                    break
    return so_far._replace(
        disqualified=[bots[bot].name for bot in sorted(runner.scoreboard.disqualified)],
        reproductions=[(bots[each.summary.bot].name, each) for each in runner.reproductions()],
    )


def _bots_and_lineups(config: CompareConfig) -> tuple[list[BotSpec], list[Lineup]]:
    """Return the bots, with the pair first, and the tables that play each deal."""
    seats, others = config.settings.seats, list(config.opponents)
    lineups: list[Lineup]
    if others:
        others += [others[extra % len(others)] for extra in range(seats - 1 - len(others))]
        tables = choose_tables(len(others), seats - 1, max(_MAX_TABLES, len(others)), config.seed)
        lineups = [(one, *(bot + 2 for bot in table)) for table in tables for one in (0, 1)]
    else:
        others, lineups = [built_in(FILLER)] * (seats - 2), [tuple(range(seats))]
    names = unique_names([bot.name for bot in config.pair])
    names += unique_names([*names, *(bot.name for bot in others)])[2:]
    bots = [*config.pair, *others]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)], lineups


def against_field(config: CompareConfig, pool: Pool, warn: Callable[[str], None]) -> CompareConfig:
    """Make opponents of the file's entrants, apart from the pair and any that do not load."""
    pair = [(code_of(bot), bot.name) for bot in config.pair]
    entrants = [e.player for e in config.settings.entries if isinstance(e.player, BotSpec)]
    field = [bot for bot in entrants if (code_of(bot), bot.name) not in pair]
    opponents = []
    for bot, problems in load_all(field, config.settings, pool):
        if problems:
            warn(f"Skipping {bot.name}: {'; '.join(problems)}")
        else:
            opponents.append(bot)
    return config._replace(opponents=opponents)
