"""The human player: reads bids, and answers commands such as `hint` and `history`."""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from getpass import getpass
from typing import TYPE_CHECKING, TextIO

from gops.cli.console import print_stderr
from gops.display.cards import RANKS, read_card
from gops.display.contest import YOU, ContestDisplay, rules_text
from gops.display.text import MIN_WIDTH, fitted, obeys_codes, printable, shortened
from gops.errors import did_you_mean
from gops.game.contest import BidFunction, Result
from gops.game.referee import Halt
from gops.game.rules import Card
from gops.game.state import Seat, View
from gops.home import tables_folder
from gops.records.saves import Plan

if TYPE_CHECKING:
    from gops.coach.advice import Hints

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
_ERASE_LINE_ABOVE = "\x1b[A\x1b[2K"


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

    def read(self, prompt: str, private: str = "") -> str:
        """`private` is shown above the prompt, and erased when the answer or Ctrl-C comes."""
        with ExitStack() as after:
            if private and sys.platform != "win32":  # Ctrl-Z would leave it on the screen
                before = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
                after.callback(signal.signal, signal.SIGTSTP, before)
            if private:  # on Windows, `getpass` ends the line
                lines = f"{private}{prompt}".count("\n") + (sys.platform == "win32")
                erased = f"\r\x1b[2K{_ERASE_LINE_ABOVE * lines}{prompt}"
                after.callback(print, erased, end="", file=self.screen, flush=True)
                print(private, end="", file=self.screen, flush=True)
            line = self._line(prompt)
        if self.secret or not self._is_terminal or not line:
            print("" if self.secret else printable(line.strip()[:40]), file=self.screen)
        if not line:
            raise EndOfInput
        return line

    def _line(self, prompt: str) -> str:
        if sys.platform != "win32" and self._is_terminal and self.screen.isatty():
            with suppress(ImportError):  # it makes `input` edit the line, as Windows does anyway
                import readline

                readline.set_auto_history(False)  # the Up key must not bring back a secret bid
            stdout = os.dup(1)
            try:
                os.dup2(self.screen.fileno(), 1)  # `input` edits only if this is a terminal
                return input(prompt) + "\n"
            except EOFError:
                return ""
            finally:
                os.dup2(stdout, 1)
                os.close(stdout)
        print(prompt, end="", file=self.screen, flush=True)
        if sys.platform == "win32" and self.secret and self._is_terminal:
            return getpass("") + "\n"
        line = self.stream.readline(_MAX_LINE_LENGTH)
        return "" if len(line) == _MAX_LINE_LENGTH else line  # an endless line ends the input


class Prompt:
    """Asks each human at the table for bids."""

    def __init__(self, keys: Keyboard, display: ContestDisplay, plan: Plan, so_far: Result) -> None:
        self._keyboard, self._display, self.so_far = keys, display, so_far
        self._setup, self._from_memory = plan.setup, plan.from_memory
        self._hints: dict[int, Hints] = {}
        self._last_turn_shown: object = None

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
        hint = ""
        while True:
            typed, hint = self._keyboard.read(question, hint).strip(), ""
            card = view.hand[0] if last and not typed else read_card(_FILLER.sub("", typed))
            if card and card in view.hand:
                if self._keyboard.secret:
                    self._print(f"{whose} bid is in.")
                return card
            word = _command_in(typed)
            if word not in ("hint", "hint all"):
                self._print(self._answer(word, view, seat) or self._refusal(typed, card, view))
            elif not self._keyboard.secret:
                self._print(self._hint(word, view, seat, self._display.style.width))
            elif obeys_codes(self._keyboard.screen):
                # Narrow lines do not wrap if the window shrinks, so all of them are erased.
                hint = self._hint(word, view, seat, MIN_WIDTH) + "\n"
            else:
                self._print("A hint is secret, and this screen cannot erase one.")

    def _answer(self, word: str, view: View, seat: int) -> str | None:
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
        return None

    def _history(self, view: View, seat: int) -> str:
        parts = []
        if view.past_games:
            parts.append(self._display.score_sheet(self.so_far))
        if view.history:
            only_seat = seat if self._from_memory else None
            parts.append(self._display.game_table(self.so_far.games[-1], only_seat))
        return "\n\n".join(parts) or "No turn has been played yet."

    def _hint(self, command: str, view: View, seat: int, width: int) -> str:
        # These imports would delay the first prompt.
        from gops.coach.advice import Coach, Hints
        from gops.display.coach import hint_text, odds_text

        self._hints[seat] = self._hints.get(seat) or Hints(self.so_far, self._setup, seat)
        hint = self._hints[seat].up_to(self.so_far, view)[-1]
        if command == "hint":
            return hint_text(view, hint.card, self._from_memory)
        advice = Coach(tables_folder(), print_stderr).advise_view(view, "win")
        advice = advice.for_fixed_order() if self._setup.prizes else advice
        return fitted(odds_text(advice, hint, "match" if view.target else "game", width), width)

    def _refusal(self, typed: str, card: Card | None, view: View) -> str:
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
