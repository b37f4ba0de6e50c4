"""The limits on a bot. The YAML file, records and saved games all take their keys from `Limits`."""

import math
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
    """`watchdog.py` enforces these from outside a process, and `memory.py` helps from inside."""

    bid_seconds: float = 1.0
    load_seconds: float = 10.0
    memory_mb: float = 2048
    game_seconds: float = math.inf

    def max_bytes(self, game_starts: bool = False) -> float:
        return self.memory_mb * 2**20 + (0 if game_starts else MEMORY_GRACE)


UNLIMITED = Limits(*[math.inf] * len(Limits._fields))
