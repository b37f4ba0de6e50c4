"""Runs jobs in parallel, on this machine's cores or on a cluster."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from queue import LifoQueue
from typing import Protocol

from gops.errors import GopsError
from gops.hosting.jobs import Job, JobResult
from gops.hosting.supervisor import Supervisor
from gops.hosting.timing import Timing

MAX_JOBS = 1024


class Pending(Protocol[JobResult]):
    """The part of a Future that we use."""

    def result(self, timeout: float | None = None) -> JobResult: ...
    def cancel(self) -> object: ...


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many jobs it runs at once."""

    def submit(self, job: Job[JobResult]) -> Pending[JobResult]: ...

    def timings_so_far(self) -> dict[str, Timing]:
        """Return how long the bots are taking in the jobs that are running."""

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
    """Has a thread for each Supervisor. The threads only wait, since the workers do the work."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._supervisors = [Supervisor() for _ in range(size)]
        self._idle: LifoQueue[Supervisor] = LifoQueue()
        for supervisor in self._supervisors:
            self._idle.put(supervisor)

    def submit(self, job: Job[JobResult]) -> Pending[JobResult]:
        return self._threads.submit(self._run, job)

    def _run(self, job: Job[JobResult]) -> JobResult:
        supervisor = self._idle.get()
        try:
            return supervisor.run(job)
        finally:
            self._idle.put(supervisor)

    def timings_so_far(self) -> dict[str, Timing]:
        return {name: t for each in self._supervisors for name, t in each.timings.items() if t.bids}

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.stop()
        self._threads.shutdown(cancel_futures=True)
        for supervisor in self._supervisors:
            supervisor.close()
