"""Console helpers that several commands share."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gops.display.text import printable


def prepare_streams() -> None:
    """Make sure that the standard streams exist, and never raise an encoding error."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 (for the program's life)
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace" if mode == "r" else "backslashreplace")


def print_stderr(message: str) -> None:
    print(printable(message), file=sys.stderr)


def pause(seconds: float) -> None:
    """Flush the output and wait, for --pace."""
    if seconds > 0:
        sys.stdout.flush()
        time.sleep(seconds)


@contextmanager
def progress_bar(label: str, total: float, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Show progress and the time left, if standard error is a terminal. Yield `advance`."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich import progress  # slow to import, and `gops play` does not need it
    from rich.console import Console

    columns = (
        label,
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=total, completed=done)  # type: ignore[arg-type]
        yield lambda amount: bar.advance(task, amount)
