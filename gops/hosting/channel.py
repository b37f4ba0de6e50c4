"""A subprocess's end of its pipes, kept apart from whatever a bot prints or reads."""

import codecs
import io
import marshal
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

READY = b"gops process ready: "
"""The first reply, followed by the process's id. Python may print other lines as it starts."""

MAX_PRINTED = 2000
"""How many characters of a bot's printing are kept from one batch."""


class Channel:
    """Moves the pipes off standard input and output."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._request_fd, self.reply_fd = os.dup(0), os.dup(1)
        _point_at_devnull(0, inheritable=True)
        os.dup2(2, 1)
        self._lock = threading.RLock()
        self.is_fork = False
        """True in a copy of this process that a bot has forked. Only the original may reply."""

    def switch_to(self, stdin: int, stdout: int, stderr: int) -> None:
        """In a fork of the forkserver, go over to the pipes that were made for this process."""
        os.dup2(stdin, self._request_fd, inheritable=False)
        os.dup2(stdout, self.reply_fd, inheritable=False)
        os.dup2(stderr, 1)
        os.dup2(stderr, 2)
        for pipe in (stdin, stdout, stderr):
            os.close(pipe)

    def announce_ready(self) -> None:
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._disconnect)
        self.reply(b"%b%d\n" % (READY, os.getpid()))

    def receive(self) -> Any:
        """Return the next request, which is marshalled. Raise EOFError if there are no more."""
        data = b""
        while True:
            try:
                more = os.read(self._request_fd, 1 << 20 if data else 400)
            except BaseException as error:
                if getattr(error, "errno", None):
                    raise
                # It is from an alarm that a bot left running. That must not be a fault, since it
                # depends on how long the bot's rivals think.
                continue
            data += more
            try:
                return marshal.loads(data)
            except EOFError:
                if not more:
                    raise

    def reply(self, data: bytes) -> None:
        if self.is_fork:
            os._exit(0)
        with self._lock:
            while data:
                data = data[os.write(self.reply_fd, data) :]

    def _disconnect(self) -> None:
        if not self.is_fork:
            self.is_fork = True
            _point_at_devnull(self._request_fd, inheritable=False)
            _point_at_devnull(self.reply_fd, inheritable=False)


def _point_at_devnull(fd: int, inheritable: bool) -> None:
    devnull = os.open(os.devnull, os.O_RDWR)
    os.dup2(devnull, fd, inheritable)
    os.close(devnull)


class _ForwardingStream(io.RawIOBase):
    """Passes what is written to it on to `forward`, as text."""

    def __init__(self, fd: int, forward: Callable[[str], None]) -> None:
        self._fd, self._forward = fd, forward
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open, whatever a bot does with `sys.stdout`."""

    def fileno(self) -> int:
        return self._fd

    def write(self, data: Any) -> int:
        with suppress(OSError):
            self._forward(self._decode(bytes(data)))
        return len(data)
