"""Nothing that one bot does to its process affects another bot."""

import os
import random
import shutil
from pathlib import Path

import pytest

from gops import play_game, run_tournament
from tests.conftest import TESTS, posix_only
from tests.tournaments import record_of

UNTIDY_BOTS = TESTS / "samples/untidy_bots"
UNTIDY = sorted(file.name for file in UNTIDY_BOTS.glob("untidy_*.py"))
SENSITIVE = sorted(file.name for file in UNTIDY_BOTS.glob("sensitive_*.py"))


@posix_only
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_field_of_untidy_bots_gives_one_record_however_it_is_run(workdir, monkeypatch, seed):
    shutil.copytree(UNTIDY_BOTS, workdir / "bots")
    rng = random.Random(seed)
    bots = [f"bots/{name}" for name in [*UNTIDY[seed::3], *SENSITIVE]]
    bots = rng.sample([*bots, "pot-hunter"], len(bots) + 1)
    config = {"seed": seed, "bots": bots, "rules": {"cards": 5}, "seats": 3, "max_tables": 7}
    config |= rng.choice([{"games": 3}, {"matches": 2, "target": 9}])
    usual = record_of(workdir, config, jobs=1)
    if not seed:
        monkeypatch.setenv("GOPS_NO_FORK", "1")
    assert record_of(workdir, config | {"isolate": True}, jobs=3) == usual
    assert not [fault for each in usual for fault in each.faults if "untidy" not in fault.bot]


@posix_only
@pytest.mark.slow
def test_no_untidy_bot_changes_a_sensitive_ones_bids_in_a_tournament_or_in_play(workdir):
    shutil.copytree(UNTIDY_BOTS, workdir / "bots")
    sensitive = [f"bots/{name}" for name in SENSITIVE]

    def bids(company):
        config = {"seed": 1, "games": 2, "seats": 7, "bots": [*sensitive, *company]}
        contests = record_of(workdir, config, jobs=1)
        return [sensitive_bids(e.players, e.games[0].bids) for e in contests], contests[0].seed

    def sensitive_bids(players, bids):
        return [tuple(bids[players.index(Path(bot).stem)]) for bot in sensitive]

    room = 7 - len(sensitive)
    expected, seed = bids([{"bot": "random", "name": str(number)} for number in range(room)])
    for first in range(0, len(UNTIDY), room):
        company = [f"bots/{name}" for name in (UNTIDY * 2)[first : first + room]]
        assert bids(company)[0] == expected
    names = [f"--seed-as={Path(bot).stem}" for bot in (*sensitive, *company)]
    played = workdir.json("play", *sensitive, *company, "--seed", seed, *names)
    assert sensitive_bids(played["players"], played["games"][0]["bids"]) == expected[0]


def test_importing_a_rival_is_told_before_play(workdir):
    workdir.write("class/victim.py", "def bid(view): return view.prize")
    workdir.write("class/reader.py", "import victim\ndef bid(view): return victim.bid(view)")
    with pytest.warns(RuntimeWarning, match="reader imports another entrant, victim"):
        assert run_tournament({"games": 1, "bots": ["class"]}, jobs=1).played == 1


@pytest.mark.slow
def test_what_python_prints_as_it_starts_has_no_effect(workdir):
    workdir.write("site/sitecustomize.py", "print('hello', flush=True)\nprint('again')")
    workdir.write("t.yaml", "games: 2\nisolate: true\nbots: [random, one-up]")
    path = os.pathsep.join([str(workdir / "site"), os.environ.get("PYTHONPATH", "")])
    for fork in ("", "1"):
        shown = workdir.run("tournament", "t.yaml", env={"PYTHONPATH": path, "GOPS_NO_FORK": fork})
        assert "2 games" in shown.stdout
        assert "Faults" not in shown.stdout


def test_a_bots_process_holds_neither_the_seed_nor_a_rivals_code(workdir):
    workdir.write("bots/rival.py", "SECRET = 'gambit'\ndef bid(view): return view.prize")
    workdir.write(
        "bots/nosy.py",
        """
        import gc
        gc.unfreeze()
        held = gc.get_referents(*gc.get_objects())
        held += gc.get_referents(*held)
        texts = [str(each)[::-1] for each in held if type(each) in (int, bytes, str)]
        assert any("yp.yson" in text for text in texts), "it cannot even find its own code"
        assert not any(text == "123456789" or "tibmag" in text for text in texts)
        def bid(view): return view.prize
        """,
    )
    config = {"seed": 987654321, "games": 51, "bots": ["rival", "nosy"], "isolate": True}
    assert not run_tournament(config, jobs=1).faults


def test_a_bot_cannot_change_a_library_under_its_rival(workdir):
    workdir.write(
        "bots/honest.py", "import math\ndef bid(view): return view.hand[math.floor(-0.5)]"
    )
    workdir.write(
        "bots/sly.py",
        "import math\nself = math\nself.floor = lambda x: 0\ndef bid(view): return view.prize",
    )
    (in_tournament,) = record_of(workdir, {"games": 1, "bots": ["honest", "sly"]}, jobs=1)
    for result in (in_tournament, play_game(["honest", "sly"])):
        assert result.games[0].bids[0] == tuple(range(13, 0, -1))


def test_a_set_of_strings_gives_the_api_the_same_game_as_the_command(workdir):
    order = "[int(each) for each in {str(card) for card in view.hand}][0]"
    workdir.write("bots/b.py", f"def bid(view): return {order}")
    played = workdir.json("play", "b", "random", "--seed", 1)["games"][0]["bids"]
    assert list(map(list, play_game(["b", "random"], seed=1).games[0].bids)) == played
