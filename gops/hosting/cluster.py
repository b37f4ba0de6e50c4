"""Runs jobs on a Dask cluster. `cluster_worker.py` is what runs on the other machines.

Dask is waited for only in background threads, so a silent machine cannot hang the run.
"""

import asyncio
import os
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic

from distributed import Client, KilledWorker, Security
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import connect

from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import GopsError, InputError
from gops.hosting.cluster_files import Bundle, pack
from gops.hosting.cluster_worker import (
    TIMINGS_TOPIC,
    MissingBundle,
    RemoteJob,
    build_id,
    run_job,
    store_bundle,
)
from gops.hosting.jobs import Job, JobResult
from gops.hosting.timing import Timing

_CONNECT_SECONDS, _NO_WORKER_SECONDS = 10, 60
_SILENT_WORKER_SECONDS, _SILENT_SCHEDULER_SECONDS = 15, 30
_MONITOR_SECONDS = 1


class _Call:
    """Unpickling this makes the call. So the scheduler sees only bytes, and needs no gops."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = (function, arguments)

    def __reduce__(self) -> Any:
        return self._call


async def _try_to_connect(address: str, timeout: str | int) -> None:
    """A Client that fails to connect prints a traceback when it is freed, so try without one."""
    arguments = Security().get_connection_args("client")
    await (await connect(address, timeout=timeout, **arguments)).close()


def _in_background(function: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise InputError(
                f"'{address}' is not a cluster's address; write it as tcp://HOST:PORT"
            ) from None
        timeout = os.environ.get("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", _CONNECT_SECONDS)
        try:
            with ThreadPoolExecutor(1) as thread:  # a notebook has an event loop in this thread
                thread.submit(asyncio.run, _try_to_connect(address, timeout)).result()
            self._client: Any = Client(address, timeout=timeout, set_as_default=False)
        except Exception as error:  # Dask raises many kinds
            why = " ".join(str(error).split()) or type(error).__name__
            raise GopsError(
                f"cannot reach a Dask scheduler at {address} ({why}); check the address, and that "
                "the scheduler is running"
            ) from None
        self._address, self._run_id = address, os.urandom(8).hex()
        self._keys: dict[tuple[str, str], str] = {}
        self._bundles: dict[str, Bundle] = {}
        self._sent_at: dict[MissingBundle, float] = {}
        self._sending: dict[MissingBundle, threading.Lock] = {}
        self._tasks: set[_Task[Any]] = set()
        self._timings: dict[str, Timing] = {}
        self._live_workers: list[str] | None = None
        """Set only while some workers are silent."""
        self._scheduler_seen_at = self._had_workers_at = time.monotonic()
        self._error: GopsError | None = None
        self._closing = threading.Event()
        self.size = 1
        _in_background(self._monitor)

    def submit(self, job: Job[JobResult]) -> "_Task[JobResult]":
        if job.sandbox:  # only here do the hidden paths mean anything
            job = replace(job, bots=tuple(map(job.sandbox.with_own_files, job.bots)))
        keys = tuple(map(self._bundle_key, job.bots))
        small = [self._bundles[key] for key in keys if key and self._bundles[key].is_small]
        pickled_job = pickle.dumps(RemoteJob(job, keys, small, self._run_id))
        task: _Task[JobResult] = _Task(self, pickle.dumps(_Call(run_job, build_id(), pickled_job)))
        self._tasks.add(task)
        self._start(task)
        return task

    def timings_so_far(self) -> dict[str, Timing]:
        return dict(self._timings)

    def check(self) -> None:
        """Raise if the run cannot go on."""
        if self._error:
            raise self._error
        if time.monotonic() > self._scheduler_seen_at + _SILENT_SCHEDULER_SECONDS:
            raise GopsError(
                f"the Dask scheduler at {self._address} has not answered for "
                f"{_SILENT_SCHEDULER_SECONDS} s; check that it is running, then try again"
            )

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            with suppress(Exception):  # the scheduler may be gone
                self._client.close(timeout=1)

    def _bundle_key(self, bot: BotSpec) -> str:
        if not isinstance(bot, FolderBot):
            return ""
        if (identity := (bot.folder.path, bot.name)) not in self._keys:
            bundle = pack(bot)
            self._keys[identity], self._bundles[bundle.key] = bundle.key, bundle
        return self._keys[identity]

    def _start(self, task: "_Task[Any]", worker: str | None = None) -> None:
        workers = [worker] if worker else self._live_workers
        options = {"pure": False, "workers": workers, "allow_other_workers": bool(workers)}
        try:
            task.started_at = time.monotonic()
            task.attempt = attempt = self._client.submit(pickle.loads, task.call, **options)
            attempt.add_done_callback(lambda done: _in_background(self._collect, task, done))
        except Exception:
            self._lose_scheduler()

    def _collect(self, task: "_Task[Any]", attempt: Any) -> None:
        if task.attempt is not attempt or self._closing.is_set():
            return
        try:
            result = pickle.loads(attempt.result())
            if isinstance(result, MissingBundle):
                self._send_bundle(result, task.started_at)
                return self._start(task, result.worker)
        except KilledWorker:  # bots run outside Dask's workers, so the job is not to blame
            return self._start(task)
        except (ImportError, AttributeError) as error:
            result = GopsError(
                f"a Dask worker cannot load gops {build_id()} ({error}); install the same gops on "
                "every worker"
            )
        except (Exception, CancelledError):
            if task.attempt is attempt:
                self._lose_scheduler()
            return
        self._tasks.discard(task)
        task.finish(result)

    def _send_bundle(self, missing: MissingBundle, found_missing_after: float) -> None:
        with self._sending.setdefault(missing, threading.Lock()):
            if self._sent_at.get(missing, 0) < found_missing_after:
                call = pickle.dumps(_Call(store_bundle, self._bundles[missing.key]))
                with suppress(OSError, KeyError):  # that worker is gone, and another will ask
                    self._client.run(pickle.loads, call, workers=[missing.worker])
                self._sent_at[missing] = time.monotonic()

    def _lose_scheduler(self) -> None:
        self._error = self._error or GopsError(
            f"lost the Dask scheduler at {self._address}; check that it is running, then try again"
        )

    def _monitor(self) -> None:
        heartbeats: dict[str, tuple[float, float]] = {}
        try:
            self._client.subscribe_topic(TIMINGS_TOPIC, self._on_timings)
            while True:
                self._check_workers(heartbeats)
                if self._closing.wait(_MONITOR_SECONDS):
                    return
        except (Exception, CancelledError):
            self._lose_scheduler()

    def _check_workers(self, heartbeats: dict[str, tuple[float, float]]) -> None:
        """Move the tasks of a silent worker, which Dask itself would wait minutes for."""
        client = self._client
        workers = client.sync(client.scheduler.identity)["workers"]
        self._scheduler_seen_at = now = time.monotonic()
        for address, worker in workers.items():
            if heartbeats.get(address, (None,))[0] != worker["last_seen"]:
                heartbeats[address] = (worker["last_seen"], now)
        silent = [each for each in workers if now > heartbeats[each][1] + _SILENT_WORKER_SECONDS]
        live = [each for each in workers if each not in silent]
        self.size = max(sum(workers[each]["nthreads"] for each in live), 1)
        self._live_workers = live if silent and live else None
        if live:
            self._had_workers_at = now
        elif now > self._had_workers_at + _NO_WORKER_SECONDS:
            self._error = GopsError(
                f"{self._address} has had no workers for {_NO_WORKER_SECONDS} s; start one with "
                f"`dask worker {self._address}`, then try again"
            )
        if self._live_workers:
            held = [*client.processing(silent).values(), *client.has_what(silent).values()]
            stuck = {key for keys in held for key in keys}
            for task in list(self._tasks):
                if task.attempt and task.attempt.key in stuck:
                    self._start(task)

    def _on_timings(self, event: Any) -> None:
        run_id, timings = event[1]
        if run_id == self._run_id:
            self._timings.update({name: Timing(*rest) for name, *rest in timings if rest[0]})


class _Task(Generic[JobResult]):
    def __init__(self, pool: ClusterPool, call: bytes) -> None:
        self._pool, self.call = pool, call
        self._outcome: Future[JobResult] = Future()
        self.attempt: Any = None
        self.started_at = 0.0

    def finish(self, result: Any) -> None:
        self.attempt = None
        with suppress(InvalidStateError):  # an earlier attempt got there too
            if isinstance(result, GopsError):
                self._outcome.set_exception(result)
            else:
                self._outcome.set_result(result)

    def result(self, timeout: float | None = None) -> JobResult:
        while True:
            try:
                return self._outcome.result(timeout or 0.2)
            except TimeoutError:
                self._pool.check()
                if timeout:
                    raise

    def cancel(self) -> None:
        attempt, self.attempt = self.attempt, None
        if attempt:
            attempt.release()
