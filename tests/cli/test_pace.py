import io
import sys
import time

import pytest

from gops.cli import app
from gops.cli.prompt import Keyboard


@pytest.fixture
def paced(workdir, monkeypatch):
    """Runs a command here, and returns each wait with the turns that had reached the screen."""

    def run(*words):
        screen, waits = io.BytesIO(), []
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", io.TextIOWrapper(screen, "utf-8"))
            patch.setattr(
                time, "sleep", lambda s: waits.append((s, screen.getvalue().count(b"Bids")))
            )
            with pytest.raises(SystemExit) as ending:
                app.run(list(words))
        assert not ending.value.code
        return waits

    return run


def test_a_game_waits_after_showing_each_turn(paced):
    game = ("play", "one-up", "random", "--cards", "3")
    assert paced(*game, "--pace", "1.5") == [(1.5, 1), (1.5, 2), (1.5, 3)]
    assert paced(*game) == paced(*game, "--pace", "9", "--format", "json") == []


def test_so_does_a_replay(paced):
    paced("play", "one-up", "random", "--cards", "2", "--save", "game.jsonl")
    assert paced("replay", "game.jsonl", "--pace", "2") == [(2, 1), (2, 2)]


@pytest.mark.slow
def test_the_wait_counts_against_no_bots_time(workdir):
    workdir.write("t.yaml", "{limits: {bid_seconds: 1, game_seconds: 1}, bots: [one-up, random]}")
    assert "forfeit" not in workdir.run("play", "--config=t.yaml", "--cards=2", "--pace=1.1").stdout


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_person_at_a_terminal_waits_before_each_reveal(
    workdir, capsys, monkeypatch, is_terminal
):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdin", io.StringIO("1\n2\nn\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: is_terminal)
    monkeypatch.setattr(Keyboard, "read", lambda *_: sys.stdin.readline())
    with pytest.raises(SystemExit):
        app.run(["play", "random", "--cards=2"])
    assert waits == [0.5, 0.5] * is_terminal
