"""Every command, the API and the learning environment agree on what the bot in a file is."""

import gymnasium
import pytest

from gops import play_game, run_tournament
from gops.entrants.references import resolve
from gops.entrants.specs import BrokenBot
from gops.entrants.syntax import refuse_if_no_bot
from tests.tournaments import record_of

HIGH = "def bid(view): return view.hand[-1]\n"
CLASS = "class {}(gops.Bot):\n    def bid(self, view): return view.hand[-1]\n"
HELPER = f"import gops\n{HIGH}{CLASS.format('Base')}def make(): return Base\n"

PLAYS_HIGH = {
    "imported": "from _helper import bid",
    "starred": "from _helper import *",
    "renamed": "import _helper\nbid = _helper.bid",
    "lambda": "bid = lambda view: view.hand[-1]",
    "unpacked": "bid, other = (lambda view: view.hand[-1]), 0",
    "conditional": f"if True:\n    {HIGH}",
    "looped": "for bid in [lambda view: view.hand[-1]]: pass",
    "declared": f"def make():\n    global bid\n    {HIGH}make()",
    "inherited": "import _helper\nclass Mine(_helper.make()): pass",
    "typed": "import _helper\nMine = type('Mine', (_helper.Base,), {})",
    "hidden_class": f"import gops\n{CLASS.format('_Old')}{HIGH}",
}
HAS_SIDE_EFFECTS = {"dynamic": "globals()['b' + 'id'] = lambda view: view.hand[-1]"}
REFUSED = {
    "two": (f"import gops\n{CLASS.format('A')}{CLASS.format('B')}", "more than one bot (A, B)"),
    "plain_class": ("class A:\n    def bid(self, view): pass", "must be a subclass of gops.Bot"),
    "deleted": (f"{HIGH}del bid", "has no function bid"),
    "guarded": (f"if __name__ == '__main__':\n    {HIGH}", "has no function bid"),
    "script": ("import _helper\nprint(_helper.bid)", "has no function bid"),
    "no_view": ("def bid(): pass", "bid must take the view"),
    "typo": ("def bid(view)", "SyntaxError"),
}
GOOD = PLAYS_HIGH | HAS_SIDE_EFFECTS


@pytest.fixture
def odd_bots(workdir):
    workdir.write("bots/_helper.py", HELPER)
    for name, source in (GOOD | {name: each[0] for name, each in REFUSED.items()}).items():
        workdir.write(f"bots/{name}.py", source)
    return workdir


def assert_refusals(reasons):
    assert reasons.keys() == REFUSED.keys()
    assert [name for name, reason in reasons.items() if REFUSED[name][1] not in reason] == []


def test_the_api_and_the_environment(odd_bots):
    def in_api(name):
        return play_game([name, "random"], strict=True).games[0].bids[0][0]

    def in_environment(name):
        with gymnasium.make("gops.rl:Gops-v0", opponents=[name]) as env:
            env.reset()
            opponents_hand = env.step(0)[0][39:52]
            return int(opponents_hand.argmin()) + 1

    for first_bid in (in_api, in_environment):
        assert [first_bid(name) for name in GOOD] == [13] * len(GOOD)
        for name, (_, reason) in REFUSED.items():
            with pytest.raises(ValueError, match=reason.partition(" (")[0]):
                first_bid(name)


@pytest.mark.filterwarnings("ignore:Skipping")
@pytest.mark.parametrize("isolate", [False, True])
def test_a_tournament(odd_bots, isolate):
    config = {"games": 1, "pairing": "gauntlet", "isolate": isolate, "bots": ["random", "bots"]}
    contests = record_of(odd_bots, config, skip_broken=True, jobs=1)
    assert {each.players[1]: each.games[0].bids[1][0] for each in contests} == dict.fromkeys(
        GOOD, 13
    )
    skipped = run_tournament(config, skip_broken=True, jobs=1).skipped
    assert_refusals({each.bot: each.reason for each in skipped})


@pytest.mark.slow
def test_play_and_compare(odd_bots):
    for names in (list(GOOD)[:6], list(GOOD)[6:]):
        assert [bids[0] for bids in odd_bots.json("play", *names)["games"][0]["bids"]] == [13] * 6
    for command in (["play", *REFUSED], ["compare", "random", "one-up", "--against", "bots"]):
        lines = odd_bots.run(*command, status=2).stderr.splitlines()
        assert_refusals(dict(line.split(": ", 1) for line in lines if ": bots/" in line))


@pytest.mark.slow
def test_check(odd_bots):
    odd_bots.write("t.yaml", "rules: {cards: 1}\nbots: [bots]")
    found = odd_bots.json("check", "--config", "t.yaml", status=1)["bots"]
    assert {bot["name"] for bot in found if bot["fit"]} == GOOD.keys()
    assert_refusals({bot["name"]: bot["problems"][0] for bot in found if not bot["fit"]})


def test_the_list_of_bots(odd_bots):
    lines = odd_bots.run("bots").stdout.partition("In bots/")[2].split("\n\n")[0].splitlines()[2:]
    rows = {line.split()[0]: line for line in lines}
    assert [name for name, line in rows.items() if "BROKEN" in line] == [
        "guarded",
        "script",
        "typo",
    ]
    assert rows.keys() >= {*GOOD, *REFUSED, *HAS_SIDE_EFFECTS}


def test_only_a_file_that_cannot_hold_a_bot_is_refused_without_being_run(odd_bots):
    bots = [resolve(name, odd_bots.folder) for name in GOOD | REFUSED]
    refused = [bot.name for bot in bots if isinstance(refuse_if_no_bot(bot), BrokenBot)]
    assert refused == ["guarded", "script"]
