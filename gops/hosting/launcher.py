"""Starts the processes of a run (workers, Python bots and programs), and holds our end of each."""

import codecs
import math
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from gops.entrants.programs import program_environment
from gops.errors import HostingError
from gops.hosting import disk, reaper
from gops.hosting.bot_process import READY
from gops.hosting.limits import Limits
from gops.hosting.sandbox import Access, kept_variables
from gops.hosting.sandbox_linux import entering
from gops.hosting.watchdog import Failure, Watchdog

Pipes: TypeAlias = tuple[int, int, int]
"""What a new process gets as its standard input, output and error."""

# The subprocess must run the same copy of gops as we do, so it imports gops with our `sys.path`.
# Importing makes no garbage, so the collector is kept away from it.
_BOOTSTRAP = """
import gc, importlib, os, sys
gc.disable()
library_path = sys.path[:]
_, module, our_path, *arguments = sys.argv
del sys.argv[1:]
sys.path[:] = our_path.split(os.pathsep)
main = importlib.import_module(module).main
gc.freeze()
gc.enable()
main(library_path, *arguments)
"""
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_BOT_PROCESS = "gops.hosting.bot_process"
_MAX_FORKSERVERS = 4


class Started(NamedTuple):
    pid: int
    wait: Callable[[], int]
    """Returns the exit status, once the process has ended. Call it only once."""
    tag: str = ""
    """If it has a tag of its own, the reaper finds its descendants by that."""


class Launcher:
    """When it is closed, or this process dies, its processes and working copies are removed.

    A worker's launcher leaves that to the one that started the worker, whose `folder` it is given.
    """

    def __init__(self, folder: str = "") -> None:
        self._tag, self._folder = "" if folder else reaper.new_tag(), folder
        self._reaper: reaper.Reaper | None = None
        self._lock = threading.Lock()
        self.writers: dict[str, tuple[str, int]] = {}
        """By name, the working copy and the process of each bot that is using one."""
        self._forkservers: dict[tuple[str, ...], _Forkserver] = {}
        self._can_fork = sys.platform == "linux" and not os.environ.get("GOPS_NO_FORK")

    def start_worker(self, pipes: Pipes) -> Started:
        command = _python_command("gops.hosting.pool", self.temporary_folder())
        return self._start(command, pipes, os.environ, reaper.new_tag())

    def start_program(
        self,
        command: Sequence[str],
        folder: str,
        pipes: Pipes,
        variables: Mapping[str, str],
        access: Access | None,
        memory_mb: float = math.inf,
    ) -> Started:
        """With `access`, the program is in the sandbox from its first instruction."""
        inherited = {**_inherited(bool(access)), **variables}
        inherited = program_environment(inherited, memory_mb, variables.get("TMPDIR", ""))
        enter = entering(access) if access else None
        tag = reaper.new_tag()
        return self._start(command, pipes, inherited, tag, cwd=folder, preexec_fn=enter)

    def start_bot_process(self, libraries: Sequence[str], sandboxed: bool, pipes: Pipes) -> Started:
        """Start a process for a Python bot that imports these modules as it loads.

        One that is to be `sandboxed` has never held our environment. It enters the sandbox itself.
        """
        choices = [tuple(sorted({*libraries, "numpy.random"})), ()] if libraries else [()]
        for preloaded in choices if self._can_fork else []:
            if started := self._forkserver(preloaded, sandboxed).fork(pipes):
                return started
        return self._start(_python_command(_BOT_PROCESS), pipes, _inherited(sandboxed))

    def _forkserver(self, preloaded: tuple[str, ...], sandboxed: bool) -> "_Forkserver":
        arguments = ("sandboxed-forkserver" if sandboxed else "forkserver", *preloaded)
        server = self._forkservers.pop(arguments, None)
        idle = [key for key, each in self._forkservers.items() if not each.running_forks]
        if idle and len(self._forkservers) >= _MAX_FORKSERVERS:
            self._forkservers.pop(idle[0]).close()
        if not server or server.has_died:
            ours, theirs = socket.socketpair()
            with theirs:
                streams = (theirs, subprocess.DEVNULL, subprocess.DEVNULL)
                command = _python_command(_BOT_PROCESS, *arguments)
                server = _Forkserver(ours, self._start(command, streams, _inherited(sandboxed)))
        self._forkservers[arguments] = server  # the least recently used comes first
        return server

    def temporary_folder(self) -> str:
        """Any thread may call this. The first call starts the reaper."""
        with self._lock:
            if self._tag and not self._reaper:
                self._folder = disk.new_temporary_folder()
                self._reaper = reaper.Reaper(self._tag, self._folder, self._popen)
        return self._folder

    def require_room(self) -> None:
        """Raise if the disk is full while any bot has a working copy on it."""
        if self.writers:
            disk.require_room(self._folder, self.writers)

    def _start(
        self,
        command: Sequence[str],
        streams: Sequence[Any],
        inherited: Mapping[str, str],
        tag: str = "",
        **options: Any,
    ) -> Started:
        self.temporary_folder()
        tags = dict.fromkeys(filter(None, (self._tag, tag)), "1")
        environment = {**_ONE_THREAD, **inherited, "PYTHONHASHSEED": "0", **tags}
        process = self._popen(command, streams, env=environment, **options)
        wait = self._reaper.track(process) if self._reaper else process.wait
        return Started(process.pid, wait, tag)

    def _popen(
        self, command: Sequence[str], streams: Sequence[Any], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Start a process that Ctrl-C does not reach, so that Ctrl-C is never a bot's fault."""
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        elif self._tag:
            options["start_new_session"] = True
        else:  # a worker has left the terminal's session, and switching is faster within a session
            options["process_group"] = 0
        stdin, stdout, stderr = streams
        return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=stderr, **options)

    def kill_all(self) -> None:
        """Any thread may call this."""
        if running := self._reaper:
            running.kill_all()

    def close(self) -> None:
        while self._forkservers:
            self._forkservers.popitem()[1].close()
        self.kill_all()
        if self._reaper:
            reaper.remove_tree(self._folder)
            self._reaper.close()
            self._reaper = None


def _python_command(module: str, *arguments: str) -> list[str]:
    """It runs the function `main` of one of our modules."""
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return [sys.executable, "-P", "-c", _BOOTSTRAP, module, path, *arguments]


def _inherited(sandboxed: bool) -> Mapping[str, str]:
    return kept_variables(os.environ) if sandboxed else os.environ


class _Forkserver:
    """Our end of the connection to the forkserver in `bot_process.py`."""

    def __init__(self, connection: socket.socket, started: Started) -> None:
        self._connection, self._started = connection, started
        self.running_forks = 0
        self._has_forked = self._is_closed = False

    @property
    def has_died(self) -> bool:
        """One that ended before its first fork found forking unsafe, and a new one would too."""
        return self._is_closed and self._has_forked

    def fork(self, pipes: Pipes) -> Started | None:
        if not (pid := self._request(0, pipes)):
            return None
        self.running_forks += 1
        self._has_forked = True

        def wait() -> int:
            self.running_forks -= 1
            return self._request(pid) or 0

        return Started(pid, wait)

    def _request(self, pid: int, pipes: Sequence[int] = ()) -> int | None:
        if sys.platform == "linux":
            with suppress(OSError):
                socket.send_fds(self._connection, [pid.to_bytes(8)], pipes)
                if answer := self._connection.recv(8):
                    return int.from_bytes(answer, signed=True)
        self.close()
        return None

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._connection.close()
            if not self._has_forked:  # it may still be importing
                reaper.kill(self._started.pid)
            self._started.wait()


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
