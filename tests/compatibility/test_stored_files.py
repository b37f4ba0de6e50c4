"""The release's saves and records open, and unfinished ones end as its unbroken runs did."""

import csv
import json

import pytest

from gops import read_record
from gops.bots.champion import VERSION
from tests.compatibility.calls import plain
from tests.compatibility.commands import SAVES, TOURNAMENTS, typed_lines
from tests.compatibility.conftest import SAMPLES, recorded
from tests.compatibility.matching import assert_superset

WHOLE_FILES = [
    *(f"saves/{name}{state}.jsonl" for name in SAVES for state in ("", "-unfinished")),
    *(f"{name}/games.jsonl" for name in TOURNAMENTS),
]


def standings_in(folder):
    rows = csv.DictReader((folder / "standings.csv").read_text().splitlines())
    return {"json": json.loads((folder / "standings.json").read_text()), "csv": list(rows)}


@pytest.mark.parametrize("file", WHOLE_FILES)
def test_a_sample_opens_whole(samples, file):
    _header, *lines = (samples / file).read_text().splitlines()
    assert_superset(plain(list(read_record(file))), [json.loads(line) for line in lines])


@pytest.mark.parametrize("name", SAVES)
def test_an_unfinished_save_resumes_to_the_same_bytes(samples, name):
    save = samples / f"saves/{name}-unfinished.jsonl"
    result = samples.json("resume", save, typed=typed_lines(SAVES[name].rest))
    assert_superset(result, recorded("saves")[name])
    assert save.read_bytes() == (samples / f"saves/{name}.jsonl").read_bytes()


@pytest.mark.parametrize("name", TOURNAMENTS)
@pytest.mark.parametrize("state", ["-unfinished", ""])
def test_a_record_resumes_to_the_same_bytes(samples, name, state):
    out = samples / f"{name}{state}"
    samples.run("tournament", f"{name}.yaml", "--out", out, "--resume")
    assert (out / "games.jsonl").read_bytes() == (SAMPLES / name / "games.jsonl").read_bytes()
    assert_superset(standings_in(out), standings_in(SAMPLES / name))


def test_a_save_with_champions_at_a_table_goes_on_from_its_turns(samples):
    save = samples / "saves/champions-unfinished.jsonl"
    [before] = read_record(save)
    samples.run("resume", save, typed=typed_lines("2 5 4"))
    [after] = read_record(save)
    assert after.complete
    assert after.games[0].turns[:3] == before.games[0].turns


def test_a_new_run_has_todays_champion_and_says_so(samples):
    samples.run("tournament", "champions.yaml", "--out", "new")
    header, *contests = (samples / "new/games.jsonl").read_text().splitlines()
    assert json.loads(header)["champion"] == VERSION
    assert contests != (samples / "champions/games.jsonl").read_text().splitlines()[1:]


@pytest.mark.parametrize(("version", "problem"), [(VERSION + 1, "newer gops"), ("1", "damaged")])
def test_a_record_with_an_unknown_champion_is_refused(samples, version, problem):
    record = samples / "champions-unfinished/games.jsonl"
    header, rest = record.read_text().split("\n", 1)
    record.write_text(json.dumps(json.loads(header) | {"champion": version}) + "\n" + rest)
    refused = samples.run(
        "tournament", "champions.yaml", "--out", record.parent, "--resume", status=2
    )
    assert problem in refused.stderr
