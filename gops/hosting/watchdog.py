"""Enforces the limits on one process, from a thread that polls it.

Its clock leaves out the delays that a busy or suspended machine causes.
"""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from operator import sub
from typing import NamedTuple

import psutil

from gops.game.faults import OUT_OF_MEMORY, Kind
from gops.hosting.limits import UNLIMITED, Limits

_GROWTH, _GROWTH_SECONDS = 8 << 20, 0.4
_ASLEEP = (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)


def private_memory(process: psutil.Process) -> int:
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


class Stopwatch:
    """Charges a process for time that it runs or sleeps, but not for waiting for a core.

    Its threads and children count as part of it. Call `update` once a tick.
    """

    def __init__(self, process: psutil.Process, tick: float) -> None:
        self.process = process
        self._longest_step = 2 * tick + 0.01
        self._now = time.monotonic()
        self._cpu, self._idle = 0.0, _idle_seconds()
        self.elapsed = self.charged = self.slept = 0.0
        """They only ever grow, so a span is the difference of two readings."""
        self.memory = self._peak = 0
        self._grew_at = -_GROWTH_SECONDS

    def update(self, owes_answer: bool) -> None:
        """A process is charged for sleeping only while it owes an answer."""
        now, asleep, family = time.monotonic(), False, [self.process]
        step = min(now - self._now, self._longest_step)  # after a longer gap, we were suspended too
        if owes_answer and (sys.platform != "linux" or self.process.status() in _ASLEEP):
            with suppress(psutil.AccessDenied, OSError):
                family += self.process.children(recursive=True)
            asleep = sys.platform != "linux" or all(map(_is_asleep, family))
        cpu, self.memory = 0.0, 0
        for process in family:
            with suppress(psutil.Error, OSError):
                cpu += sum(process.cpu_times()[:4])
                self.memory = max(self.memory, private_memory(process))
        used = max(cpu - self._cpu, 0)
        slept, idle = max(step - used, 0) if asleep else 0, _idle_seconds()
        if sys.platform != "linux" and used:
            # There, psutil calls every process running. But none waits while a core is idle.
            slept = min(slept, max(idle - self._idle, 0))
        self.elapsed += step
        self.charged += used + slept
        self.slept += slept
        self._now, self._cpu, self._idle = now, max(cpu, self._cpu), idle
        if self.memory > self._peak + _GROWTH:
            self._peak, self._grew_at = self.memory, self.elapsed

    @property
    def is_growing(self) -> bool:
        return self.elapsed - self._grew_at < _GROWTH_SECONDS


def is_over(seconds: float, elapsed: float, charged: float) -> bool:
    # The second bound catches a process that stops itself, or waits on a dead disk.
    return min(charged, elapsed) > seconds or elapsed > 10 * seconds + 10


def _idle_seconds() -> float:
    """Return how long all the cores have been idle in sum. Linux does not need it."""
    return 0.0 if sys.platform == "linux" else psutil.cpu_times().idle


def _is_asleep(process: psutil.Process) -> bool:
    try:
        return all(psutil.Process(each.id).status() in _ASLEEP for each in process.threads())
    except psutil.Error:  # one has just ended, so it was running
        return False


_SECONDS_TO_REACH_MEMORY_CAP = 15.0
_QUICK_BID_SECONDS = 0.0002  # no delay can hide in so short a time
_TICKS_PER_ROUTINE_CHECK = 10  # a check costs as much as several games, so most ticks skip it


class Failure(NamedTuple):
    """Why a process was lost."""

    kind: Kind
    reason: str
    is_stuck: bool = False
    """One request took too long, so the line that the process had reached is worth reporting."""
    seconds: float = 0.0
    used: str = ""
    """How a timeout's `seconds` were spent. It varies, so no record holds it."""


def _timeout(limit: str, is_stuck: bool, seconds: float, slept: float) -> Failure:
    used = (
        f"When it was stopped it had used {seconds:.3g} s, of which {slept:.2g} s was sleeping or "
        "waiting. Delays from a busy machine are not counted."
    )
    return Failure("timeout", f"took more than {limit}", is_stuck, seconds, used)


def out_of_memory(limits: Limits) -> Failure:
    cap = f" (the limit is {limits.memory_mb} MB)" if limits.memory_mb < math.inf else ""
    return Failure("crash", OUT_OF_MEMORY + cap)


class Watchdog:
    """When the process passes a limit, this sets `failure` and kills it."""

    def __init__(
        self, pid: int, limits: Limits, has_answered: Callable[[], bool], kill: Callable[[], None]
    ) -> None:
        self.pid, self._limits = pid, limits
        self._tick = max(0.002, min(limits.bid_seconds / 20, limits.game_seconds / 20, 0.05))
        self._has_answered, self._kill = has_answered, kill
        self.time_limit: float | None = None
        """The seconds allowed for the current request, or None if there is no request."""
        self._request_number = 0
        self.game_times: list[float] | None = None
        """The seconds of this game's bids so far. Set a new list for each game."""
        self.on_stuck: Callable[[], None] = self.dump_stack
        self.failure: Failure | None = None
        self.has_ended = False
        self._stopwatch: Stopwatch | None = None
        self._statistics: list[int] = []
        self._at_last_bid, self._in_quick_bids = (0.0, 0.0, 0.0, 0.0), 0.0
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def start_clock(self, time_limit: float) -> None:
        self._request_number += 1
        self.time_limit = time_limit

    def stop_clock(self) -> None:
        self.time_limit = None

    def time_of_bid(self, asked_at: float, awaited_at: float) -> float:
        """Return what the limits charge for a bid that has just come, measured more finely.

        A bot thinks while we wait for its rivals, so our own wait shows only a part of its time.
        """
        taken = time.perf_counter() - asked_at
        if taken < _QUICK_BID_SECONDS:
            self._in_quick_bids += taken
            return taken
        before, self._at_last_bid = self._at_last_bid, self._readings()
        ran, delayed, charged, slept = map(sub, self._at_last_bid, before)
        ran, self._in_quick_bids = max(ran - self._in_quick_bids, 0), 0
        waited = taken if slept else taken - (awaited_at - asked_at) - delayed
        return min(taken, max(ran, min(waited, ran + charged + 3 * self._tick)))

    def begin_bids(self) -> None:
        self._at_last_bid, self._in_quick_bids = self._readings(), 0

    def _readings(self) -> tuple[float, float, float, float]:
        """Return the seconds that it ran, that it or we waited for a core, and the stopwatch's."""
        ran = delayed = 0.0
        with suppress(OSError, ValueError):  # only Linux has these
            for name in (self.pid, "thread-self")[len(self._statistics) :]:
                self._statistics.append(os.open(f"/proc/{name}/schedstat", os.O_RDONLY))
            its, ours = (os.pread(file, 100, 0).split() for file in self._statistics)
            ran, delayed = int(its[0]) / 1e9, (int(its[1]) + int(ours[1])) / 1e9
        watch = self._stopwatch
        return ran, delayed, watch.charged if watch else 0, watch.slept if watch else 0

    def dump_stack(self) -> None:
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

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        while self._statistics:
            os.close(self._statistics.pop())

    def _watch(self) -> None:
        with suppress(psutil.Error):
            self._poll()
            if self._closed.is_set():
                return
            if self.failure and self.failure.is_stuck:
                self.on_stuck()
        self.has_ended = True
        self._kill()  # even if it has died, a child of its own may be holding the pipe open

    def _poll(self) -> None:
        """Return when the process has died or must die, or when this watchdog is closed."""
        request: tuple[int, float] | None = None
        limits, game, timed_request = self._limits, None, None
        request_began, game_began, spared_until = (0.0, 0.0, 0.0), (0.0, 0.0), 0.0
        for tick in count(1):
            if self._closed.wait(self._tick):
                return
            previous, request = request, self._open_request()
            is_slow = request == previous or limits.game_seconds < math.inf
            owes_answer = bool(request) and is_slow and limits != UNLIMITED
            if not (owes_answer or self.failure or tick % _TICKS_PER_ROUTINE_CHECK == 0):
                continue
            process = psutil.Process(self.pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            stopwatch = self._stopwatch = self._stopwatch or Stopwatch(process, self._tick)
            stopwatch.process = process  # on Windows, `pid` changes once the process is ready
            if game is not self.game_times:
                game, game_began = self.game_times, (stopwatch.charged, stopwatch.slept)
            stopwatch.update(owes_answer)
            if stopwatch.memory > limits.max_bytes():
                self.failure = out_of_memory(limits)
                return
            if request != timed_request:
                timed_request = request
                request_began = stopwatch.elapsed, stopwatch.charged, stopwatch.slept
            if request and request == self._open_request() and not self.failure:
                _, time_limit = request
                elapsed = stopwatch.elapsed - request_began[0]
                in_game = min(sum(game or ()) + elapsed, stopwatch.charged - game_began[0])
                if is_over(time_limit, elapsed, charged := stopwatch.charged - request_began[1]):
                    slept = stopwatch.slept - request_began[2]
                    self.failure = _timeout(f"{time_limit:g} s", True, charged, slept)
                    spared_until = time.monotonic() + _SECONDS_TO_REACH_MEMORY_CAP
                elif in_game > limits.game_seconds and game is self.game_times is not None:
                    limit = f"{limits.game_seconds:g} s in one game"
                    self.failure = _timeout(limit, False, in_game, stopwatch.slept - game_began[1])
            # A late bot whose memory is still growing may reach the cap, which is the real cause.
            if self.failure and not (stopwatch.is_growing and time.monotonic() < spared_until):
                return

    def _open_request(self) -> tuple[int, float] | None:
        number, time_limit = self._request_number, self.time_limit
        return None if time_limit is None or self._has_answered() else (number, time_limit)
