"""`--level`, `--seats`, and the level that is suggested after three wins or losses."""

import pytest

from gops.errors import InputError

EVERY_CARD = "".join(f"{card}\n" for card in range(1, 14))


def test_a_level_is_a_param_of_champion_and_a_save_keeps_it(gops):
    whole = gops.json("play", "--level=2", "--seed=5", typed=EVERY_CARD)
    assert gops.json("play", "champion", "level=2", "--seed=5", typed=EVERY_CARD) == whole
    assert gops.json("play", "--level=3", "--seed=5", typed=EVERY_CARD) != whole
    gops("play", "--level=2", "--seed=5", typed=EVERY_CARD[:8] + "quit\n")
    assert gops.json("resume", typed=EVERY_CARD[8:]) == whole


@pytest.mark.parametrize(
    ("words", "players"),
    [
        ("--seats 4", ["You", "champion 1", "champion 2", "champion 3"]),
        ("random --seats 3", ["You", "random", "champion"]),
        ("human:A human:B --seats 3", ["A", "B", "champion"]),
        ("random one-up --seats 3", ["random", "one-up", "champion"]),
    ],
)
def test_seats_fills_the_table(gops, words, players):
    result = gops.json("play", *words.split(), "--level=1", "--cards=1", typed="1\n1\n")
    assert (result["players"], "is ignored" in gops.errors) == (players, False)


def test_too_few_seats_are_refused(gops):
    with pytest.raises(InputError, match="--seats 2 is too few for the 3"):
        gops("play", "human", "random", "random", "--seats=2")


def test_a_level_leaves_a_named_bot_alone_and_says_so(gops):
    named = ("play", "champion", "--cards=4", "--seed=1")
    plain = gops.json(*named, typed=EVERY_CARD)
    assert gops.json(*named, "--level=1", typed=EVERY_CARD) == plain
    assert "--level is ignored" in gops.errors


@pytest.fixture
def suggestion(gops, workdir):
    """Plays a short game that ends as asked, and returns the line that suggests a level."""

    def play(level, wanted):
        words = ("play", f"--level={level}", "--cards=4")
        typed = "1\n2\n3\n4\n"
        for seed in range(200):
            trial = gops.json(*words, f"--seed={seed}", "--save=trial.jsonl", typed=typed)
            (workdir / "trial.jsonl").unlink()
            if trial["winners"] == [wanted]:
                lines = gops(*words, f"--seed={seed}", typed=typed).splitlines()
                return "".join(line for line in lines if "in a row" in line)
        raise AssertionError("no seed ends so")

    return play


def test_three_in_a_row_suggest_the_next_level(suggestion):
    up = "Three wins in a row! Try level 3: `gops play --level 3 --cards 4`"
    assert [suggestion(2, "You") for _ in range(3)] == ["", "", up]
    down = "Three losses in a row. Try level 1: `gops play --level 1 --cards 4`"
    assert [suggestion(2, "champion") for _ in range(3)] == ["", "", down]


def test_levels_do_not_share_a_streak_and_none_is_below_the_first(suggestion):
    assert {suggestion(level, "champion") for level in (3, 3, 2, 1, 1, 1)} == {""}


def test_people_see_the_level_and_only_the_stored_name_is_champion(gops):
    screen = gops("play", "--level=2", "--seats=3", "--cards=2", typed="1\nquit\n")
    screen += gops("resume", typed="history\n2\n")
    for shown in (
        screen,
        gops("replay"),
        gops("replay", "--full", "--contest=1", "--bot=Level 2b"),
    ):
        assert "Level 2a" in shown and "Level 2b" in shown and "champion" not in shown
    assert "Level 2a" in gops("replay", "--list") and "champion" not in gops("replay", "--list")
    assert "Review of Level 2b," in gops("replay", "--review", "--bot=champion 2")
    assert "2 x Level 2 " in gops("stats")
    assert gops.json("replay")["players"] == ["You", "champion 1", "champion 2"]
    assert "Level" not in gops("play", "champion", "random", "--cards=1")
    assert "champion [" in gops("play", "human:Level 1", "--level=1", "--cards=1", typed="1\n")


def test_the_rules_explain_the_words_of_the_screen(gops):
    rules = gops("rules")
    for words in ("Level 1 (easy)", "The stake is", "The seed is", "it forfeits:", "into the pot"):
        assert words in rules
