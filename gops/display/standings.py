"""The results of a tournament or a season, as a terminal table, Markdown, CSV or JSON."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Literal, TypeAlias

from gops.display.text import (
    Style,
    counted,
    csv_lines,
    csv_text,
    markdown_text,
    printable,
    short_names,
    table,
    wrapped,
)
from gops.game.rules import STANDARD
from gops.hosting.limits import Limits, Timing
from gops.stats.standings import Row, Season, SeasonRow, Standings, Tie
from gops.tournament.pace import SLOW_BID_SECONDS
from gops.tournament.schedule import Schedule

ResultsFormat: TypeAlias = Literal["table", "markdown", "csv", "json"]
Round: TypeAlias = tuple[Standings, Schedule]

TOO_CLOSE = "too close to a neighbour for these results to settle the order"
SEASON_KEY = "Each round shows the rank and the win %. A missed round (-) counts as 0."
_MAX_BOTS_IN_GRID = _MAX_BOTS_LISTED = 10
_PLAIN = Style()
_LIST_MARK = re.compile(r"^(\d*)([.)+-])")
_CSV_COLUMNS = """rank name played wins draws losses win_rate win_rate_low win_rate_high
mean_points mean_margin elo elo_low elo_high faults too_close_to_next note"""


def summary(standings: Standings, schedule: Schedule) -> str:
    settings = schedule.settings
    rules, target = settings.setup.rules, settings.setup.target
    played = counted(standings.played, "match" if target else "game")
    tables = f"{counted(standings.possible_tables, 'table')} of {settings.seats}"
    if standings.tables < standings.possible_tables:
        tables = f"a sample of {standings.tables:,} of {tables}"
    parts = [f"{played} to {target}" if target else played, tables]
    if settings.pairing == "gauntlet":
        parts.append("gauntlet")
    elif settings.pairing == "knockout":
        parts[-1] = f"knockout of {len(schedule.bots)}"
    if rules.cards != STANDARD.cards:
        parts.append(counted(rules.cards, "card"))
    if rules.ties == "discard":
        parts.append("ties discarded")
    return ", ".join([*parts, f"seed {standings.seed}"])


def title(standings: Standings | Season) -> str:
    if isinstance(standings, Season):
        return f"A season of {counted(len(standings.rounds), 'round')}"
    return standings.name if standings.complete else f"{standings.name} (PARTIAL: interrupted)"


def ranking_note(standings: Standings) -> str:
    return {
        "win_rate": "Ranked by win rate.",
        "elo": "Ranked by Elo, because the bots met different opponents.",
        "round": "Ranked by the round reached.",
    }[standings.ranked_by]


def rank_text(row: Row | SeasonRow) -> str:
    return f"{row.rank}~" if row.is_unsettled else str(row.rank)


def _close_note(rows: Sequence[Row | SeasonRow]) -> list[str]:
    return [f"~ {TOO_CLOSE}"] if any(row.is_unsettled for row in rows) else []


def _range_text(ends: tuple[float, float]) -> str:
    return "{:.1f}-{:.1f}".format(*(100 * end for end in ends))


def stat_columns(row: Row) -> dict[str, str]:
    return {
        "Win %": f"{100 * row.win_rate:.1f}",
        "95% range": _range_text(row.win_rate_ci),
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
    if not standings.complete and not standings.played:
        return ["Not every table has played its first deal, so there is nothing to rank yet."]
    columns = [name for name in stat_columns(rows[0]) if name != "Faults" or standings.faults]
    cells = [
        [rank_text(row), format_name(row.name), *(stat_columns(row)[column] for column in columns)]
        for row in rows
    ]
    parts = [ranking_note(standings)] if standings.ranked_by == "elo" else []
    parts += [table(cells, ["#", "Bot", *columns], "llr", layout), *_close_note(rows)]
    if standings.bracket:
        return parts  # the bracket shows every meeting
    top = [row.name for row in rows[:grid_size]]
    grid = []
    for number, name in enumerate(top, 1):
        rates = [standings.head_to_head[name].get(other) for other in top]
        percents = ["-" if rate is None else f"{100 * rate:.0f}" for rate in rates]
        grid.append([str(number), format_name(name), *percents])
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


def results_text(results: Round | Season, format: ResultsFormat, style: Style = _PLAIN) -> str:
    """Write a tournament's standings or a season's. Only a `table` has a style."""
    ranking = results if isinstance(results, Season) else results[0]
    if format == "json":
        return json.dumps(ranking.to_dict(), indent=1) + "\n"
    if format == "csv":
        return _season_csv(ranking) if isinstance(ranking, Season) else _csv(ranking)
    is_markdown = format == "markdown"
    layout = "pipe" if is_markdown else "simple"
    entrants = results.standings if isinstance(results, Season) else results[1].bots
    names = list(dict.fromkeys(each.name for each in entrants))
    short = dict(zip(names, short_names(names, 40), strict=True))

    def name(text: str) -> str:
        return markdown_text(text) if is_markdown else short.get(text) or printable(text)

    def heading(marks: str, text: str) -> str:
        if is_markdown:
            return f"{marks} {markdown_text(text)}\n"
        return style.paint(printable(text), "bold")

    if isinstance(results, Season):
        headers, *rows = season_cells(results, name)
        top = heading("#", title(results)).rstrip()
        parts = [top, table(rows, headers, "llr", layout), *_close_note(results.standings)]
        return "\n\n".join([*parts, SEASON_KEY]) + "\n"
    standings, schedule = results
    parts = [f"{heading('#', title(standings))}\n{summary(standings, schedule)}"]
    if standings.bracket:
        parts.append(_bracket_table(standings, len(names), name, layout))
    parts += _tables(standings, name, layout, _MAX_BOTS_IN_GRID * (2 if is_markdown else 1))
    for text, notes in _notes(standings).items():
        lines = [_note_text(note, command, is_markdown) for note, command in notes]
        parts.append("\n".join([heading("##", text), *lines]))
    return "\n\n".join(parts) + "\n"


def _note_text(note: str, command: str, is_markdown: bool) -> str:
    if not is_markdown:
        return f"  {printable(note)}" + (command and f"\n    {printable(command)}")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    block = command and f"\n  {fence}\n  {printable(command)}\n  {fence}"
    return "- " + _LIST_MARK.sub(r"\1\\\2", markdown_text(note)) + block


def _csv(standings: Standings) -> str:
    """Write one row for each bot, with head to head as extra columns. Unranked bots come last."""
    columns = _CSV_COLUMNS.split()
    absent = {"disqualified": standings.disqualified, "skipped": standings.skipped}
    if any(
        row["id"] for row in (*standings.standings, *standings.disqualified, *standings.skipped)
    ):
        columns.insert(columns.index("name") + 1, "id")
    names = [row.name for row in standings.standings]
    lines: list[list[object]] = [[*columns, *(f"vs {printable(name)}" for name in names)]]

    def write(name: str, note: str, cells: dict[str, object]) -> None:
        cells |= {"name": csv_text(name), "note": printable(note)}
        cells["id"] = csv_text(str(cells["id"] or ""))
        against = standings.head_to_head.get(name, {})
        lines.append([*map(cells.get, columns), *map(against.get, names)])

    for row in standings.standings:
        cells = asdict(row)
        cells["too_close_to_next"] = int(row.too_close_to_next)
        for figure in ("win_rate", "elo"):
            cells[f"{figure}_low"], cells[f"{figure}_high"] = cells[f"{figure}_ci"]
        write(row.name, "" if standings.complete else "partial", cells)
    for status, rows in absent.items():
        for each in rows:
            write(each.bot, f"{status}: {each.reason}", {"id": each.id})
    return csv_lines(lines)


def _season_csv(season: Season) -> str:
    has_ids = any(row.id for row in season.standings)
    rounds = [f"{key} {printable(name)}" for key in ("rank", "win_rate") for name in season.rounds]
    lines: list[list[object]] = [["rank", "name", *["id"] * has_ids, "mean_win_rate", *rounds]]
    lines[0] += ["mean_win_rate_low", "mean_win_rate_high", "too_close_to_next"]
    for row in season.standings:
        person = [csv_text(row.name), *[csv_text(row.id or "")] * has_ids]
        lines.append([row.rank, *person, row.mean_win_rate, *row.ranks, *row.win_rates])
        lines[-1] += [*row.mean_win_rate_ci, int(row.too_close_to_next)]
    return csv_lines(lines)


def season_cells(season: Season, format_name: Callable[[str], str]) -> list[list[str]]:
    """Return the headers, and then each row."""
    rows = [["#", "Bot", "Mean win %", "95% range", *map(format_name, season.rounds)]]
    for row in season.standings:
        rounds = zip(row.ranks, row.win_rates, strict=True)
        cells = ["-" if rate is None else f"{rank} ({100 * rate:.1f})" for rank, rate in rounds]
        mean = [f"{100 * row.mean_win_rate:.1f}", _range_text(row.mean_win_rate_ci)]
        rows.append([rank_text(row), format_name(row.name), *mean, *cells])
    return rows


def _bracket_table(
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
    notes = {"tie-break": tie.wins[0] == tie.wins[1], "~ could be luck": tie.could_be_luck}
    return ", ".join(note for note, applies in notes.items() if applies)


def bid_time(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{1000 * seconds:.{1 if seconds >= 0.001 else 3}f} ms"


def timings_text(timings: Mapping[str, Timing], limits: Limits) -> str:
    """List the bots that slow the run, or that came near the limit on a bid."""
    near = limits.bid_seconds / 2
    timed = [
        n for n, each in timings.items() if each.mean >= SLOW_BID_SECONDS or each.slowest > near
    ]
    timed.sort(key=lambda name: -timings[name].mean)
    names = zip(timed, short_names(timed, 40), strict=True)
    pieces = [f"{short} {bid_time(timings[name].mean)}," for name, short in names]
    if len(pieces) > _MAX_BOTS_LISTED:
        pieces[_MAX_BOTS_LISTED:] = [f"and {len(pieces) - _MAX_BOTS_LISTED:,} quicker bots"]
    return wrapped(["Time for each bid:", *pieces]).rstrip(",") if pieces else ""


def timings_csv(timings: Mapping[str, Timing]) -> str:
    rows: list[list[object]] = [["name", "mean_ms", "slowest_ms", "bids_timed"]]
    for name, each in timings.items():
        figures = [f"{1000 * s:.4f}" if each.bids else "" for s in (each.mean, each.slowest)]
        rows.append([csv_text(name), *figures, each.bids])
    return csv_lines(rows)
