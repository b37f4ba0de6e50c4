import json
import shlex
import shutil
import sys
import tracemalloc
from contextlib import redirect_stdout
from statistics import fmean

import pytest

from gops import State, advise, read_record, run_tournament
from gops.cli import app
from gops.errors import InputError

ODD = '=Élève, \x1b"x"'
BOTS = ["face-value", "one-up", {"bot": "random", "name": ODD}]


def play_league(games, out):
    run_tournament({"bots": BOTS, "games": games, "rules": {"cards": 5}}, seed=1, jobs=1, out=out)
    return out


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    return play_league(12, tmp_path_factory.mktemp("league"))


@pytest.mark.parametrize(
    ("words", "names", "loser"),
    [
        ([], [], None),
        (["--bot", "ONE-UP"], ["one-up"], None),
        (["--against", ODD.replace("è", "e\u0300")], [ODD], None),
        (["--bot", ODD, "--lost"], [ODD], ODD),
        (["--bot", "face-value", "--against", ODD, "--lost"], ["face-value", ODD], "face-value"),
    ],
)
def test_every_output_has_just_the_chosen_contests(gops, league, words, names, loser):
    chosen = [
        {"contest": n, "players": [*r.players], "totals": [*r.totals], "winners": [*r.winners]}
        for n, r in enumerate(read_record(league), 1)
        if {*names} <= {*r.players} and loser not in r.winners
    ]
    numbers = [str(each["contest"]) for each in chosen]
    assert gops.json("replay", league, *words, "--list") == chosen
    listing = gops("replay", league, *words, "--list")
    assert [line.split()[0] for line in listing.splitlines()[2:]] == numbers
    assert "\x1b" not in listing
    assert [row["contest"] for row in gops.csv("replay", league, *words)][::10] == numbers
    assert [row["contest"] for row in gops.csv("replay", league, *words, "--list")][::2] == numbers
    first = gops.json("replay", league, "--contest", numbers[0])
    assert gops.json("replay", league, *words) == first
    assert f"contest {numbers[0]}." in gops.errors


def test_a_choice_that_nothing_fits(gops, league):
    words = ["replay", league, "--bot", "one-up", "--against", "face-value", "--lost"]
    assert gops.json(*words, "--list") == []
    assert gops(*words, "--format=csv").startswith("contest,game,turn,player,prize,stake,bid,won,")
    for more in ([], ["--review"], ["--contest", 1]):
        with pytest.raises(InputError, match="with one-up and face-value that one-up lost"):
            gops(*words, *more)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--lost", "add --bot NAME"),
        ("--bot oneup", "did you mean 'one-up'"),
        ("--bot=", "no player called ''"),
        ("--bot one-up --against One-Up", "different"),
        ("--list --review", "not both"),
    ],
)
def test_bad_choices_are_refused(gops, league, words, message):
    with pytest.raises(InputError, match=message):
        gops("replay", league, *words.split())


def test_csv_has_a_row_for_each_bid_of_a_match_with_a_forfeit(gops, workdir):
    workdir.write("late.py", "def bid(view): return view.hand[-1] if len(view.hand) > 2 else 99")
    workdir.run("play", "late.py", "random", "one-up", "--cards=4", "--target=12", "--save=m.jsonl")
    (result,), rows = read_record("m.jsonl"), gops.csv("replay", "m.jsonl")
    assert len(rows) == len(result.games) * 4 * 3
    for row in rows:
        game, seat = result.games[int(row["game"]) - 1], result.players.index(row["player"])
        *_, turn = turns = game.turns[: int(row["turn"])]
        assert [int(row[key]) for key in row if key not in ("game", "turn", "player")] == [
            *(1, turn.prize, turn.stake, turn.bids[seat], turn.winner == seat, seat),
            sum(each.stake for each in turns if each.winner == seat),
            *(result.totals[seat], row["player"] in result.winners),
            seat == 0 and (row["game"] != "1" or len(turns) > 2),
        ]
    assert "(forfeit)" in gops("replay", "m.jsonl", "--list")
    summary = gops.json("replay", "m.jsonl", "--bot", "late", "--review")
    assert (summary["bids"], summary["goal"], summary["exact"]) == (2, "win", False)


def test_a_name_in_csv_is_no_formula(gops, league):
    assert '\'=Élève, \\x1b"x"' in {row["player"] for row in gops.csv("replay", league)}


@pytest.mark.parametrize(
    "harm",
    [
        lambda line: line.replace(b'"totals":[', b'"totals":[1'),
        lambda line: line[:20] + b"\n",
        lambda line: b"\xff\x00\n",
    ],
)
def test_a_damaged_line_is_named_and_costs_no_sound_one(gops, league, workdir, harm):
    lines = (league / "games.jsonl").read_bytes().splitlines(keepends=True)
    workdir.write("games.jsonl", b"".join([lines[0], harm(lines[1]), *lines[2:]]))
    words = ["--bot", "one-up"]
    sound = gops.json("replay", league, *words, "--list")[1:]
    assert gops.json("replay", ".", *words, "--list", status=2) == sound
    assert gops.errors == (
        "games.jsonl:2: this contest is damaged; to repair it, run the tournament again with "
        "--resume\n"
    )
    assert gops.csv("replay", ".", status=2) == gops.csv("replay", league)[10:]
    assert gops.json("replay", ".", *words, "--review", status=2)["reviewed"] == len(sound)
    with pytest.raises(InputError, match="jsonl:2: this contest is damaged"):
        gops("replay", ".")


def test_a_record_that_was_respaced_gives_the_same_contests(gops, league, workdir):
    lines = (league / "games.jsonl").read_text().splitlines()
    for form in ({}, {"separators": (",", ":")}):
        again = [json.dumps(json.loads(line), ensure_ascii=False, **form) + "\n" for line in lines]
        workdir.write("games.jsonl", "".join(again).encode())
        words = ["--bot", ODD, "--list"]
        assert gops("replay", ".", *words) == gops("replay", league, *words)


@pytest.mark.parametrize("words", [["--format=csv"], ["--list", "--format=json"]])
def test_memory_does_not_grow_with_the_record(workdir, words):
    def peak(times):
        record = play_league(12 * times, workdir / str(times))
        with open("shown", "w") as shown, redirect_stdout(shown), pytest.raises(SystemExit):
            tracemalloc.start()
            app.run(["replay", str(record), *words])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(10) < peak(2) + 150_000


def luck_worked_out(result, seat, goal):
    """Return what the bids' meeting and the prizes did, each by its own definition."""

    def prospects(state):
        lead = state.scores[seat] - state.scores[1 - seat]
        if state.over:
            return lead if goal == "points" else (lead > 0) + (lead == 0) / 2
        if not state.prize:
            return fmean(prospects(state.turn_up(prize)) for prize in state.prizes_left)
        return advise(state.view(seat), goal).value + (lead if goal == "points" else 0)

    bids = prizes = 0
    for game in result.games:
        state = State.new(cards=len(game.turns))
        for turn in game.turns:
            showing = state.turn_up(turn.prize)
            prizes += prospects(showing) - prospects(state)
            state = showing.play(turn.bids)
            costs = [advise(showing.view(each), goal).costs[turn.bids[each]] for each in (0, 1)]
            bids += prospects(state) - prospects(showing) + costs[seat] - costs[1 - seat]
    return bids, prizes


@pytest.mark.parametrize("goal", ["points", "win"])
@pytest.mark.parametrize("contest", [1, 14, 15, 30, 31])
def test_the_parts_of_a_margin_are_right_and_add_up(gops, league, contest, goal):
    result = list(read_record(league))[contest - 1]
    shown = gops.json("replay", league, "--contest", contest, "--review", "--goal", goal)
    margin, unit = shown["margin"], 100 if goal == "points" else 10_000
    seat, lead = result.players.index(margin["player"]), max(result.totals) - min(result.totals)
    assert result.totals[seat] == max(result.totals)
    assert margin["total"] == (lead if goal == "points" else min(lead, 0.5))
    parts = [round(margin[part] * unit, 6) for part in ("mistakes", "bids", "prizes")]
    assert sum(map(int, parts)) == margin["total"] * unit
    given = [each["total"] for each in shown["review"]]
    wanted = (given[1 - seat] - given[seat], *luck_worked_out(result, seat, goal))
    assert parts == pytest.approx([each * unit for each in wanted], abs=2)


def test_being_outbid_by_one_card_is_told_from_playing_badly(gops):
    gops("play", "face-value", "one-up", "--cards=6", "--seed=1", "--save=g.jsonl")
    margin = gops.json("replay", "g.jsonl", "--review")["margin"]
    assert margin["player"] == "one-up"
    assert margin["bids"] > margin["total"] / 2
    assert "single card: one-up 5, face-value 0" in gops("replay", "g.jsonl", "--full")


def test_an_unfinished_contest_has_no_margin_and_is_not_lost(gops, workdir):
    workdir.run("play", "human:Player One", "one-up", "--cards=4", typed="1\nquit\n")
    assert gops.json("replay", "--review")["margin"] is None
    assert gops.json("replay", "--bot", "player one", "--lost", "--list") == []
    assert gops.json("replay", "--bot", "player one", "--review")["mean_margin"] is None


@pytest.mark.parametrize("goal", ["points", "win"])
def test_a_summary_is_the_sum_of_the_reviews(gops, league, goal):
    words = ["replay", league, "--bot", ODD, "--review", "--goal", goal]
    found = gops.json(*words)
    rows = [row for row in gops.csv(*words) if "Élève" in row["player"]]
    assert (found["contests"], found["reviewed"], found["bids"]) == (24, 24, len(rows))
    kinds = {
        "turn": lambda row: int(row["turn"]),
        "stake": lambda row: min(int(row["stake"]), 6),
        "pot": lambda row: row["stake"] != row["prize"],
    }
    for key, kind_of in kinds.items():
        assert sum(each["bids"] for each in found[f"by_{key}"]) == len(rows)
        for each in found[f"by_{key}"]:
            costs = [float(row["cost"]) for row in rows if kind_of(row) == each[key]]
            assert each["too_high"] + each["too_low"] == pytest.approx(sum(costs), abs=0.01)
    assert found["worst"][0]["cost"] == max(float(row["cost"]) for row in rows)
    text = gops(*words)
    assert "\x1b" not in text
    for worst in found["worst"]:
        assert worst["command"] in text
        split = lambda command: shlex.split(command, posix=sys.platform != "win32")[1:]  # noqa: E731
        assert gops.json(*split(worst["advise"]))["bids"] == pytest.approx(worst["best"])
        reviews = {each["player"]: each for each in gops.json(*split(worst["command"]))["review"]}
        assert reviews[ODD]["bids"][worst["turn"] - 1]["cost"] == worst["cost"]


def test_a_summary_tells_too_high_from_too_low_and_leaves_out_forfeited_bids(gops, workdir):
    workdir.write("bots/high.py", "def bid(view): return view.hand[-1]")
    workdir.write("bots/low.py", "def bid(view): return view.hand[0]")
    workdir.write("bots/late.py", "def bid(view): return 99 if view.history else 1")
    config = {"bots": ["high", "low", "late"], "games": 8, "rules": {"cards": 5}}
    run_tournament(config, seed=1, jobs=1, out="-out")
    shutil.rmtree("bots")
    for bot, wrong in (("high", "too_low"), ("low", "too_high")):
        assert f"mostly by bidding too {bot}." in " ".join(
            gops("replay", "./-out", "--bot", bot, "--review").split()
        )
        found = gops.json("replay", "./-out", "--bot", bot, "--review")
        assert found[wrong] == 0
        assert gops(*found["worst"][0]["command"].split()[1:])
    late = gops.json("replay", "./-out", "--bot", "late", "--review")
    assert (late["forfeited"], late["bids"], late["mean_margin"]) == (16, 16, None)


def test_a_large_record_is_sampled_evenly_and_says_so(gops, workdir):
    words = ["replay", play_league(600, workdir / "long"), "--bot", ODD, "--lost"]
    lost = gops.json(*words, "--list")
    found = gops.json(*words, "--review")
    assert (found["contests"], found["reviewed"]) == (len(lost), 100)
    margins = [each["totals"][1] - each["totals"][0] for each in lost]
    assert found["mean_margin"] == pytest.approx(fmean(margins), abs=1)
    assert f"a random sample of 100 from {len(lost):,} games" in gops(*words, "--review")
