"""What an organiser sends to students: it gives nothing away, and its commands work at home."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.submissions.exports import HIGH, LOW, command_yaml

WATCHES = """def bid(view):
    if len(view.history) == 5 and view.rng.random() < 0.5:
        raise ValueError(view.history[-1].bids, view.totals, view.rng.random())
    return view.rng.choice(view.hand)
"""
REMEMBERS = """seen = []
def bid(view):
    if len(view.hand) == 1:
        seen.append(view.hands[1][0])
        assert len(seen) < 7, seen
    return view.hand[0]
"""
ILLEGAL = "import sys\nfor line in sys.stdin:\n    print(99, flush=True)\n"
HOMES = {
    "Student One": {"agent.py": WATCHES},
    "Student Two": {"work/bot.py": REMEMBERS},
    "Student Three": {"bot.py": "import time\ndef bid(view):\n    time.sleep(9)\n"},
    "Student Four": {"bot.yaml": command_yaml("main.py"), "main.py": ILLEGAL},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "has_commands"), [("games: 12", False), ("matches: 4\ntarget: 70\nseats: 4", True)]
)
def test_a_students_command_repeats_each_fault_with_only_their_own_files(
    workdir, monkeypatch, keys, has_commands
):
    for name, files in HOMES.items():
        for file, text in files.items():
            workdir.write(f"export/{name}/{file}", text)
    bots = "[{hand-ins: export}, {bot: random, copies: 2}]"
    config = f"{keys}\nseed: 1\nlimits: {{bid_seconds: 0.5}}\nbots: {bots}"
    faults = workdir.tournament(config, "--out", "results", "--no-sandbox")["faults"]
    assert {fault["bot"] for fault in faults} == HOMES.keys()
    if not has_commands:
        Path("results/standings.json").unlink()
    workdir.run("standings", "results", "--feedback", "feedback")
    for fault in faults:
        text = (workdir / f"feedback/{fault['bot']}.txt").read_text()
        assert set(re.findall(r"Student \w+", text)) == {fault["bot"]}
        monkeypatch.chdir(workdir / "export" / fault["bot"])
        (command,) = re.findall(r"(?m)^ +(gops play .*)", text)
        (again,) = workdir.json(*shlex.split(command)[1:])["faults"]
        assert again["kind"] == fault["kind"]
        if fault["kind"] != "timeout":  # which says how long it took
            assert again["message"].partition(": ")[2] == fault["message"].partition(": ")[2]


@pytest.mark.slow
def test_no_shared_file_holds_a_path_a_comment_or_an_excluded_student(workdir, tmp_path):
    top = tmp_path / "secret-folder"
    files = {
        "Kept One.py": "def bid(view):\n    raise ValueError(__file__, 'from Kept Two')",
        "Kept Two.py": "def bid(view):\n    from gops import nothing",
        "Kept Three/bot.py": "import os\nopen(os.path.abspath('missing.txt'))\n" + LOW,
        "Kept Four/bot.yaml": "command: [./missing]",
        "Kept Five/bot.yaml": "bot: missing.py",
        "Kept Six.zip": "damaged",
        "Kept Seven.py": "from json import nothing\n" + LOW,
        "Excepted.py": HIGH,
        "Removed.py": "def bid(view): return 99",
    }
    for name, text in files.items():
        workdir.write(top / "export" / name, text)
    own = workdir.write(top / "own/mine.py", "def bid(view):\n    return 1 // 0")
    bots = [{"hand-ins": str(top / "export"), "except": ["Excepted"]}, str(own), "random"]
    config = workdir.write(top / "t.yaml", f"games: 2  # suspected\nbots: {json.dumps(bots)}")
    weeks = [top / week / "results" for week in ("week1", "week2")]
    workdir.run("check", "--config", config, "--out", top / "check", status=1)
    for week in weeks:
        workdir.run("tournament", config, "--skip-broken", "--out", week)
    for name, words in {
        "named": weeks[:1],
        "anonymous": [weeks[0], "--anonymous"],
        "season": weeks,
        "anonymous-season": [*weeks, "--anonymous"],
    }.items():
        outs = ["--out", top / "after" / name, "--feedback", top / "after" / f"{name}-feedback"]
        workdir.run("standings", *words, "--without", "Removed", *outs)
    for own in top.glob("after/named/standings.*"):  # these are the organiser's, with commands
        own.unlink()
    shared = [weeks[0] / "report.html", *top.glob("check/Kept*"), *top.glob("after/*/*")]
    assert len(shared) == 1 + 7 + 10 + 4 * 7
    places = [top.name, tmp_path.name, str(ROOT), str(Path(json.__file__).parent)]
    leaks = [
        (path.relative_to(top).as_posix(), secret)
        for path in shared
        for secret in [*places, "suspected", "Excepted", *["Removed"] * ("after" in path.parts)]
        if secret in path.read_text("utf-8")
    ]
    assert not leaks
    assert "Kept Two" not in (top / "after/named-feedback/Kept One.txt").read_text()
