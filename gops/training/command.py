"""What the training commands share: their options, and the writing of networks."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gops.errors import GopsError
from gops.solver.win_model import FORMAT_VERSION, UNIT, Array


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


def add_number(
    parser: ArgumentParser, flag: str, default: int, meaning: str, kind: Any = positive_int
) -> None:
    meaning += " (default: %(default)s)"
    parser.add_argument(flag, type=kind, default=default, metavar="N", help=meaning)


def write_layers(path: Path, networks: Mapping[str, Sequence[Array]]) -> None:
    """Round the weights to 16-bit integers, and write the file that `read_layers` reads."""
    arrays: dict[str, Any] = {"version": FORMAT_VERSION}
    for name, layers in networks.items():
        for depth, layer in enumerate(layers):
            units = np.rint(layer / UNIT)
            if not np.abs(units).max() < 2**15:
                raise GopsError(f"a weight of the {name} network is too large to store")
            arrays[f"{name}-{depth}"] = units.astype("<i2")
    with path.open("wb") as file:  # given a path, NumPy would add ".npz" to it
        np.savez_compressed(file, **arrays)


@contextmanager
def reporting(out: Path) -> Iterator[None]:
    """Report the file that the block wrote, or exit with the message of its error."""
    try:
        yield
    except GopsError as error:
        raise SystemExit(str(error)) from None
    print(f"Wrote {out}: {out.stat().st_size:,} bytes")
