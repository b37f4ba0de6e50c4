"""Starts the processes of a run: workers, Python bots' processes, and programs."""

import math
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from gops.game.faults import COPIES_PREFIX
from gops.hosting import reaper, sandbox_linux
from gops.hosting.runtimes import program_environment
from gops.hosting.sandbox import Access, kept_variables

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
        enter = sandbox_linux.entering(access) if access else None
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
                self._folder = os.path.realpath(tempfile.mkdtemp(prefix=COPIES_PREFIX))
                self._reaper = reaper.Reaper(self._tag, self._folder, self._popen)
        return self._folder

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
