"""Games on a real pseudo-terminal."""

import os
import re
import select
import signal
import time

import psutil
import pytest

from tests.conftest import posix_only, wait_for

pytestmark = posix_only
termios = pytest.importorskip("termios")


class Terminal:
    def __init__(self, workdir, arguments, env):
        self.ours, self.theirs = os.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.theirs)
        self.process = workdir.start(*arguments, env={"TERM": "xterm", **env}, **streams)
        self._unread = b""

    def until(self, text):
        """Return what appears up to and including `text`."""

        def arrived():
            while select.select([self.ours], [], [], 0)[0]:
                self._unread += os.read(self.ours, 65536)
            return text.encode() in self._unread

        wait_for(arrived)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode() + text

    def type(self, text):
        os.write(self.ours, text.encode())

    def interrupt(self, number):
        """Python's readline misses a signal that comes between the prompt and its wait for keys."""
        wait_for(lambda: psutil.Process(self.process.pid).status() == psutil.STATUS_SLEEPING)
        self.process.send_signal(number)

    def exit_status(self):
        wait_for(lambda: self.process.poll() is not None)
        return self.process.returncode

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)


@pytest.fixture
def terminal(workdir):
    opened = []

    def start(*arguments, **env):
        opened.append(Terminal(workdir, arguments, env))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.ours)
        os.close(each.theirs)


def test_two_humans_see_nothing_of_a_bid_before_the_reveal(terminal):
    screen = terminal("play", "human:Player One", "human:Player Two", NO_COLOR="1")
    screen.until("Player One, your secret bid: ")
    screen.type("kingg\nking\n")
    between = screen.until("Player Two, your secret bid: ")
    assert "king" not in between.lower()
    assert "K" not in between
    screen.type("history\n")
    assert "K" not in screen.until("Player Two, your secret bid: ")
    screen.type("2\nqueen\n")
    after = screen.until("Player Two, your secret bid: ")
    assert "Player One, your bid is in." in between
    assert "# K #       | 2 |" in after
    assert "queen" not in after
    assert not screen.echoes
    screen.interrupt(signal.SIGINT)
    assert screen.exit_status() == 130
    assert screen.echoes


LEFT, UP, HOME, DELETE = "\x1b[D", "\x1b[A", "\x1b[H", "\x1b[3~"


def needs_gnu_readline():
    if "libedit" in pytest.importorskip("readline").__doc__:
        pytest.skip("libedit ignores the arrow keys and Ctrl-D while echo is off")


def test_the_keys_edit_a_bid_and_never_show_or_recall_a_secret_one(terminal):
    screen = terminal("play", "random", NO_COLOR="1")
    screen.until("Your bid: ")
    screen.type(f"0{LEFT}1\n")
    assert re.search(r"[#|]10 [#|]", screen.until("Your bid: "))
    needs_gnu_readline()
    screen = terminal("play", "human:A", "human:B", NO_COLOR="1")
    screen.until("A, your secret bid: ")
    screen.type(f"x0{HOME}{DELETE}1\n")
    assert screen.until("B, your secret bid: ").split("\r\n")[:2] == ["", "A, your bid is in."]
    screen.type(f"{UP}2\n")
    assert "#10 #  | 2 |" in screen.until("A, your secret bid: ")


@pytest.mark.parametrize(("asked", "answer"), [("hint", "2\n"), ("hint all", "\x04")])
def test_with_two_people_a_hint_is_erased_by_the_answer(terminal, asked, answer):
    if answer == "\x04":
        needs_gnu_readline()
    screen = terminal("play", "human:A", "human:B", "--cards=5", NO_COLOR="1")
    screen.until("A, your secret bid: ")
    screen.type(f"{asked}\n")
    hint = screen.until("A, your secret bid: ").removeprefix("\r\n")
    screen.process.send_signal(signal.SIGTSTP)  # Ctrl-Z must not leave the hint showing
    screen.type(answer)
    erased = "\r\x1b[2K" + "\x1b[A\x1b[2K" * hint.count("\n")
    assert hint.startswith(("Try", "The coach"))
    assert screen.until("A, your secret bid: ") == f"{erased}A, your secret bid: "


def test_a_hang_up_gives_the_terminal_its_echo_back(terminal):
    screen = terminal("play", "human:Player One", "human:Player Two")
    screen.until("secret bid: ")
    screen.interrupt(signal.SIGHUP)
    assert (screen.exit_status(), screen.echoes) == (130, True)


@pytest.mark.parametrize("command", ["play", "tournament"])
def test_many_quick_ctrl_cs_are_as_one(workdir, terminal, command):
    workdir.write("bots/b.py", "def bid(view):\n    open('asked', 'w')\n    while True: pass")
    workdir.write("t.yaml", "limits: {bid_seconds: 600}\nbots: [b, random]")
    screen = terminal(*(("play", "--config") if command == "play" else (command,)), "t.yaml")
    wait_for((workdir / "bots/asked").exists)
    for _ in range(5):
        screen.process.send_signal(signal.SIGINT)
        time.sleep(0.01)
    shown = screen.until("Interrupted")
    assert ("bots/b.py:3: interrupted here" if command == "play" else "PARTIAL") in shown
    assert ("Traceback" in shown, screen.exit_status()) == (False, 130)


def test_an_endless_line_ends_the_input(workdir):
    with open("/dev/zero") as zeros:
        assert (
            "input ended" in workdir.run("play", "random", stdin=zeros, typed=None, status=1).stderr
        )


def test_ctrl_c_loses_nothing(workdir, terminal):
    screen = terminal("play", "random")
    screen.until("Your bid: ")
    screen.type("7\n")
    screen.until("Your bid: ")
    screen.interrupt(signal.SIGINT)
    screen.until("gops resume")
    assert screen.exit_status() == 130
    assert "Turn 2 of 13" in workdir.run("resume", typed="quit\n").stdout


@pytest.mark.parametrize(
    ("env", "fancy"),
    [
        ({}, True),
        ({"NO_COLOR": "1"}, False),
        ({"PYTHONIOENCODING": "cp1252"}, False),
        ({"TERM": "dumb"}, False),
    ],
)
def test_colour_and_suits_appear_only_where_they_can(terminal, env, fancy):
    shown = terminal("play", "random", **env).until("Your bid: ")
    assert ("\x1b[" in shown, "♦" in shown) == (fancy, fancy)


def test_a_tournament_shows_a_progress_bar(workdir, terminal):
    workdir.write("t.yaml", "games: 50\nbots: [random, one-up]")
    assert "Playing" in terminal("tournament", "t.yaml").until("Head to head")


def test_another_game_is_offered_and_may_be_at_another_level(workdir, terminal):
    screen = terminal("play", "--level", 1, "--cards", 1, NO_COLOR="1")
    for answer in ("what?\ny\n", "3\n", "n\n"):
        screen.until("(Enter plays A): ")
        screen.type("\n")
        screen.until("Play again?")
        screen.type(answer)
    assert screen.exit_status() == 0
    played = [(each["against"], each["played"]) for each in workdir.json("stats")["records"]]
    assert played == [(["champion level=1"], 2), (["champion level=3"], 1)]


def test_the_table_follows_the_terminals_width(terminal):
    screen = terminal("play", "--level", 1, "--seats", 7, NO_COLOR="1")
    screen.until("Your bid: ")
    termios.tcsetwinsize(screen.theirs, (24, 40))
    screen.type("7\n")
    assert max(map(len, screen.until("Your bid: ").splitlines())) <= 40
