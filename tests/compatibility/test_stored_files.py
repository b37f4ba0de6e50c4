"""The release's saves and records open, and unfinished saves end as its unbroken games did."""

import json
import re

import pytest

from gops import read_record
from tests.compatibility.calls import plain
from tests.compatibility.commands import SAVES, TOURNAMENTS, typed_lines
from tests.compatibility.conftest import recorded
from tests.compatibility.matching import assert_superset

WHOLE_FILES = [
    *(f"saves/{name}{state}.jsonl" for name in SAVES for state in ("", "-unfinished")),
    *(f"{name}/games.jsonl" for name in TOURNAMENTS),
]


@pytest.mark.parametrize("file", WHOLE_FILES)
def test_a_sample_opens_whole(samples, file):
    _header, *lines = (samples / file).read_text().splitlines()
    assert_superset(plain(list(read_record(file))), [json.loads(line) for line in lines])


@pytest.mark.parametrize("name", SAVES)
def test_an_unfinished_save_resumes_to_the_same_bytes(samples, name):
    save = samples / f"saves/{name}-unfinished.jsonl"
    result = samples.json("resume", save, typed=typed_lines(SAVES[name].rest))
    assert_superset(result, recorded("saves")[name])
    # A save with a hand-in now lists the paths that its sandbox hides.
    stored = re.sub(rb',"hidden":\[.*?\]', b"", save.read_bytes())
    assert stored == (samples / f"saves/{name}.jsonl").read_bytes()


def test_a_save_with_champions_at_a_table_goes_on_from_its_turns(samples):
    save = samples / "saves/champions-unfinished.jsonl"
    [before] = read_record(save)
    samples.run("resume", save, typed=typed_lines("2 5 4"))
    [after] = read_record(save)
    assert after.complete
    assert after.games[0].turns[:3] == before.games[0].turns
