"""Formats bots' timings. These vary from run to run, so they are not part of the standings."""

import csv
import io
from collections.abc import Mapping

from gops.display.text import csv_text, short_names, wrapped
from gops.hosting.limits import Timing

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
