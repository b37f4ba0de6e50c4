import json

import pytest

from gops import run_tournament
from gops.config.reading import read_hand_ins
from gops.tournament.admission import hand_in_notices
from tests.submissions.exports import HIGH, LOW


def write_export(workdir, files):
    for name, text in files.items():
        workdir.write(f"export/{name}", text)


def kinds_and_bots(notices):
    return sorted((each["kind"], each["bots"]) for each in notices)


@pytest.mark.parametrize(
    ("files", "is_noticed"),
    [
        ({"bot.py": "from gops import advise\n" + LOW}, True),
        ({"bot.py": "import gops as g\ndef bid(view): return g.advise(view)"}, True),
        ({"bot.py": "from gops import *\ndef bid(view): return advise(view)"}, True),
        ({"bot.py": "def bid(view):\n    import gops.solver.table"}, True),
        ({"bot.py": "def bid(view):\n    import gops.coach.advice"}, True),
        ({"bot.py": "from gops import bots\n" + LOW}, True),
        ({"bot.py": "__import__('gops.bots.expert')\n" + LOW}, True),
        ({"bot.py": "import _a\n" + LOW, "_a.py": "from gops.bots.crowd import Crowd"}, True),
        ({"src/bot.py": "import src.a\n" + LOW, "src/a.py": "import gops.bots"}, True),
        ({"bot.yaml": "bot: champion"}, True),
        ({"bot.yaml": "command: python a.py", "a.py": "from gops import advise"}, True),
        ({"bot.py": "from gops import *\nimport gops\ngops.State\n" + LOW}, False),
        ({"bot.py": LOW + "if __name__ == '__main__':\n    import gops.bots"}, False),
        ({"bot.py": LOW, "train.py": "from gops import advise"}, False),
    ],
)
def test_a_hand_in_that_uses_our_play_is_noticed(workdir, files, is_noticed):
    write_export(
        workdir, {f"Team Red/{name}": text for name, text in files.items()} | {"b.py": LOW}
    )
    notices = hand_in_notices(read_hand_ins("export"))
    assert kinds_and_bots(notices) == [("uses-built-in", ["Team Red"])] * is_noticed


def test_a_tournament_tells_the_organiser_and_not_the_class(workdir):
    files = {"Team Red/bot.py": LOW, "Team Red/real.py": HIGH}
    write_export(workdir, files | {"Team Blue/bot.py": "from gops import advise\n" + HIGH})
    with pytest.warns(RuntimeWarning, match="Notice: ") as warned:
        result = run_tournament({"games": 1, "bots": [{"hand-ins": "export"}]}, jobs=1, out="out")
    expected = [("unused-bot", ["Team Red"]), ("uses-built-in", ["Team Blue"])]
    assert (kinds_and_bots(result.notices), len(warned)) == (expected, 2)
    assert (
        kinds_and_bots(json.loads((workdir / "out/standings.json").read_text())["notices"])
        == expected
    )
    report = (workdir / "out/report.html").read_text("utf-8")
    assert not any(word in report for word in ("real.py", "advise", "otice"))


@pytest.mark.slow
def test_check_finds_bots_that_play_alike_and_tells_no_author_of_another(workdir):
    near = "def bid({0}): return "
    near += "min({0}.hand, key=lambda c: abs(c - {0}.stake - {0}.rng.random() * {1}))"
    files = {"Red.py": near.format("view", 3), "Blue.py": near.format("v", 3.0)}
    files |= {"Green.py": near.format("view", 2), "Gold.py": "def bid(view): return view.prize"}
    write_export(workdir, files)
    workdir.write(
        "t.yaml", "rules: {cards: 5}\nbots: [{hand-ins: export}, {bot: random, copies: 2}]"
    )
    found = workdir.json("check", "--config", "t.yaml", "--out", "feedback")
    expected = [("same-play", ["Blue", "Red"]), ("same-play", ["Gold", "face-value"])]
    assert kinds_and_bots(found["notices"]) == expected
    assert "champion" in found["bots"][0]["against"]
    assert "Blue" not in (workdir / "feedback/Red.txt").read_text("utf-8")
