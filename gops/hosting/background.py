"""A daemon thread that starts with less work than `threading`'s, since each batch needs several."""

from _thread import allocate_lock, start_new_thread
from collections.abc import Callable


class Background:
    """Runs `work` at once. That may call `rest` between steps, to learn when it is to stop."""

    def __init__(self, work: Callable[["Background"], None]) -> None:
        self._wanted, self._running = allocate_lock(), allocate_lock()
        self._wanted.acquire()
        self._running.acquire()
        start_new_thread(self._run, (work,))

    def _run(self, work: Callable[["Background"], None]) -> None:
        try:
            work(self)
        finally:
            self._running.release()

    def rest(self, seconds: float) -> bool:
        """Wait, and tell whether to go on."""
        return not self._wanted.acquire(timeout=seconds)

    def stop(self, seconds: float = -1) -> None:
        """Ask the work to end, and wait so long for that, or for ever."""
        if self._wanted.locked():
            self._wanted.release()
        if self._running.acquire(timeout=seconds):
            self._running.release()
