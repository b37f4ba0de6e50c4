"""Runs one job at a time in a worker process, whatever the bots in it do.

If all the bots are shareable, they first run inside the worker, which is much faster. There, nobody
can tell which bot used the time or the memory. So if the worker comes near a limit, the job is run
again with the bots isolated. They start afresh both times, so the result is the same.
"""

import marshal
import math
import pickle
import threading
from contextlib import suppress

from gops.errors import GopsError, HostingError
from gops.hosting.jobs import Assignment, Done, Heartbeat, Job, JobResult
from gops.hosting.launcher import Launcher
from gops.hosting.limits import UNLIMITED
from gops.hosting.process import ProcessDied, Subprocess
from gops.hosting.seating import Isolation
from gops.hosting.timing import Timing

_ATTEMPTS = 3
_SECONDS_TO_EXIT = 5.0


class Supervisor:
    def __init__(self) -> None:
        self._launcher = Launcher()
        self._worker: Subprocess | None = None
        self._suspects: set[str] = set()
        """The bots that have spoiled a shared attempt, and so are not given another."""
        self._lock = threading.Lock()
        self._is_busy = self.is_stopped = False
        self.timings: dict[str, Timing] = {}
        """Of the current job, so far."""

    def run(self, job: Job[JobResult]) -> JobResult:
        can_share = all(bot.shareable and bot.name not in self._suspects for bot in job.bots)
        if not (job.may_share and can_share):
            done = self._run_isolated(job)
        else:
            try:
                done = self._assign(Assignment(job, Isolation.WHERE_NEEDED))
            except ProcessDied:
                done = self._run_isolated(job)
                drop_ins = [bot.name for bot in job.bots if not bot.is_built_in]
                self._suspects.update(done.suspects or drop_ins)
        result: JobResult = done.result
        return result

    def _run_isolated(self, job: Job[JobResult]) -> Done:
        isolation = Isolation.ALL if job.isolate else Isolation.ALL_BUT_BUILT_INS
        for _ in range(_ATTEMPTS):
            try:
                return self._assign(Assignment(job, isolation))
            except ProcessDied as death:  # most likely it was killed from outside
                reason = f"{death.failure.reason}\n{death.stderr}".strip()
        names = ", ".join(bot.name for bot in job.bots)
        raise HostingError(
            f"the worker process for {names} keeps stopping; check that the machine has free "
            f"memory, or lower --jobs. The last time, it {reason}"
        )

    def _assign(self, assignment: Assignment) -> Done:
        with self._lock:
            if self.is_stopped:
                raise GopsError("the run was stopped")
            is_new, self._is_busy = not self._worker, True
            self._worker = worker = self._worker or self._start_worker()
        try:
            if is_new:
                worker.wait_until_ready()
            worker.watchdog.limits = assignment.job.limits if assignment.is_shared else UNLIMITED
            worker.send(marshal.dumps(pickle.dumps(assignment)), math.inf)
            while isinstance(reply := _receive(worker), Heartbeat):
                worker.watchdog.start_clock(reply.time_limit)
                self.timings = reply.timings
            worker.watchdog.stop_clock()
            worker.watchdog.limits = UNLIMITED
        except (ProcessDied, HostingError):
            self._worker = None
            self._launcher.kill_all()
            raise
        finally:
            self._is_busy, self.timings = False, {}
        if reply.error:
            raise reply.error
        return reply

    def _start_worker(self) -> Subprocess:
        try:
            worker = Subprocess(self._launcher.start_worker, UNLIMITED, lambda text: None)
        except OSError as error:
            raise HostingError(
                f"cannot start a worker process: {error}; close other programs, or lower --jobs"
            ) from None
        worker.watchdog.on_stuck = worker.kill
        return worker

    def stop(self) -> None:
        """From another thread, make the current job and all later ones fail."""
        with self._lock:
            self.is_stopped = True
            if self._is_busy:
                self._launcher.kill_all()

    def close(self) -> None:
        if self._worker:
            self._worker.close_stdin()
            self._worker.watchdog.start_clock(_SECONDS_TO_EXIT)
            with suppress(ProcessDied):
                _receive(self._worker)
            self._worker = None
        self._launcher.close()


def _receive(worker: Subprocess) -> Heartbeat | Done:
    worker.is_awaited = True
    try:
        reply: Heartbeat | Done = pickle.load(worker.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise worker.end() from None
    if worker.watchdog.failure:
        raise worker.end()
    return reply
