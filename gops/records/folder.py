"""A tournament's --out folder: its lock, its record and its result files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gops.errors import GopsError, InputError, patiently
from gops.home import RESULTS, TOURNAMENT_RECORD
from gops.records.format import json_line, write_atomically
from gops.records.reader import Record

_HEADER_START = json_line({"format": "gops"})[:-2]


class FolderInUseError(InputError):
    """The folder holds an earlier run, and resuming was not requested."""


class WriteError(GopsError):
    """A write failed, as on a full disk. The run can be resumed from what was written."""


class ResultsFolder:
    """Locks the folder for one run. `earlier` is the record to resume, if there is one."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path, self.record_path = path, path / TOURNAMENT_RECORD
        if path.exists() and not path.is_dir():
            raise InputError(
                f"{path} is a file, but the results need a folder; choose another name"
            )
        path.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(path / ".lock", timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise GopsError(
                f"another run is writing to {path}; wait for it to end, or choose another folder"
            ) from None
        try:
            self.earlier = self._earlier_record(resume)
        except BaseException:
            self.close()
            raise

    def _earlier_record(self, resume: bool) -> Record | None:
        existing = [name for name in (TOURNAMENT_RECORD, *RESULTS) if (self.path / name).exists()]
        if existing and not (resume and TOURNAMENT_RECORD in existing):
            raise FolderInUseError(f"{self.path} holds an earlier run ({existing[0]})")
        if not existing:
            return None
        with self.record_path.open("rb") as file:
            first = file.readline()
        if not first.endswith(b"\n") and _HEADER_START.startswith(first[: len(_HEADER_START)]):
            return None  # the file ends inside its header, so it holds no contest
        return Record(self.record_path)

    @contextmanager
    def writing(self, name: str = TOURNAMENT_RECORD) -> Iterator[None]:
        """Turn an OSError into a WriteError that names the file."""
        try:
            yield
        except OSError as error:
            raise WriteError(f"cannot write {self.path / name}: {error.strerror}.") from None

    def new_record(self, header: dict[str, Any]) -> Record:
        with self.writing():
            write_atomically(self.record_path, json_line(header))
        return Record(self.record_path)

    def write_lines(self, lines: bytes, at: int) -> None:
        """Replace the record from this byte on. Any results are deleted, as they no longer fit."""

        def write() -> None:
            with self.record_path.open("ab") as file:
                for name in RESULTS:
                    (self.path / name).unlink(missing_ok=True)
                file.truncate(at)
                file.write(lines)

        with self.writing():
            patiently(write)

    def write_result(self, name: str, text: str) -> None:
        with self.writing(name):
            write_atomically(self.path / name, text.encode(errors="backslashreplace"))

    def close(self) -> None:
        self._lock.release()
