"""The limits on a bot, the time that it has used, and its own check on its memory.

The watchdog polls from outside, so it may or may not see a short peak of memory. The check from
inside always sees it, which makes the fault repeatable.
"""

import math
import re
import sys
from contextlib import suppress
from typing import NamedTuple

MIN_SECONDS, MAX_SECONDS = 0.001, 86400
MIN_MEMORY_MB, MAX_MEMORY_MB = 50, 1 << 24

WHOLE_NUMBER_RANGES = {"memory_mb": (MIN_MEMORY_MB, MAX_MEMORY_MB)}
"""The limits that are whole numbers. All others are in seconds."""

MEMORY_GRACE = 16 << 20
"""How many bytes past its cap a bot may go until the next game starts.

A process's size varies a little from run to run. Judging a slow leak only between games keeps that
variation from moving the fault to another turn.
"""


class Limits(NamedTuple):
    """`watchdog.py` enforces these from outside a process."""

    bid_seconds: float = 1.0
    load_seconds: float = 10.0
    memory_mb: float = 2048
    game_seconds: float = math.inf

    def max_bytes(self, game_starts: bool = False) -> float:
        return self.memory_mb * 2**20 + (0 if game_starts else MEMORY_GRACE)


UNLIMITED = Limits(*[math.inf] * len(Limits._fields))


class Timing(NamedTuple):
    bids: int = 0
    seconds: float = 0.0
    slowest: float = 0.0

    @property
    def mean(self) -> float:
        return self.seconds / max(self.bids, 1)

    def plus(self, other: "Timing") -> "Timing":
        slowest = max(self.slowest, other.slowest)
        return Timing(self.bids + other.bids, self.seconds + other.seconds, slowest)


class Timer:
    """Append the seconds of each bid to `game`."""

    def __init__(self) -> None:
        self.game: list[float] = []
        self._earlier = Timing()

    def new_game(self) -> list[float]:
        self._earlier, self.game = self.timing, []
        return self.game

    @property
    def timing(self) -> Timing:
        return self._earlier.plus(Timing(len(self.game), sum(self.game), max(self.game, default=0)))


if sys.platform != "win32":
    from resource import RLIMIT_DATA, RUSAGE_SELF, getrlimit, getrusage, setrlimit

_RESERVED_MB = 512  # libraries reserve memory that they never touch
_BYTES_PER_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


def refuse_huge_allocations(limits: Limits) -> None:
    """Make allocations far past the cap fail. Only Linux can."""
    if sys.platform == "linux" and limits.memory_mb < math.inf:
        soft, hard = int(limits.memory_mb + _RESERVED_MB) << 20, getrlimit(RLIMIT_DATA)[1]
        with suppress(ValueError):  # a lower limit is already in force
            setrlimit(RLIMIT_DATA, (soft, hard))


class MemoryGauge:
    """Measures the process's private memory, which leaves out the code of its libraries."""

    def __init__(self) -> None:
        self._inherited_peak = _peak_bytes()  # a new process starts with its parent's peak

    def exceeds(self, limits: Limits, game_starts: bool) -> bool:
        peak, max_now, max_peak = _peak_bytes(), limits.max_bytes(game_starts), limits.max_bytes()
        if peak <= max_now:
            return False
        private, mapped = _current_bytes()
        return private > max_now or (peak > self._inherited_peak and peak - mapped > max_peak)


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return 0  # only the watchdog checks memory there
    else:
        return getrusage(RUSAGE_SELF).ru_maxrss * _BYTES_PER_RUSAGE_UNIT


def _current_bytes() -> tuple[int, int]:
    """Return the sizes of private memory and of mapped files. This is exact, but slow."""
    try:
        with open("/proc/self/smaps_rollup", "rb") as file:
            kilobytes = dict(re.findall(rb"(\w+): +(\d+) kB", file.read()))
        private = int(kilobytes[b"Anonymous"]) << 10
        return private, (int(kilobytes[b"Rss"]) << 10) - private
    except (OSError, KeyError):
        return _peak_bytes(), 0
