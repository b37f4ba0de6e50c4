"""Who is in each platform's export, with which ID and which files."""

import csv
from pathlib import Path

import pytest

from gops import run_tournament
from gops.errors import InputError
from gops.submissions.entry_file import STARTER
from tests.submissions.exports import HELPER, HIGH, LOW, USES_HELPER, zipped
from tests.submissions.reading import entrants, files_of, ids_and_files, problem_of

METADATA = """---
submission_1:
  :submitters:
  - :name: Student Ünö
    :sid: 0101
    :email: one@example.org
  :created_at: 2026-03-02 10:15:00.000000000 Z
  :results: !ruby/hash:Results {}
submission_2:
  :submitters:
  - {":name": Student Two, ":sid": '=102'}
  - :name: Student Three
    :sid:
    :email: three@example.org
submission_3:
  :submitters:
"""
GRADESCOPE = {"submission_metadata.yml": METADATA} | {
    f"submission_{number}/bot.py": LOW for number in (1, 2, 3)
}


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize("wrapper", ["", "GOPS-Week 1-77/"])
def test_moodle_gives_each_person_one_entrant(workdir, as_zip, wrapper):
    files = {
        "Student One_11_assignsubmission_file/bot.py": LOW,
        "Student One_11_assignsubmission_onlinetext/onlinetext.html": "hello",
        "Student Two_12_assignsubmission_file_/my_bot.py": LOW,
        "Student Two_13_assignsubmission_file_my_bot.py": USES_HELPER,
        "Student Two_13_assignsubmission_file_helper.py": HELPER,
        ". Student_16_assignsubmission_file/bot.py": LOW,
        "._Student_17_assignsubmission_file_bot.py": "",
        "Participant_14_assignsubmission_file/bot.py": LOW,
        "Default group_assignsubmission_file/bot.py": LOW,
        "Student Three_15_assignsubmission_onlinetext_onlinetext.html": "sorry",
    }
    specs = entrants(workdir, {wrapper + name: each for name, each in files.items()}, as_zip)
    assert ids_and_files(specs) == {
        "Student One": ("11", "bot.py", "onlinetext/onlinetext.html"),
        "Student Two (12)": ("12", "my_bot.py"),
        "Student Two (13)": ("13", "helper.py", "my_bot.py"),
        "Student Three": ("15",),
        "Default group": ("", "bot.py"),
        ". Student": ("16", "bot.py"),
        "Participant 14": ("14", "bot.py"),
    }
    assert "only onlinetext.html" in problem_of(specs["Student Three"])


def test_canvas_gives_files_their_own_names_back(workdir):
    files = {
        "onestudent_101_901_my_bot-2.py": USES_HELPER,
        "onestudent_101_902_helper-1.py": HELPER,
        "onestudent_101_903_weights-2.json": "{}",
        "twostudent_LATE_102_904__util.py": HELPER,
        "twostudent_LATE_102_905_v_1_2_bot (1).py": LOW,
        "élèvetrois_103_906_work-1.zip": {"bot.py": LOW},
        "LATE_anon_x7Kq2_907_bot.py": LOW,
        "fourstudent_104_text.html": "sorry",
    }
    assert ids_and_files(entrants(workdir, files)) == {
        "anon x7Kq2": ("x7Kq2", "bot.py"),
        "onestudent": ("101", "helper.py", "my_bot.py", "weights-2.json", "weights.json"),
        "fourstudent": ("104",),
        "twostudent": ("102", "_util.py", "v_1_2_bot (1).py"),
        "élèvetrois": ("103", "bot.py"),
    }


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": f"open('model-%d.zip' % 2).close()\n{LOW}", "model-2.zip": {"weights": ""}},
        {"bot.yaml": "bot: agent-2.py", "agent-2.py": LOW},
        {"bot-1.yaml": "bot: agent.py", "agent-2.py": LOW},
        {"bot.py": STARTER, "work-1.zip": {"agent.py": LOW}},
    ],
)
def test_canvas_keeps_a_number_that_the_author_put_in_a_name(workdir, files):
    named = {f"one_101_90{at}_{name}": files[name] for at, name in enumerate(files)}
    assert not entrants(workdir, named)["one"].hand_in.unused_bots
    (export,) = workdir.folder.glob("export*")
    result = workdir.json("play", "one", "random", "--hand-ins", export, "--no-sandbox")
    assert result["games"][0]["bids"][0] == list(range(1, 14)) and not result["faults"]


def moodle(people):
    return {
        f"{name}_{id}_assignsubmission_file_/bot.py": code
        for id, (name, code) in enumerate(people.items(), 101)
    }


def test_older_moodle_gives_each_group_one_entrant_with_its_members_ids(workdir, caplog):
    people = {
        "Team-Red-Student One": LOW,
        "Team-Red-Student Two-Barrelled": LOW,
        "Team-Blue-Student Three": LOW,
        "Team-Green-Student Four": HIGH,
    }
    assert ids_and_files(entrants(workdir, moodle(people))) == {
        "Team-Blue": ("103", "bot.py"),
        "Team-Green": ("104", "bot.py"),
        "Team-Red": ("101;102", "bot.py"),
    }
    assert "4 folders are entered as these groups" in caplog.text


def test_moodle_groups_are_found_among_solo_work(workdir):
    solo = {"Student Three": LOW, "Student Four-Barrelled": HIGH}
    people = {"Team Red-Student One": LOW, "Team Red-Student Two": LOW, **solo}
    bots = entrants(workdir, moodle(people))
    assert bots.keys() == {"Team Red", *solo} and bots["Team Red"].hand_in.id == "101;102"


def test_canvas_members_who_share_their_files_ids_are_one_entrant(workdir):
    names = ["two_1002_7001_bot.py", "one_LATE_1001_7001_bot.py", "three_1003_7002_bot.py"]
    assert ids_and_files(entrants(workdir, dict.fromkeys(names, LOW))) == {
        "one & two": ("1001;1002", "bot.py"),
        "three": ("1003", "bot.py"),
    }


@pytest.mark.parametrize(
    "place",
    [
        "101-5 - Student One - Mar {}, 2026 900 AM/",
        "101-5 - Student One - Mar {}, 2026 900 AM - ",
        "Week 1_s01_attempt_2026-03-0{}-10-15-00_",
    ],
)
def test_later_uploads_without_a_bot_are_added_to_the_newest_bot(workdir, place):
    uploads = [{"old.py": LOW}, {"agent.py": USES_HELPER, "helper.py": ""}, {"helper.py": HELPER}]
    files = {
        place.format(day) + name: content
        for day, upload in enumerate([*uploads, {"report.txt": ""}], 1)
        for name, content in upload.items()
    }
    (bot,) = entrants(workdir, files).values()
    assert files_of(bot) == ("agent.py", "helper.py", "report.txt")
    assert Path(bot.path).with_name("helper.py").read_text() == HELPER


@pytest.mark.parametrize(
    "people",
    [
        {"Student-One": LOW, "Student-Two": LOW, "Student Three": HIGH},
        {"Student-One": LOW, "Student-Two": LOW, "Student-Three": HIGH},
        {"Red-Team": LOW, "Blue-Team": LOW},
        {"Team-1": LOW, "Team-2": LOW},
    ],
)
def test_hyphens_and_equal_files_alone_do_not_make_a_moodle_group(workdir, people):
    assert entrants(workdir, moodle(people)).keys() == people.keys()


def test_canvas_removes_the_uuid_from_a_file_that_was_sent_many_times(workdir):
    helper = "one_101_902_helper-0a1b2c3d-1111-4222-8333-abcdefabcdef.py"
    bots = entrants(workdir, {"one_101_901_bot.py": USES_HELPER, helper: HELPER})
    assert ids_and_files(bots) == {"one": ("101", "bot.py", "helper.py")}


@pytest.mark.parametrize("others", [{}, {"other_1001_70001_bot.py": LOW}])
@pytest.mark.parametrize(
    ("file", "name", "files"),
    [
        ("team_7_1002_70003_bot.py", "team_7", ("bot.py",)),
        ("team_7_LATE_1002_70003_bot.py", "team_7", ("bot.py",)),
        ("team_7_1002_70003_2_bot.py", "team_7", ("2_bot.py",)),
        ("team_7_1002_text.html", "team_7", ()),
        ("one_1002_70003_2_bot.py", "one", ("2_bot.py",)),
    ],
)
def test_canvas_tells_a_number_in_a_name_from_an_id(workdir, others, file, name, files):
    assert ids_and_files(entrants(workdir, others | {file: LOW}))[name] == ("1002", *files)


def test_canvas_goes_by_the_other_ids_when_every_number_is_long(workdir):
    names = ["a_1001_70001_bot.py", "team_2026_1002_70002_bot.py", "b_1003_70003_2026_bot.py"]
    bots = entrants(workdir, dict.fromkeys(names, LOW))
    assert {name: bot.hand_in.id for name, bot in bots.items()} == {
        "a": "1001",
        "team_2026": "1002",
        "b": "1003",
    }


@pytest.mark.parametrize("as_zip", [True, False])
@pytest.mark.parametrize("wrapper", ["", "assignment_5_export/"])
def test_gradescope_names_entrants_from_its_metadata(workdir, as_zip, wrapper):
    files = {wrapper + name: content for name, content in GRADESCOPE.items()}
    assert ids_and_files(entrants(workdir, files, as_zip)) == {
        "Student Ünö": ("0101", "bot.py"),
        "Student Two & Student Three": ("=102;three@example.org", "bot.py"),
        "submission_3": ("", "bot.py"),
    }


@pytest.mark.parametrize(
    ("metadata", "problem"),
    [
        ("a: b\nc: d: e", r"submission_metadata\.yml:2: this is not valid YAML"),
        (METADATA.encode("cp1252"), "not valid YAML in UTF-8"),
        ("", "does not list the `:submitters` of submission_1"),
        (METADATA.replace("submission_2", "other"), "`:submitters` of submission_2"),
    ],
)
def test_damaged_gradescope_metadata_is_named(workdir, metadata, problem):
    with pytest.raises(InputError, match=problem):
        entrants(workdir, GRADESCOPE | {"submission_metadata.yml": metadata})


def test_the_gradebook_has_every_members_id_as_text(workdir):
    workdir.write("export.zip", zipped(GRADESCOPE))
    run_tournament({"games": 1, "bots": [{"hand-ins": "export.zip"}]}, out="out", jobs=1)
    with open("out/standings.csv", encoding="utf-8") as file:
        ids = {row["id"] for row in csv.DictReader(file)}
    assert ids == {"0101", "'=102;three@example.org", ""}


@pytest.mark.parametrize(("word", "label"), [("attempt", "Name:"), ("Tentative", "Nom :")])
def test_blackboard_enters_each_latest_attempt_under_the_name_in_its_receipt(workdir, word, label):
    one, old, new, team = (
        f"Week_1_{who}_{word}_2026-03-0{day}-10-15-00"
        for who, day in [("s_01", 1), ("s02", 1), ("s02", 2), ("Team_Red", 1)]
    )
    files = {
        f"{one}.txt": f"\ufeff{label} Student Ünö (s_01)\r\n\r\nFiles:\r\n"
        f"\tOriginal filename: données.txt\r\n\tFilename: {one}_donn%C3%A9es.txt\r\n"
        f"\tOriginal filename: ../bot.py\r\n\tFilename: {one}_bot.py\r\n",
        f"{one}_bot.py": LOW,
        f"{one}_donn%C3%A9es.txt": "",
        f"{old}.txt": f"{label} Student (Two) (s02)",
        f"{old}_first.py": LOW,
        f"{new}.txt": f"{label} Student (Two) (s02)",
        f"{new}_second.py": HIGH,
        f"{team}.txt": f"{label} Student Three (s03)\nAssignment: Week_1",
        f"{team}_bot.py": LOW,
    }
    assert ids_and_files(entrants(workdir, files)) == {
        "Student Ünö": ("s_01", "bot.py", "données.txt"),
        "Student (Two)": ("s02", "second.py"),
        "Team_Red": ("Team_Red", "bot.py"),
    }


def test_blackboard_uses_the_username_if_the_receipt_is_missing_or_unreadable(workdir, caplog):
    one, two = (f"Week 1_{who}_attempt_2026-03-01-10-15-00" for who in ("s01", "s02"))
    files = {f"{one}_bot.py": LOW, f"{two}_bot.py": LOW, f"{two}.txt": b"Name: \xdc (s02)"}
    assert list(entrants(workdir, files)) == ["s01", "s02"]
    assert f"{two}.txt' cannot be read" in caplog.text


@pytest.mark.parametrize("separator", ["/", " - "])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Mar 9, 2026 900 AM", "Mar 10, 2026 800 AM"),
        ("Mar 31, 2026 900 PM", "Apr 1, 2026 900 AM"),
        ("Mar 2, 2026 110 PM", "Mar 2, 2026 200 PM"),
        ("Mar 2, 2026 1230 AM", "Mar 2, 2026 100 AM"),
        ("Mar 2, 2026 1159 AM", "Mar 2, 2026 1200 PM"),
        ("2 March, 2026 9_00 AM", "2 March, 2026 10_00 AM"),
        ("2026-03-02 0900", "2026-03-02 1300"),
    ],
)
def test_brightspace_enters_each_latest_upload(workdir, separator, earlier, later):
    files = {
        f"101-5 - Student One - {earlier}{separator}first.py": LOW,
        f"101-5 - Student One - {later}{separator}my - bot.py": USES_HELPER,
        f"101-5 - Student One - {later}{separator}helper.py": HELPER,
        f"102-5 - Team - Red - {earlier}{separator}bot.py": LOW,
        "index.html": "",
    }
    assert ids_and_files(entrants(workdir, files)) == {
        "Student One": ("101", "helper.py", "my - bot.py"),
        "Team - Red": ("102", "bot.py"),
    }


def test_brightspace_does_not_guess_the_order_of_dates_that_it_cannot_read(workdir):
    files = {
        "101-5 - Student One - 2 août 2026 1015/bot.py": LOW,
        "102-5 - Student Two - 2 août 2026 1015/bot.py": LOW,
        "102-5 - Student Two - 1 févr. 2026 1015/bot.py": HIGH,
    }
    bots = entrants(workdir, files)
    assert not problem_of(bots["Student One"])
    assert "delete all but the latest" in problem_of(bots["Student Two"])
