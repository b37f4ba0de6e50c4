"""`gops advise` and `gops solve`: best play in one position, and in the whole game."""

import json
import time
from typing import Annotated

from gops.cli import options
from gops.cli.console import print_stderr, progress_bar
from gops.cli.options import Format
from gops.coach.advice import Coach, checked_position, possible_leads
from gops.display.cards import read_card, read_cards
from gops.display.coach import advice_json, advice_text, opening_text
from gops.errors import GopsError, InputError
from gops.game.rules import KING, Rules, Ties, full_suit
from gops.home import tables_folder
from gops.hosting.pool import MAX_JOBS, core_count
from gops.solver.position import Goal, Position, solve_payoffs
from gops.solver.table import Table, TableError, solved_decks

_POSITION = "The position"


def advise(
    hand: Annotated[str, options.option("CARDS", "Your cards, such as A,4,9-K.", _POSITION)],
    opponent: Annotated[str, options.option("CARDS", "Your opponent's cards.", _POSITION)],
    prize: Annotated[str, options.option("CARD", "The prize that is showing.", _POSITION)],
    prizes_left: Annotated[
        str,
        options.option(
            "CARDS",
            "The prizes that are still face down. You can leave this out on the first turn and the "
            "last turn.",
            _POSITION,
        ),
    ] = "",
    pot: Annotated[
        int,
        options.whole_number(0, None, "The points in the pot, from earlier ties.", _POSITION),
    ] = 0,
    lead: Annotated[
        int | None,
        options.whole_number(
            None,
            None,
            "Your points minus your opponent's points. It matters only with --goal win.",
            _POSITION,
        ),
    ] = None,
    goal: Annotated[Goal, options.GOAL] = "points",
    ties: Annotated[Ties, options.TIES] = "carry",
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Show the best bids in any position of a two-player game.

    gops advise --hand A-K --opponent A-K --prize 7
        See what to bid on the first turn, when the prize is the 7.
    gops advise --hand 2,4 --opponent A,3 --prize K --prizes-left Q
        See what to bid when two turns are left.
    """
    own_cards, opponent_cards = read_cards(hand, "--hand"), read_cards(opponent, "--opponent")
    showing, left = read_card(prize), read_cards(prizes_left, "--prizes-left")
    if not showing:
        raise InputError(f"--prize: '{prize}' is not one card; use A, 2 to 10, J, Q or K")
    first_turn = sorted(own_cards) == sorted(opponent_cards) == list(range(1, len(own_cards) + 1))
    if first_turn and not left and showing in own_cards:
        left = [card for card in own_cards if card != showing]
    position, cards = checked_position(own_cards, opponent_cards, showing, left, pot, ties)
    if goal == "win":
        _check_lead(lead, possible_leads(position, pot, cards))
        position = position._replace(lead=lead or 0)
    elif lead is not None:
        print_stderr("--lead is ignored, because the goal is points. To use it, add --goal win.")
    advice = Coach(tables_folder(), print_stderr).advise(position, cards, goal)
    print(json.dumps(advice_json(advice)) if format == "json" else advice_text(advice))


def _check_lead(lead: int | None, possible: list[int]) -> None:
    if (lead or 0) in possible:
        return
    if lead is None:
        raise InputError(
            "the scores cannot be equal in this position; add --lead, with your points minus your "
            "opponent's points"
        )
    nearest = [each for each in possible if each < lead][-1:]
    nearest += [each for each in possible if each > lead][:1]
    raise InputError(
        f"--lead: a lead of {lead} is impossible with the prizes already played; the nearest "
        f"possible lead is {' or '.join(map(str, nearest))}"
    )


def solve(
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
        Solve the full game, for exact advice and for the bot named perfect.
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
