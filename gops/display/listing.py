"""Formats many contests as a list or as CSV. Output is streamed, so memory stays constant."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gops.coach.advice import Verdict
from gops.display.text import csv_lines, csv_text, listed, printable, shortened, table
from gops.game.contest import Result
from gops.records.reader import NumberedResult

_BID_COLUMNS = (
    *("contest", "game", "turn", "player", "prize", "stake", "bid", "won"),
    *("seat", "score", "total", "winner", "forfeited"),
)
_ROWS_PER_TABLE = 500


class Disqualifications(NamedTuple):
    bots: Sequence[str] = ()
    """A list has the column `counted` only if there are any."""
    tables: Container[frozenset[str]] = ()
    """The players of each table that does not count."""

    def is_counted(self, players: Iterable[str]) -> bool:
        return frozenset(players) not in self.tables


def list_text(contests: Iterable[NumberedResult], disqualified: Disqualifications) -> Iterator[str]:
    def note(result: Result) -> list[str]:
        text = "" if disqualified.is_counted(result.players) else "not counted"
        return [text] if disqualified.bots else []

    headers = ["Contest", "Points", "Won by", *(["Note"] if disqualified.bots else [])]
    rows, gap = ([str(number), *_outcome(each), *note(each)] for number, each in contests), ""
    while page := list(islice(rows, _ROWS_PER_TABLE)):
        yield f"{gap}{table(page, headers, 'rl')}\n"
        gap = "\n"
    if not gap:
        yield "No contest fits these options.\n"
    elif disqualified.bots:
        yield f"\nDisqualified: {printable(listed(disqualified.bots))}.\n"


def _outcome(result: Result) -> list[str]:
    forfeited = [fault.bot for fault in result.faults]
    points = [
        f"{shortened(name, 24)} {total}{' (forfeit)' if name in forfeited else ''}"
        for name, total in zip(result.players, result.totals, strict=True)
    ]
    winners = ", ".join(shortened(name, 24) for name in result.winners)
    return [", ".join(points), winners or ("nobody" if result.complete else "unfinished")]


def list_json(contests: Iterable[NumberedResult], disqualified: Disqualifications) -> Iterator[str]:
    separator = "["
    for number, result in contests:
        entry = {"players": result.players, "totals": result.totals, "winners": result.winners}
        counted = {"counted": disqualified.is_counted(result.players)} if disqualified.bots else {}
        yield separator + json.dumps({"contest": number} | entry | counted)
        separator = ",\n "
    yield "[]\n" if separator == "[" else "]\n"


def list_csv(contests: Iterable[NumberedResult], disqualified: Disqualifications) -> Iterator[str]:
    columns = ["contest", "player", "seat", "total", "winner"]
    yield csv_lines([[*columns, "counted"] if disqualified.bots else columns])
    for number, result in contests:
        counted = [int(disqualified.is_counted(result.players))] if disqualified.bots else []
        yield csv_lines(
            [number, csv_text(name), seat, total, int(name in result.winners), *counted]
            for seat, (name, total) in enumerate(zip(result.players, result.totals, strict=True))
        )


def bids_csv(
    contests: Iterable[NumberedResult], review: Callable[[Result], list[Verdict]] | None
) -> Iterator[str]:
    heading = csv_lines([[*_BID_COLUMNS, "cost", "exact"] if review else _BID_COLUMNS])
    for number, result in contests:
        rows = list(_bid_rows(number, result))
        if review:
            for row, verdict in zip(rows, review(result), strict=True):
                row += [round(verdict.cost, 4), int(verdict.advice.exact)]
        yield heading + csv_lines(rows)
        heading = ""
    yield heading


def _bid_rows(number: int, result: Result) -> Iterator[list[object]]:
    names, totals = list(map(csv_text, result.players)), result.totals
    winners = [int(name in result.winners) for name in result.players]
    for game_number, game in enumerate(result.games, 1):
        scores = [0] * len(names)
        for turn, (prize, stake, bids, winner) in enumerate(game.plain_turns, 1):
            if winner is not None:
                scores[winner] += stake
            forfeited = result.forfeited_by(game_number, turn)
            for seat, bid in enumerate(bids):
                row = [number, game_number, turn, names[seat], prize, stake, bid]
                row += [int(seat == winner), seat, scores[seat], totals[seat], winners[seat]]
                yield [*row, int(seat in forfeited)]
