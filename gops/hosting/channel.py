"""A child process's end of its pipes, kept out of the way of whatever a bot prints or reads."""

import codecs
import io
import os
import sys
from _thread import RLock  # `threading` would slow every fork
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gops.hosting.messages import HELLO, ID_SIZE, framed


class Channel:
    """Moves the pipes off standard input and output. Nothing is sent before `greet`."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self.calls, self.replies = open(os.dup(0), "rb"), os.dup(1)  # noqa: SIM115 (for life)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)
        self._lock = RLock()
        self.forked = False
        """This is a copy that a bot forked, and only the original may answer."""

    def take_over(self, calls: int, replies: int, errors: int) -> None:
        """In a process that was forked for the purpose, go over to pipes of its own."""
        os.dup2(calls, self.calls.fileno(), inheritable=False)
        os.dup2(replies, self.replies, inheritable=False)
        os.dup2(errors, 1)
        os.dup2(errors, 2)
        for pipe in (calls, replies, errors):
            os.close(pipe)

    def greet(self) -> None:
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._disown)
        os.write(self.replies, HELLO + os.getpid().to_bytes(ID_SIZE))

    def _disown(self) -> None:
        if not self.forked:
            self.forked = True
            nothing = os.open(os.devnull, os.O_RDWR)
            os.dup2(nothing, self.calls.fileno(), inheritable=False)
            os.dup2(nothing, self.replies, inheritable=False)
            os.close(nothing)

    def send(self, message: object) -> None:
        if self.forked:
            os._exit(0)
        data = memoryview(framed(message))
        with self._lock:
            while data:
                data = data[os.write(self.replies, data) :]


class _Forwarding(io.RawIOBase):
    def __init__(self, descriptor: int, forward: Callable[[str], None]) -> None:
        self._descriptor, self._forward = descriptor, forward
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open, whatever a bot does with `sys.stdout`."""

    def fileno(self) -> int:
        return self._descriptor

    def write(self, data: Any) -> int:
        with suppress(OSError):
            self._forward(self._decode(bytes(data)))
        return len(data)


def forwarding(descriptor: int, forward: Callable[[str], None]) -> io.TextIOWrapper:
    """Return a stand-in for standard output or error."""
    raw: Any = _Forwarding(descriptor, forward)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="", write_through=True)
