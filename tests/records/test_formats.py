"""What users stored must open for ever. The files in samples/ are never to be changed."""

import json
import shutil

import pytest

from gops import Bot, Rules, play_game, play_match, read_record, run_tournament
from gops.errors import InputError
from gops.game.contest import Setup
from gops.game.rules import card_set
from gops.records.format import (
    contest_json,
    contest_line,
    decode_params,
    encode_params,
    json_line,
    make_header,
)
from gops.solver.table import Table
from tests.conftest import TESTS, posix_only, wait_for

V1 = TESTS / "samples" / "v1"
RECORDS = sorted(path.parent for path in TESTS.glob("samples/*/*/games.jsonl"))


def test_a_version_1_saved_game_resumes_with_the_same_deck(workdir):
    shutil.copy(V1 / "saved.jsonl", workdir.folder)
    assert workdir.json("replay", "saved.jsonl")["totals"] == [3, 10, 3]
    result = workdir.json("resume", "saved.jsonl", typed="2\n1\n1\n2\n3\n4\n")
    assert [game["prizes"] for game in result["games"]] == [
        [3, 4, 2, 1],
        [2, 4, 1, 3],
        [2, 1, 3, 4],
    ]
    assert (result["totals"], result["winners"]) == ([3, 12, 15], ["one-up"])


@pytest.mark.parametrize("folder", RECORDS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_every_contest_of_a_sample_reads_back_to_its_line(folder):
    lines = (folder / "games.jsonl").read_bytes().splitlines(keepends=True)[1:]
    assert list(map(contest_line, read_record(folder))) == [x for x in lines if x[-1:] == b"\n"]


@pytest.mark.parametrize("sample", ["v1/pairs-half", "f26ed8c/pairs-unfinished", "v2/league"])
@pytest.mark.parametrize("how", [{"out": "old", "resume": True}, {"reuse": "old"}])
def test_an_old_record_is_neither_resumed_nor_reused_nor_changed(workdir, sample, how):
    old = shutil.copytree(TESTS / "samples" / sample, workdir / "old")
    before = {path: path.read_bytes() for path in old.iterdir()}
    with pytest.raises(InputError, match=r"version [12] record.*Finish it with the gops that"):
        run_tournament({"bots": ["random", "one-up"]}, jobs=1, **how)
    assert {path: path.read_bytes() for path in before} == before


def test_text_that_is_not_valid_unicode_reads_back(workdir):
    result = play_game(["random", "random"], seed=1)._replace(players=("a\udce9", "\U0001f0a1"))
    lines = json_line(make_header("tournament", Setup())) + contest_line(result)
    assert list(read_record(workdir.write("r.jsonl", lines))) == [result]


def test_a_first_release_match_against_expert_goes_on_as_it_would_have(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    bids = [*range(5, 14), *list(range(1, 14)) * 4]
    resumed = workdir.json("resume", "match-half.jsonl", typed="".join(f"{bid}\n" for bid in bids))
    assert resumed == workdir.json("replay", "match.jsonl")
    assert resumed["complete"]


def test_a_first_release_game_against_two_experts_goes_on(workdir):
    shutil.copy(V1 / "threes-saved.jsonl", workdir.folder)
    result = workdir.json("resume", "threes-saved.jsonl", typed="2\n4\n5\n")
    assert [bids[:2] for bids in result["games"][0]["bids"]] == [[3, 1], [2, 1], [1, 3]]
    assert (result["complete"], result["faults"]) == (True, [])


@posix_only
def test_a_save_with_a_program_a_hand_in_and_limits_goes_on(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    saved = workdir / "program-saved.jsonl"  # a real one names its bots' folders in full
    saved.write_text(saved.read_text().replace('"folder":"', f'"folder":"{workdir.folder}/'))
    result = workdir.json("resume", saved, typed="2\n3\n")
    assert (result["complete"], result["faults"]) == (True, [])


def test_a_version_1_table_opens():
    hands_and_prizes = map(card_set, [(2, 3), (1, 3), (2, 3)])
    expected = pytest.approx(25 / 14, abs=1e-5)
    assert Table(V1 / "tables", Rules(4)).value(*hands_and_prizes, 0) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "needs a newer gops"),
        ('"format":"gops"', '"format":"other"', "restore line 1"),
        ("[[1,2,3,4]", "[[1,1,3,4]", "saved.jsonl:2: this contest is damaged"),
        ('"seed":5', '"seed":6', "damaged"),
        ('"seed":5', '"seed":"x"', "damaged"),
        ('"cards":4', '"cards":40', "damaged"),
        ('"complete":false}', "", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(workdir, old, new, cause):
    path = workdir.write("saved.jsonl", (V1 / "saved.jsonl").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        list(read_record(path))


@pytest.mark.parametrize("seats", [2, 3, 7])
@pytest.mark.parametrize("play", [play_game, play_match])
def test_a_written_contest_reads_back_the_same(workdir, seats, play):
    names = tuple(f'%d "é" {seat}' for seat in range(seats))
    results = [
        play(["random"] * seats, cards=5, seed=seed)._replace(players=names) for seed in range(20)
    ]
    setup = Setup(Rules(5), 200 if play is play_match else None)
    lines = [json_line(make_header("tournament", setup)), *map(contest_line, results)]
    assert list(read_record(workdir.write("r.jsonl", b"".join(lines)))) == results


def test_params_come_back_as_they_were():
    params = {"a": [{1: 2, "1": {"<pairs>": None}}], "b": 0.5}
    assert decode_params(json.loads(json_line(encode_params(params)))) == params


def test_a_contest_reopens_whatever_the_order_of_its_first_faults(workdir):
    class Unbuilt(Bot):
        def __init__(self):
            raise ValueError

    result = play_game([lambda view: 99, Unbuilt], seed=1)
    path = workdir.write(
        "r.jsonl", json_line(make_header("contest", Setup())) + json_line(contest_json(result))
    )
    assert list(read_record(path)) == [result]


def test_a_folder_with_no_record_is_named_with_advice(tmp_path):
    with pytest.raises(InputError, match=r"games\.jsonl: there is no such file; check the path"):
        read_record(tmp_path)


def test_a_save_that_is_open_in_one_terminal_is_refused_in_another(workdir):
    with workdir.start("play", "random", "--cards", 2, "--save", "game.jsonl") as first:
        wait_for(lambda: "Turn 1" in first.stdout.readline())
        for name in (["game.jsonl"], []):
            assert "open in another terminal" in workdir.run("resume", *name, status=2).stderr
        first.kill()
    with workdir.start("resume") as second:
        wait_for(lambda: "Continuing" in second.stdout.readline())
        assert "another terminal" in workdir.run("resume", typed="1\n", status=2).stderr
        second.communicate("1\n2\n")
    assert next(read_record("game.jsonl")).complete
    assert [path.name for path in workdir.folder.iterdir()] == ["game.jsonl"]
