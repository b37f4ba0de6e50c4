import json
import warnings

import pytest

from gops import read_record, run_tournament
from gops.hosting.pool import LocalPool
from gops.tournament.runner import Batch, Reporter
from tests.records.test_damage import UNREPEATABLE

FILES = ("games.jsonl", "standings.json", "standings.csv", "report.html")
READS = "def bid(view): return view.hand[int(open({}).read()) % len(view.hand)]"
BOTS = ["random", "one-up", "dice/dice.py", "data/data.py"]
CONFIG = {"name": "t", "seed": 1, "games": 120, "rules": {"cards": 4}, "bots": BOTS}


@pytest.fixture
def week1(workdir):
    workdir.write("dice/dice.py", "def bid(view): return view.rng.choice(view.hand)")
    workdir.write("data/data.py", READS.format("'at.txt'"))
    workdir.write("data/at.txt", "0")
    run_tournament(CONFIG, jobs=1, out="week1")
    return workdir


@pytest.fixture
def reuse(workdir, monkeypatch):
    """Returns the tables that were played, and the warnings, if it matches a fresh run."""
    submit, played = LocalPool.submit, set()

    def spy(pool, job):
        if isinstance(job, Batch) and len(job.deals) > 1:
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
    bots = [bot.partition("/")[0] for bot in bots]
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
    week1.write(f"{name}/{file}", text)
    played, said = reuse(CONFIG)
    assert (played, f"'{name}' has changed: " in said) == (tables_of(name), True)


def test_a_file_that_changed_during_a_run_is_named_and_its_games_are_not_kept(
    workdir, reuse, monkeypatch
):
    workdir.write("dice/dice.py", "def bid(view): return view.rng.choice(view.hand)")
    workdir.write("data/data.py", READS.format("'at.txt'"))
    with monkeypatch.context() as patch:
        patch.setattr(Reporter, "advance", lambda *_: workdir.write("data/at.txt", "1"))
        for out in (None, "week1"):
            workdir.write("data/at.txt", "0")
            with pytest.warns(RuntimeWarning, match="data/at.txt changed during the run"):
                run_tournament(CONFIG, jobs=1, out=out)
    workdir.write("data/at.txt", "0")
    assert reuse(CONFIG)[0] == tables_of("data")


def test_a_table_whose_seats_have_changed_is_played_again_and_it_says_so(week1, reuse):
    played, said = reuse(CONFIG | {"bots": ["one-up", "random", *BOTS[2:]]})
    assert (played, "in another order" in said) == ({("one-up", "random")}, True)


def test_a_late_entrant_plays_only_its_own_tables(week1, reuse):
    bots = ["random", "face-value", *BOTS[1:]]
    assert reuse(CONFIG | {"bots": bots})[0] == tables_of("face-value", bots)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 2}, "`seed` was 1 and is now 2"),
        ({"rules": {"cards": 3}}, "`cards` was 4"),
        ({"limits": {"bid_seconds": 2}}, "`bid_seconds` was"),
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


def test_more_games_play_only_the_passes_that_are_new(week1):
    week1.write("t.yaml", json.dumps(CONFIG | {"games": 130}))
    said = week1.run("tournament", "t.yaml", "--reuse", "week1").stderr
    assert "kept: 600. Played now: 180." in said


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


def test_the_games_of_a_bot_that_does_not_repeat_stand_and_are_counted(workdir):
    workdir.write("bots/loose.py", UNREPEATABLE)
    workdir.tournament("games: 20\nbots: [loose, random]", "--out", "week1")
    workdir.write("t.yaml", "games: 20\nbots: [loose, random, one-up]")
    said = workdir.run("tournament", "t.yaml", "--reuse", "week1", "--out", "week2").stderr
    assert "kept: 20. Played now: 40." in said
    assert {*read_record("week2")} > {*read_record("week1")}


def test_a_run_with_reuse_can_be_resumed(week1):
    week1.write("week2/games.jsonl", (week1 / "week1/games.jsonl").read_bytes()[:30_000])
    week1.write("t.yaml", json.dumps(CONFIG))
    said = week1.run("tournament", "t.yaml", "--reuse", "week1", "--out", "week2", "--resume")
    assert "kept: 720. Played now: 0." in said.stderr
    assert list(read_record("week2")) == list(read_record("week1"))


def test_a_file_with_no_number_of_games_keeps_that_of_the_earlier_run(workdir):
    config = {"bots": ["random", "one-up"]}
    run_tournament(config | {"games": 7, "minutes": 60}, jobs=1, out="timed")
    assert (
        run_tournament({"bots": [*config["bots"], "face-value"]}, jobs=1, reuse="timed").played
        == 21
    )
