"""One level of a solved table on disk: a header, the data, and a CRC-32 for each block of that.

Every read verifies the blocks that it touches. So a damaged value is never used, and there is no
need to load the whole table.
"""

import os
import struct
import weakref
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from gops.errors import GopsError
from gops.game.rules import KING, CardSet, Rules
from gops.solver.patterns import Level
from gops.solver.position import Goal

FORMAT_VERSION = 1
_MAGIC: dict[Goal, bytes] = {"points": b"GOPSTABL", "win": b"GOPSWINS"}
_HEADER = struct.Struct("<8sHBB8s12x")
_CHECKSUM = struct.Struct("<I")
_BLOCK = 4096
_VERIFY_ON_OPEN_BYTES = 4 << 20  # a larger file is verified block by block, as it is read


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
        checksums, pending = bytearray(), b""
        try:
            with partial_file.open("wb") as file:
                file.write(self.header)
                for chunk in chunks:
                    file.write(chunk)
                    pending += chunk
                    whole = len(pending) - len(pending) % _BLOCK
                    for start in range(0, whole, _BLOCK):
                        block = pending[start : start + _BLOCK]
                        checksums += self._checksum(len(checksums) // _CHECKSUM.size, block)
                    pending = pending[whole:]
                self.data_bytes = file.tell() - self.data_offset
                if pending:
                    checksums += self._checksum(len(checksums) // _CHECKSUM.size, pending)
                file.write(checksums)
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

    def _checksum(self, number: int, block: bytes) -> bytes:
        # Including the header and the number also catches a valid block in the wrong place.
        return _CHECKSUM.pack(zlib.crc32(block, zlib.crc32(self.header, number)))

    def _error(self, problem: str) -> TableError:
        command = solve_command(self.level.rules, self.goal)
        return TableError(f"{self.path} {problem}; run `{command}` to repair the solution")
