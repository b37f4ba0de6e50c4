"""What runs on a Dask worker: the same Supervisor as on one machine, with copies of bots' files."""

import pickle
import tempfile
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_client, get_worker

import gops
from gops.entrants.digests import digest
from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import GopsError
from gops.hosting.cluster_files import Bundle, unpack
from gops.hosting.jobs import Job
from gops.hosting.supervisor import Supervisor

TIMINGS_TOPIC = "gops-timings"
_IDLE_SECONDS, _REPORT_SECONDS = 5, 2


class RemoteJob(NamedTuple):
    job: Job[Any]
    bundle_keys: tuple[str, ...]
    """One for each bot, which is empty if the bot has no files."""
    small_bundles: list[Bundle]
    run_id: str


class MissingBundle(NamedTuple):
    """The job was not begun, because this worker must first be sent a large bundle."""

    worker: str
    key: str


def build_id() -> str:
    """Identify this copy of gops by its code too, since two clones may share a version number."""
    return f"{gops.__version__} ({_code_digest()})"


@cache
def _code_digest() -> str:
    files = sorted(Path(gops.__file__).parent.rglob("*.py"), key=Path.as_posix)
    return digest(b"".join(map(Path.read_bytes, files)))[:8]


class _WorkerCache:
    """Idle Supervisors and unpacked bundles. It is emptied when no task has come for a while."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._idle: dict[str, list[Supervisor]] = {}
        self._root: tempfile.TemporaryDirectory[str] | None = None
        self._users = self._uses = 0
        self.folders: dict[str, str] = {}
        """By a bundle's key."""

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            self._uses += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            timer = threading.Timer(_IDLE_SECONDS, self._clear_if_unused, [self._uses])
        timer.daemon = True
        timer.start()

    def _clear_if_unused(self, uses: int) -> None:
        with self._lock:
            if self._users or uses != self._uses:
                return
            while self._idle:
                for supervisor in self._idle.popitem()[1]:
                    supervisor.close()
            if self._root:
                self._root.cleanup()
            self._root, self.folders = None, {}

    def store(self, bundle: Bundle) -> None:
        with self._lock:
            if bundle.key not in self.folders:
                self._root = self._root or tempfile.TemporaryDirectory("", "gops-", None, True)
                self.folders[bundle.key] = unpack(bundle, Path(self._root.name))

    def take_supervisor(self, run_id: str) -> Supervisor:
        with self._lock:
            idle = self._idle.setdefault(run_id, [])
            return idle.pop() if idle else Supervisor()

    def return_supervisor(self, run_id: str, supervisor: Supervisor) -> None:
        if supervisor.is_stopped:
            supervisor.close()
        else:
            self._idle[run_id].append(supervisor)


_cache = _WorkerCache()


def store_bundle(bundle: Bundle) -> None:
    with _cache:
        _cache.store(bundle)


def run_job(wanted_build: str, pickled_job: bytes) -> bytes:
    """Take and return pickles, so that the scheduler does not need gops."""
    address, result = get_worker().address, None
    try:
        if wanted_build != build_id():
            raise GopsError(
                f"the workers need gops {wanted_build}, but {address} has gops {build_id()}; "
                "install the same gops on every worker"
            )
        job, keys, small_bundles, run_id = pickle.loads(pickled_job)
        with _cache:
            for bundle in small_bundles:
                _cache.store(bundle)
            for key in keys:
                if key and key not in _cache.folders:
                    return pickle.dumps(MissingBundle(address, key))
            result = _supervise(replace(job, bots=tuple(map(_local_copy, job.bots, keys))), run_id)
    except GopsError as error:
        result = GopsError(str(error))
    except OSError as error:
        result = GopsError(f"on the Dask worker {address}: {error}")
    return pickle.dumps(result)


def _local_copy(bot: BotSpec, key: str) -> BotSpec:
    if isinstance(bot, FolderBot):
        return replace(bot, folder=bot.folder.moved_to(_cache.folders[key]))
    return bot


def _supervise(job: Job[Any], run_id: str) -> Any:
    worker, client, supervisor = get_worker(), get_client(), _cache.take_supervisor(run_id)
    task, finished = worker.get_current_task(), threading.Event()

    def report() -> None:
        while not finished.wait(_REPORT_SECONDS):
            # Dask cannot stop a task that has begun, so ask whether it is still wanted.
            try:
                is_wanted = task in client.processing([worker.address]).get(worker.address, ())
            except Exception:  # the scheduler is gone
                is_wanted = False
            if not is_wanted:
                return supervisor.stop()
            timings = [[name, *timing] for name, timing in supervisor.timings.items()]
            worker.log_event(TIMINGS_TOPIC, [run_id, timings])

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        return supervisor.run(job)
    finally:
        finished.set()
        reporter.join()
        _cache.return_supervisor(run_id, supervisor)
