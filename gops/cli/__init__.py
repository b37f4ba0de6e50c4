"""The `gops` command, and its handling of Ctrl-C. app.py lists the subcommands."""

import gc
import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLEANUP_SECONDS = 2.0


class _InterruptHandler:
    """Ignores a press that comes soon after another, so that it cannot interrupt clean-up."""

    def __init__(self) -> None:
        self._pressed_at = -math.inf
        self._is_deferring = False

    def install(self) -> None:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._handle_signal)

    @property
    def was_pressed(self) -> bool:
        return self._pressed_at > -math.inf

    def ignore_if_pressed(self) -> None:
        """Call before exit. Python then drops the handler, and a press would change the status."""
        if self.was_pressed:
            signal.signal(signal.SIGINT, signal.SIG_IGN)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Record the first press without raising. The caller checks `was_pressed` and stops."""
        self._is_deferring = True
        try:
            yield
        finally:
            self._is_deferring = False

    def _handle_signal(self, *_: object) -> None:
        if time.monotonic() < self._pressed_at + _CLEANUP_SECONDS:
            return
        is_first, self._pressed_at = not self.was_pressed, time.monotonic()
        if not (is_first and self._is_deferring):
            raise KeyboardInterrupt


ctrl_c = _InterruptHandler()


def unblock_on_ctrl_c(release: Callable[[], None]) -> None:
    """Call `release` on Ctrl-C on Windows, where Ctrl-C does not interrupt a read from a pipe."""
    if sys.platform == "win32":
        sender, receiver = socket.socketpair()
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.detach())

        def listen() -> None:
            receiver.recv(1)
            release()

        threading.Thread(target=listen, daemon=True).start()


def main() -> None:
    # Starting up makes many objects and no garbage, and our matrices are too small for threads.
    # Together, these two settings and the `gc.freeze` below save a quarter of a second.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    ctrl_c.install()
    try:
        # Imported here, so that Ctrl-C during the imports prints no traceback.
        from gops.cli.app import run_and_report_errors

        run_and_report_errors(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        ctrl_c.ignore_if_pressed()
        gc.freeze()
