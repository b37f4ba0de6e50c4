"""A bot's luck follows its name, and not its place in the list."""

import json
from collections import Counter
from itertools import pairwise

import pytest

from gops.config.settings import Settings
from gops.entrants.references import built_in
from gops.game.referee import seating
from gops.tournament.schedule import Schedule
from tests.stats.identical_bots import identical_standings
from tests.tournaments import record_of

KEEPS = "import random\nown = random.Random(1)\ndef bid(view): return own.choice(view.hand)"


def bids_by_table(contests):
    return {
        (frozenset(each.players), each.seed): dict(
            zip(each.players, each.games[0].bids, strict=True)
        )
        for each in contests
    }


@pytest.mark.slow
def test_reordering_the_list_or_adding_entrants_changes_no_bid_at_another_table(workdir):
    workdir.write("bots/keeps.py", KEEPS)
    workdir.write("bots/dice.py", "import random\ndef bid(view): return random.choice(view.hand)")
    bots = ["random", "keeps", "dice", "pot-hunter"]
    config = {"seed": 1, "games": 210, "rules": {"cards": 4}}
    before = bids_by_table(record_of(workdir, config | {"bots": bots}, jobs=1))
    more = [{"bot": "one-up", "copies": 5}, *reversed(bots)]
    after = bids_by_table(record_of(workdir, config | {"bots": more}, jobs=1))
    assert len(before) == 6 * 210
    assert before.items() <= after.items()


@pytest.mark.parametrize("games", [10, 1000, 100_000])
def test_batches_are_cut_alike_for_any_field(games):
    fields = ([built_in("random")] * count for count in (2, 90))
    assert len({(*Schedule(Settings(deals=games), bots, 1).all_cuts(),) for bots in fields}) == 1


def test_identical_bots_finish_in_an_order_that_is_luck():
    runs = [identical_standings(bots=6, games=40, cards=5, seed=seed) for seed in range(40)]
    orders = [[row.name for row in each.standings] for each in runs]
    assert sum(order in (sorted(order), sorted(order, reverse=True)) for order in orders) <= 1
    assert len({order[0] for order in orders}) == 6
    rows = [row for each in runs for row in each.standings]
    assert sum(low <= 0.5 <= high for low, high in (row.win_rate_ci for row in rows)) >= 0.92 * 240
    gaps = [upper for each in runs for upper, _ in pairwise(each.standings)]
    assert sum(row.too_close_to_next for row in gaps) >= 0.95 * len(gaps)


def test_the_printed_command_repeats_a_fault_that_came_by_chance(workdir):
    source = (
        "def bid(view):\n    assert (n := view.rng.random()) > 0.02, n\n    return view.hand[0]"
    )
    workdir.write("bots/b.py", source)
    entries = "[random, {bot: b, name: Team Red}]"
    (fault,) = workdir.tournament(f"seed: 1\ngames: 20\nbots: {entries}")["faults"]
    assert [each["message"] for each in workdir.replay_faults(fault["reproduce"])] == [
        fault["message"]
    ]


WATCHER = """
def bid(view):
    top = view.hands[1][-1]
    return next((card for card in view.hand if card > top), view.rng.choice(view.hand))
"""


@pytest.mark.parametrize("seats", range(3, 8))
def test_each_opponent_is_watched_equally_often(seats):
    names = [f"Student {letter}" for letter in "ABCDEFG"[:seats]]
    orders = [seating(seed, names) for seed in range(3000)]
    watched = Counter(pair for order in orders for pair in pairwise([*order, order[0]]))
    assert len(watched) == seats * (seats - 1)
    assert list(watched.values()) == pytest.approx([3000 / (seats - 1)] * len(watched), rel=0.15)


@pytest.mark.slow
def test_seats_change_between_contests_whatever_the_list_and_the_record_agrees(workdir):
    workdir.write("bots/watcher.py", WATCHER)
    bots = [{"bot": "watcher", "copies": 2}, "one-up", "random"]
    config = {"seed": 1, "games": 30, "seats": 4, "rules": {"cards": 5}}
    before = record_of(workdir, config | {"bots": bots}, jobs=1)
    after = record_of(workdir, config | {"bots": ["face-value", *reversed(bots)]}, jobs=1)
    assert len({each.players for each in before}) > 12
    assert {*before} <= {*after}
    stored = json.loads((workdir / "out-1/standings.json").read_text())
    assert workdir.json("standings", "out-1") == stored


@pytest.mark.parametrize("kept", ["[]", "seen"], ids=["alone", "warm-up"])
@pytest.mark.slow
def test_the_printed_command_repeats_a_fault_that_depends_on_the_seats(workdir, kept):
    source = f"""
        seen = []
        def bid(view):
            if len(view.hand) == 1:
                (all := {kept}).append(view.history[0].bids[1:])
                assert len(all) < 6 and (seen or view.rng.random() > 0.1), all
            return view.hand[0]
        """
    workdir.write("bots/b.py", source)
    config = "seed: 1\ngames: 40\nseats: 4\nbots: [one-up, b, random, face-value]"
    (fault,) = workdir.tournament(config)["faults"]
    assert ("--warm-up" in fault["reproduce"]) == (kept == "seen")
    assert workdir.replay_faults(fault["reproduce"])[0]["message"] == fault["message"]
