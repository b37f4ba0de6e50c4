"""`gops replay`: shows, lists or reviews stored contests."""

import json
import sys
from collections.abc import Iterable
from operator import add
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import typer

from gops.cli import options
from gops.cli.console import pause, print_stderr, progress_bar
from gops.cli.options import RARE, Pace
from gops.coach.advice import Coach
from gops.coach.review import LuckBreakdown, Reviewer, Weaknesses, sample_size
from gops.display import coach as shown
from gops.display import listing
from gops.display.contest import ContestDisplay
from gops.display.text import Style, fitted, listed, printable
from gops.errors import InputError
from gops.game.contest import Result, Setup
from gops.home import tables_folder
from gops.records.format import public_json
from gops.records.reader import ContestFilter, Record, Selection, find_player
from gops.records.saves import read_plan, saves_newest_first
from gops.solver.position import Goal
from gops.stats.personal import people_in, screen_names

_MAX_GAMES_FOR_FULL_REVIEW = 10
_CHOOSING = "To choose contests (games or matches) from a tournament"


Format: TypeAlias = Literal["table", "csv", "json"]


def replay(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="PATH",
            help="A saved game, or a tournament's results folder. The default is the latest saved "
            "game.",
        ),
    ] = None,
    review: Annotated[
        bool,
        options.flag(
            "--review",
            "Show the turns that mattered most. With --bot, show that bot's usual mistakes.",
        ),
    ] = False,
    full: Annotated[bool, options.flag("--full", "Review every bid.")] = False,
    as_list: Annotated[
        bool, options.flag("--list", "List the contests, with their numbers.", _CHOOSING)
    ] = False,
    contest: Annotated[
        int | None,
        options.whole_number(
            1, 1 << 62, "Show contest number N. The default is the first.", _CHOOSING
        ),
    ] = None,
    bot: Annotated[
        str | None, options.option("NAME", "Choose only the contests of this player.", _CHOOSING)
    ] = None,
    against: Annotated[
        str | None,
        options.option("NAME", "Choose only the contests against this player.", _CHOOSING),
    ] = None,
    lost: Annotated[
        bool, options.flag("--lost", "Choose only the contests that --bot lost.", _CHOOSING)
    ] = False,
    goal: Annotated[
        Goal | None,
        options.choice("Judge by points or the win. The default is win for a person, in words."),
    ] = None,
    pace: Pace = 0,
    format: Annotated[
        Format, options.choice("Print a table (the default), JSON, or CSV of each bid.", RARE)
    ] = "table",
) -> None:
    """Show a saved game again, or review its bids.

    gops replay --review
        See the turns that mattered most in your latest game.
    gops replay results --bot random --lost --list
        List the contests that random lost, from the folder results.
    gops replay results --contest 3
        Show one contest of that tournament, turn by turn.
    """
    if lost and bot is None:
        raise InputError("--lost needs to know who lost; add --bot NAME")
    review = review or full
    if as_list and review:
        raise InputError("give --list or --review, not both")
    path = file or saves_newest_first()[0]
    record = Record(path)
    plan = None if record.is_tournament else read_plan(record, record.contest(1))
    people = people_in(plan) if plan and format == "table" else []
    on_screen = screen_names(plan) if plan else {}
    stored = {name: key for key, name in on_screen.items()}
    bot, against = (
        "" if name is None else stored.get(name) or find_player(record, name)
        for name in (bot, against)
    )
    if bot and bot == against:
        raise InputError("--bot and --against must name two different players")
    selection = Selection(record, ContestFilter(bot, against, lost, contest), print_stderr)
    if people:
        selection.shown_as, bot = on_screen, on_screen.get(bot, "")
    coach = Coach(tables_folder(), print_stderr)
    goal = goal or ("win" if people else "points")  # a person's review agrees with the hints
    reviewer = Reviewer(coach, goal, record.setup, people) if review else None
    disqualified, damage = listing.Disqualifications(), None
    shows_many = not contest and (format == "csv" or (review and bot))
    if record.is_tournament and (as_list or shows_many):
        try:
            disqualified = _disqualifications(record)
        except InputError as error:  # what is left of the record is shown first
            damage = None if contest else error
    if as_list and format == "csv":
        _write_csv(listing.list_csv(selection, disqualified))
    elif as_list:
        lines = listing.list_json if format == "json" else listing.list_text
        sys.stdout.writelines(lines(selection, disqualified))
    elif format == "csv":
        _write_csv(listing.bids_csv(selection, reviewer.verdicts if reviewer else None))
    elif reviewer and bot and not contest:
        _show_weaknesses(selection, bot, reviewer, path, format)
    else:
        number, result = selection.first()
        if record.is_tournament and not contest:
            print_stderr(
                f"This is contest {number}. Add --list to list them all, or --contest N to see "
                "another."
            )
        if reviewer and format == "table" and not full:
            verdicts = reviewer.verdicts(result, [bot] if bot else people)
            print(shown.short_review_text(result, record.setup, verdicts, Style.of(sys.stdout)))
        else:
            _show_contest(result, record.setup, reviewer, pace, format)
    if selection.damaged:
        raise typer.Exit(InputError.exit_status)
    if damage:
        raise damage


def _disqualifications(record: Record) -> listing.Disqualifications:
    """Raise if a contest is missing or repeated."""
    from gops.results.recorded import open_run, recount  # a saved game needs none of it

    run = open_run(record.path, print_stderr)
    board, names = recount(run, check_bids=False).scoreboard, run.header.names
    tables = (lineup for lineup in board.tables if not board.is_counted(lineup))
    return listing.Disqualifications(
        [names[bot] for bot in board.disqualified_at],
        {frozenset(names[bot] for bot in lineup) for lineup in tables},
    )


def _write_csv(pieces: Iterable[str]) -> None:
    """Write UTF-8 whatever the console's encoding, since CSV is meant for a file."""
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)


def _show_weaknesses(
    selection: Selection, bot: str, review: Reviewer, path: Path, format: Format
) -> None:
    contests, sample = selection.sample(sample_size(review.setup))
    if sum(len(result.games) for _, result in sample) > _MAX_GAMES_FOR_FULL_REVIEW:
        review = review._replace(coach=review.coach.fast())
    with progress_bar("Reviewing", len(sample)) as advance:
        reviewed = []
        for number, result in sample:
            only = [bot] if len(result.players) > 2 else []  # a margin needs both sides' costs
            reviewed.append((number, result, review.verdicts(result, only)))
            advance(1)
    goal = review.goal if len(sample[0][1].players) == 2 else "win"
    weaknesses = Weaknesses(bot, contests, reviewed, goal)
    if format == "json":
        print(json.dumps(shown.weaknesses_json(weaknesses, review.setup, path)))
    else:
        print(shown.weaknesses_text(weaknesses, review.setup, path, Style.of(sys.stdout)))


def _show_contest(
    result: Result, setup: Setup, review: Reviewer | None, pace: float, format: Format
) -> None:
    verdicts, luck = review.verdicts(result) if review else [], None
    if review and result.complete and len(result.players) == 2:
        luck = LuckBreakdown(result, verdicts, review)
    if format == "json":
        keys = public_json(result)
        if review:
            keys["review"] = shown.review_json(verdicts, result.players)
            keys["margin"] = luck and shown.luck_json(luck, result)
        print(json.dumps(keys))
        return
    style = Style.of(sys.stdout)
    _narrate(result, setup, style, pace)
    if verdicts:
        print("\n" + shown.review_text(verdicts, result, setup, style))
    if luck:
        print("\n" + shown.luck_text(luck, result, style))


def _narrate(result: Result, setup: Setup, style: Style, pace: float) -> None:
    # Drawn cards are for watching turn by turn. All at once, they would scroll out of sight.
    display = ContestDisplay(
        result.players, setup, style if pace else style._replace(is_terminal=False)
    )
    print(fitted(printable(listed(result.players)), style.width) + "\n")
    totals = (0,) * len(result.players)
    for number, game in enumerate(result.games, 1):
        totals = tuple(map(add, totals, game.scores))
        for turn in range(1, len(game.plain_turns) + 1):
            for fault in result.faults:
                if (fault.game, fault.turn) == (number, turn):
                    print(fitted(printable(fault.text), style.width))
            so_far = game._replace(plain_turns=game.plain_turns[:turn])
            print(display.reveal(so_far, with_stake=True))
            pause(pace)
        print(display.game_over(result._replace(games=result.games[:number], totals=totals)))
    print(display.verdict(result) + (f"\nSeed {result.seed}." if result.complete else ""))
