"""A tournament's results as a terminal table, Markdown, CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict

from gops.display.text import (
    Style,
    counted,
    csv_text,
    markdown_text,
    printable,
    short_names,
    table,
    wrapped,
)
from gops.game.rules import STANDARD
from gops.hosting.limits import Timing
from gops.stats.standings import Row, Standings, Tie
from gops.tournament.schedule import Schedule

TOO_CLOSE = "too close to the next bot for these results to settle the order"
_MAX_BOTS_IN_GRID = 10
_LIST_MARK = re.compile(r"^(\d*)([.)+-])")
_CSV_COLUMNS = """rank name played wins draws losses win_rate win_rate_low win_rate_high
mean_points mean_margin elo elo_low elo_high faults too_close_to_next note"""


def summary(standings: Standings, schedule: Schedule) -> str:
    settings = schedule.settings
    rules, target = settings.setup.rules, settings.setup.target
    played = counted(standings.played, "match" if target else "game")
    parts = [
        f"{played} to {target}" if target else played,
        f"{counted(len(schedule.lineups), 'table')} of {settings.seats}",
    ]
    if settings.pairing == "gauntlet":
        parts.append("gauntlet")
    elif settings.pairing == "knockout":
        parts[-1] = f"knockout of {len(schedule.bots)}"
    if rules.cards != STANDARD.cards:
        parts.append(counted(rules.cards, "card"))
    if rules.ties == "discard":
        parts.append("ties discarded")
    return ", ".join([*parts, f"seed {standings.seed}"])


def title(standings: Standings) -> str:
    return standings.name if standings.complete else f"{standings.name} (PARTIAL: interrupted)"


def rank_text(row: Row) -> str:
    return f"{row.rank}~" if row.too_close_to_next else str(row.rank)


def stat_columns(row: Row) -> dict[str, str]:
    return {
        "Win %": f"{100 * row.win_rate:.1f}",
        "95% range": "{:.1f}-{:.1f}".format(*(100 * end for end in row.win_rate_ci)),
        "Elo": f"{row.elo:.0f}",
        "+/-": f"{(row.elo_ci[1] - row.elo_ci[0]) / 2:.0f}",
        "Points": f"{row.mean_points:.1f}",
        "Margin": f"{row.mean_margin:+.1f}",
        "Played": str(row.played),
        "Faults": str(row.faults),
    }


def _tables(
    standings: Standings, format_name: Callable[[str], str], layout: str, grid_size: int
) -> list[str]:
    rows = standings.standings
    if not rows:
        return ["No bot is left to rank."]
    columns = [name for name in stat_columns(rows[0]) if name != "Faults" or standings.faults]
    cells = [
        [rank_text(row), format_name(row.name), *(stat_columns(row)[column] for column in columns)]
        for row in rows
    ]
    parts = [table(cells, ["#", "Bot", *columns], "llr", layout)]
    if any(row.too_close_to_next for row in rows):
        parts.append(f"~ {TOO_CLOSE}")
    if standings.bracket:
        return parts  # the bracket shows every meeting
    top = [row.name for row in rows[:grid_size]]
    grid = []
    for number, name in enumerate(top, 1):
        rates = [standings.head_to_head[name].get(other) for other in top]
        grid.append(
            [
                str(number),
                format_name(name),
                *("-" if r is None else f"{100 * r:.0f}" for r in rates),
            ]
        )
    scope = f" (top {grid_size})" if len(rows) > grid_size else ""
    parts.append(f"Head to head{scope}: how often the row placed above the column, in %")
    return [*parts, table(grid, ["", "Bot", *map(str, range(1, len(top) + 1))], "llr", layout)]


def _notes(standings: Standings) -> dict[str, list[tuple[str, str]]]:
    """Map each heading that has notes to its (note, command) pairs."""
    uncounted = (
        "each lost its last matchup, and earlier rounds still count"
        if standings.bracket
        else "their contests are not counted"
    )
    notes = {
        "Faults": [
            (f"{each.bot}: {each.kind} x {each.count:,}: {each.message}", each.reproduce)
            for each in standings.faults
        ],
        f"Disqualified ({uncounted})": [
            (f"{each.bot}: {each.reason}", "") for each in standings.disqualified
        ],
        "Skipped": [(f"{each.bot}: {each.reason}", "") for each in standings.skipped],
    }
    return {heading: lines for heading, lines in notes.items() if lines}


def as_table(standings: Standings, schedule: Schedule, style: Style) -> str:
    parts = [f"{style.paint(printable(title(standings)), 'bold')}\n{summary(standings, schedule)}"]
    names = [bot.name for bot in schedule.bots]
    short = dict(zip(names, short_names(names, 40), strict=True))
    if standings.bracket:
        parts.append(bracket_table(standings, len(names), short.__getitem__, "simple"))
    parts += _tables(standings, short.__getitem__, "simple", _MAX_BOTS_IN_GRID)
    for heading, notes in _notes(standings).items():
        lines = [style.paint(heading, "bold")]
        for note, command in notes:
            lines.append(f"  {printable(note)}")
            if command:
                lines.append(f"    {printable(command)}")
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def as_markdown(standings: Standings, schedule: Schedule) -> str:
    parts = [f"# {markdown_text(title(standings))}", summary(standings, schedule)]
    if standings.bracket:
        parts.append(bracket_table(standings, len(schedule.bots), markdown_text, "pipe"))
    parts += _tables(standings, markdown_text, "pipe", 2 * _MAX_BOTS_IN_GRID)
    for heading, notes in _notes(standings).items():
        parts.append(f"## {heading}")
        for note, command in notes:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
            block = f"\n  {fence}\n  {printable(command)}\n  {fence}" if command else ""
            item = _LIST_MARK.sub(r"\1\\\2", markdown_text(note))
            parts.append(f"- {item}{block}")
    return "\n\n".join(parts) + "\n"


def as_csv(standings: Standings) -> str:
    """Write one row for each bot, with head to head as extra columns. Unranked bots come last."""
    columns = _CSV_COLUMNS.split()
    absent = {"disqualified": standings.disqualified, "skipped": standings.skipped}
    if any(
        row["id"] for row in (*standings.standings, *standings.disqualified, *standings.skipped)
    ):
        columns.insert(columns.index("name") + 1, "id")
    names = [row.name for row in standings.standings]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow([*columns, *(f"vs {printable(name)}" for name in names)])

    def write(name: str, note: str, cells: dict[str, object]) -> None:
        cells |= {"name": csv_text(name), "note": printable(note)}
        cells["id"] = csv_text(str(cells["id"] or ""))
        against = standings.head_to_head.get(name, {})
        writer.writerow([*map(cells.get, columns), *map(against.get, names)])

    for row in standings.standings:
        cells = asdict(row)
        cells["too_close_to_next"] = int(row.too_close_to_next)
        for figure in ("win_rate", "elo"):
            cells[f"{figure}_low"], cells[f"{figure}_high"] = cells[f"{figure}_ci"]
        write(row.name, "" if standings.complete else "partial", cells)
    for status, rows in absent.items():
        for each in rows:
            write(each.bot, f"{status}: {each.reason}", {"id": each.id})
    return output.getvalue()


def as_json(standings: Standings) -> str:
    return json.dumps(standings.to_dict(), indent=1) + "\n"


def bracket_table(
    standings: Standings, entrants: int, format_name: Callable[[str], str], layout: str
) -> str:
    rows = []
    for number, ties in enumerate(standings.bracket or [], 1):
        for place, tie in enumerate(ties):
            first, second = map(format_name, tie.players)
            name = "" if place else round_name(number, entrants)
            note = tie_note(tie, standings)
            outcome = [tie.winner and format_name(tie.winner), note and f"({note})"]
            wins = " - ".join(wins_text(tie))
            rows.append([name, first, wins, second, " ".join(filter(None, outcome))])
    return table(rows, ["Round", "Bot", "Wins", "Against", "Winner"], "l", layout)


def round_name(number: int, entrants: int) -> str:
    last = {0: "Final", 1: "Semi-finals", 2: "Quarter-finals"}
    return last.get((entrants - 1).bit_length() - number, f"Round {number}")


def wins_text(tie: Tie) -> list[str]:
    return [f"{won:,.1f}".removesuffix(".0") for won in tie.wins]


def tie_note(tie: Tie, standings: Standings) -> str:
    """Say how a tie ended, unless the wins show it."""
    disqualified = {each.bot for each in standings.disqualified}
    if tie.winner is None:
        return "both disqualified" if disqualified.issuperset(tie.players) else "unfinished"
    if not disqualified.isdisjoint({*tie.players} - {tie.winner}):
        return "rival disqualified"
    return "tie-break" if tie.wins[0] == tie.wins[1] else ""


_MAX_BOTS_LISTED = 100


def bid_time(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{1000 * seconds:.{1 if seconds >= 0.001 else 3}f} ms"


def timings_text(timings: Mapping[str, Timing]) -> str:
    timed = sorted((name for name in timings if timings[name].bids), key=lambda n: -timings[n].mean)
    names = zip(timed, short_names(timed, 40), strict=True)
    pieces = [f"{short} {bid_time(timings[name].mean)}," for name, short in names]
    if len(pieces) > _MAX_BOTS_LISTED:
        pieces[_MAX_BOTS_LISTED:] = [f"and {len(pieces) - _MAX_BOTS_LISTED:,} quicker bots"]
    return wrapped(["Time for each bid:", *pieces]).rstrip(",") if pieces else ""


def timings_csv(timings: Mapping[str, Timing]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["name", "mean_ms", "slowest_ms", "bids_timed"])
    for name, each in timings.items():
        figures = [f"{1000 * s:.4f}" if each.bids else "" for s in (each.mean, each.slowest)]
        writer.writerow([csv_text(name), *figures, each.bids])
    return output.getvalue()
