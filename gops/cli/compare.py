import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gops.api.tournaments import WarningReporter
from gops.cli import app, ctrl_c, options
from gops.cli.console import print_stderr
from gops.cli.options import RARE, RULES, Format
from gops.config.settings import Settings
from gops.config.words import is_param, players_in, settings_in
from gops.display.comparison import comparison_json, comparison_text, fault_lines, progress_text
from gops.entrants.specs import BotSpec
from gops.errors import InputError
from gops.evaluation.compare import CompareConfig, Comparison, against_field
from gops.evaluation.compare import compare as compare_bots
from gops.game.contest import Setup
from gops.game.rules import DEFAULT_TARGET, MAX_SEATS, MIN_SEATS, Rules, Ties
from gops.game.seeds import MAX_SEED, fresh_seed
from gops.hosting.pool import MAX_JOBS, open_pool


class Command(app.Command):
    """Keeps the params that follow `--against BOT` with that bot, where they would fall to B."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, after_opponent = [], False
        for before, word in zip(["", *args], args, strict=False):
            is_value = before.startswith("--") and "=" not in before and before != "--match"
            if word.partition("=")[0] == "--against":
                after_opponent = True
            elif not (word.startswith("-") or is_value):
                after_opponent = after_opponent and is_param(word)
                word = f"--against={word}" if after_opponent else word
            words.append(word)
        return super().parse_args(ctx, words)


def compare(
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT BOT",
            help="Two bots, by name or file. A bot's params come right after it, as in `one-up "
            "by=2`.",
        ),
    ],
    against: Annotated[
        list[str] | None,
        options.option(
            "BOT",
            "Make both bots play this opponent instead of each other. You can repeat this option.",
        ),
    ] = None,
    config: Annotated[Path | None, options.CONFIG] = None,
    seed: Annotated[
        int | None,
        options.whole_number(0, MAX_SEED, "Repeat a comparison. Each one prints its seed."),
    ] = None,
    seats: Annotated[
        int | None,
        options.whole_number(
            MIN_SEATS, MAX_SEATS, "Play with N players, from 2 (the default) to 7.", RULES
        ),
    ] = None,
    match: Annotated[
        bool, options.flag("--match", "Play matches up to 200 points, not single games.", RULES)
    ] = False,
    cards: Annotated[int | None, options.CARDS] = None,
    ties: Annotated[Ties | None, options.TIES] = None,
    within: Annotated[
        float,
        options.number(
            "PERCENT",
            0,
            100,
            "Treat the bots as equal if their win rates are this close. The default is 5.",
            RARE,
        ),
    ] = 5,
    max_games: Annotated[
        int,
        options.whole_number(
            1, 10**9, "Stop after N games or matches. The default is 100,000.", RARE
        ),
    ] = 100_000,
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Find out which of two bots is better.

    gops compare my_bot random
        Play the two bots against each other until the answer is clear.
    gops compare one-up one-up by=2 --against face-value
        See whether a param helps against one opponent.
    """
    settings = _settings(config)
    pair = _bots_in(bots, settings, folders=False)
    opponents = _bots_in(against or [], settings, folders=True)
    if len(pair) != 2:
        advice = "put --against before each opponent" if pair[2:] else "add the other bot"
        raise InputError(f"name two bots to compare, not {len(pair)}; {advice}")
    rules, target = settings.setup.rules, settings.setup.target
    setup = Setup(
        Rules(cards or rules.cards, ties or rules.ties),
        target or (DEFAULT_TARGET if match else None),
    )
    seed, seats = fresh_seed() if seed is None else seed, seats or settings.seats
    settings = settings.with_sandbox(False, [*pair, *opponents])
    plan = CompareConfig(pair, opponents, seats, setup, seed, within / 100, max_games, settings)
    with closing(open_pool(jobs)) as pool, _progress(plan) as on_round:
        if config and not opponents:
            plan = against_field(plan, pool, print_stderr)
        comparison = compare_bots(plan, pool, _Author(), on_round)
    if format == "json":
        print(json.dumps(comparison_json(plan, comparison)), flush=True)
    else:
        print(comparison_text(plan, comparison), flush=True)
    for line in fault_lines(plan, comparison):
        print_stderr(line)
    if not comparison.complete:
        raise typer.Exit(1 if comparison.disqualified else 130)


def _settings(file: Path | None) -> Settings:
    settings = settings_in(file)
    # A bot may be renamed for the comparison, but a printed command needs its name in the file.
    entries = [
        entry._replace(player=replace(entry.player, argument=entry.player.name))
        for entry in settings.entries
        if isinstance(entry.player, BotSpec)
    ]
    return settings._replace(entries=tuple(entries))


def _bots_in(words: list[str], settings: Settings, folders: bool) -> list[BotSpec]:
    players = players_in(words, settings, folders=folders)
    bots = [player for player in players if isinstance(player, BotSpec)]
    if len(bots) < len(players):
        raise InputError(
            "only bots can be compared; to play against a bot yourself, use `gops play`"
        )
    return bots


class _Author(WarningReporter):
    def playing(self, contests: int, done: int) -> AbstractContextManager[object]:
        return ctrl_c.deferred()

    def should_stop(self) -> bool:
        return ctrl_c.was_pressed


@contextmanager
def _progress(config: CompareConfig) -> Iterator[Callable[[Comparison], None]]:
    """Nobody knows how many games are to come, so show the interval as it narrows."""
    if not sys.stderr.isatty():
        yield lambda so_far: None
        return
    from rich.console import Console

    with Console(stderr=True).status("Playing", spinner="line", refresh_per_second=4) as status:
        yield lambda so_far: status.update(progress_text(config, so_far))
