"""Formats bots' timings. These vary from run to run, so they are not part of the standings."""

import csv
import io
from collections.abc import Mapping

from gops.display.text import csv_text, listed, short_names, shortened, wrapped
from gops.hosting.timing import Timing
from gops.tournament.forecast import Forecast

_MAX_BOTS_LISTED = 100


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"


def bid_time(seconds: float) -> str:
    if seconds >= 0.1:
        return f"{seconds:.2f} s"
    return f"{1000 * seconds:.{1 if seconds >= 0.001 else 3}f} ms"


def forecast_text(forecast: Forecast) -> str:
    how_long = "at least" if forecast.is_partial else "about"
    text = f"This run will take {how_long} {duration(forecast.seconds_left)} more."
    if not forecast.slowest:
        return text
    bots = [
        f"{shortened(name, 40)} takes {share:.0%} ({bid_time(seconds)} a bid)"
        for name, seconds, share in forecast.slowest
    ]
    text += f" Of that time, {listed(bots)}."
    if forecast.slowest[0][1] > 0.01:
        text += " To shorten it, play fewer games, or set `game_seconds` under `limits`."
    return text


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
