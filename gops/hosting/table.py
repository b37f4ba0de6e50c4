"""Seats bots: decides where each runs, and loads it there. Every command and the API do this."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import count
from time import thread_time
from typing import Any, TextIO

from gops.entrants.specs import BotSpec, BrokenBot, ObjectBot, ProgramBot
from gops.errors import HostingError, InputError
from gops.game.contest import BidFunction, Player
from gops.game.faults import Forfeit
from gops.game.referee import Halt
from gops.game.state import Seat, State, View
from gops.hosting.building import built
from gops.hosting.launcher import Launcher
from gops.hosting.limits import UNLIMITED, Limits, Timer
from gops.hosting.loader import load_here
from gops.hosting.program_proxy import ProgramProxy
from gops.hosting.proxy import Proxy
from gops.hosting.python_proxy import PythonProxy
from gops.hosting.sandbox import Sandbox

INTERRUPTS = (HostingError, Halt)
"""The exceptions that are no bot's fault."""
_CONTESTS_PER_TIMED_ONE = 64  # timing every bid would slow quick bots by a tenth


class Table:
    """Loads bots, whose names must differ, for contests that begin at `start`.

    Close it to end their processes.
    """

    def __init__(
        self,
        bots: Sequence[BotSpec],
        start: State,
        limits: Limits = UNLIMITED,
        isolate: bool = False,
        sandbox: Sandbox | None = None,
        launcher: Launcher | None = None,
        terminal: TextIO | None = None,
    ) -> None:
        self.launcher, self._cleanup = launcher or Launcher(), ExitStack()
        if not launcher:
            self._cleanup.callback(self.launcher.close)
        self.proxies: dict[str, Proxy[Any]] = {}
        """The bots that have a subprocess."""
        self.timers: dict[str, Timer] = {}
        self.load_errors: dict[str, InputError] = {}
        """The bots that did not load. Such a bot forfeits each contest."""
        try:
            bots = [built(bot, limits, sandbox) for bot in bots]
            for bot in bots:
                if terminal and isinstance(bot, BrokenBot):
                    sys.stderr.writelines(f"{line}\n" for line in bot.details)
                if has_own_process(bot, isolate):
                    kind: Any = ProgramProxy if isinstance(bot, ProgramBot) else PythonProxy
                    proxy = kind(bot, start, limits, self.launcher, terminal, sandbox)
                    self.proxies[bot.name] = proxy
                    self._cleanup.callback(proxy.close)
                    proxy.begin_loading()
            self.players = [self._loaded(bot, start) for bot in bots]
        except BaseException:
            self.close()
            raise

    def _loaded(self, bot: BotSpec, start: State) -> Player:
        kind = bot.kind if isinstance(bot, BrokenBot) else "error"

        def forfeit(seat: Seat) -> BidFunction:
            raise Forfeit(kind, self.load_errors[bot.name].problems[0])

        proxy = self.proxies.get(bot.name)
        self.timers[bot.name] = timer = proxy.timer if proxy else Timer()
        if proxy:
            if problems := proxy.finish_loading():
                self.load_errors[bot.name] = InputError(*problems)
            return proxy.player
        try:
            player = load_here(bot, start)
            return player if isinstance(bot, ObjectBot) else _timed(player, timer)
        except InputError as error:
            self.load_errors[bot.name] = error
            return Player(bot.name, forfeit)

    def finish(self) -> None:
        """Close it, but raise first if the disk is full, since closing may free the disk."""
        self.launcher.require_room()
        self.close()

    def close(self) -> None:
        for proxy in self.proxies.values():
            proxy.begin_closing()
        self._cleanup.close()


def has_own_process(bot: BotSpec, isolate: bool) -> bool:
    """Limits apply only to these. A hand-in that names a built-in chooses its params."""
    if isinstance(bot, BrokenBot | ObjectBot):
        return False
    return isolate or bool(bot.hand_in) or not bot.is_built_in


def _timed(player: Player, timer: Timer) -> Player:
    """Time a bot that has no proxy, by the clock that a busy machine does not move."""
    contests = count()

    def start(seat: Seat) -> BidFunction:
        get_bid = player.start(seat)
        if next(contests) % _CONTESTS_PER_TIMED_ONE:
            return get_bid
        times = timer.new_game()

        def bid(view: View) -> Any:
            began = thread_time()
            card = get_bid(view)
            times.append(thread_time() - began)
            return card

        return bid

    return player.wrapped(start)
