"""Holds one process to its limits, from a thread that looks at it every few milliseconds."""

import math
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from gops.game.faults import OUT_OF_MEMORY, Kind
from gops.hosting.background import Background
from gops.hosting.limits import MEMORY_GRACE, UNLIMITED, Limits
from gops.hosting.stopwatch import Stopwatch, is_over

_HOARDER_GRACE = 15.0
_MOST_QUIET_TICKS = 10


class Verdict(NamedTuple):
    kind: Kind
    reason: str
    stuck: bool = False
    """One call took too long, so where the process was is worth knowing."""


def out_of_memory(limits: Limits) -> Verdict:
    cap = f" (the limit is {limits.memory_mb} MB)" if limits.memory_mb else ""
    return Verdict("crash", OUT_OF_MEMORY + cap)


class Watchdog:
    """The process's owner sets `owed` and `game`. On a breach this sets `verdict`, and kills it."""

    def __init__(
        self, pid: int, limits: Limits, has_answered: Callable[[], bool], kill: Callable[[], None]
    ) -> None:
        self.pid, self.limits = pid, limits
        self._has_answered, self._kill = has_answered, kill
        self.owed: list[float] | None = None
        """The seconds allowed for the answer that is awaited. A new list starts a new count."""
        self.game: list[float] | None = None
        """The seconds that each of this game's bids has taken, by the clock on the wall."""
        self.on_overrun: Callable[[], None] = self.ask_where
        self.verdict: Verdict | None = None
        self.ended = False
        self._thread = Background(self._watch)

    def close(self) -> None:
        self._thread.stop()

    def ask_where(self) -> None:
        """Have a Python process write out its stack, which also ends it."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.kill(self.pid, signal.SIGUSR1)
            self.wait_for_end(0.5)

    def wait_for_end(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.002)

    def _watch(self, thread: Background) -> None:
        with suppress(psutil.Error):
            if not self._until_breach(thread):
                return
            if self.verdict and self.verdict.stuck:
                self.on_overrun()
        self.ended = True
        self._kill()  # even if it has died, a child of its own may be holding the pipe open

    def _until_breach(self, thread: Background) -> bool:
        """Return when the process has died or must die, or else with False when it is closed."""
        owed: list[float] | None = None
        watch, game, timed_call, spared_until, quiet_ticks = None, None, None, 0.0, 0
        call_began, game_began = (0.0, 0.0), 0.0
        while thread.rest(tick := self._tick):
            limits, earlier, owed = self.limits, owed, None if self._has_answered() else self.owed
            lasting = owed is not None and owed is earlier and limits != UNLIMITED
            times_games = limits.game_seconds < math.inf
            quiet_ticks += 1
            if not (lasting or times_games or self.verdict or quiet_ticks > _MOST_QUIET_TICKS):
                continue  # it is answering promptly, and a close look costs as much as a game
            process, quiet_ticks = psutil.Process(self.pid), 0
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            watch = watch or Stopwatch(process, tick)
            if game is not self.game:
                game, game_began = self.game, watch.charged
            watch.update(at_work=lasting or (owed is not None and times_games))
            if watch.memory > limits.memory_bytes + MEMORY_GRACE:
                self.verdict = out_of_memory(limits)
                return True
            if owed is not timed_call:
                timed_call, call_began = owed, (watch.elapsed, watch.charged)
            if owed and owed is self.owed and not self.verdict:
                elapsed, charged = watch.elapsed - call_began[0], watch.charged - call_began[1]
                in_game = min(sum(game or ()) + elapsed, watch.charged - game_began)
                if is_over(owed[0], elapsed, charged):
                    self.verdict = Verdict("timeout", f"took more than {owed[0]:g} s", stuck=True)
                    spared_until = time.monotonic() + _HOARDER_GRACE
                elif in_game > limits.game_seconds and game is self.game is not None:
                    reason = f"took more than {limits.game_seconds:g} s in one game"
                    self.verdict = Verdict("timeout", reason)
            # It forfeits either way, but one that is heading for the cap should be told so.
            if self.verdict and not (watch.growing and time.monotonic() < spared_until):
                return True
        return False

    @property
    def _tick(self) -> float:
        shortest = min(self.limits.bid_seconds, self.limits.game_seconds)
        return max(0.002, min(shortest / 20, 0.05))
