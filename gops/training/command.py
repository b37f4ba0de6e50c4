"""The command-line handling that the training commands share."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gops.errors import GopsError


def make_parser(description: str | None, shipped: Path) -> ArgumentParser:
    """Return a parser with the `--out` option, which defaults to the shipped file."""
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "--out",
        type=writable_file,
        default=str(shipped),
        metavar="FILE",
        help=f"where to write (default: replace the {shipped.name} that gops plays with)",
    )
    return parser


def writable_file(text: str) -> Path:
    """Check the path at the start, so that a long run is not lost at its end."""
    path = Path(text)
    if path.is_dir():
        raise ArgumentTypeError(f"{path} is a folder; name a file")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"the folder {path.parent} does not exist; create it first")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ArgumentTypeError(f"{path} cannot be written; choose another place")
    return path


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def positive_number(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"must be a number above 0, not {text!r}")


@contextmanager
def reporting(out: Path) -> Iterator[None]:
    """Report the file that the block wrote, or exit with the message of its error."""
    try:
        yield
    except GopsError as error:
        raise SystemExit(str(error)) from None
    print(f"Wrote {out}: {out.stat().st_size:,} bytes")
