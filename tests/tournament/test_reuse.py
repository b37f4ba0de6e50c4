import json
import warnings
from types import SimpleNamespace

import pytest

from gops import run_tournament
from gops.hosting.pool import LocalPool
from gops.tournament.batch import Batch

FILES = ("games.jsonl", "standings.json", "standings.csv", "report.html")
READS = "def bid(view): return view.hand[int(open({}).read()) % len(view.hand)]"
BOTS = ["random", "one-up", "dice", "data"]
CONFIG = {"seed": 1, "games": 120, "rules": {"cards": 4}, "bots": BOTS}


@pytest.fixture
def week1(workdir):
    workdir.write("bots/dice.py", "def bid(view): return view.rng.choice(view.hand)")
    workdir.write("bots/data.py", READS.format("'at.txt'"))
    workdir.write("bots/at.txt", "0")
    run_tournament(CONFIG, jobs=1, out="week1")
    return workdir


@pytest.fixture
def reuse(workdir, monkeypatch):
    """Returns the tables that were played in full, and the warnings, if it matches a fresh run."""
    submit, played = LocalPool.submit, set()

    def spy(pool, job):
        if isinstance(job, Batch) and job.deals.stop > 20 and len(job.deals) > 1:
            played.add(job.names)
        return submit(pool, job)

    def run(config):
        run_tournament(config | {"seed": config["seed"] or 1}, jobs=1, out="fresh")
        monkeypatch.setattr(LocalPool, "submit", spy)
        with warnings.catch_warnings(record=True, action="always") as warned:
            run_tournament(config, jobs=1, out="week2", reuse="week1")
        for name in FILES[: 4 if config["seed"] else 3]:  # the report quotes the config
            assert (workdir / "week2" / name).read_bytes() == (
                workdir / "fresh" / name
            ).read_bytes()
        return played, " ".join(str(each.message) for each in warned)

    return run


def tables_of(name, bots=BOTS):
    return {
        tuple(each for each in bots if each in (name, other)) for other in bots if other != name
    }


def test_nothing_is_played_if_nothing_has_changed_and_the_seed_is_the_records(week1, reuse):
    assert reuse(CONFIG | {"seed": None}) == (set(), "")


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [("dice.py", "def bid(view): return view.prize", "dice"), ("at.txt", "4", "data")],
)
@pytest.mark.slow
def test_only_the_tables_of_a_bot_whose_code_or_data_has_changed(week1, reuse, file, text, name):
    week1.write(f"bots/{file}", text)
    played, said = reuse(CONFIG)
    assert (played, f"{name} has changed" in said) == (tables_of(name), True)


def test_a_late_entrant_plays_only_its_own_tables(week1, reuse):
    bots = ["random", "face-value", *BOTS[1:]]
    assert reuse(CONFIG | {"bots": bots})[0] == tables_of("face-value", bots)


@pytest.mark.parametrize("name", ["'here.txt'", "'he' + 're.t' + 'xt'"])
@pytest.mark.slow
def test_data_outside_its_folder_or_under_a_computed_name_is_not_missed(workdir, reuse, name):
    workdir.write("bots/data.py", READS.format(name))
    workdir.write("here.txt", "0")
    config = CONFIG | {"bots": ["random", "one-up", "data"]}
    run_tournament(config, jobs=1, out="week1")
    workdir.write("here.txt", "1")
    assert reuse(config)[0] >= tables_of("data", config["bots"])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 2}, "`seed` was 1 and is now 2"),
        ({"games": 110}, "`games` was 120"),
        ({"limits": {"bid_seconds": 2}}, "`limits` was"),
    ],
)
@pytest.mark.slow
def test_it_says_why_nothing_can_be_reused(week1, reuse, change, reason):
    played, said = reuse(CONFIG | change)
    assert (len(played), "Nothing can be reused from week1" in said, reason in said) == (
        6,
        True,
        True,
    )


def test_a_version_1_record_is_not_reused(week1, reuse):
    record = week1 / "week1/games.jsonl"
    record.write_bytes(record.read_bytes().replace(b'"version":2', b'"version":1', 1))
    assert "version 1" in reuse(CONFIG)[1]


def test_a_damaged_or_missing_line_is_never_copied(week1, reuse):
    record = week1 / "week1/games.jsonl"
    lines = record.read_bytes().splitlines(keepends=True)
    forged = json.loads(lines[50]) | {"totals": [10, 1]}
    lines[50] = json.dumps(forged, separators=(",", ":")).encode() + b"\n"
    del lines[150]
    record.write_bytes(b"".join(lines)[:-9])
    assert reuse(CONFIG)[0] == {("random", "one-up"), ("random", "dice"), ("dice", "data")}


def test_faults_are_copied_and_a_mended_bot_plays_the_tables_that_it_missed(workdir, reuse):
    workdir.add_broken("raises", "quits")
    config = CONFIG | {"bots": ["raises", "quits", "random", "one-up"]}
    run_tournament(config, jobs=1, out="week1")
    workdir.write("bots/quits.py", "def bid(view): return view.prize")
    assert reuse(config)[0] == tables_of("quits", config["bots"])


def test_only_a_results_folder_can_be_reused(workdir):
    workdir.write("t.yaml", "bots: [random, one-up]")
    assert "nowhere" in workdir.run("tournament", "t.yaml", "--reuse", "nowhere", status=2).stderr


@pytest.mark.slow
def test_the_tables_of_an_earlier_champion_are_played_again(workdir, reuse, monkeypatch):
    bots = ["random", "one-up", "face-value", "expert"]
    config = CONFIG | {"games": 24, "seats": 3, "bots": bots}
    with monkeypatch.context() as patch:
        patch.setattr("gops.tournament.pipeline.champion", SimpleNamespace(VERSION=1))
        run_tournament(config, jobs=1, out="week1")
    played, said = reuse(config)
    assert ["expert" in table for table in played] == [True] * 3
    assert "expert plays differently in this version" in said
