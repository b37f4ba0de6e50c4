"""What a bot is allowed, wherever it plays, and how much time it took."""

import math
from itertools import chain
from typing import NamedTuple

MIN_SECONDS, MAX_SECONDS = 0.001, 86400
MIN_MEMORY_MB, MAX_MEMORY_MB = 50, 1 << 24

MEMORY_GRACE = 16 << 20
"""How many bytes past its cap a bot may go until the next game starts.

What a process holds varies a little from run to run. Judging a slow leak only between games keeps
that from moving the fault.
"""


class Limits(NamedTuple):
    bid_seconds: float = 1.0
    load_seconds: float = 10.0
    memory_mb: int = 2048
    """0 means no cap."""
    game_seconds: float = math.inf

    @property
    def memory_bytes(self) -> float:
        return self.memory_mb << 20 or math.inf


UNLIMITED = Limits(math.inf, math.inf, 0)


class Timing(NamedTuple):
    """Of the bids that were timed, by the clock on the wall."""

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
        self._games = [self.game]

    def new_game(self) -> list[float]:
        self.game = []
        self._games.append(self.game)
        return self.game

    @property
    def timing(self) -> Timing:
        bids = list(chain.from_iterable(self._games))
        return Timing(len(bids), sum(bids), max(bids, default=0.0))
