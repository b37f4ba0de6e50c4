"""Against a real Dask scheduler and workers, on loopback."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest
from distributed import Client

import gops
from gops import run_tournament
from gops.entrants.files import with_files
from gops.entrants.references import built_in, resolve
from gops.errors import GopsError
from gops.game.contest import Setup
from gops.hosting import cluster
from gops.hosting.limits import Limits
from gops.tournament.runner import Batch
from tests.conftest import TESTS, needs_sandbox, posix_only, wait_for
from tests.hosting.test_sandbox import BID, REFUSED
from tests.hosting.test_working_copy import KEEPS_NOTES
from tests.submissions.exports import USES_DATA, zipped

CONFIG = "seed: 1\ngames: 150\nbots: [random, bots]\nlimits: {bid_seconds: 600}"
BOT = """
import os, time
from pathlib import Path
import _helper
END = int((Path(__file__).parent / "end.txt").read_text())
def bid(view):
    while os.path.exists(os.path.join(os.environ.get("WORKER_FOLDER", "."), "gate")):
        open(os.path.join(os.environ["WORKER_FOLDER"], "waiting"), "w").close()
        time.sleep(0.01)
    return _helper.pick(view, END)
"""


def unused_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def dask(tmp_path):
    with ExitStack() as stack:

        def start(name, *arguments):
            (tmp_path / name).mkdir()
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            hiding = "sys.modules['gops'] = None" if name == "scheduler" else ""  # it needs none
            program = f"import sys, dask.__main__; {hiding}\ndask.__main__.main()"
            command = [sys.executable, "-c", program, *arguments, *local]
            env = os.environ | {"WORKER_FOLDER": str(tmp_path / name)}
            process = subprocess.Popen(
                command, cwd=tmp_path / name, env=env, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        address = unused_address()
        scheduler = start("scheduler", "scheduler", "--port", address.rpartition(":")[2])
        workers = [start(name, "worker", address, "--nthreads", "1", "--no-nanny") for name in "ab"]
        client = stack.enter_context(Client(address, timeout=90))
        client.wait_for_workers(2, timeout=90)
        yield address, client, scheduler, workers


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes_though_it_loses_a_worker(workdir, dask, tmp_path):
    address, client, scheduler, workers = dask
    workdir.add_broken("raises", "quits")
    workdir.write("bots/gated.py", BOT)
    workdir.write("bots/_helper.py", "def pick(view, end): return view.hand[end]")
    workdir.write("bots/end.txt", "-1")
    workdir.write("t.yaml", CONFIG)
    run = ("tournament", "t.yaml", "--format", "json", "--out")
    local = workdir.run(*run, "local").stdout

    (tmp_path / "a/gate").touch()
    with workdir.start(*run, "far", "--cluster", address) as process:
        wait_for((tmp_path / "a/waiting").exists)
        (workdir / "bots").rename(workdir / "moved")  # so the workers cannot be reading it
        workers[0].kill()
        assert process.communicate()[0] == local
    assert (workdir / "far/games.jsonl").read_bytes() == (
        workdir / "local/games.jsonl"
    ).read_bytes()

    endless = {"games": 1e7, "bots": ["random", "one-up"]}
    client.run(exec, "import gops; gops.__version__ = '0.0.1'", {})
    with pytest.raises(GopsError, match=r"has gops 0\.0\.1"):
        run_tournament(endless, cluster=address)

    client.run(exec, f"import gops; gops.__version__ = '{gops.__version__}'", {})
    client.close()
    workdir.write("t.yaml", json.dumps(endless))
    record = workdir / "cut/games.jsonl"
    with workdir.start(*run, "cut", "--cluster", address) as process:
        wait_for(lambda: record.exists() and record.stat().st_size > 10_000)
        scheduler.kill()
        assert (
            process.communicate()[1]
            == f"lost the Dask scheduler at {address}; check that it is running, then try again\n"
        )
    assert process.returncode == 1


@pytest.mark.slow
def test_a_result_that_is_fetched_as_the_scheduler_dies_is_not_awaited_for_ever(dask, monkeypatch):
    address, client, scheduler, _ = dask
    client.close()
    bots = (built_in("random"), built_in("one-up"))
    job = Batch(bots=bots, lineup=(0, 1), setup=Setup(), limits=Limits(), seed=1, deals=range(1))
    with closing(cluster.ClusterPool(address)) as pool:
        gather = Client._gather

        async def too_late(*arguments, **options):
            scheduler.kill()
            return await gather(*arguments, **options)

        monkeypatch.setattr(Client, "_gather", too_late)
        with pytest.raises(GopsError, match="lost the Dask scheduler"):
            pool.submit(job).result(timeout=25)


@pytest.mark.slow
def test_a_knockout_is_the_same_on_a_cluster(workdir, dask):
    config = "pairing: knockout\nseed: 1\ngames: 5\nbots: [random, {bot: one-up, copies: 4}]"
    local = workdir.tournament(config, "--out", "local")
    assert workdir.tournament(config, "--out", "far", "--cluster", dask[0]) == local
    assert list(gops.read_record("far")) == list(gops.read_record("local"))
    assert local["played"] > 4 * 5  # some ties needed extra games


@needs_sandbox
@pytest.mark.slow
def test_working_copies_and_the_sandbox_apply_on_a_cluster(workdir, dask):
    workdir.write("export/Team Red/bot.py", KEEPS_NOTES)
    workdir.write("export/Team Red/data/count", "0")
    workdir.write("export/Team Blue/bot.py", f"def bid(view): open({str(workdir / 't.yaml')!r})")
    workdir.write("nosy.py", "import os\nassert os.listdir() == ['nosy.py'], 't.yaml'" + BID)
    config = "sandbox: true\nseed: 1\ngames: 2\nbots: [{hand-ins: export}, nosy.py, random]"
    local = workdir.tournament(config, "--out", "local")
    assert workdir.tournament(config, "--out", "far", "--cluster", dask[0]) == local
    faults = [fault for contest in gops.read_record("far") for fault in contest.faults]
    assert [fault.bot for fault in faults] == ["Team Blue"] * 6
    assert faults[0].message.endswith(REFUSED)


@posix_only
@pytest.mark.slow
def test_large_data_programs_and_a_slow_link(workdir, dask, monkeypatch):
    address, *_ = dask
    shutil.copytree(TESTS / "samples/untidy_bots", workdir / "untidy")
    workdir.write("class/big.bin", bytes(1_000_000))
    workdir.write(
        "class/big.py", "def bid(view): return view.hand[open('b' + 'ig.bin', 'rb').read(1)[0]]"
    )
    lowest = r"""while read -r l; do h=${l#*\"hand\": [}; echo ${h%%[],]*}; done"""
    workdir.write("shell/b.sh", f"#!/bin/sh\n{lowest}").chmod(0o755)
    bots = ["../class/big.py", {"command": "../shell/b.sh"}, "../untidy/sensitive_tidy.py"]
    bots += ["../untidy/untidy_seeds.py", "../untidy/sensitive_numpy.py"]
    handed = {"one/src/bot.py": "from src.far import bid", "one/src/far.py": USES_DATA}
    workdir.write("t/all.zip", zipped({**handed, "one/src/data/at.txt": "-1"}))
    workdir.write("class/twin.py", "from big import bid")
    bots += ["../class/twin.py"]
    bots += [{"hand-ins": "all.zip"}]
    config = workdir.write("t/t.yaml", json.dumps({"seed": 1, "games": 2, "bots": bots}))
    run_tournament(config, out="local")

    gather = Client._gather

    async def slowly(*arguments, **options):
        await asyncio.sleep(0.3)
        return await gather(*arguments, **options)

    monkeypatch.setattr(Client, "_gather", slowly)
    run_tournament(config, out="far", cluster=address)
    assert (workdir / "far/games.jsonl").read_bytes() == (
        workdir / "local/games.jsonl"
    ).read_bytes()


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("end", ["the run is stopped", "the workers are killed"])
def test_nothing_of_a_bot_is_left_on_a_worker(workdir, dask, end):
    address, _, _, workers = dask
    note = f"open({str(workdir / 'note')!r}, 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')"
    workdir.write("naps.py", f"import os, time\n{note}\ndef bid(view): time.sleep(600)")
    with closing(cluster.ClusterPool(address)) as pool:
        bots = with_files([resolve("naps.py", workdir.folder), built_in("random")])
        pool.send_files(bots)
        limits = Limits(bid_seconds=600)
        pool.submit(
            Batch(bots=bots, lineup=(0, 1), setup=Setup(), limits=limits, seed=1, deals=range(1))
        )
        wait_for((workdir / "note").exists)
        pid, folder = wait_for((workdir / "note").read_text).split(maxsplit=1)
        for worker in workers if "killed" in end else []:
            worker.kill()
    wait_for(
        lambda: not psutil.pid_exists(int(pid)) or psutil.Process(int(pid)).status() == "zombie"
    )
    wait_for(lambda: not os.path.exists(folder))


@pytest.mark.parametrize("address", ["http://127.0.0.1:1", "127.0.0.1:abc", "127.0.0.1"])
def test_a_malformed_address_is_bad_input(workdir, address):
    with pytest.raises(ValueError, match="HOST:PORT"):
        run_tournament({"bots": ["random", "one-up"]}, cluster=address)


@pytest.mark.parametrize("scheme", ["tcp", "tls"])
@pytest.mark.slow
def test_an_unreachable_scheduler_gets_one_line(workdir, scheme):
    workdir.write("t.yaml", "bots: [random, one-up]")
    impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    run = ("tournament", "t.yaml", "--cluster", unused_address().replace("tcp", scheme))
    errors = workdir.run(*run, status=1, env=impatient).stderr
    assert errors.startswith(f"cannot reach a Dask scheduler at {scheme}://127.0.0.1")
    assert errors.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [("tournament t.yaml --cluster HOST:1", "cluster"), ("solve", "solver")],
)
def test_a_missing_extra_gets_one_line_on_how_to_install_it(workdir, arguments, extra):
    workdir.write("t.yaml", "bots: [random, one-up]")
    code = "import sys; sys.modules.update(numba=None, distributed=None); import gops.__main__"
    errors = workdir.run(*arguments.split(), status=1, command=[sys.executable, "-c", code]).stderr
    assert f'pip install -e ".[{extra}]"' in errors
    assert errors.count("\n") == 1


@pytest.mark.slow
def test_minutes_on_a_cluster_gives_the_standings_of_that_many_games(dask):
    config = {"seed": 1, "bots": ["random", "one-up", "face-value"]}
    timed = run_tournament(config | {"minutes": 0.05}, cluster=dask[0])
    assert timed == run_tournament(config | {"games": timed.contests_per_table}, jobs=1)
