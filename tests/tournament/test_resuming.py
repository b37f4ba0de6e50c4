import json
import os
import signal

import pytest

from tests.conftest import posix_only, wait_for

CONFIG = "seed: 3\ngames: 120\nbots: [random, gated, {bot: one-up, params: {by: 2}}]\n"
# While the file `gate` exists, the bot waits there once the record has something in it.
GATED = """
import os, time
import _end
def bid(view):
    while os.path.exists(os.environ["GATE"]) and os.path.getsize(os.environ["RECORD"]) > 20_000:
        time.sleep(0.01)
    return view.hand[_end.END]
"""
FILES = ("games.jsonl", "standings.json", "standings.csv", "report.html")
RUN = ("tournament", "t.yaml", "--format", "json", "--out", "out")


@pytest.fixture
def league(workdir, monkeypatch):
    monkeypatch.setenv("GATE", str(workdir / "gate"))
    monkeypatch.setenv("RECORD", str(workdir / "out/games.jsonl"))
    workdir.write("bots/gated.py", GATED)
    workdir.write("bots/_end.py", "END = 0")
    workdir.write("t.yaml", CONFIG + "limits: {bid_seconds: 600}\n")
    return workdir


def contents(workdir, folder):
    return [(workdir / folder / name).read_bytes() for name in FILES]


def assert_resumes_as_unbroken(workdir):
    assert workdir.run(*RUN, "--resume").stdout == workdir.run(*RUN[:-1], "whole").stdout
    assert contents(workdir, "out") == contents(workdir, "whole")


@posix_only
@pytest.mark.parametrize("sign", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_bytes(league, sign):
    gate, record = league.write("gate", ""), league / "out/games.jsonl"
    league.write("t.yaml", CONFIG.replace("120", "400") + "limits: {bid_seconds: 600}\n")
    with league.start(*RUN, start_new_session=True) as process:
        wait_for(lambda: record.exists() and record.stat().st_size > 20_000)
        assert "another run is writing" in league.run(*RUN, "--resume", status=1).stderr
        os.killpg(process.pid, getattr(signal, sign))
        shown, _ = process.communicate()
    if sign == "SIGINT":
        partial = json.loads(shown)
        assert (process.returncode, partial["complete"], partial["faults"]) == (130, False, [])
        assert 0 < partial["played"] == 3 * partial["contests_per_table"] < 1200
    gate.unlink()
    assert_resumes_as_unbroken(league)


@pytest.mark.parametrize("keep", [0.02, 0.5, 0.9999])
@pytest.mark.slow
def test_a_torn_record_resumes_to_the_same_bytes(league, keep):
    league.run(*RUN)
    record = league / "out/games.jsonl"
    os.truncate(record, int(record.stat().st_size * keep))
    assert_resumes_as_unbroken(league)


@posix_only
@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_loses_nothing(league):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    errors = league.run(*RUN, status=1, preexec_fn=small_disk).stderr
    assert "cannot write out/games.jsonl" in errors
    assert_resumes_as_unbroken(league)


def test_a_disqualification_survives_resume_and_a_fresh_seed_is_remembered(workdir):
    workdir.add_broken("quits")
    whole = workdir.tournament("games: 60\nbots: [random, quits, one-up]", "--out", "out")
    before = contents(workdir, "out")
    os.truncate(workdir / "out/games.jsonl", len(before[0]) - 500)
    assert workdir.json("tournament", "t.yaml", "--out", "out", "--resume") == whole
    assert contents(workdir, "out") == before


@pytest.mark.slow
def test_an_earlier_run_is_kept_and_resume_names_each_difference(league):
    league.run(*RUN)
    before = contents(league, "out")
    assert "holds an earlier run" in league.run(*RUN, status=2).stderr
    league.write("bots/_end.py", "END = -1")
    league.write(
        "t.yaml", CONFIG.replace("120", "121").replace("by: 2", "by: 3").replace("random", "crowd")
    )
    errors = league.run(*RUN, "--resume", "--seed", 4, status=2).stderr
    for difference in [
        "`games` was 120 and is now 121",
        "`seed` was 3 and is now 4",
        "`bid_seconds` was 600.0 and is now 1.0",
        "'random' is gone",
        "'crowd' is new",
        "'one-up' has changed: `params` was",
        "'gated' has changed: bots/_end.py",
    ]:
        assert difference in errors
    assert contents(league, "out") == before


def test_a_changed_data_file_is_named_and_two_versions_are_never_mixed(workdir):
    workdir.write("bots/tuned.py", "def bid(view): return view.hand[int(open('at.txt').read())]")
    workdir.write("bots/at.txt", "0")
    workdir.tournament("games: 200\nrules: {cards: 3}\nbots: [tuned, random]", "--out", "out")
    record = workdir / "out/games.jsonl"
    os.truncate(record, record.stat().st_size * 3 // 4)
    workdir.write("bots/at.txt", "-1")
    assert "at.txt changed" in workdir.run(*RUN, "--resume", status=2).stderr
    workdir.write("bots/at.txt", "0")
    assert "kept: 100. Played now: 100." in workdir.run(*RUN, "--resume").stderr


def test_any_contest_can_be_replayed_and_every_table_has_the_same_deals(league):
    league.run(*RUN)
    contests = [
        json.loads(line) for line in (league / "out/games.jsonl").read_text().splitlines()[1:]
    ]
    assert league.json("replay", "out", "--contest", 360) == contests[-1]
    assert "it holds 360" in league.run("replay", "out", "--contest", 361, status=2).stderr
    deals = {}
    for contest in contests:
        deals.setdefault(tuple(contest["players"]), []).append(contest["games"][0]["prizes"])
    first, second, third = deals.values()
    assert first == second == third
    assert len(set(map(tuple, first))) == 120
