import json

import pytest

from gops import read_record, run_tournament
from gops.config.settings import Settings
from gops.entrants.specs import BotSpec
from gops.errors import InputError
from gops.game.faults import Fault
from gops.stats.scoreboard import (
    MAX_EXTRA_DEALS,
    Scoreboard,
    TallyBuilder,
    draw_order,
    work_out_bracket,
)
from gops.tournament.schedule import Schedule
from tests.conftest import rows_by_name

FILES = ("games.jsonl", "standings.json", "standings.csv", "report.html")
# This plays as one-up, but crashes whenever its rival opens with its lowest card for a high prize.
FRAGILE = """
import os
def bid(view):
    if view.history and 1 < view.history[0].prize < 13 and 1 in view.history[0].bids:
        os._exit(1)
    return view.prize % 13 + 1
"""


def knockout(bots, games=6, **keys):
    return {"pairing": "knockout", "seed": 5, "games": games, "bots": bots, **keys}


def one_up(by):
    return {"name": f"by {by}", "bot": "one-up", "params": {"by": by}}


def ties(standings):
    return [[(*tie.players, tie.winner) for tie in ties] for ties in standings.bracket]


def schedule_of(bots, deals):
    return Schedule(Settings(deals=deals, pairing="knockout"), [BotSpec("")] * bots, seed=1)


def play_out(bots, deals, totals):
    """Run a knockout in which `totals(lineup, deal)` is each contest's score."""
    pairing, scoreboard = schedule_of(bots, deals), Scoreboard(1, is_knockout=True)
    for round in pairing.rounds(scoreboard):
        for lineup in round.lineups:
            builder = TallyBuilder(("a", "b"), (1, 99))
            for deal in round.deals:
                builder.add(deal, 0, totals(lineup, deal), (), ("a", "b"))
            scoreboard.add(lineup, builder.tally())
    return work_out_bracket(bots, deals, scoreboard), scoreboard


def test_the_draw_keeps_the_best_seeds_apart_and_gives_them_the_byes():
    assert draw_order(8) == [0, 7, 3, 4, 1, 6, 2, 5]
    assert draw_order(6) == [0, None, 3, 4, 1, None, 2, 5]


@pytest.mark.parametrize("bots", [2, 3, 5, 6, 8, 13, 40])
def test_when_the_better_seed_always_wins_rank_follows_the_round_reached(bots):
    bracket, scoreboard = play_out(bots, 2, lambda lineup, deal: (2, 1))
    assert bracket.ranks == [1, 2, 3, 3, *[5] * 4, *[9] * 8, *[17] * 16, *[33] * 8][:bots]
    assert sorted(scoreboard.tables) == sorted(schedule_of(bots, 2).lineups)


@pytest.mark.parametrize(
    ("scores", "winner", "played"),
    [
        ([(90, 1), (40, 41), (40, 41)], 1, 3),  # wins come before points
        ([(41, 40), (1, 90), (5, 5)], 1, 3),
        ([(9, 1), (1, 9), (5, 5), (5, 5), (4, 5), (90, 1)], 1, 5),
        ([(5, 5)] * (2 + MAX_EXTRA_DEALS) + [(4, 5)], 1, 3 + MAX_EXTRA_DEALS),
        ([(5, 5)] * (3 + MAX_EXTRA_DEALS) + [(4, 5)], 0, 3 + MAX_EXTRA_DEALS),
    ],
)
def test_a_tie_goes_by_wins_then_points_then_extra_games_then_seed(scores, winner, played):
    bracket, _ = play_out(2, 3, lambda lineup, deal: scores[deal])
    ((tie,),) = bracket.rounds
    assert (tie.winner, tie.played) == (winner, played)


def test_strikes_carry_over_and_cost_only_the_tie_in_which_the_third_happens():
    scoreboard = Scoreboard(1, is_knockout=True)
    for lineup, crashes in [((1, 2), 2), ((0, 1), 1)]:
        builder = TallyBuilder(names := tuple(map(str, lineup)), (1, 5))
        for deal in range(5):
            faults = (Fault("1", "crash", "", 1, 1),) if deal < crashes else ()
            builder.add(deal, 0, tuple(int(bot == 1) for bot in lineup), faults, names)
        scoreboard.add(lineup, builder.tally())
    (first,), (final,) = work_out_bracket(3, 5, scoreboard).rounds
    assert (first.wins, first.winner, final.wins, final.winner) == ((3, 2), 1, (1, 4), 0)


def test_a_round_that_disqualifications_leave_empty_keeps_its_place():
    schedule = schedule_of(8, 3)
    scoreboard = schedule.new_scoreboard()
    for round in schedule.rounds(scoreboard):
        for lineup in round.lineups:
            builder = TallyBuilder(names := tuple(map(str, lineup)), (1, 3))
            crashes = [Fault(name, "crash", "", 1, 1) for name in names if name in "2345"]
            for deal in round.deals:
                builder.add(deal, 0, (2, 1), crashes, names)
            scoreboard.add(lineup, builder.tally())
    _, semi_finals, (final,) = schedule.bracket(scoreboard).rounds
    assert (semi_finals, final.lineup) == ([], (0, 1))


def test_the_bracket_is_in_the_json_and_on_the_screen(workdir):
    config = json.dumps(knockout(["face-value", one_up(1), one_up(2)]))
    result = workdir.tournament(config)
    assert result["bracket"] == [
        [{"players": ["by 1", "by 2"], "wins": [0, 6], "winner": "by 2", "could_be_luck": False}],
        [
            {
                "players": ["face-value", "by 2"],
                "wins": [0, 6],
                "winner": "by 2",
                "could_be_luck": False,
            }
        ],
    ]
    ranks = [(row["name"], row["rank"]) for row in result["standings"]]
    assert ranks == [("by 2", 1), ("face-value", 2), ("by 1", 3)]
    shown = " ".join(workdir.run("tournament", "t.yaml").stdout.split())
    assert "12 games, knockout of 3" in shown
    assert "Semi-finals by 1 0 - 6 by 2 by 2 Final face-value 0 - 6 by 2 by 2" in shown


def test_other_pairings_have_no_bracket():
    assert "bracket" not in run_tournament({"games": 1, "bots": ["random", "one-up"]}).to_dict()


@pytest.mark.slow
def test_any_jobs_and_a_resume_from_any_line_give_the_same_bytes(workdir):
    config = knockout([{"bot": "face-value", "copies": 3}, {"bot": "random", "copies": 2}], games=2)
    run_tournament(config, out="whole", jobs=1)
    run_tournament(config, out="two", jobs=2)
    lines = (workdir / "whole/games.jsonl").read_bytes().splitlines(keepends=True)
    assert len(lines) > 1 + 4 * 2 + MAX_EXTRA_DEALS - 1
    cuts = {str(cut): [*lines[:cut], lines[cut][:30]] for cut in range(1, len(lines), 2)}
    for name, kept in (cuts | {"gap": [*lines[:8], *lines[9:]]}).items():
        workdir.write(f"{name}/games.jsonl", b"".join(kept))
        run_tournament(config, out=name, resume=True, jobs=1)
    for folder in ["two", "gap", *cuts]:
        for file in FILES:
            assert (workdir / folder / file).read_bytes() == (workdir / "whole" / file).read_bytes()


@pytest.mark.slow
def test_a_disqualified_bot_loses_that_tie_and_its_earlier_ties_stand(workdir):
    workdir.write("fragile.py", FRAGILE)
    workdir.write("low.py", "def bid(view):\n    return view.hand[0]\n")
    result = workdir.tournament(
        json.dumps(knockout(["low.py", "fragile.py", "face-value"])), "--out", "out"
    )
    assert [tie["winner"] for (tie,) in result["bracket"]] == ["fragile", "low"]
    assert result["disqualified"] == [{"bot": "fragile", "reason": "3 crashes"}]
    rows = rows_by_name(result)
    assert (rows["low"]["rank"], rows["low"]["played"], result["played"]) == (1, 0, 6)
    assert (rows["face-value"]["rank"], rows["face-value"]["losses"]) == (3, 6)
    assert result["head_to_head"]["face-value"] == {"fragile": 0}
    listed = workdir.json("replay", "out", "--list")
    assert [each["counted"] for each in listed] == ["low" not in e["players"] for e in listed]
    assert len(listed) >= 9


@pytest.mark.slow
def test_if_both_bots_are_disqualified_neither_goes_on(workdir):
    workdir.write("dies.py", "import os\ndef bid(view):\n    os._exit(1)\n")
    result = run_tournament(knockout(["random", {"bot": "dies.py", "copies": 2}]), jobs=1)
    assert ties(result) == [[("dies 1", "dies 2", None)]]
    assert [(row.name, row.rank) for row in result.standings] == [("random", 1)]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"seats": 3}, "a knockout has 2 seats"),
        ({"top": 1}, "`top` must be"),
        ({"pairing": "gauntlet", "seats": 3, "top": 2}, "`top` keeps fewer bots"),
        ({"seeding": "nowhere"}, "nowhere is not a results folder"),
        ({"seeding": "."}, "has no standings.json"),
    ],
)
def test_settings_that_cannot_work_are_refused(workdir, keys, problem):
    with pytest.raises(InputError, match=problem):
        run_tournament(knockout(["random", "one-up", "face-value"], **keys), jobs=1)


def test_seeding_orders_the_entrants_and_top_keeps_the_first(workdir):
    bots = ["face-value", one_up(1), one_up(2)]
    run_tournament({"games": 2, "bots": bots}, out="week", jobs=1)
    config = knockout(["random", *bots], seeding="week")
    with pytest.warns(RuntimeWarning, match="Seeded last.*: random"):
        result = run_tournament(config, jobs=1)
        run_tournament(config | {"top": 2, "pairing": "round-robin"}, out="top", jobs=1)
    assert [tie[:2] for tie in ties(result)[0]] == [("by 2", "random"), ("by 1", "face-value")]
    assert {each.players for each in read_record("top")} == {("by 2", "by 1")}


def test_a_changed_or_unfinished_seeding_is_refused(workdir):
    bots = ["face-value", one_up(1)]
    run_tournament({"games": 2, "bots": bots}, out="week", jobs=1)
    run_tournament(knockout(bots, seeding="week"), out="final", jobs=1)
    stored = json.loads((workdir / "week/standings.json").read_text())
    for change, problem in [
        ({"standings": stored["standings"][::-1]}, "`seeding` comes from week"),
        ({"standings": [{"name": "Entrant 1", "rank": 1}]}, "ranks none of these"),
        ({"standings": 3}, "damaged standings.json"),
        ({"complete": False}, "is unfinished"),
    ]:
        workdir.write("week/standings.json", json.dumps(stored | change))
        with pytest.raises(InputError, match=problem):
            run_tournament(knockout(bots, seeding="week"), out="final", resume=True, jobs=1)
