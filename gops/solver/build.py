"""Solves a table one level at a time, on threads. Levels that are intact on disk are kept."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from gops.errors import GopsError
from gops.game.rules import Rules
from gops.solver import points_kernel, win_kernel
from gops.solver.patterns import Level, row_of
from gops.solver.points_kernel import Ints
from gops.solver.position import Goal
from gops.solver.table import FILES, LevelFile, PointsFile, TableError

_GAMES_PER_TASK = 500_000
_BASE_MEMORY, _MEMORY_PER_JOB = 400 << 20, 64 << 20


def game_count(level: Level, length: int) -> int:
    """Count the matrix games of one pattern, at one lead."""
    games = row_of(level.rules.cards, level.size - 1, level.max_ties(length) + 1)
    return games.width - len(games.prize_sets)


def _effort(level: Level, length: int) -> float:
    """Estimate the time that one pattern takes, in no particular unit."""
    return game_count(level, length) * (level.size**3 + 100)


def stored_values(file: PointsFile) -> NDArray[Any]:
    """Memory-map a level's values, in units of `file.unit`. This does not verify checksums."""
    shape = (file.level.value_count,)
    return np.asarray(np.memmap(file.path, file.item.format, "r", file.data_offset, shape))


def _solver(file: LevelFile, lower: Any, length: int) -> Callable[[Ints], list[bytes]]:
    """Return a function from pairs of hands, with patterns of one length, to the bytes to store."""
    level = file.level
    if not isinstance(file, PointsFile):
        records = win_kernel.map_level(lower) if lower else win_kernel.terminal_level(level.rules)
        plan_for_win = win_kernel.make_plan(level, length)
        return lambda hands: win_kernel.solve_patterns(hands, plan_for_win, records)
    plan = points_kernel.make_plan(level, length)
    below, unit = (stored_values(lower), lower.unit) if lower else (np.zeros(0, np.float32), 1.0)
    below.flags.writeable = False  # like a mapped level, so that Numba compiles only once

    def solve(hands: Ints) -> list[bytes]:
        values = points_kernel.solve_patterns(hands, plan, below, unit)
        if file.fixed_point:
            values = np.rint(values / file.unit)
        return [values.astype(file.item.format).tobytes()]

    return solve


class Build:
    """The unsolved levels of one table, with the disk and memory they need. `run` solves them."""

    def __init__(self, tables: Path, rules: Rules, jobs: int, goal: Goal = "points") -> None:
        self._jobs = jobs
        self._files = [FILES[goal](tables, rules, size) for size in rules.suit]
        self.folder = self._files[0].path.parent
        largest = max(file.data_bytes for file in self._files)
        self.memory_bytes = _BASE_MEMORY + jobs * _MEMORY_PER_JOB + largest
        # Opening a damaged file changes its `file_bytes`, so read the sizes first.
        planned_bytes = {file: file.file_bytes for file in self._files}
        self.damaged: list[Path] = []
        self.unsolved = [file for file in self._files if not self._is_intact(file)]
        self.disk_bytes = sum(planned_bytes[file] for file in self.unsolved)
        self.effort = sum(
            file.level.pattern_count(length) * _effort(file.level, length)
            for file in self.unsolved
            for length in file.level.lengths
        )

    def _is_intact(self, file: LevelFile) -> bool:
        if not file.path.exists():
            return False
        try:
            file.open()
            with closing(file):
                file.verify()
        except TableError:
            self.damaged.append(file.path)
            return False
        return True

    def run(self, advance: Callable[[float], None] = lambda effort: None) -> None:
        """Solve the unsolved levels. `advance` is called with the effort of each finished task."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0), ThreadPoolExecutor(self._jobs) as pool:
                for leftover in [*self.damaged, *self.folder.glob("*.part")]:
                    leftover.unlink(missing_ok=True)
                self._check_disk_and_memory()
                for file in self.unsolved:
                    file.write(self._solve_level(file, pool, advance))
        except Timeout:
            raise GopsError(
                f"another `gops solve` is running in {self.folder}; wait for it to finish"
            ) from None

    def _check_disk_and_memory(self) -> None:
        free = shutil.disk_usage(self.folder).free
        if free < self.disk_bytes:
            raise GopsError(
                f"not enough disk space: {self.folder} has {free / 1e6:,.0f} MB free, and solving "
                f"needs {self.disk_bytes / 1e6:,.0f} MB. Free some space, or set GOPS_HOME to a "
                "folder on another disk."
            )
        free = psutil.virtual_memory().available
        if free < self.memory_bytes:
            raise GopsError(
                f"not enough memory: {free / 1e6:,.0f} MB is free, and solving needs "
                f"{self.memory_bytes / 1e6:,.0f} MB. Close other programs, or use --cards to solve "
                "a smaller game."
            )

    def _solve_level(
        self, file: LevelFile, pool: ThreadPoolExecutor, advance: Callable[[float], None]
    ) -> Iterator[bytes]:
        # Read the level below from disk, so that a resumed solve writes the same bytes.
        level = file.level
        lower = self._files[level.size - 2] if level.size > 1 else None
        pending: deque[tuple[Future[list[bytes]], float]] = deque()

        def collect(keep: int) -> Iterator[bytes]:
            while len(pending) > keep:
                task, effort = pending.popleft()
                yield from task.result()
                advance(effort)

        for length in level.lengths:
            solve, hands = _solver(file, lower, length), np.array(level.hands(length))
            step = max(1, _GAMES_PER_TASK // game_count(level, length))
            for start in range(0, len(hands), step):
                chunk = hands[start : start + step]
                pending.append((pool.submit(solve, chunk), len(chunk) * _effort(level, length)))
                yield from collect(keep=3 * self._jobs)
        yield from collect(keep=0)
