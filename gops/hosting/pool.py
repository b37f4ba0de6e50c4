"""Runs jobs in parallel, each in a worker process, on this machine's cores or on a cluster."""

import gc
import marshal
import math
import os
import pickle
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NoReturn, Protocol, TypeVar

from gops.entrants.specs import BotSpec, BrokenBot
from gops.errors import DiskFull, GopsError, HostingError, os_problem, patiently
from gops.game.contest import Setup
from gops.hosting.bot_process import Channel
from gops.hosting.disk import FILLED_THE_DISK, times_full
from gops.hosting.launcher import Launcher, Subprocess
from gops.hosting.limits import UNLIMITED, Limits
from gops.hosting.sandbox import Sandbox
from gops.hosting.table import Table

JobResult = TypeVar("JobResult", covariant=True)

MAX_JOBS = 1024
_ATTEMPTS = 3


@dataclass(frozen=True)
class Job(ABC, Generic[JobResult]):
    """Something to do with bots at a table. Its result depends only on its fields.

    So any worker can run it, and can run it again.
    """

    bots: tuple[BotSpec, ...]
    lineup: tuple[int, ...]
    """For each seat, the number that its bot has in the run."""
    setup: Setup
    limits: Limits
    isolate: bool = False
    sandbox: Sandbox | None = None

    @abstractmethod
    def run(self, table: Table) -> JobResult: ...


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs it runs at once."""

    def send_files(self, bots: Sequence[BotSpec]) -> None:
        """Make the bots' files reach every worker. Call it before any job that seats them."""

    def submit(self, job: Job[JobResult]) -> Future[JobResult]: ...
    def close(self) -> None: ...


def open_pool(jobs: int | None = None, cluster: str | None = None) -> Pool:
    """Use a Dask scheduler's workers, or so many of our own, or by default one a core."""
    if not cluster:
        return LocalPool(jobs or core_count())
    try:
        from gops.hosting.cluster import ClusterPool
    except ImportError:
        raise GopsError(
            'a cluster needs Dask: run `pip install -e ".[cluster]"` in your clone of gops'
        ) from None
    return ClusterPool(cluster)


def core_count() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalPool:
    """Has a thread for each worker process.

    The standard library's process pools would import the caller's `__main__` again, which the API
    promises not to do.
    """

    def __init__(self, size: int) -> None:
        self.size, self._threads, self.launcher = size, ThreadPoolExecutor(size), Launcher()
        self._idle: list[Subprocess] = []
        self._lock, self._is_closed = threading.Lock(), False

    def send_files(self, bots: Sequence[BotSpec]) -> None:
        pass

    def submit(self, job: Job[JobResult]) -> Future[JobResult]:
        return self._threads.submit(self._run, job)

    def _run(self, job: Job[JobResult]) -> Any:
        for attempt in range(_ATTEMPTS):  # a worker runs no bot's code, so it was likely killed
            worker = self._worker(must_be_new=attempt > 0)
            worker.send(marshal.dumps(pickle.dumps(job)), math.inf)
            try:
                reply = pickle.load(worker.stdout)
            except (EOFError, pickle.UnpicklingError):
                death = worker.end()
                continue
            self._idle.append(worker)
            if isinstance(reply, GopsError):
                raise reply
            return reply
        names = ", ".join(bot.name for bot in job.bots)
        raise HostingError(
            f"the worker process for {names} keeps stopping; check that the machine has free "
            f"memory, or lower --jobs. The last time, it {death.failure.reason}\n{death.stderr}"
        )

    def _worker(self, must_be_new: bool) -> Subprocess:
        with self._lock:
            if self._is_closed:
                raise GopsError("the run was stopped")
            if self._idle and not must_be_new:
                return self._idle.pop()
            try:
                worker = Subprocess(self.launcher.start_worker, UNLIMITED, lambda text: None)
            except OSError as error:
                raise HostingError(
                    f"cannot start a worker process: {error}; close other programs, or lower --jobs"
                ) from None
        worker.wait_until_ready()
        return worker

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self.launcher.kill_all()  # so that the jobs under way fail at once
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().close()
        self.launcher.close()


def main(library_path: Sequence[str], temporary_folder: str) -> NoReturn:
    """The program that runs in a worker process. It referees one job after another."""
    channel = Channel()
    channel.announce_ready()
    with closing(Launcher(temporary_folder)) as launcher, suppress(EOFError):
        job = pickle.loads(channel.receive())
        gc.freeze()  # all is imported by now, and need not be searched for garbage again
        while True:
            channel.reply(pickle.dumps(_outcome(job, launcher)))
            job = pickle.loads(channel.receive())
    os._exit(0)


def _outcome(job: Job[JobResult], launcher: Launcher) -> JobResult | GopsError:
    try:
        return patiently(partial(_run, job, launcher))
    except GopsError as error:
        return error
    except OSError as error:
        return HostingError(f"{error.filename or 'a worker'}: {os_problem(error)}")


def _run(job: Job[JobResult], launcher: Launcher) -> JobResult:
    start, temporary = job.setup.start(len(job.lineup)), launcher.temporary_folder()
    while True:
        before = times_full(temporary)
        try:
            table = Table(job.bots, start, job.limits, job.isolate, job.sandbox, launcher)
            with closing(table):
                result = job.run(table)
                table.finish()
            if times_full(temporary) <= before:
                return result
        except DiskFull as full:
            if not full.culprit:
                raise
            # Its rivals may have suffered too, so the job starts again, with that bot crashing.
            broken = BrokenBot(full.culprit, problem=f"it {FILLED_THE_DISK}", kind="crash")
            job = replace(job, bots=tuple(broken if b.name == broken.name else b for b in job.bots))
