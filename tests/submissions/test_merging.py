"""Several exports in one `hand-ins`, and `except`."""

from pathlib import Path

import pytest

from gops import run_tournament
from gops.config.reading import read_hand_ins, read_settings
from gops.errors import InputError
from gops.submissions.platforms import Submission
from gops.submissions.unpack import merged
from tests.submissions.exports import HIGH, LOW, RAISES, zipped


def moodle(workdir, path, **people):
    """Each key is a letter and an ID, as in A1."""
    folders = {f"Student {k[0]}_{k[1:]}_assignsubmission_file/bot.py": v for k, v in people.items()}
    workdir.write(path, zipped(folders))


def entered(*exports, leave_out=()):
    bots = read_hand_ins(*exports, leave_out=leave_out)
    return [(bot.name, bot.hand_in.id, Path(bot.path).read_text()) for bot in bots]


def test_two_exports_give_the_record_of_one_with_the_latest_work(workdir):
    moodle(workdir, "export.zip", B2=LOW, C3=LOW, C4=LOW)
    moodle(workdir, "late.zip", A1=HIGH, C4=HIGH)
    moodle(workdir, "whole.zip", A1=HIGH, B2=LOW, C3=LOW, C4=HIGH)
    for out, exports in {"one": "whole.zip", "two": "[export.zip, late.zip]"}.items():
        workdir.write("t.yaml", f"games: 2\nseed: 1\nbots:\n- hand-ins: {exports}")
        told = workdir.run("tournament", "t.yaml", "--out", out).stderr
    assert "Replaced the work of Student C (4) from late.zip" in told
    assert "Added Student A (1) from late.zip" in told
    one, two = ((workdir / out / "games.jsonl").read_bytes() for out in ("one", "two"))
    assert one == two


@pytest.mark.parametrize("file", ["Student A.py", "student_a/bot.py", "Student A (1).py"])
def test_a_plain_file_takes_its_authors_name_and_id(workdir, file):
    moodle(workdir, "export.zip", A1=LOW, B2=LOW)
    workdir.write(f"late/{file}", HIGH)
    assert entered("export.zip", "late") == [("Student A", "1", HIGH), ("Student B", "2", LOW)]
    assert entered("late", "export.zip") == [("Student A", "1", LOW), ("Student B", "2", LOW)]
    assert entered("export.zip", "late", leave_out=["1"]) == [("Student B", "2", LOW)]


def test_namesakes_are_never_taken_for_each_other(workdir):
    moodle(workdir, "export.zip", A1=LOW, B3=LOW)
    moodle(workdir, "more.zip", A2=HIGH, B3=LOW)
    both = [("Student A (1)", "1", LOW), ("Student A (2)", "2", HIGH)]
    assert entered("export.zip", "more.zip")[:2] == both
    assert entered("export.zip", "more.zip", leave_out=["Student A (1)", "3"]) == both[1:]
    with pytest.raises(InputError, match=r"could be Student A \(1\) or Student A \(2\)"):
        entered("export.zip", "more.zip", leave_out=["Student A"])
    workdir.write("late/Student A.py", HIGH)
    with pytest.raises(InputError, match=r"'Student A' in late could be Student A \(1\) or"):
        entered("export.zip", "more.zip", "late")


def test_namesakes_with_stable_ids_stay_apart_with_no_id_in_common(workdir, caplog):
    workdir.write("a/onestudent_1001_7001_bot.py", LOW)
    workdir.write("b/onestudent_1002_7002_bot.py", HIGH)
    assert [id for _, id, _ in entered("a", "b")] == ["1001", "1002"]
    assert "kept apart" in caplog.text


def test_each_moodle_assignment_numbers_the_class_afresh(workdir):
    moodle(workdir, "1.zip", A101=LOW, B102=LOW, C103=LOW)
    moodle(workdir, "2.zip", A201=HIGH, B202=HIGH)
    moodle(workdir, "2-late.zip", A201=HIGH, C203=RAISES)
    latest = [("Student A", "201", HIGH), ("Student B", "202", HIGH), ("Student C", "103", LOW)]
    assert entered("1.zip", "2.zip") == latest
    assert entered("1.zip", "2.zip", "2-late.zip")[2:] == [("Student C", "203", RAISES)]
    assert entered("1.zip", "2.zip", leave_out=["101", "Student B (102)"]) == latest[2:]


def test_it_asks_about_moodle_namesakes_and_takes_the_answer(workdir):
    moodle(workdir, "1.zip", A101=LOW, A102=LOW)
    folder = workdir.write("2/Student A_201_assignsubmission_file/bot.py", HIGH).parent
    with pytest.raises(InputError, match=r"could be .* as in 'Student A \(101\)'"):
        entered("1.zip", "2")
    folder.rename("2/Student A (102)_201_assignsubmission_file")
    both = [("Student A (101)", "101", LOW), ("Student A (201)", "201", HIGH)]
    assert entered("1.zip", "2") == both
    moodle(workdir, "3.zip", A301=LOW)
    with pytest.raises(InputError, match="could be"):
        entered("1.zip", "2", "3.zip")


@pytest.mark.parametrize(
    ("later", "expected"),
    [(["2;1"], ["2;1"]), (["1;2;3"], ["1;2;3"]), (["1", "2"], ["1", "2"]), (["1"], ["1;2", "1"])],
)
def test_a_group_is_replaced_when_all_its_members_hand_in_again(later, expected):
    found = merged([Submission("Team Red", "1;2", {})], [Submission(id, id, {}) for id in later])
    assert [each.id for each in found] == expected


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        (
            "hand-ins: export.zip\n  except: [Studnet A]",
            "3: 'Studnet A' in `except` matches nobody",
        ),
        ("hand-ins: export.zip\n  except: [[1]]", "3: `except` must be text"),
        ("hand-ins: []", "2: `hand-ins` must name at least one"),
        ("hand-ins: [export.zip, late.zip]", "2: there is no folder or zip 'late.zip'"),
        ("bot: random\n  except: x", "3: `except` goes only with `hand-ins`"),
        ("bot: random\n  build: x", "3: `build` goes only with a `command`"),
        ("command: x\n  build: []", "3: the build must start with a program"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(workdir, entry, problem):
    moodle(workdir, "export.zip", A1=LOW)
    workdir.write("t.yaml", f"bots:\n- {entry}")
    (found,) = read_settings(Path("t.yaml"), for_tournament=False).problems
    assert found.startswith(f"t.yaml:{problem}")


@pytest.mark.slow
def test_printed_commands_seat_the_right_work(workdir):
    moodle(workdir, "export.zip", A1=RAISES, B2=LOW)
    moodle(workdir, "late.zip", A3=LOW, B2=RAISES)
    config = {"games": 1, "bots": [{"hand-ins": ["export.zip", "late.zip"]}]}
    commands = [fault.reproduce for fault in run_tournament(config).faults]
    commands += [fault["reproduce"] for fault in workdir.tournament(str(config))["faults"]]
    assert len(commands) == 4
    assert all(map(workdir.replay_faults, commands))


@pytest.mark.parametrize(
    ("entries", "is_told"),
    [("{hand-ins: a.zip}, {hand-ins: b.zip}", True), ("{hand-ins: a.zip}", False)],
)
def test_a_name_in_two_entries_is_pointed_out(workdir, caplog, entries, is_told):
    moodle(workdir, "a.zip", A1=LOW, B2=LOW, B3=LOW)
    moodle(workdir, "b.zip", A4=HIGH)
    assert not read_settings(workdir.write("t.yaml", f"bots: [{entries}]")).problems
    assert ("by separate `hand-ins`: Student A. For" in caplog.text) == is_told


def test_a_name_cannot_send_codes_to_the_terminal_as_exports_are_merged(workdir, caplog):
    moodle(workdir, "a.zip", A1=LOW)
    workdir.write("late.zip", zipped({"Red\x1b[2J.py": LOW}))
    read_hand_ins("a.zip", "late.zip")
    assert caplog.messages == ["Added Red\\x1b[2J from late.zip."]
