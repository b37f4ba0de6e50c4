"""Reads back an unfinished record's valid contests in schedule order, and fills in the gaps."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO, TypeAlias

from gops.errors import InputError
from gops.game.contest import Result
from gops.records.format import temp_path_for
from gops.records.reader import DamagedContestError, Record

ContestKey: TypeAlias = tuple[tuple[str, ...], int]
"""A contest's players and seed, which are unique within a tournament."""


class RecordRecovery:
    """Call `take` for each contest in schedule order, and `put` for each one that was missing.

    Lines are read in sequence until one is damaged or out of place. The rest of the file is then
    indexed, and the repaired record is built in a temporary file. The record is not changed until
    `finish`, so an interruption loses nothing.

    `belongs` says whether a contest is in this tournament. `dropped` is called with a message for
    each line that is discarded.
    """

    def __init__(
        self, record: Record, belongs: Callable[[ContestKey], bool], dropped: Callable[[str], None]
    ) -> None:
        self._record, self._belongs, self._on_drop = record, belongs, dropped
        self._files = ExitStack()
        self._file = self._files.enter_context(record.path.open("rb"))
        self._header = self._file.readline()
        self._valid_bytes, self._number = len(self._header), 0
        self._size = os.fstat(self._file.fileno()).st_size
        self._index: dict[int, tuple[int, int]] | None = None
        """The number and offset of each valid line after the first bad one, by its key's hash."""
        self._temp_file: IO[bytes] | None = None
        self._added: list[bytes] = []

    @property
    def exhausted(self) -> bool:
        """Whether every valid line has been taken."""
        return self._valid_bytes == self._size if self._index is None else not self._index

    def take(self, key: ContestKey) -> Result | None:
        """Return the recorded contest with this key, or None if it must be played again."""
        if self._index is None:
            line = self._file.readline()
            result = self._try_parse(self._number + 1, line)
            if result and (result.players, result.seed) == key and line.endswith(b"\n"):
                self._valid_bytes, self._number = self._valid_bytes + len(line), self._number + 1
                return result
            self._index_remaining_lines()
        assert self._index is not None
        if not (found := self._index.pop(hash(key), None)):
            return None
        number, offset = found
        self._file.seek(offset)
        line = self._file.readline()
        self.put(line.rstrip(b"\n") + b"\n")
        return self._record.parse(number, line)

    def put(self, line: bytes) -> None:
        if self._temp_file:
            self._temp_file.write(line)
        else:
            self._added.append(line)

    def finish(self) -> None:
        """Rewrite the record to hold exactly the lines that were taken and put."""
        if self._index is None:
            self._index_remaining_lines()
        for number, _ in (self._index or {}).values():
            self._drop(number, "is repeated or out of place")
        self._file.close()
        if self._temp_file:
            self._temp_file.flush()
            os.fsync(self._temp_file.fileno())
            self._temp_file.close()
            temp_path_for(self._record.path).replace(self._record.path)
        elif self._added or self._valid_bytes < self._size or not self._header.endswith(b"\n"):
            os.truncate(self._record.path, self._valid_bytes)
            with self._record.path.open("ab") as file:
                file.writelines([b"" if self._header.endswith(b"\n") else b"\n", *self._added])

    def close(self) -> None:
        self._files.close()

    def _try_parse(self, number: int, line: bytes) -> Result | None:
        try:
            return self._record.parse(number, line)
        except DamagedContestError:
            return None

    def _drop(self, number: int, reason: str) -> None:
        self._on_drop(f"{self._record.path}:{number + 1}: this contest {reason}")

    def _index_remaining_lines(self) -> None:
        self._index, offset = {}, self._file.seek(self._valid_bytes)
        foreign = []
        for number, line in enumerate(self._file, self._number + 1):
            result = self._try_parse(number, line)
            if result and self._belongs(key := (result.players, result.seed)):
                self._index.setdefault(hash(key), (number, offset))
            elif result:
                foreign.append(number)
            elif line.endswith(b"\n"):  # a killed run normally leaves half a last line
                self._drop(number, "is damaged")
            offset += len(line)
        if len(foreign) > self._number + len(self._index):
            raise InputError(
                f"{self._record.path}:1: the header is damaged: it does not match most of the "
                "contests; restore line 1 from a copy of the file, or play again into a new folder"
            )
        for number in foreign:
            self._drop(number, "does not belong to this tournament")
        if self._index:
            path = temp_path_for(self._record.path)
            self._files.callback(path.unlink, missing_ok=True)
            self._temp_file = self._files.enter_context(path.open("wb"))
            self._file.seek(0)
            while left := self._valid_bytes - self._file.tell():
                self._temp_file.write(self._file.read(min(left, 1 << 20)))
