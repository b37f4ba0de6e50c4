"""`gops advise`: the coach's advice on one position."""

import json
from typing import Annotated

from gops.cli import options
from gops.cli.console import print_stderr
from gops.cli.options import Format
from gops.coach.advice import Coach, checked_position, possible_leads
from gops.display.cards import read_card, read_cards
from gops.display.coach import advice_json, advice_text
from gops.errors import InputError
from gops.game.rules import Ties
from gops.home import tables_folder
from gops.solver.position import Goal

_POSITION = "The position"


def command(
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
