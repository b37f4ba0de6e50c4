import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from gops.errors import HostingError
from gops.hosting.sandbox_linux import require_sandbox

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile gops afresh
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # spinning threads starve the other tests
# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

TESTS = Path(__file__).parent
ROOT = TESTS.parent
GOPS = [sys.executable, "-m", "gops"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals or a pseudo-terminal")


def _why_no_sandbox():
    try:
        require_sandbox()
    except HostingError as error:
        return str(error).partition("\n")[0]
    return ""


NO_SANDBOX = _why_no_sandbox()
needs_sandbox = pytest.mark.skipif(bool(NO_SANDBOX), reason=NO_SANDBOX)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """gops runs no hand-in on a machine with no sandbox, so a test that it stops is skipped."""
    report = yield
    seen = f"{report.longreprtext}{WorkDir.last_errors}"
    was_stopped = NO_SANDBOX and report.failed and "This machine has no sandbox" in seen
    if was_stopped and not item.get_closest_marker("without_sandbox"):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, NO_SANDBOX)
    WorkDir.last_errors = ""
    return report


class Process(subprocess.Popen):
    def __exit__(self, error, *rest):
        if error:  # a test that has failed must not wait for a run that never ends
            self.kill()
        super().__exit__(error, *rest)


class WorkDir:
    """A user's empty working directory, with a GOPS_HOME of its own."""

    last_errors = ""

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, content):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return path

    def add_broken(self, *names):
        (self / "bots").mkdir(exist_ok=True)
        for name in names:
            shutil.copy(TESTS / "samples/broken_bots" / f"{name}.py", self / "bots")

    def start(self, *arguments, env=None, command=GOPS, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = {**os.environ, "PYTHONIOENCODING": "utf-8", **(env or {})}
        words = [*command, *map(str, arguments)]
        return Process(words, env=env, encoding="utf-8", errors="replace", **pipes | options)

    def run(self, *arguments, typed="", status=0, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate(typed, timeout=200)
        WorkDir.last_errors = err
        assert "Traceback" not in err, err
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)

    def replay_faults(self, command):
        """Run a printed `gops play` command, and return its faults."""
        return self.json(*shlex.split(command)[1:])["faults"]

    def tournament(self, config, *arguments, **options):
        self.write("t.yaml", config)
        return self.json("tournament", "t.yaml", *arguments, **options)


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    folder = tmp_path / "workdir"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GOPS_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("COLUMNS", raising=False)
    return WorkDir(folder)


def wait_for(condition, seconds=90):
    """Wait for something that must happen. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError, psutil.NoSuchProcess):  # it went as we looked at it
            if found := condition():
                return found
        time.sleep(0.02)
    pytest.fail("it never happened")


def rows_by_name(standings):
    return {row["name"]: row for row in standings["standings"]}
