"""Hints and reviews, as a player asks for them."""

import re

import pytest

from gops import play_match
from gops.bots.champion import Champion
from gops.coach.advice import Hints
from gops.game.contest import Setup
from gops.game.rules import Rules
from tests.coach.following import follow_hints

EVERY_CARD = "".join(f"{card}\n" for card in range(13, 0, -1))
SIX = "6\n5\n4\n3\n2\n1\n"


def hints_in(screen):
    return re.findall(r"(?:Try|Play) the (\w+)\.", screen)


@pytest.mark.parametrize("seats", [2, 4])
def test_a_hint_is_one_card_and_asking_changes_nothing(gops, seats):
    play = ("play", "--level=2", f"--seats={seats}", "--cards=6", "--target=22", "--seed=1")
    bids = SIX.splitlines(keepends=True) * 9
    result = gops.json(*play, typed="".join(f"hint\nhint all\nhint\n{bid}" for bid in bids))
    hints, odds = hints_in(gops.errors), re.findall(r"(?s)The coach (.*?)Chance of", gops.errors)
    assert hints[::2] == hints[1::2] and len(odds) == 6 * len(result["games"]) > 6
    assert all(f" {card} (" in each for card, each in zip(hints[::2], odds, strict=True))
    assert gops.json(*play, typed="".join(bids)) == result
    gops(*play, "--from-memory", typed="".join(bids[:8]) + "quit\n")
    resumed = gops("resume", typed="".join(f"hint\n{bid}" for bid in bids[8:]))
    assert hints_in(resumed) == hints[16::2]


def test_hints_come_from_the_mix_that_champion_has_in_that_seat():
    champion, mixes = Champion(), []
    players = ["one-up", lambda view: mixes.append(champion.mix(view)) or view.hand[0]]
    result = play_match(players, cards=5, target=50, seed=1)
    hints = Hints(result, Setup(Rules(5), 50), 1).up_to(result)
    assert [hint.mix for hint in hints] == mixes and len(result.games) > 4
    assert any(hint.mix[hint.card] < max(hint.mix.values()) for hint in hints)


@pytest.mark.parametrize("table", ["--level=1", "one-up --target=30", "--level=1 --seats=3"])
def test_a_review_in_words_finds_no_fault_with_the_hints(gops, table):
    follow_hints(*table.split(), "--cards=7", "--seed=5")
    for goal in ([], ["--goal=points"]):
        assert gops("replay", "--review", *goal).count("The coach would bid the same.") == 3
        assert re.search(r"You gave away 0.00\b", gops("replay", "--full", *goal))
    assert "worst" not in gops("replay", "--review", "--bot=You")


def test_a_review_spares_a_hint_that_nobody_asked_for_but_the_json_does_not(gops):
    play = ("face-value", "--cards=7", "--seed=5")
    bids = follow_hints(*play)["games"][0]["bids"][0]
    gops("play", *play, typed="".join(f"{bid}\n" for bid in bids))
    assert "Better" not in gops("replay", "--review")
    assert gops.json("replay", "--review") == gops.json("replay", "--review", "--goal=points")
    assert gops.json("replay", "--review", "--goal=win")["review"][0]["total"] > 0


def test_two_people_get_no_hint_where_it_cannot_be_erased(gops):
    screen = gops("play", "human:A", "human:B", typed="hint\nhint all\nquit\n")
    assert screen.count("cannot erase") == 2 and "Try" not in screen and "%" not in screen


def test_a_review_begins_with_the_persons_costliest_turns(gops):
    gops("play", "--level=3", "--seed=3", typed=EVERY_CARD)
    short = gops("replay", "--review")
    assert (
        short
        == gops("replay", "--review", "--goal=win")
        != gops("replay", "--review", "--goal=points")
    )
    bids = gops.json("replay", "--review", "--goal=win")["review"][0]["bids"]
    costliest = sorted(bids, key=lambda bid: -bid["cost"])[:3]
    assert re.findall(r"Turn (\d+) was", short) == [str(bid["turn"]) for bid in costliest]
    assert short.count("You bid") == short.count("Better: ") == 3
    assert len(short.splitlines()) <= 17
    assert "Gave away" not in short
    assert "Gave away" in gops("replay", "--review", "--full")


def test_a_review_of_good_play_or_of_no_play_finds_no_fault(gops):
    gops("play", "one-up", "--prizes=2,1", typed="2\n1\n")
    assert "The coach would bid the same." in gops("replay", "--review")
    gops("play", "random", "--seats=3", typed="quit\n")
    assert "no choice of bid to review" in gops("replay", "--review")
    assert "unfinished" in gops("replay", "--full")


@pytest.mark.parametrize("words", ["--seats 3", "--seats 7", "--seats 4 --target 12"])
def test_a_larger_table_is_reviewed_with_estimates(gops, words):
    result = gops.json("play", *words.split(), "--level=2", "--cards=6", "--seed=1", typed=SIX * 9)
    shown = gops.json("replay", "--review")
    assert ([each["player"] for each in shown["review"]], shown["margin"]) == (
        result["players"],
        None,
    )
    bids = [bid for each in shown["review"] for bid in each["bids"]]
    assert not any(bid["exact"] for bid in bids)
    assert 0 < max(bid["cost"] for bid in bids) <= 1
    rows = [row for row in gops.csv("replay", "--review") if row["player"] == "You"]
    assert [float(row["cost"]) for row in rows] == [b["cost"] for b in shown["review"][0]["bids"]]
    assert "estimates" in gops("replay", "--review")
    assert "~ marks an estimate" in gops("replay", "--full")
    assert "Review of You" in gops("replay", "--review", "--bot=You")


def test_a_fixed_order_of_prizes_means_that_nothing_is_called_exact(gops):
    screen = gops("play", "one-up", "--prizes=2,4,1,3", typed="hint\nhint all\n1\n2\n3\n4\n")
    for more in ([], ["--full"], ["--bot=You"]):
        review = gops("replay", "--review", *more)
        assert "ignores the order" in review
        screen += review
    assert "exact" not in screen
    assert {row["exact"] for row in gops.csv("replay", "--review")} == {"0"}
    assert not gops.json("replay", "--review")["review"][0]["bids"][0]["exact"]
    assert not gops.json("replay", "--review", "--bot=You")["exact"]


def test_a_review_says_why_a_lower_card_won(gops):
    gops("play", "human:A", "human:B", "human:C", "--prizes=2,1", typed="2\n2\n1\n1\n1\n2\n")
    review = gops("replay", "--review", "--contest=1", "--bot=A")
    assert "A bid the 2, which was tied, and C won with the A." in review
