"""A solved table on disk: a folder for each variant, with a file for each level.

A file has a header, the data, and a CRC-32 for each block of that. Every read verifies the blocks
that it touches. So a damaged value is never used, and there is no need to load the whole table.
"""

import os
import struct
import weakref
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import ClassVar

from gops.errors import GopsError
from gops.game.rules import KING, CardSet, Rules
from gops.solver.patterns import (
    SET_NUMBER,
    SLOTS_PER_POINT,
    ImpossiblePositionError,
    Level,
    locate,
    slot_of,
)
from gops.solver.position import Goal, Position, points_payoffs
from gops.solver.win_values import win_payoffs

FORMAT_VERSION = 1
_MAGIC: dict[Goal, bytes] = {"points": b"GOPSTABL", "win": b"GOPSWINS"}
_HEADER = struct.Struct("<8sHBB8s12x")
_CHECKSUM = struct.Struct("<I")
_BLOCK = 4096
_VERIFY_ON_OPEN_BYTES = 4 << 20  # a larger file is verified block by block, as it is read
_MAX_FLOAT_VALUES = 8_000_000
_STEPS_PER_POINT = 360  # the finest scale at which a margin of 91 fits in 16 bits
SURE_WIN = 32767
"""The stored value of a sure win. A draw is 0, and a sure loss is -SURE_WIN."""

_START, _VALUE = struct.Struct("<q"), struct.Struct("<h")
_PADDING = bytes(64)  # the kernel reads whole vectors, which overrun the last record


class TableError(GopsError):
    """A file of the table is missing, damaged, or not what its name says."""


def solve_command(rules: Rules, goal: Goal) -> str:
    words = ["gops solve"]
    if goal == "win":
        words.append("--goal win")
    if rules.cards != KING:
        words.append(f"--cards {rules.cards}")
    if rules.ties == "discard":
        words.append("--ties discard")
    return " ".join(words)


class LevelFile:
    """Writes, reads and verifies the bytes. Each goal's subclass interprets them."""

    goal: ClassVar[Goal]
    data_offset = _HEADER.size
    data_bytes: int
    """For a table for the win, this is an estimate until the file is opened."""

    def __init__(self, tables: Path, rules: Rules, size: int) -> None:
        self.level = Level(rules, size)
        suffix = "" if self.goal == "points" else f"-{self.goal}"
        self.path = tables / f"{rules.ties}-{rules.cards}{suffix}" / f"level-{size:02}.bin"
        self.header = _HEADER.pack(
            _MAGIC[self.goal], FORMAT_VERSION, rules.cards, size, rules.ties.encode()
        )

    @property
    def file_bytes(self) -> int:
        return self.data_offset + self.data_bytes + -(-self.data_bytes // _BLOCK) * _CHECKSUM.size

    def value(self, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int, lead: int) -> float:
        """Return my value under best play, before the next prize is turned up."""
        raise NotImplementedError

    def write(self, chunks: Iterable[bytes]) -> None:
        """Save the level atomically."""
        partial_file = self.path.with_suffix(".part")
        checksums, pending = list[bytes](), bytearray()
        try:
            with partial_file.open("wb") as file:
                file.write(self.header)
                for chunk in chunks:
                    file.write(chunk)
                    pending += chunk
                    while len(pending) >= _BLOCK:
                        checksums.append(self._checksum(len(checksums), pending[:_BLOCK]))
                        del pending[:_BLOCK]
                self.data_bytes = file.tell() - self.data_offset
                if pending:
                    checksums.append(self._checksum(len(checksums), pending))
                file.writelines(checksums)
                file.flush()
                os.fsync(file.fileno())
            partial_file.replace(self.path)
        finally:
            partial_file.unlink(missing_ok=True)

    def open(self) -> None:
        """Open the file. Verify its header and its last block, or all of it if it is small."""
        try:
            self._file = self.path.open("rb", buffering=0)
        except OSError as error:
            raise self._error(f"cannot be read ({error.strerror})") from None
        self.close = weakref.finalize(self, self._file.close)
        try:
            if self._file.read(_HEADER.size) != self.header:
                raise self._error("is the wrong file, or is from another version of gops")
            length = self._file.seek(0, os.SEEK_END)
            blocks = -(-(length - self.data_offset) // (_BLOCK + _CHECKSUM.size))
            self.data_bytes = length - self.data_offset - blocks * _CHECKSUM.size
            if self.data_bytes <= 0 or length != self.file_bytes:
                raise self._error("is damaged")
            self._block(blocks - 1)  # this fails if the file was truncated or extended
            if length <= _VERIFY_ON_OPEN_BYTES:
                self.verify()
        except TableError:
            self.close()
            raise

    def verify(self) -> None:
        for start in range(0, self.data_bytes, _BLOCK):
            self._block(start // _BLOCK)

    def read(self, start: int, count: int) -> bytes:
        first, skipped = divmod(start, _BLOCK)
        numbers = range(first, -(-(start + count) // _BLOCK))
        return b"".join(map(self._block, numbers))[skipped : skipped + count]

    def _block(self, number: int) -> bytes:
        self._file.seek(self.data_offset + number * _BLOCK)
        block = self._file.read(min(_BLOCK, self.data_bytes - number * _BLOCK))
        self._file.seek(self.data_offset + self.data_bytes + number * _CHECKSUM.size)
        if self._file.read(_CHECKSUM.size) != self._checksum(number, block):
            raise self._error("is damaged")
        return block

    def _checksum(self, number: int, block: bytes | bytearray) -> bytes:
        # Including the header and the number also catches a valid block in the wrong place.
        return _CHECKSUM.pack(zlib.crc32(block, zlib.crc32(self.header, number)))

    def _error(self, problem: str) -> TableError:
        command = solve_command(self.level.rules, self.goal)
        return TableError(f"{self.path} {problem}; run `{command}` to repair the solution")


class WinFile(LevelFile):
    """One level's edges. `patterns` explains lines and slots.

    A level's data has three parts: a *record* for each pattern, some padding, and an index that
    gives the start of each record.

    A record starts with a two-byte header for each entry of the pattern's Row. The first byte is
    the first stored slot of that entry's line, and the second byte is the number of stored slots.
    Earlier slots are sure losses, and later slots are sure wins. The stored values of all the lines
    follow the headers. The value in a slot that no game reaches has no meaning.
    """

    goal = "win"

    def __init__(self, tables: Path, rules: Rules, size: int) -> None:
        super().__init__(tables, rules, size)
        # This is slightly above the measured mean for decks of 8 to 13 cards.
        typical_slots = (1 + rules.cards**3 // 110) * SLOTS_PER_POINT[rules.ties]
        self.data_bytes = self.level.value_count * (1 + typical_slots) * _VALUE.size

    @property
    def index_start(self) -> int:
        return self.data_bytes - self.level.first_patterns[-1] * _START.size

    def write(self, chunks: Iterable[bytes]) -> None:
        """Save the level, given each pattern's record."""
        super().write(_with_index(chunks))

    def value(self, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int, lead: int) -> float:
        length, number, sign = locate(mine, yours, SET_NUMBER)
        slot = slot_of(self.level.rules, mine | yours, prizes, pot, sign * lead)
        if slot is None:
            raise ImpossiblePositionError(f"no game has a lead of {lead} in this position")
        row, pattern = self.level.row(length), self.level.first_patterns[length] + number
        (record,) = _START.unpack(self.read(self.index_start + pattern * _START.size, _START.size))
        headers = self.read(record, 2 * row.place(prizes, pot) + 2)
        first, count = headers[-2:]
        if slot < first:
            value = -SURE_WIN
        elif slot >= first + count:
            value = SURE_WIN
        else:
            place = row.width + sum(headers[1:-2:2]) + slot - first
            (value,) = _VALUE.unpack(self.read(record + place * _VALUE.size, _VALUE.size))
        return sign * value / SURE_WIN


def _with_index(records: Iterable[bytes]) -> Iterator[bytes]:
    index, start = bytearray(), 0
    for record in records:
        index += _START.pack(start)
        start += len(record)
        yield record
    yield _PADDING + index


class PointsFile(LevelFile):
    """One level's margins. Small levels are float32, and large ones 16-bit fixed point."""

    goal = "points"

    def __init__(self, tables: Path, rules: Rules, size: int) -> None:
        super().__init__(tables, rules, size)
        self.fixed_point = self.level.value_count > _MAX_FLOAT_VALUES
        self.item = struct.Struct("<h" if self.fixed_point else "<f")
        self.unit = 1 / _STEPS_PER_POINT if self.fixed_point else 1.0
        self.data_bytes = self.level.value_count * self.item.size

    def value(self, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int, lead: int) -> float:
        place, sign = self.level.place(mine, yours, prizes, pot)
        stored: float = self.item.unpack(self.read(place * self.item.size, self.item.size))[0]
        return sign * stored * self.unit


FILES: dict[Goal, type[LevelFile]] = {"points": PointsFile, "win": WinFile}


class Table:
    """The values of every position of one deck."""

    def __init__(self, tables: Path, rules: Rules, goal: Goal = "points") -> None:
        self.rules, self._goal = rules, goal
        self.files = [FILES[goal](tables, rules, size) for size in rules.suit]
        for file in self.files:
            file.open()

    def value(
        self, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int, lead: int = 0
    ) -> float:
        return self.files[prizes.bit_count() - 1].value(mine, yours, prizes, pot, lead)

    def payoffs(self, position: Position) -> list[list[float]]:
        if self._goal == "win":
            return win_payoffs(self.value, position)
        return points_payoffs(self.value, position)


def is_solved(tables: Path, rules: Rules, goal: Goal) -> bool:
    return FILES[goal](tables, rules, rules.cards).path.exists()


def solved_decks(tables: Path, rules: Rules, goal: Goal) -> list[Rules]:
    """List the finished tables that cover these rules, smallest first."""
    # A larger deck has every position of a smaller one, but not at the same leads.
    largest = KING if goal == "points" else rules.cards
    decks = [Rules(cards, rules.ties) for cards in range(rules.cards, largest + 1)]
    return [deck for deck in decks if is_solved(tables, deck, goal)]


def find_table(tables: Path, rules: Rules, goal: Goal = "points") -> Table | None:
    """Open the smallest intact table that covers the rules. Raise if all of them are damaged."""
    damage = None
    for deck in solved_decks(tables, rules, goal):
        try:
            return Table(tables, deck, goal)
        except TableError as error:
            damage = damage or error
    if damage:
        raise damage
    return None
