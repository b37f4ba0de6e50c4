"""Seats bots: decides where each runs, and loads it there. Every command and the API do this."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import perf_counter
from typing import Any, TextIO

from gops.entrants.specs import BotSpec, BrokenBot, ObjectBot, ProgramBot
from gops.errors import HostingError, InputError
from gops.game.contest import BidFunction, Player, Result, Setup
from gops.game.faults import Forfeit
from gops.game.referee import Halt, Referee
from gops.game.state import Seat, State, View
from gops.hosting.launcher import Launcher
from gops.hosting.limits import UNLIMITED, Limits, Timer
from gops.hosting.loader import load_here
from gops.hosting.program_proxy import ProgramProxy
from gops.hosting.proxy import Proxy
from gops.hosting.python_proxy import PythonProxy
from gops.hosting.sandbox import Sandbox
from gops.hosting.sandbox_linux import require_sandbox
from gops.hosting.working_copy import built

INTERRUPTS = (HostingError, Halt)
"""The exceptions that are no bot's fault."""
_CONTESTS_PER_TIMED_ONE = 64  # timing every bid would slow quick bots by a tenth


class Table:
    """`seat_players` fills one in. Close it to end the bots' processes."""

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.players: list[Player] = []
        self.proxies: dict[str, Proxy[Any]] = {}
        """The bots that have a subprocess."""
        self.timers: dict[str, Timer] = {}
        self.load_errors: dict[str, InputError] = {}
        """The bots that did not load. Such a bot forfeits each contest."""
        self.cleanup = ExitStack()
        self.opened_at = perf_counter()

    def contest_player(
        self, setup: Setup, seed_names: Sequence[str] | None = None
    ) -> Callable[[int], Result]:
        """Return a function that plays the contest with a given seed."""
        plain, timed = (
            Referee(players, setup, interrupts=INTERRUPTS, seed_names=seed_names)
            for players in (self.players, list(map(self._timed, self.players)))
        )
        played = 0

        def play(seed: int) -> Result:
            nonlocal played
            referee = plain if played % _CONTESTS_PER_TIMED_ONE else timed
            played += 1
            return referee.play(seed)

        return play

    def _timed(self, player: Player) -> Player:
        if player.name in self.proxies:  # a proxy times every bid
            return player

        def start(seat: Seat) -> BidFunction:
            get_bid, times = player.start(seat), self.timers[player.name].new_game()

            def bid(view: View) -> Any:
                began = perf_counter()
                card = get_bid(view)
                times.append(perf_counter() - began)
                return card

            return bid

        return player.wrapped(start)

    def close(self) -> None:
        for proxy in self.proxies.values():
            proxy.begin_closing()
        self.cleanup.close()


def _has_own_process(bot: BotSpec, isolate: bool) -> bool:
    """Limits apply only to these. A hand-in that names a built-in chooses its params."""
    if isinstance(bot, BrokenBot | ObjectBot):
        return False
    return isolate or bool(bot.hand_in) or not bot.is_built_in


def seat_players(
    bots: Sequence[BotSpec],
    start: State,
    limits: Limits = UNLIMITED,
    *,
    isolate: bool = False,
    sandbox: Sandbox | None = None,
    terminal: TextIO | None = None,
    launcher: Launcher | None = None,
) -> Table:
    """Load bots, whose names must differ, for contests that begin at `start`."""
    if sandbox:
        require_sandbox()
    table = Table(launcher or Launcher())
    if not launcher:
        table.cleanup.callback(table.launcher.close)
    try:
        bots = [built(bot, limits, sandbox) for bot in bots]
        for bot in bots:
            if terminal and isinstance(bot, BrokenBot):
                sys.stderr.writelines(f"{line}\n" for line in bot.details)
            if _has_own_process(bot, isolate):
                kind: Any = ProgramProxy if isinstance(bot, ProgramBot) else PythonProxy
                proxy = kind(bot, start, limits, table.launcher, terminal, sandbox)
                table.proxies[bot.name] = proxy
                table.cleanup.callback(proxy.close)
                proxy.begin_loading()
        table.players += (_loaded(table, bot, start) for bot in bots)
    except BaseException:
        table.close()
        raise
    return table


def _loaded(table: Table, bot: BotSpec, start: State) -> Player:
    def forfeit(seat: Seat) -> BidFunction:
        raise Forfeit("error", table.load_errors[bot.name].problems[0])

    proxy = table.proxies.get(bot.name)
    table.timers[bot.name] = proxy.timer if proxy else Timer()
    if proxy:
        if problems := proxy.finish_loading():
            table.load_errors[bot.name] = InputError(*problems)
        return proxy.player
    try:
        return load_here(bot, start)
    except InputError as error:
        table.load_errors[bot.name] = error
        return Player(bot.name, forfeit)
