"""The base class for players whose bot runs in a subprocess."""

import re
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import partial
from typing import Any, Generic, NoReturn, TextIO

from gops.entrants.files import with_files
from gops.entrants.specs import FolderBot, ProgramBot
from gops.errors import printable
from gops.game.contest import BidFunction, Player
from gops.game.faults import OUT_OF_MEMORY, Forfeit, Kind
from gops.game.state import Seat, State, View
from gops.hosting.bot_process import MAX_PRINTED
from gops.hosting.disk import require_room
from gops.hosting.launcher import Launcher, ProcessDied, Subprocess
from gops.hosting.limits import Limits, Timer
from gops.hosting.reaper import remove_tree
from gops.hosting.sandbox import Access, Sandbox, sandbox_for, with_refusal
from gops.hosting.sandbox_linux import require_sandbox
from gops.hosting.working_copy import Spec, variables_for, working_copy

_SECONDS_TO_FILL_DISK = 0.001  # looking after every bid would slow quick bots


class Proxy(ABC, Generic[Spec]):
    """A bot whose process dies gets a new one for its next contest.

    `terminal` is where it prints if a person is watching. Its debugger then reads our input.
    """

    def __init__(
        self,
        bot: Spec,
        start: State,
        limits: Limits,
        launcher: Launcher,
        terminal: TextIO | None,
        sandbox: Sandbox | None,
    ) -> None:
        sandbox = sandbox_for(bot, sandbox)
        self._is_copied = bool(sandbox or (isinstance(bot, FolderBot) and bot.folder.root))
        if self._is_copied:
            (bot,) = with_files([bot], sandbox.hidden if sandbox else ())
        self.bot = self._bot = bot
        """As it was entered, with what loading has shown of it. `_bot` is where it runs."""
        self._start, self._limits, self._sandbox = start, limits, sandbox
        self._copy = ""
        self._variables: dict[str, str] = {}
        self._access: Access | None = None
        self._launcher, self._terminal = launcher, terminal
        self._process: Subprocess | None = None
        self._load_problems: tuple[str, ...] = ()
        self._load_fault: Kind = "error"
        self._has_bid = False
        self.timer = Timer()
        self.printed = ""
        self.last_death: Forfeit | None = None
        self.fault_details: dict[str, tuple[str, ...]] = {}
        """By a fault's message, more lines for the author. No record holds them."""

    @property
    def player(self) -> Player:
        return Player(self._bot.name, self._start_contest)

    def begin_loading(self) -> None:
        """Start its process without waiting, so that all at a table load at once."""
        if self._is_copied:
            Proxy.close(self)  # which removes the last copy
            self._copy, self._bot = working_copy(self.bot, self._launcher.temporary_folder())
            if self._sandbox:
                self._access = self._sandbox.access(self.bot, self._copy, require_sandbox())
            # A program's language may come from a version manager, which needs the real home.
            private_home = bool(self._sandbox) or not isinstance(self.bot, ProgramBot)
            self._variables = variables_for(self._copy, private_home)
        self._start_process()
        self._has_bid = False
        if self._copy and self._process:
            self._launcher.writers[self.bot.name] = self._copy, self._process.watchdog.pid

    @abstractmethod
    def _start_process(self) -> None: ...

    def finish_loading(self) -> tuple[str, ...]:
        """Return every problem that stops it from playing."""
        return self._load_problems

    def _start_contest(self, seat: Seat) -> BidFunction:
        if self._copy:
            self._launcher.require_room()
        if not self._process and not self._load_problems:
            self.begin_loading()
            self.finish_loading()
        if self._load_problems:
            problem, self._load_problems = self._load_problems[0], ()
            raise Forfeit(self._load_fault, problem)
        get_bid = self._bid_function(seat)
        return partial(self._bid_with_room, get_bid) if self._copy else get_bid

    def _bid_with_room(self, get_bid: BidFunction, view: View) -> Any:
        """Look at the disk now, since a bot that has filled it may free it on its next turn."""
        card = get_bid(view)
        if self.timer.game[-1] > _SECONDS_TO_FILL_DISK:
            self._launcher.require_room()
        return card

    @abstractmethod
    def _bid_function(self, seat: Seat) -> BidFunction: ...

    @abstractmethod
    def _explain(self, death: ProcessDied) -> tuple[str, list[str]]:
        """Return the message of the fault, and more lines for the author."""

    def interrupted_at(self) -> str | None:
        """If it is in the middle of a request, stop it and say which line it had reached."""
        return None

    def begin_closing(self) -> None:
        """Ask its process to finish without waiting, so that all at a table finish at once."""
        if self._process:
            self._process.close_stdin()

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None
        if self._copy:
            self._launcher.writers.pop(self.bot.name, None)
            remove_tree(self._copy)

    def _on_print(self, text: str, to_stderr: bool = True) -> None:
        if self._terminal:
            if self.bot.hand_in or self._sandbox:
                text = "\n".join(map(printable, re.split("\r?\n", text.expandtabs())))
            print(text, end="", file=sys.stderr if to_stderr else self._terminal, flush=True)
        elif len(self.printed) < MAX_PRINTED:
            self.printed = (self.printed + text)[:MAX_PRINTED]

    def _forfeit(self, death: ProcessDied) -> Forfeit:
        failure, (message, details) = death.failure, self._explain(death)
        if failure.kind == "crash" and OUT_OF_MEMORY not in message:
            message = self._judged(message, death.stderr)
        if failure.is_stuck:
            self.timer.game.append(failure.seconds)
        if not self.fault_details.get(message):
            self.fault_details[message] = (failure.used, *details) if failure.used else (*details,)
        self._process, self.last_death = None, Forfeit(failure.kind, message)
        return self.last_death

    def _judged(self, message: str, stderr: str = "") -> str:
        """Raise if a full disk may have caused this fault, and name the sandbox if that did."""
        output, temporary = message + stderr, self._launcher.temporary_folder()
        require_room(temporary, self._launcher.writers if self._copy else {}, output)
        if not self._copy and isinstance(self.bot, FolderBot):
            with suppress(FileNotFoundError):  # it may have removed its own folder
                require_room(self.bot.folder.path, {}, output)
        return with_refusal(message, stderr) if self._access else message

    def _raise_last_death(self) -> NoReturn:
        """A bot may die while a saved contest is replayed to it, and then be asked to bid."""
        raise self.last_death or Forfeit("crash", "its process is gone")
