"""Kills every process that a run started, however the run ends.

Each process has a tag in its environment, which its children inherit. A stuck process cannot notice
that its parent has died. So this file also runs as a small program, which waits for its standard
input to close and then kills whatever has the tag, and removes the run's temporary folder.

macOS hides the environment of its own programs, such as /bin/sh and /bin/sleep. There, processes
are also found by their session. A line of input is `+ID` as a session begins, or `-ID` as it ends.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress


def new_tag() -> str:
    return f"GOPS_RUN_{os.urandom(8).hex().upper()}"


def kill(pid: int) -> None:
    """Kill a process and, where there are process groups, those that it started."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                with suppress(psutil.Error):
                    process.kill()
    else:
        for send in (os.killpg, os.kill):
            with suppress(OSError):
                send(pid, signal.SIGKILL)


def kill_tagged(tag: str, sessions: Collection[int] = ()) -> None:
    """Kill each process that has the tag or is in one of the sessions, and its descendants."""
    import psutil  # as a program, this file has no path to it until the end

    killed: set[int] = set()
    while True:  # until none has started another in the meantime
        found = set()
        for pid in set(psutil.pids()) - killed:
            # On macOS, psutil 7.2.2 raises SystemError for an environment that it may not read.
            with suppress(psutil.Error, OSError, SystemError):
                process = psutil.Process(pid)
                if _is_in(sessions, pid) or (tag and tag in process.environ()):
                    found.add(pid)
                    found |= {child.pid for child in process.children(recursive=True)}
        if not found:
            return
        for pid in found:
            kill(pid)
        killed |= found


def remove_tree(path: str) -> None:
    """Remove as much as can be, even if a bot has taken its own permissions away."""
    with suppress(OSError):
        os.chmod(path, 0o700)
    with suppress(RecursionError):
        for folder, subfolders, files in os.walk(path):
            for name in subfolders + files if sys.platform == "win32" else subfolders:
                with suppress(OSError):
                    if not os.path.islink(inner := os.path.join(folder, name)):
                        os.chmod(inner, 0o700)
        shutil.rmtree(path, ignore_errors=True)


def _is_in(sessions: Collection[int], pid: int) -> bool:
    """To `getsid`, 0 would mean this process."""
    return sys.platform != "win32" and bool(sessions and pid) and os.getsid(pid) in sessions


class Reaper:
    """Our end of that program."""

    def __init__(
        self, tag: str, folder: str, popen: Callable[..., "subprocess.Popen[bytes]"]
    ) -> None:
        self._tag = tag
        self._sessions: set[int] = set()
        self._process = popen(
            [sys.executable, "-I", "-S", __file__, tag, folder, *map(str, sys.path)],
            (subprocess.PIPE, subprocess.DEVNULL, subprocess.DEVNULL),
        )

    def track(self, leader: "subprocess.Popen[bytes]") -> Callable[[], int]:
        """Take a process that has begun a session, and return the function that waits for it."""
        if sys.platform != "darwin":
            return leader.wait
        else:
            self._sessions.add(leader.pid)
            self._send(b"+%d\n" % leader.pid)

            def wait() -> int:
                # After the wait, the id may be given to a session that is not ours.
                kill_tagged("", [leader.pid])
                self._sessions.discard(leader.pid)
                self._send(b"-%d\n" % leader.pid)
                return leader.wait()

            return wait

    def _send(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it was killed or closed
            os.write(self._process.stdin.fileno(), line)

    def kill_all(self) -> None:
        kill_tagged(self._tag, self._sessions.copy())

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _open_sessions(lines: Iterable[bytes]) -> set[int]:
    sessions: set[int] = set()
    for number in map(int, lines):
        sessions = sessions | {number} if number > 0 else sessions - {-number}
    return sessions


if __name__ == "__main__":
    left_open = _open_sessions(sys.stdin.buffer)
    sys.path += sys.argv[3:]
    kill_tagged(sys.argv[1], left_open)
    remove_tree(sys.argv[2])
