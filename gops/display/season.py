"""A season's table for the terminal, or as Markdown, CSV, JSON or a web page."""

import csv
import io
import json
from collections.abc import Callable
from pathlib import Path

from gops.display.text import (
    Style,
    counted,
    csv_text,
    html_text,
    markdown_text,
    printable,
    short_names,
    table,
)
from gops.stats.standings import Season

_EXPLANATION = "Each round shows the rank and the win %. A missed round (-) counts as 0."


def _title(season: Season) -> str:
    return f"A season of {counted(len(season.rounds), 'round')}"


def _headers(season: Season, format_text: Callable[[str], str]) -> list[str]:
    return ["#", "Bot", "Mean win %", *map(format_text, season.rounds)]


def _cells(season: Season, format_name: Callable[[str], str]) -> list[list[str]]:
    return [
        [str(row.rank), format_name(row.name), f"{100 * row.mean_win_rate:.1f}"]
        + [
            "-" if rate is None else f"{rank} ({100 * rate:.1f})"
            for rank, rate in zip(row.ranks, row.win_rates, strict=True)
        ]
        for row in season.standings
    ]


def as_table(season: Season, style: Style) -> str:
    names = list(dict.fromkeys(row.name for row in season.standings))
    short = dict(zip(names, short_names(names, 40), strict=True))
    rows = table(_cells(season, short.__getitem__), _headers(season, printable), "llr")
    return f"{style.paint(_title(season), 'bold')}\n\n{rows}\n\n{_EXPLANATION}\n"


def as_markdown(season: Season) -> str:
    rows = table(_cells(season, markdown_text), _headers(season, markdown_text), "llr", "pipe")
    return f"# {_title(season)}\n\n{rows}\n\n{_EXPLANATION}\n"


def as_csv(season: Season) -> str:
    has_ids = any(row.id for row in season.standings)
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    rounds = [f"{key} {printable(name)}" for key in ("rank", "win_rate") for name in season.rounds]
    writer.writerow(["rank", "name", *(["id"] if has_ids else []), "mean_win_rate", *rounds])
    for row in season.standings:
        person = [csv_text(row.name), *([csv_text(row.id or "")] if has_ids else [])]
        writer.writerow([row.rank, *person, row.mean_win_rate, *row.ranks, *row.win_rates])
    return output.getvalue()


def as_json(season: Season) -> str:
    return json.dumps(season.to_dict(), indent=1) + "\n"


def as_html(season: Season) -> str:
    def line(tag: str, rank: str, name: str, *figures: str) -> str:
        cells = "".join(f"<{tag}>{each}" for each in figures)
        return f'<tr><{tag} class="rank">{rank}<th class="name"><div><bdi>{name}</bdi></div>{cells}'

    rows = "\n".join(line("td", *cells) for cells in _cells(season, html_text))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{_title(season)}</title>
<style>
{Path(__file__).with_name("report.css").read_text("utf-8")}</style>
</head>
<body>
<h1>{_title(season)}</h1>
<p>{_EXPLANATION}</p>
<div class="scroll"><table class="standings">
<thead>{line("th", *_headers(season, html_text))}</thead>
{rows}
</table></div>
</body>
</html>
"""
