"""A record with a damaged header, or with lines deleted or repeated, is called damaged."""

import json
import shutil
from itertools import chain

import pytest

from gops import run_tournament
from gops.errors import InputError
from gops.records.format import json_line
from gops.records.reader import Record
from gops.results.recorded import open_run, recount
from tests.conftest import TESTS

CONFIG = {"seed": 3, "games": 60, "rules": {"cards": 3}, "bots": ["random", "face-value", "one-up"]}
EDITS = {
    "one deleted": lambda lines: lines[:5] + lines[6:],
    "the last deleted": lambda lines: lines[:-1],
    "a table deleted": lambda lines: [line for line in lines if b'["random","one-up"]' not in line],
    "all deleted": lambda lines: lines[:1],
    "one repeated": lambda lines: [*lines, lines[5]],
    "all repeated": lambda lines: lines + lines[1:],
    "one in place of another": lambda lines: [*lines[:5], lines[4], *lines[6:]],
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    run_tournament(CONFIG, jobs=1, out=folder)
    return folder


def is_complete(path):
    return recount(open_run(path, print), check_bids=False).complete


def edited_copy(finished, workdir, edit):
    path = shutil.copytree(finished, workdir / "out") / "games.jsonl"
    path.write_bytes(b"".join(edit(path.read_bytes().splitlines(keepends=True))))
    return path


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_deleted_or_repeated_lines_are_found_and_resuming_repairs_them(
    workdir, finished, edit, recwarn
):
    path = edited_copy(finished, workdir, edit)
    with pytest.raises(InputError, match=r"games\.jsonl.*(missing|lacks).*--resume"):
        is_complete(path)
    run_tournament(CONFIG, jobs=1, out="out", resume=True)
    assert path.read_bytes() == (finished / "games.jsonl").read_bytes()


def test_replay_lists_what_is_left_and_exits_with_2(workdir, finished):
    edited_copy(finished, workdir, EDITS["one deleted"])
    listed = workdir.run("replay", "out", "--list", status=2)
    assert ":6: a contest is missing" in listed.stderr
    assert listed.stdout.count("\n") >= 179


def test_a_run_that_is_under_way_is_not_damaged(workdir, finished):
    path = edited_copy(finished, workdir, lambda lines: [*lines[:70], lines[70][:30]])
    path.with_name("standings.json").unlink()
    assert not is_complete(path)


@pytest.mark.parametrize("path", sorted(TESTS.glob("samples/*/*/games.jsonl")), ids=str)
def test_no_record_of_a_release_is_called_damaged(path):
    assert is_complete(path) == path.with_name("standings.json").exists()


@pytest.mark.slow
def test_a_run_with_a_disqualified_bot_is_not_damaged(workdir):
    workdir.write("bots/exits.py", "import os\ndef bid(view): os._exit(1)")
    result = run_tournament(CONFIG | {"bots": [*CONFIG["bots"], "exits"]}, jobs=1, out="out")
    assert [each.bot for each in result.disqualified] == ["exits"]
    assert is_complete(workdir / "out")


def test_the_order_of_tables_and_of_seats_does_not_change_the_standings(workdir, finished):
    def reseated(line):
        contest = json.loads(line)
        for each in (contest, *contest["games"]):
            for key in each.keys() & {"players", "totals", "winners", "bids", "scores"}:
                each[key].reverse()
        return json_line(contest)

    def in_passes(lines):
        first, second, third = ([lines[1 + at], *lines[4 + 59 * at :][:59]] for at in range(3))
        passes = zip(third, map(reseated, second), first, strict=True)
        return [lines[0], *chain.from_iterable(passes)]

    edited_copy(finished, workdir, in_passes)
    assert workdir.json("standings", "out") == json.loads((finished / "standings.json").read_text())


def test_whichever_byte_of_the_header_is_damaged_the_message_names_line_1(workdir, finished):
    data = (finished / "games.jsonl").read_bytes()[:2000]
    for at in range(data.index(b"\n") + 1):
        path = workdir.write("games.jsonl", data[:at] + b"\0" + data[at + 1 :])
        with pytest.raises(InputError, match=r"jsonl:1: the header is damaged; restore line 1"):
            Record(path)
