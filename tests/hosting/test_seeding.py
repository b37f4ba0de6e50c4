import json
import random
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from gops import play_game
from tests.tournaments import record_of


def test_numpys_generator_is_seeded_for_each_seat_even_if_it_is_imported_late(workdir):
    draw = "    return int(numpy.random.choice(view.hand))"
    workdir.write("bots/early.py", f"import numpy\ndef bid(view):\n{draw}")
    workdir.write("bots/late.py", f"def bid(view):\n    import numpy\n{draw}")
    early, late = (
        record_of(workdir, {"seed": 1, "games": 2, "bots": [{"bot": bot, "name": "b"}, "early"]})
        for bot in ("early", "late")
    )
    assert [each.games for each in early] == [each.games for each in late]
    assert len({bids for each in early for bids in each.games[0].bids}) == 4


TORCH = "import torch\ndef bid(view): return view.hand[torch.randint(len(view.hand), ()).item()]"
needs_torch = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="needs torch")]
DRAWS = {
    "torch": TORCH,
    "late torch": TORCH.replace("import torch\ndef bid(view):", "def bid(view): import torch;"),
    "early": "import numpy as np\nFIRST = np.random.random()\n"
    "def bid(view): return view.hand[int(FIRST + 9 * np.random.normal()) % len(view.hand)]",
    "late": "def bid(view):\n    import numpy\n    return int(numpy.random.choice(view.hand))",
    "both": "import random, numpy\n"
    "def bid(view): return view.hand[random.randrange(numpy.random.randint(len(view.hand)) + 1)]",
}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=needs_torch * ("torch" in n)) for n in DRAWS]
)
@pytest.mark.slow
def test_a_bot_draws_the_same_numbers_in_the_api_as_in_its_own_process(workdir, name):
    workdir.write("b.py", DRAWS[name])
    played = workdir.json("play", "b.py", "b.py", "--match", "--seed", 3)
    expected = [game["bids"] for game in played["games"]]
    assert expected[0][0] != expected[0][1]
    script = "import gops, json; games = gops.play_match(['b.py'] * 2, seed=3).games\n"
    script += "print(json.dumps([game.bids for game in games]))"
    assert json.loads(workdir.run("-c", script, command=[sys.executable]).stdout) == expected


def test_the_callers_generators_are_left_as_they_were(workdir):
    workdir.write("b.py", DRAWS["both"])
    np.random.seed(5), random.seed(5)
    expected = np.random.random(), random.random()
    np.random.seed(5), random.seed(5)
    play_game(["b.py", "b.py"])
    assert (np.random.random(), random.random()) == expected


def test_a_bot_in_an_installed_package_is_seeded_too(workdir, monkeypatch):
    workdir.write("site-packages/packaged_dice.py", DRAWS["both"])
    monkeypatch.syspath_prepend(workdir / "site-packages")
    players = ["packaged_dice:bid", "face-value"]
    assert play_game(players, seed=1) == play_game(players, seed=1)
