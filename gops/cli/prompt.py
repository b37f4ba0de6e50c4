"""The human player: reads bids, and answers commands such as `hint` and `history`."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from getpass import getpass
from typing import TYPE_CHECKING, TextIO

from gops.cli.console import print_stderr
from gops.display.cards import RANKS, read_card
from gops.display.contest import YOU, ContestDisplay, rules_text
from gops.display.text import fitted, printable, shortened
from gops.errors import did_you_mean
from gops.game.contest import BidFunction, Result, Setup
from gops.game.referee import Halt
from gops.game.rules import Card
from gops.game.state import Seat, View
from gops.home import tables_folder

if TYPE_CHECKING:
    from gops.coach.advice import Coach

_HELP = """\
Type a card to bid it: A, 2 to 10, J, Q, K (or 1 to 13, or its name).
  hint      a good card, and why
  hint all  how often to bid each card
  history   the turns so far
  rules     how to play
  quit      stop, and save the game"""
_COMMANDS = ("help", "hint", "history", "rules", "quit")
_FILLER = re.compile(r"^((i|bid|play|the|my) +)+", re.IGNORECASE)
_MAX_LINE_LENGTH = 1 << 24


def _command_in(typed: str) -> str:
    """Forgive capitals, extra spaces, and the marks that our own messages put round a command."""
    return " ".join(typed[:200].lower().strip("`'\"").split()).removeprefix("gops ")


class Quit(Halt):
    """The player typed `quit`."""


class EndOfInput(Halt):
    """Standard input ended before the contest did."""


class Keyboard:
    """Reads lines from standard input. With `secret`, typing is not echoed."""

    def __init__(self, screen: TextIO, secret: bool) -> None:
        self.screen, self.secret = screen, secret
        self.stream = sys.stdin
        self._is_terminal = self.stream.isatty()

    @contextmanager
    def echo_disabled(self) -> Iterator[None]:
        """If bids are secret, keep echo off throughout, so that typing ahead shows nothing."""
        if sys.platform == "win32" or not (self.secret and self._is_terminal):
            yield
            return
        import termios

        original, silent = termios.tcgetattr(self.stream), termios.tcgetattr(self.stream)
        silent[3] &= ~(termios.ECHO | termios.ECHONL)

        def silence(*_: object) -> None:
            termios.tcsetattr(self.stream, termios.TCSANOW, silent)

        signal.signal(signal.SIGCONT, silence)  # the shell turns echo on again after Ctrl-Z
        for signal_number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(signal_number, signal.default_int_handler)
        try:
            silence()
            yield
        finally:
            signal.signal(signal.SIGCONT, signal.SIG_DFL)
            with suppress(termios.error):  # the terminal was closed
                termios.tcsetattr(self.stream, termios.TCSAFLUSH, original)

    def read(self, prompt: str) -> str:
        print(prompt, end="", file=self.screen, flush=True)
        if sys.platform == "win32" and self.secret and self._is_terminal:
            return getpass("")
        line = self.stream.readline(_MAX_LINE_LENGTH)
        if len(line) == _MAX_LINE_LENGTH:  # treat an endless line as the end of the input
            line = ""
        if self.secret or not self._is_terminal or not line:
            print("" if self.secret else printable(line.strip()[:40]), file=self.screen)
        if not line:
            raise EndOfInput
        return line


class Prompt:
    """Asks each human at the table for bids."""

    def __init__(
        self, keyboard: Keyboard, display: ContestDisplay, setup: Setup, from_memory: bool
    ) -> None:
        self._keyboard, self._display, self._setup = keyboard, display, setup
        self._from_memory = from_memory
        self._coach: Coach | None = None
        self._last_turn_shown: object = None
        self.so_far: Result | None = None

    def start(self, seat: Seat) -> BidFunction:
        def bid(view: View) -> Card:
            try:
                return self._bid(view, seat.index)
            except Exception as error:  # such as a closed pipe, which must not count as a forfeit
                raise Halt from error

        return bid

    def _print(self, text: str) -> None:
        print(fitted(text, self._display.style.width), file=self._keyboard.screen)

    def _bid(self, view: View, seat: int) -> Card:
        turn = (len(view.past_games), len(view.hand))
        if turn != self._last_turn_shown or self._from_memory:
            self._print(self._display.turn(view, seat, self._from_memory))
        self._last_turn_shown = turn
        name = self._display.names[seat]
        whose = "Your" if name == YOU else f"{name}, your"
        last = f" (Enter plays {RANKS[view.hand[0]]})" if len(view.hand) == 1 else ""
        what = "secret bid" if self._keyboard.secret else "bid"
        question = fitted(f"{whose} {what}{last}:", self._display.style.width - 3) + " "
        while True:
            typed = self._keyboard.read(question).strip()
            card = view.hand[0] if last and not typed else read_card(_FILLER.sub("", typed))
            if card and card in view.hand:
                if self._keyboard.secret:
                    self._print(f"{whose} bid is in.")
                return card
            self._print(
                self._run_command(_command_in(typed), view, seat)
                or self._invalid_bid_message(typed, card, view)
            )

    def _run_command(self, word: str, view: View, seat: int) -> str | None:
        if word in ("quit", "exit", "stop"):
            raise Quit
        if word in ("help", "?"):
            return _HELP
        if word == "rules":
            return rules_text(self._setup)
        if word == "history":
            return self._history(view, seat)
        if word in ("undo", "back"):
            return "A bid cannot be taken back."
        if word in ("pass", "skip"):
            return "Everyone must bid. If you do not want this prize, bid your lowest card."
        return self._hint(view, word == "hint all") if word in ("hint", "hint all") else None

    def _history(self, view: View, seat: int) -> str:
        parts = []
        if self.so_far and view.past_games:
            parts.append(self._display.score_sheet(self.so_far))
        if self.so_far and view.history:
            only_seat = seat if self._from_memory else None
            parts.append(self._display.game_table(self.so_far.games[-1], only_seat))
        return "\n\n".join(parts) or "No turn has been played yet."

    def _hint(self, view: View, in_full: bool) -> str:
        # These imports load NumPy, which would delay the first prompt.
        from gops.coach.advice import Coach
        from gops.coach.multiplayer import advise_table
        from gops.display.coach import hint_text, odds_text

        seats, contest = len(view.hands), "match" if view.target else "game"
        if seats > 2:
            advice = advise_table(view)
        else:
            self._coach = self._coach or Coach(tables_folder(), print_stderr)
            advice = self._coach.advise_seat(view.state, 0, "win", view.totals, view.target)
            advice = advice.for_fixed_order() if self._setup.prizes else advice
        if in_full:
            return odds_text(advice, contest, self._display.style.width, seats)
        return hint_text(view, advice)

    def _invalid_bid_message(self, typed: str, card: Card | None, view: View) -> str:
        # A secret bid is never quoted back, since even a typo reveals the intended card.
        secret = self._keyboard.secret
        holding = f"You hold {' '.join(RANKS[each] for each in view.hand)}."
        if card:
            why = "is already used" if card <= view.rules.cards else "is not in this game"
            return f"{'That card' if secret else f'The {RANKS[card]}'} {why}. {holding}"
        if not typed:
            return f"Type a card, or help. {holding}"
        what = "That" if secret else f"'{shortened(typed[:200], 20)}'"
        advice = did_you_mean(typed[:20], _COMMANDS) or "; type a card that you hold, or help"
        return f"{what} is not a card{advice}."
