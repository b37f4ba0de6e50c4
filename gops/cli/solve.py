"""`gops solve`: builds the solved table if it is needed, and prints the opening."""

import json
import time
from typing import Annotated

from gops.cli import options
from gops.cli.console import print_stderr, progress_bar
from gops.cli.options import Format
from gops.display.coach import opening_text
from gops.errors import GopsError
from gops.game.rules import KING, Rules, Ties, full_suit
from gops.home import tables_folder
from gops.hosting.pool import MAX_JOBS, core_count
from gops.solver.position import Goal, Position, solve_payoffs
from gops.solver.table import Table, TableError, solved_decks


def command(
    goal: Annotated[Goal, options.GOAL] = "points",
    cards: Annotated[int, options.CARDS] = KING,
    ties: Annotated[Ties, options.TIES] = "carry",
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Work out perfect play for two players, and save it.

    gops solve --cards 5
        Solve a small game, and show the best first bids.
    gops solve
        Solve the full game, for exact hints and for the bot named perfect.
    """
    rules = Rules(cards, ties)
    table = _existing_table(rules, goal) or _solve(rules, goal, jobs or core_count())
    suit, opening = full_suit(cards), {}
    for prize in rules.suit:
        position = Position(suit, suit, suit ^ 1 << prize, prize, rules.ties)
        mix = solve_payoffs(position, table.payoffs).mix
        opening[prize] = [round(mix.get(card, 0.0), 6) for card in rules.suit]
    if format == "json":
        print(json.dumps({"cards": cards, "ties": rules.ties, "goal": goal, "opening": opening}))
    else:
        print(opening_text(opening, rules, goal))


def _existing_table(rules: Rules, goal: Goal) -> Table | None:
    """Return the table that `perfect` would use, if the levels for these rules are intact."""
    for deck in solved_decks(tables_folder(), rules, goal)[:1]:
        try:
            table = Table(tables_folder(), deck, goal)
            for file in table.files[: rules.cards]:
                file.verify()
            return table
        except TableError:
            return None
    return None


def _solve(rules: Rules, goal: Goal, jobs: int) -> Table:
    try:
        from gops.solver.build import Build
    except ImportError:
        raise GopsError(
            'gops solve needs Numba: run `pip install -e ".[solver]"` in your clone of gops'
        ) from None
    build = Build(tables_folder(), rules, jobs, goal)
    for path in build.damaged:
        print_stderr(f"{path} is damaged or is the wrong file, so it will be made again.")
    print_stderr(
        f"Solving {len(build.unsolved)} of {rules.cards} parts into {build.folder}. That needs "
        f"about {max(build.disk_bytes / 1e6, 1):,.0f} MB of disk, and "
        f"up to {build.memory_bytes / 1e6:,.0f} MB of memory."
    )
    start_time = time.monotonic()
    try:
        with progress_bar("Solving", build.effort) as advance:
            build.run(advance)
    except KeyboardInterrupt:
        print_stderr(
            "Interrupted. The finished parts are kept. To continue, run the same command again."
        )
        raise
    print_stderr(f"Solved in {time.monotonic() - start_time:,.0f} s.")
    return Table(tables_folder(), rules, goal)
