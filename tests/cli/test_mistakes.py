import shlex

import pytest

from gops.cli import app


@pytest.fixture
def refused(workdir, capsys):
    """Runs a command that must be refused, and returns the command that is suggested."""

    def run(typed):
        with pytest.raises(SystemExit) as ending:
            app.run_and_report_errors(shlex.split(typed))
        assert ending.value.code == 2
        return capsys.readouterr().err.partition("You probably meant: gops ")[2].strip()

    return run


MISTAKES = {
    "play human:Red human:Blue": ["play Red Blue", "play Red and Blue", "play Red,Blue"],
    "play human human:Grandma": ["play me vs Grandma"],
    "play human:Blue --level 2": ["play Blue --level 2", "play --name Blue level 2"],
    "play --target 100": ["play --match 100", "play --match=100", "play match to 100", "play 100"],
    "play --match": ["play match"],
    "play --level 1": ["play easy", "play --easy", "play --level easy", "easy", "play 1"],
    "play --level 2": [
        *("play level 2", "play level=2", "play level2", "play -l 2", "play --levl 2"),
        *("play champion level 2", "--level 2", "level 2"),
    ],
    "play --seats 4": ["play 4 players", "play --players 4"],
    "play random": ["play randon", "random"],
    "play": ["Play", "plya", "start", "play a game"],
    "replay --review": ["review", "replay review"],
    "resume": ["continue"],
    "stats --player Red": ["stats Red"],
    "rules": ["how to play", "play rules", "--rules"],
    "help play": ["play help", "help plya", "play -h"],
    "help": ["-h", "help me"],
}


@pytest.mark.parametrize(
    ("typed", "meant"), [(typed, meant) for meant, each in MISTAKES.items() for typed in each]
)
def test_a_mistake_gets_the_command_that_was_meant(refused, typed, meant):
    assert refused(typed) == meant


@pytest.mark.parametrize("meant", [each for each in MISTAKES if each.startswith("play")])
def test_each_suggested_game_starts(gops, meant):
    assert "Turn 1 of 13" in gops(*meant.split(), typed="quit\n")


@pytest.mark.parametrize(
    "typed",
    [
        *("play --cards 14", "play one-up byy=2", "play missing.py", "play --level", "xyzzy"),
        *("tournament out", "play --config none.yaml Team", f"play {'x/' * 3000}"),
    ],
    ids=lambda typed: typed[:30],
)
def test_there_is_no_guess_where_none_would_help(refused, typed):
    assert refused(typed) == ""


def test_help_is_a_command_too(gops):
    assert gops("help") == gops("--help")
    assert gops("help", "play") == gops("play", "--help")


def test_the_rules_show_a_worked_turn(gops):
    assert "Bids: You [J], Robot [4]. You take 9." in gops("rules")
