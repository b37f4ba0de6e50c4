"""Every table plays its first deals before any plays more, and the time can end a run."""

import json
import shutil
from concurrent.futures import Future
from dataclasses import replace

import pytest

from gops import run_tournament
from gops.api.tournaments import WarningReporter, hold_tournament
from gops.config.reading import read_settings
from gops.hosting.limits import Timing
from gops.hosting.pool import LocalPool
from gops.records.reader import Record
from gops.results.game_sample import sample_record
from gops.results.recorded import open_run, recount
from gops.tournament import pace, pipeline
from gops.tournament.runner import Batch
from tests.conftest import TESTS

COUNTS = """
bids = 0
def bid(view):
    global bids
    bids += 1
    return view.hand[bids // 5 % len(view.hand)]
"""
CONFIG = {"name": "t", "seed": 1, "rules": {"cards": 3}, "bots": ["random", "counts", "one-up"]}
FILES = ("games.jsonl", "standings.json", "standings.csv")


class Clock:
    """One worker, on which a batch takes 1 s to start and a contest takes `deal` seconds."""

    now, deal, first_deal, slows_at = 0.0, 0.1, 0.1, 10**9

    def submit(self, pool, job):
        future, clock = self.real_submit(pool, job), self
        if not isinstance(job, Batch):
            return future

        class Timed(Future):
            def result(self, timeout=None):
                deal = clock.deal * (9 if job.deals.start >= clock.slows_at else 1)
                clock.now += 1 + clock.first_deal + deal * (len(job.deals) - 1)
                deal = deal if len(job.deals) > 1 else clock.first_deal
                timings = {name: Timing(3, deal * (name == "counts")) for name in job.names}
                return replace(future.result(), deal_seconds=deal, timings=timings)

        return Timed()


@pytest.fixture
def clock(workdir, monkeypatch):
    workdir.write("bots/counts.py", COUNTS)
    clock = Clock()
    clock.real_submit = LocalPool.submit
    monkeypatch.setattr(LocalPool, "submit", lambda pool, job: clock.submit(pool, job))
    for module in (pace, pipeline):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


class Organiser(WarningReporter):
    """Presses Ctrl-C after so many batches."""

    def __init__(self, batches=10**9):
        super().__init__()
        self.batches, self.notes = batches, []

    def advance(self, steps):
        self.batches -= 1

    def should_stop(self):
        return self.batches <= 0

    def note(self, text):
        self.notes.append(text)


def held(workdir, organiser, **keys):
    settings = read_settings(CONFIG | keys)
    return hold_tournament(settings, 1, workdir / "out", False, False, None, organiser)


def assert_is_the_run_with_as_many_games(workdir, result, **keys):
    run_tournament(CONFIG | {"games": result.contests_per_table} | keys, out="same", jobs=2)
    assert result.complete
    for name in FILES:
        assert (workdir / "out" / name).read_bytes() == (workdir / "same" / name).read_bytes()


@pytest.mark.parametrize(
    ("minutes", "first_deal"),
    [(0.3, 0.1), (0.5, 1.0), pytest.param(20, 0.1, marks=pytest.mark.slow)],
)
def test_minutes_ends_on_time_as_a_run_of_that_many_games(workdir, clock, minutes, first_deal):
    clock.first_deal = first_deal
    result = run_tournament(CONFIG | {"minutes": minutes}, out="out", jobs=1)
    assert clock.now == pytest.approx(60 * minutes, rel=0.2)
    assert_is_the_run_with_as_many_games(workdir, result)


@pytest.mark.parametrize(("keys", "deals"), [({"minutes": 0.001}, 1), ({"games": 7}, 7)])
def test_one_pass_is_always_played_and_games_is_the_most(clock, keys, deals):
    result = run_tournament(CONFIG | {"minutes": 9} | keys, jobs=1)
    assert (result.complete, result.contests_per_table, result.played) == (True, deals, 3 * deals)


@pytest.mark.slow
def test_a_pass_that_turns_out_too_slow_is_dropped(workdir, clock):
    clock.slows_at = 100
    result = run_tournament(CONFIG | {"minutes": 1.5}, out="out", jobs=1)
    assert result.contests_per_table == 100
    assert_is_the_run_with_as_many_games(workdir, result)


@pytest.mark.parametrize(("batches", "deals"), [(2, 0), (5, 1), (7, 100)])
def test_partial_standings_count_whole_passes(workdir, clock, batches, deals):
    result = held(workdir, Organiser(batches))
    assert (result.complete, result.contests_per_table) == (False, deals)
    assert {row.played for row in result.standings} == {2 * deals}
    assert workdir.json("standings", "out") == result.to_dict()
    (workdir / "out/standings.json").unlink()  # as if it had been killed
    assert workdir.json("standings", "out") == result.to_dict()


def test_a_partial_report_samples_only_the_passes_that_count(workdir, clock):
    result = held(workdir, Organiser(5))
    record = Record(workdir / "out")
    sample = sample_record(record, result, recount(open_run(record.path, print)).schedule)
    assert [each.number for each in sample.contests] == [1, 2, 3]


@pytest.mark.slow
def test_a_timed_run_resumes_with_its_time_again_and_then_stays_ended(workdir, clock):
    held(workdir, Organiser(7), minutes=5)
    with pytest.raises(ValueError, match=r"\A.*give --minutes again"):
        run_tournament(CONFIG, out="out", resume=True)
    clock.now = 0
    result = run_tournament(CONFIG | {"minutes": 2}, out="out", resume=True, jobs=1)
    assert (clock.now, result.contests_per_table > 400) == (pytest.approx(120, rel=0.2), True)
    assert run_tournament(CONFIG | {"minutes": 9}, out="out", resume=True, jobs=1) == result
    assert_is_the_run_with_as_many_games(workdir, result)


@pytest.mark.slow
def test_a_timed_run_reuses_the_start_of_longer_batches(workdir, clock):
    run_tournament(CONFIG | {"games": 100}, out="first", jobs=1)
    late, clock.now = {"bots": [*CONFIG["bots"], "face-value"]}, 0
    with pytest.warns(RuntimeWarning, match="of the 100 games a table that first has"):
        result = run_tournament(CONFIG | late | {"minutes": 0.4}, out="out", reuse="first", jobs=1)
    assert (clock.now, 1 < result.contests_per_table < 100) == (pytest.approx(24, rel=0.2), True)
    assert_is_the_run_with_as_many_games(workdir, result, **late)


def test_a_bot_that_takes_most_of_the_time_is_named_once(workdir, clock):
    held(workdir, organiser := Organiser(), games=400)
    assert organiser.notes == ["counts takes most of the time."]


def test_the_time_left_allows_for_what_starting_costs(workdir, clock, monkeypatch):
    seconds_left, ends = pace.Pace.seconds_left, []

    def spy(*arguments):
        ends.append(clock.now + (left := seconds_left(*arguments)))
        return left

    monkeypatch.setattr(pace.Pace, "seconds_left", spy)
    held(workdir, Organiser(), games=300)
    assert ends == pytest.approx([clock.now] * 12, rel=0.02)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("pairing: knockout", ["--minutes", 1], "t.yaml:1: a knockout cannot stop on time"),
        ("minutes: 0", [], "t.yaml:1: `minutes` must be a number above 0"),
        ("", ["--minutes", "nan"], "--minutes must be above 0"),
    ],
)
def test_a_bad_time_limit_is_refused(workdir, text, flags, message):
    workdir.write("t.yaml", f"{text}\nbots: [random, one-up]")
    assert message in workdir.run("tournament", "t.yaml", *flags, status=2).stderr


@pytest.mark.parametrize(("seats", "most"), [(2, 100_000), (3, 5000)])
def test_every_pair_plays_by_default(seats, most):
    assert (
        read_settings({"seats": seats, "bots": [{"bot": "random", "copies": 3}]}).max_tables == most
    )


def test_a_stored_record_of_version_3_opens_and_resumes(workdir):
    shutil.copytree(TESTS / "samples/v3", workdir.folder, dirs_exist_ok=True)
    stored = json.loads((workdir / "league/standings.json").read_text())
    assert workdir.json("standings", "league") == stored
    record = workdir / "league/games.jsonl"
    whole = record.read_bytes()
    record.write_bytes(whole[:-500])
    assert workdir.json("tournament", "league.yaml", "--out", "league", "--resume") == stored
    assert record.read_bytes() == whole


@pytest.mark.slow
def test_the_terminal_tells_of_one_timeout_and_lists_only_slow_bots(workdir):
    workdir.add_broken("sleeps")
    workdir.write("t.yaml", "games: 3\nlimits: {bid_seconds: 0.2}\nbots: [sleeps, random, one-up]")
    said = workdir.run("tournament", "t.yaml", "--out", "out").stderr
    (line,) = [each for each in said.splitlines() if "it had used" in each]
    assert "one-up" not in said
    assert line.removeprefix("sleeps: ") not in (workdir / "out/standings.json").read_text()
