"""Runs jobs on a Dask cluster. Each of its workers plays them on a LocalPool, as one machine does.

The scheduler is sent only bytes and functions of the standard library, so it needs no gops.
"""

import asyncio
import hashlib
import operator
import os
import pickle
import pkgutil
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Security, get_client, get_worker
from distributed.comm.addressing import get_address_host_port
from distributed.comm.core import connect

import gops
from gops.entrants.files import files_to_copy
from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import GopsError, InputError
from gops.hosting.pool import Job, JobResult, LocalPool
from gops.hosting.working_copy import deep_enough

_CONNECT_SECONDS, _NO_WORKER_SECONDS, _POLL_SECONDS = 10, 60, 2


class ClusterPool:
    def __init__(self, address: str) -> None:
        self.address, self._client = address, _connect(address)
        self._waiting: set[Future[Any]] = set()
        self._closed = threading.Event()
        try:
            self._client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
        except TimeoutError:
            self.close()
            raise GopsError(
                f"{address} has had no workers for {_NO_WORKER_SECONDS} s; start one with "
                f"`dask worker {address}`, then try again"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._function = self._client.submit(
            pkgutil.resolve_name, f"{__name__}:run_job", pure=False
        )
        self._folders: dict[str, Any] = {}
        """By its path here, the Dask future that holds each folder's files."""
        self._size, self._sized_at = 1, 0.0
        threading.Thread(target=self._watch_scheduler, daemon=True).start()

    def _watch_scheduler(self) -> None:
        """Dask never ends a job whose result it was fetching when it lost the scheduler."""
        while not self._closed.wait(_POLL_SECONDS):
            for future in self._waiting.copy() if self._client.status != "running" else ():
                with suppress(InvalidStateError):  # it has just ended
                    future.set_exception(self._explain(ConnectionError()))

    @property
    def size(self) -> int:
        if time.monotonic() > self._sized_at + _POLL_SECONDS:  # workers come and go
            with suppress(Exception):  # the jobs will tell that the scheduler is lost
                self._size = max(sum(self._client.nthreads().values()), 1)
            self._sized_at = time.monotonic()
        return self._size

    def send_files(self, bots: Sequence[BotSpec]) -> None:
        names: dict[str, set[str]] = defaultdict(set)
        for bot in bots:
            if isinstance(bot, FolderBot):
                names[bot.folder.top].update(files_to_copy(bot))
        for top in names:
            with warnings.catch_warnings(action="ignore"):  # Dask warns of any large argument
                self._folders[top] = self._client.submit(bytes, _pack(top, names[top]), pure=False)

    def submit(self, job: Job[JobResult]) -> Future[JobResult]:
        tops = (bot.folder.top for bot in job.bots if isinstance(bot, FolderBot))
        folders = {top: self._folders[top] for top in tops}
        arguments = (_build_id(), self._client.id, pickle.dumps(job), folders)
        try:
            remote = self._executor.submit(operator.call, self._function, *arguments)
        except Exception as error:  # Dask raises many kinds
            raise self._explain(error) from None
        future: Future[JobResult] = Future()
        self._waiting.add(future)
        future.add_done_callback(self._waiting.discard)
        future.add_done_callback(lambda _: remote.cancel())
        remote.add_done_callback(partial(self._finish, future))
        return future

    def _finish(self, future: Future[Any], remote: Future[bytes]) -> None:
        try:
            outcome = pickle.loads(remote.result())
        except Exception as error:
            outcome = self._explain(error)
        with suppress(InvalidStateError):  # it was cancelled
            (future.set_exception if isinstance(outcome, GopsError) else future.set_result)(outcome)

    def _explain(self, error: BaseException) -> GopsError:
        if isinstance(error, ImportError | AttributeError):
            return GopsError(
                f"a Dask worker cannot load gops {_build_id()} ({error}); install the same gops on "
                "every worker"
            )
        if isinstance(error, KilledWorker):
            return GopsError("the Dask workers keep stopping; check their logs, then try again")
        return GopsError(
            f"lost the Dask scheduler at {self.address}; check that it is running, then try again"
        )

    def close(self) -> None:
        self._closed.set()
        with suppress(Exception):  # the scheduler may be gone
            self._client.close(timeout=1)


def _connect(address: str) -> Any:
    async def try_without_client() -> None:
        """A Client that fails to connect prints a traceback when it is freed."""
        arguments = Security().get_connection_args("client")
        await (await connect(address, timeout=timeout, **arguments)).close()

    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(
            f"'{address}' is not a cluster's address; write it as tcp://HOST:PORT"
        ) from None
    timeout = os.environ.get("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", _CONNECT_SECONDS)
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook has an event loop in this thread
            thread.submit(asyncio.run, try_without_client()).result()
        return Client(address, timeout=timeout, set_as_default=False)
    except Exception as error:  # Dask raises many kinds
        why = " ".join(str(error).split()) or type(error).__name__
        raise GopsError(
            f"cannot reach a Dask scheduler at {address} ({why}); check the address, and that "
            "the scheduler is running"
        ) from None


def _pack(top: str, names: set[str]) -> bytes:
    files = {name: Path(top, name) for name in names if not name.endswith("/")}
    packed = {name: (path.read_bytes(), os.access(path, os.X_OK)) for name, path in files.items()}
    return pickle.dumps(dict.fromkeys(names) | packed)


def _build_id() -> str:
    """Identify this copy of gops by its code too, since two clones may share a version number."""
    return f"{gops.__version__} ({_code_digest()})"


@cache
def _code_digest() -> str:
    files = sorted(Path(gops.__file__).parent.rglob("*.py"), key=Path.as_posix)
    code = b"".join(map(Path.read_bytes, files)).replace(b"\r\n", b"\n")
    return hashlib.sha256(code).hexdigest()[:8]


# The rest runs on Dask's workers.


class _Run:
    """The processes and the unpacked folders of one run. They end when its client does."""

    def __init__(self, client_id: str) -> None:
        self.pool = LocalPool(get_worker().state.nthreads)
        self._folders: dict[str, str] = {}
        watch = (client_id, get_client())
        threading.Thread(target=self._close_with_client, args=watch, daemon=True).start()

    def local(self, bot: BotSpec, folders: dict[str, bytes]) -> BotSpec:
        if not isinstance(bot, FolderBot):
            return bot
        if (top := bot.folder.top) not in self._folders:
            parent = os.path.join(self.pool.launcher.temporary_folder(), f"{len(self._folders):08}")
            self._folders[top] = _unpack(pickle.loads(folders[top]), parent)
        return replace(bot, folder=bot.folder.moved_to(self._folders[top]))

    def _close_with_client(self, client_id: str, own: Any) -> None:
        with suppress(Exception):  # the scheduler is gone
            while own.run_on_scheduler(lambda dask_scheduler: client_id in dask_scheduler.clients):
                time.sleep(_POLL_SECONDS)
        with _lock:
            del _runs[client_id]
        self.pool.close()


_runs: dict[str, _Run] = {}
_lock = threading.Lock()


def _unpack(files: dict[str, tuple[bytes, bool] | None], parent: str) -> str:
    folder = os.path.join(parent, deep_enough(files))
    os.makedirs(folder, exist_ok=True)
    for name, file in files.items():
        path = Path(os.path.normpath(os.path.join(folder, name)))
        (path.parent if file else path).mkdir(parents=True, exist_ok=True)
        if file:
            path.write_bytes(file[0])
            path.chmod(0o700 if file[1] else 0o600)
    return folder


def run_job(build_id: str, client_id: str, pickled: bytes, folders: dict[str, bytes]) -> bytes:
    address, outcome = get_worker().address, None
    try:
        if build_id != _build_id():
            raise GopsError(
                f"the workers need gops {build_id}, but {address} has gops {_build_id()}; "
                "install the same gops on every worker"
            )
        job = pickle.loads(pickled)
        with _lock:
            run = _runs[client_id] = _runs.get(client_id) or _Run(client_id)
            bots = tuple(run.local(bot, folders) for bot in job.bots)
        outcome = run.pool.submit(replace(job, bots=bots)).result()
    except GopsError as error:
        outcome = GopsError(*error.problems)
    except OSError as error:
        outcome = GopsError(f"on the Dask worker {address}: {error}")
    return pickle.dumps(outcome)
