"""Our end of a subprocess: its three pipes, and its watchdog."""

import codecs
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from gops.errors import HostingError
from gops.hosting import reaper
from gops.hosting.channel import READY
from gops.hosting.launcher import Pipes, Started
from gops.hosting.limits import Limits
from gops.hosting.watchdog import Failure, Watchdog

if sys.platform != "win32":
    from fcntl import ioctl
    from termios import FIONREAD

_STARTUP_SECONDS = 60.0
_MAX_STDERR_KEPT = 1 << 17  # holds the whole stack of a Java StackOverflowError


class ProcessDied(Exception):
    """`stdout` is what it wrote in place of a reply, and `stderr` the end of its error output."""

    def __init__(self, failure: Failure, stdout: str, stderr: str) -> None:
        self.failure, self.stdout, self.stderr = failure, stdout, stderr


def unread_bytes(pipe: int) -> int | None:
    """Return how much has been written to a pipe and not yet read, where that can be known."""
    if sys.platform == "win32":
        return None
    else:
        return int.from_bytes(ioctl(pipe, FIONREAD, bytes(4)), sys.byteorder)


class Subprocess:
    """`on_stderr` is called from another thread, with whatever the process writes there."""

    def __init__(
        self, start: Callable[[Pipes], Started], limits: Limits, on_stderr: Callable[[str], None]
    ) -> None:
        pipes: list[int] = []
        try:
            for _ in range(3):
                pipes += os.pipe()
            their_stdin, self._stdin, stdout, their_stdout, stderr, their_stderr = pipes
            self._started = start((their_stdin, their_stdout, their_stderr))
        except BaseException:
            for pipe in pipes:
                os.close(pipe)
            raise
        for pipe in (their_stdin, their_stdout, their_stderr):
            os.close(pipe)
        self.stdout = open(stdout, "rb")  # noqa: SIM115 (`close` closes it)
        self.stdout_fd = stdout
        self.is_awaited = False
        """Set this while reading a reply."""
        self._is_sending = False
        self._stderr_tail = ""
        self._exit_status: int | None = None
        self._was_killed = False
        self._lock = threading.Lock()
        self._stderr_reader = threading.Thread(
            target=self._read_stderr, args=(stderr, on_stderr), daemon=True
        )
        self._stderr_reader.start()
        self.watchdog = Watchdog(self._started.pid, limits, self._has_answered, self.kill)

    def _read_stderr(self, pipe: int, on_stderr: Callable[[str], None]) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while data := os.read(pipe, 1 << 16):
            text = decode(data)
            self._stderr_tail = (self._stderr_tail + text)[-_MAX_STDERR_KEPT:]
            with suppress(OSError, ValueError):
                on_stderr(text)
        os.close(pipe)

    def _has_answered(self) -> bool:
        """Tell whether a reply is waiting while we read a rival's.

        Where that cannot be known, the clock starts when we begin to read this process's reply.
        """
        return not (self.is_awaited or self._is_sending) and unread_bytes(self.stdout_fd) != 0

    def wait_until_ready(self) -> None:
        """Wait for one of our own Python programs to open its `Channel`."""
        self.watchdog.start_clock(_STARTUP_SECONDS)
        self.is_awaited = True
        while READY not in (line := self.stdout.readline()):
            if not line:
                death = self.end()
                why = death.stderr or death.failure.reason
                raise HostingError(f"a process for the bots could not start:\n{why}")
        self.is_awaited = False
        self.watchdog.stop_clock()
        self.watchdog.pid = int(line.partition(READY)[2])  # on Windows, we started only a launcher

    def send(self, request: bytes, time_limit: float) -> None:
        self.watchdog.start_clock(time_limit)
        self._is_sending = True  # one that answers without reading would block this write
        try:
            while (written := os.write(self._stdin, request)) < len(request):
                request = request[written:]
        except OSError:
            pass  # it has died, as reading will show
        self._is_sending = False

    def end(self, failure: Failure | None = None, stdout: bytes = b"") -> ProcessDied:
        """Close the process, and return why it ended. Without a `failure`, it is already dying."""
        if not failure:
            self.watchdog.wait_for_end(1)
        status = self.close()
        reason = f"ended its process with exit status {status}"
        if status < 0:
            name = str(signal.strsignal(-status)).partition(":")[0]  # macOS adds the number
            reason = f"crashed its process ({name})"
        failure = failure or self.watchdog.failure or Failure("crash", reason)
        return ProcessDied(failure, stdout.decode(errors="replace"), self._stderr_tail)

    def close_stdin(self) -> None:
        """Ask the process to finish."""
        with self._lock:
            if self._stdin >= 0:
                os.close(self._stdin)
                self._stdin = -1

    def kill(self) -> None:
        """End the process and those that it started. Any thread may call this."""
        with self._lock:
            if not self._was_killed:  # a second time, its id might belong to another process
                self._was_killed = True
                if self._started.tag:
                    reaper.kill_tagged(self._started.tag)
                reaper.kill(self._started.pid)

    def close(self) -> int:
        """Kill the process if it is still running, and return its exit status."""
        if self._exit_status is None:
            self.kill()
            self.watchdog.close()
            self.close_stdin()
            self._exit_status = self._started.wait()
            self._stderr_reader.join(0.2)
            self.stdout.close()
        return self._exit_status
