import csv
import shlex

import pytest

from gops import run_tournament
from tests.conftest import rows_by_name
from tests.submissions import exports
from tests.submissions.exports import HIGH, LOW, RAISES, zipped

pytestmark = pytest.mark.filterwarnings("ignore:Skipping", "ignore:Notice")

CONFIG = {"seed": 1, "games": 2, "bots": [{"hand-ins": "export.zip"}, "random"]}
LOST = "import os\ndef bid(view):\n    raise OSError(os.getcwd(), os.path.abspath('../x'))\n"


def test_a_messy_export_gives_the_same_gradebook_wherever_it_is_unpacked(workdir, monkeypatch):
    export = exports.messy_class(12) | {"Lost_9_assignsubmission_file/src/bot.py": LOST}
    workdir.write("export.zip", zipped(export))
    for out in ("a", "b"):
        monkeypatch.setenv("GOPS_HOME", str(workdir / f"home-{out}"))
        config = CONFIG | {"games": 1, "pairing": "gauntlet", "bots": CONFIG["bots"][::-1]}
        result = run_tournament(config, out=out, skip_broken=True, jobs=1).to_dict()
    for file in ("games.jsonl", "standings.json", "standings.csv", "report.html"):
        assert (workdir / "a" / file).read_bytes() == (workdir / "b" / file).read_bytes()
    rows = rows_by_name(result)
    assert (rows["Élève F"]["id"], rows["Student D (7111)"]["id"]) == ("7105", "7111")
    assert "id" not in rows["random"]
    assert [each["id"] for each in result["skipped"]] == ["7100", "7101", "7102", "7104"]
    assert [each["bot"] for each in result["faults"]] == ["Lost", "Student D (7103)"]
    assert result["faults"][0]["message"] == "Lost/src/bot.py:3: OSError: [Errno Lost/src] Lost/x"
    with open(workdir / "a/standings.csv", encoding="utf-8") as file:
        ids = sorted(row["id"] for row in csv.DictReader(file))
    assert ids == ["", *map(str, range(7100, 7112)), "9"]
    fault = result["faults"][1]
    assert (
        workdir.json(*shlex.split(fault["reproduce"])[1:])["faults"][0]["message"]
        == fault["message"]
    )


def test_hand_ins_reach_their_own_files_and_nobody_elses(workdir, monkeypatch):
    files = {
        "victim.py": HIGH,
        "beside.py": "import victim\n" + LOW,
        "by_package.py": "import export.victim\n" + LOW,
        "by_parent/bot.py": "import sys\nsys.path.append('..')\nimport victim\n" + LOW,
        "own/pack/bot.py": "from pack.helper import pick\nopen('log', 'w')\n" + exports.USES_DATA,
        "own/pack/helper.py": exports.HELPER,
        "own/pack/data/at.txt": "0",
    }
    for name, content in files.items():
        workdir.write(f"export/{name}", content)
    monkeypatch.syspath_prepend(workdir.folder)
    result = run_tournament(
        {"games": 1, "bots": [{"hand-ins": "export"}]}, skip_broken=True, jobs=1
    )
    assert {row.name for row in result.standings} == {"own", "victim"}
    assert all("ModuleNotFoundError" in each.reason for each in result.skipped)
    there = {
        path.relative_to(workdir / "export").as_posix() for path in workdir.folder.rglob("*.*")
    }
    assert there == set(files)
    assert not list(workdir.folder.rglob("log"))


def test_a_run_resumes_unless_any_file_of_a_hand_in_has_changed(workdir):
    files = {"one/bot.py": exports.USES_DATA, "one/data/at.txt": "0", "random.py": RAISES}
    workdir.write("export.zip", zipped(files))
    whole = run_tournament(CONFIG, out="out", jobs=1)
    assert {row.name for row in whole.standings} == {"one", "random", "random (hand-in)"}
    again = workdir.json(*shlex.split(whole.faults[0].reproduce)[1:])
    assert again["faults"][0]["message"] == whole.faults[0].message
    record = (workdir / "out/games.jsonl").read_bytes()
    (workdir / "out/games.jsonl").write_bytes(record[: record.rindex(b"\n", 0, -1) - 5])
    assert run_tournament(CONFIG, out="out", resume=True, jobs=1) == whole
    assert (workdir / "out/games.jsonl").read_bytes() == record
    workdir.write("export.zip", zipped(files | {"one/data/at.txt": "-1"}))
    with pytest.raises(ValueError, match="'one' has changed"):
        run_tournament(CONFIG, out="out", resume=True, jobs=1)


def test_a_saved_game_against_a_hand_in_goes_on_without_the_export(workdir):
    files = {"one/src/bot.py": exports.USES_DATA, "one/src/data/at.txt": "-1", "two.ipynb": ""}
    workdir.write("export.zip", zipped(files))
    workdir.write("t.yaml", "rules: {cards: 2}\nbots:\n- hand-ins: export.zip")
    assert "is a notebook" in workdir.run("play", "two", "--config", "t.yaml", status=2).stderr
    workdir.run("play", "human", "one", "--config", "t.yaml", "--seed", 1, typed="1\nquit\n")
    (workdir / "export.zip").unlink()
    result = workdir.json("resume", typed="2\n")
    assert result["complete"]
    assert not result["faults"]


def test_a_looping_hand_in_cannot_hang_a_game(workdir):
    workdir.write("export/Team Red.py", "def bid(view):\n    while True: pass")
    (fault,) = workdir.json("play", "Team Red", "random", "--hand-ins", "export")["faults"]
    assert fault["message"].startswith("Team Red.py:2: took more than 1 s")


def test_a_hand_ins_breakpoint_gets_neither_the_keyboard_nor_more_time(workdir):
    workdir.write("export/Team Red.py", "def bid(view):\n    breakpoint()\n    return view.prize")
    command = ("play", "Team Red", "random", "--hand-ins", "export", "--bid-seconds", 0.2)
    assert [each["kind"] for each in workdir.json(*command, typed="c\n" * 13)["faults"]] == [
        "timeout"
    ]
