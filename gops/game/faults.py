"""What a bot did wrong, described in one line that points at its author's own code."""

import dis
import linecache
import os
import re
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from traceback import walk_tb
from types import CodeType
from typing import Literal, NamedTuple, TypeAlias

from gops.errors import GopsError
from gops.game.rules import Card, whole_number

Kind: TypeAlias = Literal["error", "illegal", "timeout", "crash"]

STRIKE_KINDS = ("timeout", "crash")
MAX_STRIKES = 3
OUT_OF_MEMORY = "ran out of memory"
PRIVATE_PACKAGE = "_gops_bot"
"""Stands for a bot's folder in `from . import helper`."""
AS_SCRIPT = "__mp_main__"
"""The module name of a bot whose file cannot be imported by its own name."""
COPIES_PREFIX = "gops-copies-"
"""Starts the name of a temporary folder that holds working copies of bots' files."""

_MAX_MESSAGE, _MAX_TRACEBACK_LINES = 400, 12
# Addresses and private module names differ from run to run, and results must not.
_UNREPEATABLE = re.compile(rf" at 0x[0-9a-fA-F]+|{PRIVATE_PACKAGE}\.")
_WORKING_COPY = re.compile(rf"""[^\s'"]*{COPIES_PREFIX}\w+([/\\]+\w{{8}}\b)?""")
_SHORT_REPR = reprlib.Repr()
_SHORT_REPR.maxother = _MAX_MESSAGE  # a cut within an address would hide it from the pattern


class Fault(NamedTuple):
    """Why a bot forfeited, and when. Games and turns count from 1."""

    bot: str
    kind: Kind
    message: str
    game: int
    turn: int

    @property
    def text(self) -> str:
        when = f"turn {self.turn} of game {self.game}" if self.game > 1 else f"turn {self.turn}"
        return f"{self.bot} forfeits on {when} ({self.kind}): {self.message}"


class Forfeit(Exception):
    """A fault whose message is ready to be shown. A record does not store its traceback."""

    def __init__(self, kind: Kind, message: str, traceback: str = "") -> None:
        super().__init__(kind, message)
        self.kind, self.message, self.traceback = kind, message, traceback


class SourceMap(NamedTuple):
    """Where a bot's own code is, for turning an exception into a message about that code."""

    files: dict[str, str]
    """The real path of each of its files, and how to show it."""
    entry: tuple[str, int] = ("", 0)
    """The file and line to show when no frame of the traceback is the bot's own."""
    bid_code: CodeType | None = None
    """The code of its `bid` function, to find the line of an illegal bid."""

    def locate(self, frames: Iterable[tuple[str, int]], text: str) -> str:
        """Put the innermost of the bot's own frames in front of `text`.

        Absolute paths are replaced, so that the message is the same on every machine.
        """
        for path, shown in self.files.items():
            folder, shown_folder = os.path.dirname(path), shown[: shown.rfind("/") + 1]
            text = text.replace(folder + os.sep, shown_folder)
            if folder and folder in text:
                bare = re.split(rf"{re.escape(folder)}(?![\w-])", text)
                text = (shown_folder.rstrip("/") or ".").join(bare)
        stem = os.path.splitext(os.path.basename(self.entry[0]))[0].replace(".", "_")
        text = text.replace(f"{AS_SCRIPT}.", f"{stem}.")
        text = _WORKING_COPY.sub("<copy>", text[: 2 * _MAX_MESSAGE])
        text = " ".join(_UNREPEATABLE.sub("", text).split())
        if len(text) > _MAX_MESSAGE:
            text = text[:_MAX_MESSAGE] + "..."
        for path, line in reversed([self.entry, *frames]):
            if path in self.files:
                return f"{self.files[path]}{f':{line}' if line else ''}: {text}"
        return text

    def to_forfeit(self, error: BaseException) -> Forfeit:
        if isinstance(error, Forfeit):
            return error
        frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
        detail = ""
        if isinstance(error, MemoryError):
            return Forfeit("crash", self.locate(frames, OUT_OF_MEMORY))
        if isinstance(error, SyntaxError) and error.filename in self.files:
            frames.append((str(error.filename), error.lineno or 0))
            detail = error.msg
        elif not (isinstance(error, SystemExit) and isinstance(error.code, bool)):
            with suppress(Exception):  # even __str__ is the bot's code
                detail = str(error)
        if not isinstance(error, GopsError):
            detail = f"{type(error).__name__}: {detail}".strip(": ")
        return Forfeit("error", self.locate(frames, detail), self.traceback(frames))

    def traceback(self, frames: Iterable[tuple[str, int]]) -> str:
        """List the calls in the bot's own files, outermost first, each with its line of code."""
        lines = []
        for (path, line), calls in groupby(frame for frame in frames if frame[0] in self.files):
            code, count = linecache.getline(path, line).strip()[:120], len(list(calls))
            times = f" ({count} times)" if count > 1 else ""
            lines.append(f"  {self.files[path]}:{line}: {code}{times}")
        if len(lines) > _MAX_TRACEBACK_LINES:
            lines[2 : -_MAX_TRACEBACK_LINES + 3] = ["  ..."]
        return "\n".join(["The calls that led there, most recent last:", *lines]) if lines else ""

    def legal_card(self, bid: object, hand: tuple[Card, ...]) -> Card:
        """Return the bid as a plain int, or raise Forfeit."""
        card = whole_number(bid)
        if card is not None and card in hand:
            return card
        shown = "a huge number" if card and card.bit_length() > 64 else _SHORT_REPR.repr(bid)
        why = "a whole number" if card is None else f"in its hand {hand}"
        frames = [(self.entry[0], _only_return_line(self.bid_code) or self.entry[1])]
        raise Forfeit("illegal", self.locate(frames, f"bid returned {shown}, which is not {why}"))


NO_SOURCE = SourceMap({})


def _only_return_line(code: CodeType | None) -> int | None:
    """Return the line of a function's `return`, if it has only one."""
    instructions = dis.get_instructions(code) if code else ()
    lines = {
        each.positions.lineno
        for each in instructions
        if each.opname.startswith("RETURN_") and each.positions
    }
    return lines.pop() if len(lines) == 1 else None
