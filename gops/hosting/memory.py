"""A Python process's check on its own memory.

The watchdog polls from outside, so it may or may not see a short peak. This check always sees it,
which makes the fault repeatable.
"""

import math
import re
import sys
from contextlib import suppress

from gops.hosting.limits import Limits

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

    def exceeds(self, max_now: float, max_peak: float) -> bool:
        peak = _peak_bytes()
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
