"""`gops standings`. Most tests call it in this process, since it starts no other."""

import gc
import json
import re
import shutil
import tracemalloc
import warnings
from pathlib import Path

import pytest

from gops import run_tournament
from gops.api.standings import StoredResults
from gops.cli import app
from gops.errors import InputError
from tests.conftest import TESTS, rows_by_name
from tests.submissions.exports import HIGH, LOW, zipped

SAMPLES = sorted(path.parent for path in TESTS.glob("samples/*/*/games.jsonl"))
TELLS = """def bid(view):
    assert view.prize != 7 or view.history, 'by Alpha'
    return view.hand[0]"""
CLASS = {
    "Student Alpha_70011": TELLS,
    "Student Beta_70022": HIGH,
    "Student Delta_70033": "import gops.bots.random\n" + LOW,
    "Student Gamma_70044": "def bid(view)\n",
    "Student Omega_70055": "import os\ndef bid(view):\n    os._exit(1)\n",
}
PRIVATE = re.compile(r"(?i)\b(student|alpha|beta|delta|gamma|omega|700\d\d|export\.zip)\b")


def play(out, bots, **keys):
    with warnings.catch_warnings(action="ignore"):
        config = {"seed": 4, "games": 30, "bots": bots, **keys}
        return run_tournament(config, out=out, jobs=1, skip_broken=True).to_dict()


def hand_ins(path, people):
    files = {f"{who}_assignsubmission_file/bot.py": code for who, code in people.items()}
    path.write_bytes(zipped(files))
    return {"hand-ins": str(path)}


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """Two rounds and a final, whose exports and unpacked files are gone."""
    top = tmp_path_factory.mktemp("season")
    later = {"Student Beta Renamed_70022": HIGH, "Student Alpha_70011": TELLS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOPS_HOME", str(top / "home"))
        export = hand_ins(top / "export.zip", CLASS)
        extra = {"name": "Student Beta (late)", "bot": "face-value"}
        play(top / "weeks/one", [export, "random", extra], name="Won by Student Alpha")
        play(top / "weeks/final", [export], pairing="knockout", seeding=str(top / "weeks/one"))
        play(top / "weeks/two", [hand_ins(top / "export.zip", later), "random"])
    shutil.rmtree(top / "home")
    (top / "export.zip").unlink()
    return top / "weeks"


@pytest.fixture
def standings(workdir, weeks, capsys):
    shutil.copytree(weeks, workdir.folder, dirs_exist_ok=True)

    def run(*words, format="json"):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            app.run(["standings", *map(str, words), "--format", format])
        assert not ending.value.code
        out, run.errors = capsys.readouterr()
        return json.loads(out) if format == "json" else out

    return run


def own(folder):
    return json.loads(Path(folder, "standings.json").read_text())


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("folder", ["one", "two", "final"])
def test_it_gives_the_tournaments_own_files_and_changes_nothing(standings, folder):
    before = files_in(folder)
    assert standings(folder, "--out", "again") == own(folder)
    assert files_in(folder) == before
    for name in ("standings.json", "standings.csv"):
        assert files_in("again")[name] == before[name]


@pytest.mark.parametrize("folder", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_it_reads_the_records_of_earlier_releases(standings, folder):
    result = standings(folder)
    if not (folder / "standings.json").exists():
        lines = (folder / "games.jsonl").read_bytes().count(b"\n")
        assert (result["complete"], result["played"]) == (False, lines - 1)
        return
    expected = own(folder)
    for tie in (tie for ties in result.get("bracket", ()) for tie in ties):
        del tie["could_be_luck"]
    if result["ranked_by"] == "elo":  # a sample has other ranks and wider ranges now
        for row in [*result["standings"], *expected["standings"]]:
            del row["rank"], row["win_rate_ci"], row["elo_ci"], row["too_close_to_next"]
        result["standings"], expected["standings"] = rows_by_name(result), rows_by_name(expected)
    assert {key: result[key] for key in expected} == expected


def test_the_record_alone_gives_all_but_the_commands(standings):
    expected = own("one")
    assert expected["skipped"] and expected["disqualified"] and expected["notices"]
    Path("one/standings.json").unlink()
    result = standings("one")
    assert result | {"faults": []} == expected | {"faults": []}
    lines = Path("one/games.jsonl").read_text().splitlines()
    for fault in result["faults"]:
        number = int(fault["reproduce"].removeprefix("gops replay one --contest "))
        assert fault["message"] in [each["message"] for each in json.loads(lines[number])["faults"]]


def test_an_unfinished_knockout_has_an_open_tie(standings):
    record = Path("final/games.jsonl")
    record.write_bytes(record.read_bytes()[:-20])
    Path("final/standings.json").unlink()
    result = standings("final", "--out", "out")
    assert not result["complete"] and result["bracket"][-1][0]["winner"] is None
    assert [row["rank"] for row in result["standings"]] == [1, 1, 3]


@pytest.mark.parametrize("flags", [[], ["--anonymous"]])
@pytest.mark.parametrize(
    ("harm", "problem"),
    [
        (lambda lines: [*lines[:5], *lines[6:]], ":6: a contest is missing"),
        (lambda lines: [*lines[:5], *lines[4:]], ":6: a contest is missing, repeated"),
        (lambda lines: [*lines, lines[1]], ":92: a contest is missing, repeated"),
        (lambda lines: lines[:-1], "lacks contests that standings.json counts"),
        (lambda lines: [*lines[:-1], lines[-1][:50]], ":91: this contest is damaged"),
        (lambda lines: [lines[0], lines[1].replace(b'ls":[', b'ls":[1')], ":2: this contest is"),
        (lambda lines: [lines[0].replace(b'"seats":2', b'"seats":9')], ":1: the header"),
    ],
)
def test_a_damaged_record_is_named_and_never_ranked(standings, harm, problem, flags):
    record = Path("two/games.jsonl")
    record.write_bytes(b"".join(harm(record.read_bytes().splitlines(keepends=True))))
    with pytest.raises(InputError, match=f"games.jsonl.*{problem}"):
        standings("two", "--out", "out", *flags)
    assert not Path("out").exists()


@pytest.mark.parametrize("seats", [2, 3])
def test_without_gives_what_a_run_without_that_entrant_gives(standings, seats):
    bots = ["random", "one-up", "face-value", "pot-hunter"]
    play("all", bots, seats=seats)
    fewer = play("fewer", [bot for bot in bots if bot != "one-up"], seats=seats)
    assert standings("all", "--without", "ONE-UP", "--out", "out") == fewer
    assert b"one-up" not in files_in("out")["report.html"].replace(b"--without=ONE-UP", b"")


def test_without_takes_ids_and_drops_all_trace_of_the_entrant(standings):
    result = standings("one", *(f"--without={each}" for each in (70033, 70044, 70055)))
    assert not re.search("Delta|Gamma|Omega", json.dumps(result))
    assert result["played"] == 6 * 30


def test_a_disqualified_bot_stays_so_without_its_rival(standings):
    result = standings("one", "--without", "Student Alpha")
    assert result["disqualified"] == own("one")["disqualified"]
    assert "Student Omega stays disqualified" in standings.errors


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["one", "--without", "Student Allpha"], "did you mean 'Student Alpha'"),
        (["final", "--without", "Student Alpha"], "cannot change the knockout"),
        (["one", "final"], "final is a knockout"),
        (["one", "two", "--same", "70011=7"], "--same 70011=7 must be"),
        (["one", "--anonymous", "--out", "a", "--feedback", "a/b"], "has real names"),
        (["two", "--without", "Student Alpha", "--without", "random"], "leaves no table"),
        (["one", "--out", "one"], "holds a tournament's own results"),
        (["one", "--out", "two"], "holds a tournament's own results"),
        (["one", "two", "./one"], "more than once"),
        (["nowhere"], "nowhere"),
        ([TESTS / "samples/v1/saved.jsonl"], "is a saved game"),
    ],
)
def test_what_has_no_right_answer_is_refused(standings, words, problem):
    with pytest.raises(InputError, match=problem):
        standings(*words)


def test_a_season_follows_each_person_and_counts_a_missed_round_as_nothing(standings):
    season, one, two = standings("one", "two"), rows_by_name(own("one")), rows_by_name(own("two"))
    rows, first, second = rows_by_name(season), one["Student Beta"], two["Student Beta Renamed"]
    assert season["rounds"] == ["one", "two"] and "Student Beta" not in rows
    assert rows["Student Beta Renamed"]["ranks"] == [first["rank"], second["rank"]]
    assert rows["Student Beta Renamed"]["win_rates"] == [first["win_rate"], second["win_rate"]]
    rate = one["Student Delta"]["win_rate"]
    assert rows["Student Delta"]["win_rates"] == [rate, None]
    assert rows["Student Delta"]["mean_win_rate"] == pytest.approx(rate / 2, abs=1e-6)
    assert rows["Student Omega"]["rank"] == rows["Student Gamma"]["rank"] == 6
    means = [row["mean_win_rate"] for row in season["standings"]]
    assert means == sorted(means, reverse=True)


def test_without_follows_a_person_through_a_change_of_name(standings):
    rows = rows_by_name(standings("one", "two", "--without", "Student Beta"))
    alone = rows_by_name(standings("two", "--without", "70022"))
    assert "Student Beta Renamed" not in rows
    assert rows["random"]["win_rates"][1] == alone["random"]["win_rate"]


def test_a_season_refuses_a_gauntlet_or_an_unfinished_round_and_writes_nothing(standings):
    play("a", ["random", "one-up", "face-value"], pairing="gauntlet")
    Path("two/standings.json").unlink()
    record = Path("two/games.jsonl")
    record.write_bytes(b"".join(record.read_bytes().splitlines(keepends=True)[:5]))
    for folder, problem in {"a": "a is a gauntlet", "two": "two is unfinished"}.items():
        with pytest.raises(InputError, match=problem):
            standings("one", folder, "--out", "out", "--feedback", "out")
    assert not Path("out").exists()


@pytest.mark.slow
def test_moodle_weeks_give_one_row_for_each_person_and_seed_their_newest_bots(standings):
    exports = [{"A_101": LOW, "B_102": LOW, "C_103": LOW}, {"A_201": LOW, "B_202": HIGH}]
    paths = [hand_ins(Path(f"{at}.zip"), each)["hand-ins"] for at, each in enumerate(exports)]
    play("a", [{"hand-ins": paths[:1]}], games=2)
    play("b", [{"hand-ins": paths}], games=2)
    rows = standings("a", "b", "--out", "season")["standings"]
    assert {row["id"] for row in rows} == {"201", "202", "103"}
    assert all(None not in row["ranks"] for row in rows) and "name" not in standings.errors
    paths.append(hand_ins(Path("2.zip"), {"C_303": HIGH})["hand-ins"])
    play("c", [{"hand-ins": paths}], games=2, pairing="knockout", seeding="season")
    seeds = json.loads(Path("c/games.jsonl").read_bytes().splitlines()[0])["bots"]
    assert [bot["name"] for bot in seeds] == [row["name"] for row in rows]


def test_a_season_asks_about_namesakes_and_takes_the_answer(standings):
    for week in "12":
        people = {f"A_{week}01": LOW, f"A_{week}02": HIGH}
        play(week, [hand_ins(Path("export.zip"), people)], games=1)
    with pytest.raises(InputError, match='add --same "201=101"'):
        standings("1", "2")
    assert rows_by_name(standings("1", "2", "--same", "201=102")).keys() == {"A (201)", "A (202)"}
    shutil.copytree("1", "again")
    assert rows_by_name(standings("1", "again")).keys() == {"A (101)", "A (102)"}
    assert len(standings("1", "2", "--same", "201=102", "--same", "202=202")["standings"]) == 3


def test_top_never_cuts_between_equal_ranks(standings):
    twins = {"bot": "face-value", "copies": 2}
    play("a", ["one-up", twins])
    with pytest.raises(InputError, match=r"face-value 1, face-value 2, who have the same .* to 3"):
        play("b", ["one-up", twins], seeding="a", top=2)
    with pytest.raises(InputError, match="random, pot-hunter, who have no rank"):
        play("b", ["one-up", "random", "pot-hunter"], seeding="a", top=2)
    assert len(play("b", ["random", "one-up", twins], seeding="a", top=3)["standings"]) == 3


def test_feedback_gives_each_hand_in_its_own_results_and_number(standings):
    rows = rows_by_name(standings("one", "--anonymous", "--without", 70033, "--feedback", "out"))
    key = dict(re.findall(r"(?m)^  (Entrant \d): (.*?) \(id", standings.errors))
    texts = {name[:-4]: text.decode() for name, text in files_in("out").items()}
    assert texts.keys() == {f"Student {each}" for each in ("Alpha", "Beta", "Gamma", "Omega")}
    for alias, name in key.items():
        text, row = texts.get(name), rows.get(alias)
        assert not text or f"you are {alias}." in text
        assert not text or set(re.findall(r"Student \w+", text)) == {name}
        if row:
            assert f"rank     {row['rank']} of {len(rows)}" in text
            assert "{:.1%} to {:.1%}".format(*row["win_rate_ci"]) in text
    assert "disqualified for 3 crashes" in texts["Student Omega"]
    assert "SyntaxError" in texts["Student Gamma"]


def test_a_knockouts_feedback_counts_the_place_of_a_disqualified_bot(standings):
    result = standings("final", "--feedback", "out")
    entered = len(result["standings"]) + len(result["disqualified"])
    assert result["disqualified"]
    assert f" of {entered}. Ranked by the round" in Path("out/Student Beta.txt").read_text()


def test_a_seasons_feedback_has_the_season_and_each_round(standings):
    row = rows_by_name(standings("one", "two", "--feedback", "out"))["Student Beta Renamed"]
    ranks = re.findall(r"rank +(\d)", Path("out/Student Beta Renamed.txt").read_text())
    assert list(map(int, ranks)) == [row["rank"], *row["ranks"]]


def test_a_season_can_seed_a_final(standings):
    bots = ["face-value", "random", "one-up"]
    play("a", bots)
    play("b", bots, seed=5)
    best = [row["name"] for row in standings("a", "b", "--out", "season")["standings"][:2]]
    final = play("c", bots, pairing="knockout", seeding="season", top=2)
    assert final["bracket"][0][0]["players"] == best == ["one-up", "face-value"]


def test_a_season_seeds_someone_whom_moodle_has_numbered_afresh_since_their_last_round(standings):
    play("a", [hand_ins(Path("1.zip"), {"Student One_101": LOW, "Student Two_102": HIGH})], games=2)
    play("b", [hand_ins(Path("2.zip"), {"Student Two_202": HIGH}), "random"], games=2)
    standings("a", "b", "--out", "season")
    late = hand_ins(Path("2.zip"), {"Student One_201": LOW, "Student Two_202": HIGH})
    final = play("c", [late, "one-up"], games=2, pairing="knockout", seeding="season", top=2)
    assert rows_by_name(final).keys() == {"Student One", "Student Two"}


@pytest.mark.parametrize("folders", [["one"], ["final"], ["one", "Student Alpha's week"]])
def test_nothing_anonymous_holds_a_name_or_an_id(standings, folders):
    Path("two").rename("Student Alpha's week")
    for format in ("table", "markdown", "csv"):
        assert not PRIVATE.search(standings(*folders, "--anonymous", format=format))
    result = standings(*folders, "--anonymous", "--out", "public")
    assert len(files_in("public")) == 3
    for text in [json.dumps(result), *map(bytes.decode, files_in("public").values())]:
        assert not PRIVATE.search(text)
    key = dict(re.findall(r"(?m)^  (Entrant \d): (.*?)(?: \(id \d+\))?$", standings.errors))
    figure = "win_rates" if folders[1:] else "elo"
    assert {key.get(row["name"], row["name"]): row[figure] for row in result["standings"]} == {
        row["name"]: row[figure] for row in standings(*folders)["standings"]
    }


@pytest.mark.parametrize("name", ["week-with-Alpha", "weekStudentBeta", "week70033"])
def test_a_round_named_after_part_of_a_name_is_renamed_and_the_rest_are_listed(standings, name):
    Path("two").rename(name)
    assert standings("one", name, "--anonymous")["rounds"] == ["one", "round 2"]
    assert "names a student: one, round 2." in standings.errors


def test_without_takes_the_id_of_one_member_of_a_group(standings):
    group = {"Team Red-Student Alpha_71": LOW, "Team Red-Student Beta_72": LOW}
    files = {f"{who}_assignsubmission_file_/bot.py": code for who, code in group.items()}
    Path("groups.zip").write_bytes(zipped(files))
    assert "Team Red" in rows_by_name(play("a", [{"hand-ins": "groups.zip"}, "random", "one-up"]))
    assert set(rows_by_name(standings("a", "--without", 72))) == {"random", "one-up"}


def test_seeding_leaves_the_first_bot_of_a_gauntlet_first(standings):
    play("a", ["face-value", "one-up"])
    rows = rows_by_name(
        play("b", ["random", "face-value", "one-up"], pairing="gauntlet", seeding="a")
    )
    assert [rows[name]["played"] for name in ("random", "face-value", "one-up")] == [60, 30, 30]


def test_an_anonymous_report_does_not_show_the_order_of_the_class(standings):
    standings("one", "--anonymous", "--out", "public")
    page = Path("public/report.html").read_text("utf-8")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    tables = [[data["names"][bot] for bot in each["players"]] for each in data["contests"]]
    assert tables and tables == sorted(map(sorted, tables))


def test_a_version_1_record_can_be_made_anonymous(standings):
    result = standings(TESTS / "samples/9e9e9b1/league", "--anonymous", "--out", "public")
    assert "Entrant 1" in rows_by_name(result)
    assert not any(b"Student" in text for text in files_in("public").values())
    assert "not hand-ins: Team Red, dice" in standings.errors


@pytest.mark.slow
def test_memory_does_not_grow_with_the_games(workdir):
    def peak(games):
        play(str(games), ["random", "face-value"], games=games, rules={"cards": 3})
        gc.collect()  # empties Python's free lists, which would otherwise hide some allocations
        tracemalloc.start()
        assert StoredResults([Path(str(games))], [], True, print).round()[0].played == games
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(12_000) < peak(4000) + 200_000  # keeping a number for each game would add more
