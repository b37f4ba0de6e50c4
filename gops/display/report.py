"""The HTML report: one file, with the games that viewer.js shows."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gops.display import standings as shown
from gops.display.cards import RANKS
from gops.display.text import html_text, short_names
from gops.errors import without_folders
from gops.game.contest import Setup
from gops.game.rules import Card
from gops.results.game_sample import MAX_BOTS_IN_GRID, RecordSample, SampledContest
from gops.stats.standings import Row, Season, Standings, Tie
from gops.tournament.schedule import Schedule

_DENSE_HEAT_MAP_ABOVE = 24
_NAME_WIDTH = 36
_CELL = 10  # the side of a square in a bid chart
_LOAD_NOTHING = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def report(standings: Standings, schedule: Schedule, sample: RecordSample) -> str:
    """It is sent to entrants, so it holds no command, no path and nothing of the file's text."""
    cards = schedule.settings.setup.rules.cards
    charts = [
        f"<figure><figcaption>{row.rank}. {_name(row.name)}</figcaption>"
        f"{_bid_chart(sample.bid_counts[row.name], cards)}</figure>"
        for row in standings.standings
    ]
    games = _viewer_data(standings, schedule.settings.setup, sample.contests)
    body = f"""\
<p>A GOPS tournament: {shown.summary(standings, schedule)}.</p>
{_bracket(standings, len(schedule.bots))}<h2>Standings</h2>
<p>{shown.ranking_note(standings)} The dot is the win rate and the bar is its 95% interval.
{_close_note(standings)}</p>
{_standings(standings.standings)}
<h2>Head to head</h2>
<p>How often the bot in the row finished above the bot in the column, in %. An equal finish counts
as half. Blue is ahead, orange is behind, and a blank means that they did not meet.
<b>Choose a square to watch those bots play.</b></p>
{_heat_map(standings)}
<h2>How each bot bids</h2>
<p>The prize runs across and the bid runs up. The stronger a square, the more often that bid was
made for that prize, in a sample of the games.</p>
<div class="styles">{"".join(charts)}</div>
<h2>Faults</h2>
{_faults(standings)}
<h2>Settings</h2>
{_settings(schedule, standings.contests_per_table)}
"""
    if standings.bracket:  # a room may be watching when the page opens
        body = _asset("knockout.html").format(results=body)
    body += f'{_asset("viewer.html")}<script id="games" type="application/json">{games}</script>'
    return _page(standings, f"{body}\n<script>\n{_asset('viewer.js')}</script>")


def season_report(season: Season) -> str:
    def line(tag: str, rank: str, name: str, *figures: str) -> str:
        cells = "".join(f"<{tag}>{each}" for each in figures)
        return f'<tr><{tag} class="rank">{rank}<th class="name"><div><bdi>{name}</bdi></div>{cells}'

    headers, *rows = shown.season_cells(season, html_text)
    lines = [f"<thead>{line('th', *headers)}</thead>", *(line("td", *cells) for cells in rows)]
    key = f"<p>{shown.SEASON_KEY} {_close_note(season)}</p>\n"
    return _page(season, key + _table("standings", lines))


def _close_note(ranking: Standings | Season) -> str:
    is_needed = any(row.is_unsettled for row in ranking.standings)
    return f"A rank marked ~ is {shown.TOO_CLOSE}." if is_needed else ""


def _table(kind: str, lines: list[str]) -> str:
    return "\n".join([f'<div class="scroll"><table class="{kind}">', *lines, "</table></div>"])


def _page(standings: Standings | Season, body: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_LOAD_NOTHING}">
<title>{html_text(shown.title(standings))}</title>
<style>
{_asset("report.css")}{_asset("viewer.css")}</style>
</head>
<body>
<h1>{html_text(shown.title(standings))}</h1>
{body}
</body>
</html>
"""


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _settings(schedule: Schedule, deals: int) -> str:
    settings = schedule.settings
    rules, target, _, _ = settings.setup
    values = {"matches": deals, "target": target} if target else {"games": deals}
    limits = {key: each for key, each in settings.limits._asdict().items() if each < math.inf}
    lines = [
        *(f"{key}: {value}" for key, value in values.items()),
        f"seed: {schedule.seed}\nseats: {settings.seats}\npairing: {settings.pairing}",
        f"rules: {{cards: {rules.cards}, ties: {rules.ties}}}",
        f"limits: {{{', '.join(f'{key}: {value:.9g}' for key, value in limits.items())}}}",
    ]
    return "<pre>{}</pre>".format("\n".join(lines))


def _name(name: str) -> str:
    """<bdi> keeps a right-to-left name from reordering the words around it."""
    return f"<bdi>{html_text(name)}</bdi>"


def _bracket(standings: Standings, entrants: int) -> str:
    if not standings.bracket:
        return ""
    numbers, rounds = _bot_numbers(standings), []
    for number, ties in enumerate(standings.bracket, 1):
        buttons = "".join(_tie(tie, shown.tie_note(tie, standings), numbers) for tie in ties)
        heading = shown.round_name(number, entrants)
        rounds.append(f"<section><h3>{heading}</h3><div>{buttons}</div></section>")
    return (
        "<h2>Bracket</h2>\n<p>The numbers are wins, with a draw as half. A tick marks the winner."
        " <b>Choose a matchup to watch it.</b></p>\n"
        f'<div class="bracket">{"".join(rounds)}</div>\n'
    )


def _tie(tie: Tie, note: str, numbers: dict[str, int]) -> str:
    lines = [
        f'<span class="{"won" if name == tie.winner else "side"}" title="{html_text(name)}">'
        f"{_name(name)}<span>{wins}</span></span>"
        for name, wins in zip(tie.players, shown.wins_text(tie), strict=True)
    ]
    if note:
        lines.append(f"<small>{note}</small>")
    players = [numbers[name] for name in tie.players]
    return f'<button class="tie" data-players="{players}">{"".join(lines)}</button>'


def _standings(rows: list[Row]) -> str:
    if not rows:
        return "<p>No bot is left to rank.</p>"
    first, *others = shown.stat_columns(rows[0])
    axis = '<div class="axis"><span>0</span><span>50</span><span>100</span></div>'
    lines = [
        f'<thead><tr><th class="rank">#<th class="name">Bot<th>{first}<th class="plot">{axis}'
        + "".join(f"<th>{name}" for name in [*others, "Won-drawn-lost"])
        + "</thead>"
    ]
    for row in rows:
        rate, *rest = shown.stat_columns(row).values()
        low, high = row.win_rate_ci
        close = row.too_close_to_next
        lines.append(
            ('<tr class="close">' if close else "<tr>") + f'<td class="rank">{shown.rank_text(row)}'
            f'<th class="name" scope="row"><div>{_name(row.name)}</div><td>{rate}'
            '<td class="plot"><div class="bar">'
            f'<i style="left:{low:.2%};width:{high - low:.2%}"></i>'
            f'<b style="left:{row.win_rate:.2%}"></b></div>'
            + "".join(f"<td>{cell}" for cell in [*rest, f"{row.wins}-{row.draws}-{row.losses}"])
        )
    return _table("standings", lines)


def _heat_map(standings: Standings) -> str:
    rows = standings.standings[:MAX_BOTS_IN_GRID]
    names, short = [row.name for row in rows], _short_names(standings)
    labels = [f"<div>{row.rank}. {_name(short[row.name])}</div>" for row in rows]
    lines = ["<th>".join(['<thead><tr><th class="name">', *labels]) + "</thead>"]
    for row, label in zip(rows, labels, strict=True):
        cells = [f'<tr><th class="name" scope="row">{label}']
        for other in names:
            rate = standings.head_to_head[row.name].get(other)
            if rate is None:
                cells.append("<td>")
                continue
            shade = f"rgb(var(--{'ahead' if rate > 0.5 else 'behind'})/{abs(rate - 0.5) * 1.5:.2f})"
            cells.append(f'<td style="background:{shade}"><button>{100 * rate:.0f}</button>')
        lines.append("".join(cells))
    kind = "heat dense" if len(names) > _DENSE_HEAT_MAP_ABOVE else "heat"
    note = f"<p>The top {len(names)} are shown.</p>" if rows != standings.standings else ""
    return note + _table(kind, lines)


def _bid_chart(counts: Counter[tuple[Card, Card]], cards: int) -> str:
    """Draw an SVG heat map from the count of each (prize, bid)."""
    side = cards * _CELL
    shapes = [f'<rect class="ground" x="{_CELL}" width="{side}" height="{side}"/>']
    bids_per_prize = max(counts.total() / cards, 1)
    # Each square is a short, thick line. One path for each shade keeps 1,000 charts small.
    squares: dict[str, str] = defaultdict(str)
    for (prize, bid), count in sorted(counts.items()):
        opacity = f"{(count / bids_per_prize) ** 0.7:.2f}"
        squares[opacity] += f"M{prize * _CELL} {side - bid * _CELL + _CELL // 2}h{_CELL}"
    shapes += [
        f'<path d="{path}" stroke-width="{_CELL}" opacity="{opacity}"/>'
        for opacity, path in squares.items()
    ]
    for card in range(1, cards + 1, 3 if cards > 7 else 1):
        shapes.append(f'<text x="{card * _CELL + 5}" y="{side + 8}">{RANKS[card]}</text>')
        shapes.append(f'<text x="4" y="{side - card * _CELL + 8}">{RANKS[card]}</text>')
    box = f"0 0 {side + _CELL} {side + _CELL}"
    return f'<svg viewBox="{box}" role="img" aria-label="Bids by prize">{"".join(shapes)}</svg>'


def _faults(standings: Standings) -> str:
    items = [
        f"<b>{_name(each.bot)}</b>, {each.kind} &times; {each.count:,}: "
        + html_text(without_folders(each.message))
        for each in standings.faults
    ]
    effect = "it loses its last matchup" if standings.bracket else "none of its contests count"
    items += [
        f"<b>{_name(each.bot)}</b> is disqualified for {each.reason}; {effect}."
        for each in standings.disqualified
    ]
    items += [
        f"<b>{_name(each.bot)}</b> was skipped: {html_text(without_folders(each.reason))}"
        for each in standings.skipped
    ]
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>" if items else "<p>None.</p>"


def _bot_numbers(standings: Standings) -> dict[str, int]:
    """Number the bots in the order of the standings, then any others in the bracket."""
    names = [row.name for row in standings.standings]
    names += [name for ties in standings.bracket or [] for tie in ties for name in tie.players]
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _short_names(standings: Standings) -> dict[str, str]:
    names = sorted(_bot_numbers(standings))  # if they get numbers, those must not be the ranks
    return dict(zip(names, short_names(names, _NAME_WIDTH), strict=True))


def _viewer_data(standings: Standings, setup: Setup, contests: Sequence[SampledContest]) -> str:
    """Return JSON that is safe inside a <script> element, since it has no `<`."""
    numbers, short = _bot_numbers(standings), _short_names(standings)
    data = {
        "names": [short[name] for name in numbers],
        "carries": setup.rules.ties == "carry",
        "ranks": RANKS[: setup.rules.cards + 1],
        "target": setup.target,
        "contests": [_contest_data(contest, numbers) for contest in contests],
    }
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _contest_data(contest: SampledContest, numbers: dict[str, int]) -> dict[str, Any]:
    result, seat_of = contest.result, contest.result.players.index
    return {
        "number": contest.number,
        "players": [numbers[name] for name in result.players],
        "totals": result.totals,
        "winners": [seat_of(name) for name in result.winners],
        "faults": [
            {"seat": seat_of(fault.bot), "kind": fault.kind, "game": fault.game, "turn": fault.turn}
            for fault in result.faults
        ],
        "skipped": contest.games_played - len(contest.games),
        "games": [list(game) for game in contest.games],
    }
