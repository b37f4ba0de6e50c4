"""What users stored must open for ever. The files in samples/ are never to be changed."""

import json
import os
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
from gops.records.reader import Record
from gops.solver.table import Table
from tests.conftest import TESTS, posix_only

V1, V2 = TESTS / "samples" / "v1", TESTS / "samples" / "v2"


def assert_same_results(folder, sample):
    """The JSON has gained `notices` since version 1. Everything else is the same bytes."""
    for file in ("games.jsonl", "standings.csv"):
        assert (folder / file).read_bytes() == (sample / file).read_bytes()
    now, then = (json.loads((each / "standings.json").read_text()) for each in (folder, sample))
    assert now == then | {"notices": []}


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


def test_a_version_1_tournament_replays_and_resumes(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    record, whole = workdir / "league/games.jsonl", (V1 / "league/games.jsonl").read_bytes()
    for number, line in enumerate(whole.splitlines(keepends=True)[1:], 1):
        assert json_line(contest_json(Record(record).contest(number))) == line
    os.truncate(record, len(whole) - 1500)
    resumed = workdir.json("tournament", "league.yaml", "--out", "league", "--resume")
    assert record.read_bytes() == whole
    assert resumed == json.loads((V1 / "league/standings.json").read_text()) | {"notices": []}


@pytest.mark.parametrize("name", ["pairs", "fours"])
@pytest.mark.parametrize("kept", ["-half", ""])
def test_a_first_release_run_with_built_ins_resumes_to_the_same_games(workdir, name, kept):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    workdir.run("tournament", f"{name}.yaml", "--out", name + kept, "--resume")
    assert_same_results(workdir / (name + kept), V1 / name)


@pytest.mark.parametrize("name", ["league", "final"])
def test_a_version_2_record_gives_its_standings_and_resumes_to_the_same_bytes(workdir, name):
    shutil.copytree(V2, workdir.folder, dirs_exist_ok=True)
    standings = json.loads((V2 / name / "standings.json").read_text())
    assert workdir.json("standings", name) == standings
    record, whole = workdir / name / "games.jsonl", (V2 / name / "games.jsonl").read_bytes()
    os.truncate(record, len(whole) * 2 // 3)
    assert workdir.json("tournament", f"{name}.yaml", "--out", name, "--resume") == standings
    assert record.read_bytes() == whole


def test_version_1_checksums_let_their_record_be_reused(workdir):
    shutil.copytree(V2, workdir.folder, dirs_exist_ok=True)
    said = workdir.run("tournament", "league.yaml", "--reuse", "league", "--out", "again").stderr
    assert "Nothing can be reused" not in said
    assert (workdir / "again/games.jsonl").read_bytes() == (V2 / "league/games.jsonl").read_bytes()


def test_a_first_release_match_against_expert_goes_on_as_it_would_have(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    bids = [*range(5, 14), *list(range(1, 14)) * 4]
    resumed = workdir.json("resume", "match-half.jsonl", typed="".join(f"{bid}\n" for bid in bids))
    assert resumed == workdir.json("replay", "match.jsonl")
    assert resumed["complete"]


def test_a_first_release_run_with_expert_at_three_seats_opens_but_cannot_go_on(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    refused = workdir.run("tournament", "threes.yaml", "--out", "threes-half", "--resume", status=2)
    assert "`expert` played as `crowd` when this run began" in " ".join(refused.stderr.split())
    assert "expert" in workdir.json("replay", "threes-half", "--contest", 12)["players"]
    workdir.run("tournament", "threes.yaml", "--out", "threes", "--resume")
    assert_same_results(workdir / "threes", V1 / "threes")
    half = "threes-half/games.jsonl"
    assert (workdir / half).read_bytes() == (V1 / half).read_bytes()


def test_a_first_release_game_against_two_experts_goes_on(workdir):
    shutil.copy(V1 / "threes-saved.jsonl", workdir.folder)
    result = workdir.json("resume", "threes-saved.jsonl", typed="2\n4\n5\n")
    assert [bids[:2] for bids in result["games"][0]["bids"]] == [[3, 1], [2, 1], [1, 3]]
    assert (result["complete"], result["faults"]) == (True, [])


@posix_only
def test_a_save_and_a_run_with_a_program_a_hand_in_and_limits_go_on(workdir):
    shutil.copytree(V1, workdir.folder, dirs_exist_ok=True)
    saved = workdir / "program-saved.jsonl"  # a real one names its bots' folders in full
    saved.write_text(saved.read_text().replace('"folder":"', f'"folder":"{workdir.folder}/'))
    result = workdir.json("resume", saved, typed="2\n3\n")
    assert (result["complete"], result["faults"]) == (True, [])
    whole = (V1 / "program/games.jsonl").read_bytes()
    os.truncate(workdir / "program/games.jsonl", len(whole) - 500)
    run_tournament("program.yaml", out="program", resume=True)
    assert (workdir / "program/games.jsonl").read_bytes() == whole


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
