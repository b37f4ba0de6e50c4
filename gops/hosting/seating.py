"""Decides where each bot runs, and loads it there. Every command and the API seat bots this way."""

import os
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from gops.entrants.snapshot import with_snapshot
from gops.entrants.specs import BotSpec, BrokenBot, FolderBot, ObjectBot, ProgramBot, PythonBot
from gops.errors import HostingError, InputError
from gops.game.contest import BidFunction, Player
from gops.game.faults import Forfeit
from gops.game.state import Seat, State
from gops.hosting.building import built
from gops.hosting.launcher import Launcher
from gops.hosting.limits import UNLIMITED, Limits, could_stop_a_built_in
from gops.hosting.loader import load_in_shared_process
from gops.hosting.program_proxy import ProgramProxy
from gops.hosting.proxy import Proxy, Terminal
from gops.hosting.python_proxy import PythonProxy
from gops.hosting.sandbox import Sandbox
from gops.hosting.sandbox_linux import require_sandbox
from gops.hosting.table import CappedOutput, Table
from gops.hosting.timing import Timer


class Isolation(Enum):
    """Which bots get a subprocess. Limits are enforced only on those."""

    WHERE_NEEDED = auto()
    """Only programs, and bots that need their own folder as the working directory."""
    ALL_BUT_BUILT_INS = auto()
    ALL = auto()


def needs_subprocess(
    bot: BotSpec, isolation: Isolation, limits: Limits, sandbox: Sandbox | None
) -> bool:
    if isinstance(bot, BrokenBot | ObjectBot):
        return False
    if sandbox and (bot.hand_in or not bot.is_built_in):
        return True
    if isolation is Isolation.WHERE_NEEDED:
        return isinstance(bot, ProgramBot) or _needs_its_folder(bot)
    return isolation is Isolation.ALL or not bot.is_built_in or could_stop_a_built_in(limits)


def _needs_its_folder(bot: BotSpec) -> bool:
    """Tell whether it opens a relative path that is not in the working directory."""
    if not isinstance(bot, PythonBot) or bot.shareable:
        return False
    return not all(map(os.path.exists, bot.snapshot.relative_data))


def seat_players(
    bots: Sequence[BotSpec],
    start: State,
    isolation: Isolation,
    limits: Limits = UNLIMITED,
    *,
    sandbox: Sandbox | None = None,
    terminal: Terminal | None = None,
    launcher: Launcher | None = None,
    interrupts: tuple[type[BaseException], ...] = (),
    before_loading: Callable[[Table], None] = lambda table: None,
) -> Table:
    """Load bots, whose names must differ, for contests that begin at `start`.

    An exception in `interrupts` is passed on, and is not counted as a bot's fault.
    `before_loading` is called before each bot loads.
    """
    if sandbox:
        require_sandbox()
    table = Table(launcher or Launcher(), (HostingError, *interrupts))
    if not launcher:
        table.cleanup.callback(table.launcher.close)
    try:
        bots = [built(with_snapshot(bot), limits, sandbox) for bot in bots]
        for bot in bots:
            if terminal and isinstance(bot, BrokenBot):
                terminal.stderr.writelines(f"{line}\n" for line in bot.details)
            if needs_subprocess(bot, isolation, limits, sandbox):
                bot, copy = sandbox.with_own_files(bot) if sandbox else bot, None
                if sandbox or (isinstance(bot, FolderBot) and bot.folder.root):
                    copy = table.cleanup.enter_context(table.launcher.copies.borrow(bot))
                access = sandbox.access(bot, copy.path) if sandbox and copy else None
                host = (start, limits, table.launcher, terminal, copy, access)
                proxy = (
                    ProgramProxy(bot, *host)
                    if isinstance(bot, ProgramBot)
                    else PythonProxy(bot, *host)
                )
                table.proxies[bot.name] = proxy
                table.cleanup.callback(proxy.close)
                proxy.begin_loading()
        for bot in bots:
            before_loading(table)
            if bot.name in table.proxies:
                _finish_loading(table, table.proxies[bot.name])
            else:
                if not terminal:
                    table.outputs[bot.name] = CappedOutput()
                _load_here(table, bot, start)
    except BaseException:
        table.close()
        raise
    return table


def _finish_loading(table: Table, proxy: Proxy[Any]) -> None:
    player = proxy.player
    table.players.append(player)
    table.timers[player.name] = proxy.timer
    if problems := proxy.finish_loading():
        table.load_errors[player.name] = InputError(*problems)


def _load_here(table: Table, bot: BotSpec, start: State) -> None:
    def forfeit(seat: Seat) -> BidFunction:
        raise Forfeit("error", table.load_errors[bot.name].problems[0])

    table.timers[bot.name], output = Timer(), table.outputs.get(bot.name)
    try:
        table.players.append(load_in_shared_process(bot, start, table.cleanup, output))
    except InputError as error:
        if isinstance(error.__cause__, table.interrupts):
            raise error.__cause__ from None
        table.players.append(Player(bot.name, forfeit))
        table.load_errors[bot.name] = error
