"""The program that runs in a Python bot's subprocess. It is told only what a View holds.

`python_proxy.py` is the other end. It sends a pickled `LoadRequest`, and then a `TurnRequest` for
each bid. Each reply is one of `BIDS`, or a line with a JSON list. Replies are not pickles, since
unpickling them would let a bot run code in the referee's process.
"""

import atexit
import codecs
import faulthandler
import gc
import importlib
import io
import json
import marshal
import os
import pickle
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.machinery import PathFinder
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from gops.entrants.specs import BotSpec, PythonBot
from gops.errors import InputError
from gops.game.contest import Player
from gops.game.rules import KING, Card, Game, PlainTurn
from gops.game.state import Seat, State, new_view
from gops.hosting.limits import Limits, MemoryGauge, refuse_huge_allocations
from gops.hosting.loader import Importer, load_in_own_process

if TYPE_CHECKING:
    from gops.hosting.sandbox import Access

READY = b"gops process ready: "
"""The first reply, followed by the process's id. Python may print other lines as it starts."""

MAX_PRINTED = 2000
"""How many characters of a bot's printing are kept from one batch."""
BID_MARK = 0xF5
BIDS = [bytes([BID_MARK, card]) for card in range(KING + 1)]
"""The reply for each card. No line of text starts with the mark."""

SLOW_LIBRARY = re.compile(r"(numba|numpy|pandas|scipy|sklearn|torch)(\.[a-z]\w{0,40})?", re.ASCII)
"""The modules that are worth importing once, in a forkserver."""
_MEMORY_CHECK_SECONDS = 50e-6  # a quicker bid cannot have allocated much
_CHARACTERS_PER_REPLY = 40  # a pipe never splits so short a write, so no bid lands within one


class Channel:
    """A subprocess's end of its pipes, kept apart from whatever a bot prints or reads."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._request_fd, self.reply_fd = os.dup(0), os.dup(1)
        _point_at_devnull(0, inheritable=True)
        os.dup2(2, 1)
        self._lock = threading.RLock()
        self.is_fork = False
        """True in a copy of this process that a bot has forked. Only the original may reply."""

    def switch_to(self, stdin: int, stdout: int, stderr: int) -> None:
        """In a fork of the forkserver, go over to the pipes that were made for this process."""
        os.dup2(stdin, self._request_fd, inheritable=False)
        os.dup2(stdout, self.reply_fd, inheritable=False)
        os.dup2(stderr, 1)
        os.dup2(stderr, 2)
        for pipe in (stdin, stdout, stderr):
            os.close(pipe)

    def announce_ready(self) -> None:
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._disconnect)
        self.reply(b"%b%d\n" % (READY, os.getpid()))

    def receive(self) -> Any:
        """Return the next request, which is marshalled. Raise EOFError if there are no more."""
        data = b""
        while True:
            try:
                more = os.read(self._request_fd, 1 << 20 if data else 400)
            except BaseException as error:
                if getattr(error, "errno", None):
                    raise
                # It is from an alarm that a bot left running. That must not be a fault, since it
                # depends on how long the bot's rivals think.
                continue
            data += more
            try:
                return marshal.loads(data)
            except EOFError:
                if not more:
                    raise

    def reply(self, data: bytes) -> None:
        if self.is_fork:
            os._exit(0)
        with self._lock:
            while data:
                data = data[os.write(self.reply_fd, data) :]

    def _disconnect(self) -> None:
        if not self.is_fork:
            self.is_fork = True
            _point_at_devnull(self._request_fd, inheritable=False)
            _point_at_devnull(self.reply_fd, inheritable=False)


def _point_at_devnull(fd: int, inheritable: bool) -> None:
    devnull = os.open(os.devnull, os.O_RDWR)
    os.dup2(devnull, fd, inheritable)
    os.close(devnull)


class _ForwardingStream(io.RawIOBase):
    """Passes what is written to it on to `forward`, as text."""

    def __init__(self, fd: int, forward: Callable[[str], None]) -> None:
        self._fd, self._forward = fd, forward
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Stay open, whatever a bot does with `sys.stdout`."""

    def fileno(self) -> int:
        return self._fd

    def write(self, data: Any) -> int:
        with suppress(OSError):
            self._forward(self._decode(bytes(data)))
        return len(data)


class LoadRequest(NamedTuple):
    bot: BotSpec
    start: State
    limits: Limits
    at_terminal: bool
    variables: Mapping[str, str]
    access: "Access | None"


NewContest: TypeAlias = tuple[int, int | None, int | None]
"""The seat, the target and the seat's seed."""
TurnRequest: TypeAlias = tuple[
    NewContest | None, tuple[Any, ...] | None, tuple[PlainTurn, ...], Card, int, tuple[Card, ...]
]
"""What is new since the last request (a contest, finished games, turns), the prize, the pot and the
hand. The games are None unless a game begins. With an empty hand, it only starts the contest."""


def main(library_path: Sequence[str], forkserver: str = "", *preloaded: str) -> None:
    """`library_path` is `sys.path` as Python set it up.

    On Linux this may be a forkserver, which imports some libraries and then forks on request. It is
    told no seed and runs no bot's code, so every fork starts from the same state.
    """
    _prepare_to_exit_quickly()
    if not forkserver:
        return BotProcess(library_path).run()
    if forkserver == "sandboxed-forkserver":
        from gops.hosting.sandbox_linux import STOPS_SIGNALS, prepare

        prepare(STOPS_SIGNALS)
    for module in preloaded:
        with suppress(Exception):  # the bot's own import will report it
            importlib.import_module(module)
    if len(os.listdir("/proc/self/task")) > 1:  # a fork would lack the other threads
        return
    PathFinder.find_spec("_")  # caches the listing of each folder in `sys.path` for all forks
    connection = socket.socket(fileno=os.dup(0))
    process = BotProcess(library_path)
    gc.collect()
    gc.freeze()
    process.channel.switch_to(*_serve_until_forked(connection))
    process.run()


def _serve_until_forked(connection: socket.socket) -> list[int]:
    """Return only in a fork, with its standard input, output and error.

    A request with three pipes is answered by a fork's id. A request with that id is answered by the
    fork's exit status.
    """
    if sys.platform != "linux":
        raise NotImplementedError("only Linux has a forkserver")
    with connection:
        while True:
            request, pipes, _, _ = socket.recv_fds(connection, 8, 3)
            if not request:
                os._exit(0)
            if not pipes:
                answer = os.waitstatus_to_exitcode(os.waitpid(int.from_bytes(request), 0)[1])
            elif not (answer := os.fork()):
                os.setpgid(0, 0)
                return pipes
            for pipe in pipes:
                os.close(pipe)
            connection.send(answer.to_bytes(8, signed=True))


def _prepare_to_exit_quickly() -> None:
    """Run a bot's `atexit` handlers at the end, but wait neither for its threads nor for Python.

    Handlers run in reverse order, so call this before importing any library that registers one.
    """
    start_thread = threading.Thread.start

    def start_as_daemon(thread: threading.Thread) -> None:
        if not thread.ident:
            thread.daemon = True
        start_thread(thread)

    threading.Thread.start = start_as_daemon  # type: ignore[assignment, method-assign]
    atexit.register(_flush_files_and_exit)


def _flush_files_and_exit() -> None:
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                each.flush()
    os._exit(0)


class BotProcess:
    def __init__(self, library_path: Sequence[str]) -> None:
        self.channel, self._library_path = Channel(), library_path
        self._gauge = MemoryGauge()
        self._room_to_print = MAX_PRINTED
        # On a crash, or on the watchdog's signal, write the stack in place of a reply and then die.
        faulthandler.enable(self.channel.reply_fd, all_threads=False)
        if sys.platform != "win32":
            faulthandler.register(signal.SIGUSR1, self.channel.reply_fd, False, chain=True)
        sys.stdout, sys.stderr = self._stream(1), self._stream(2)

    def _stream(self, fd: int) -> io.TextIOWrapper:
        raw: Any = _ForwardingStream(fd, partial(self._print, fd == 2))
        return io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="", write_through=True)

    def run(self) -> None:
        """Host one bot until the requests end."""
        self.channel.announce_ready()
        try:
            request: LoadRequest = pickle.loads(self.channel.receive())
            if player := self._load(request):
                self._serve(player, request)
        except EOFError:
            pass
        except BaseException:
            os._exit(1)
        if self.channel.is_fork:
            os._exit(0)

    def reply(self, *message: object) -> None:
        self.channel.reply(json.dumps(message).encode() + b"\n")

    def tell(self, *message: object) -> None:
        """As `reply`, but a copy of this process that the bot has forked goes on in silence."""
        if not self.channel.is_fork:
            self.reply(*message)

    def _print(self, to_stderr: bool, text: str) -> None:
        if self.channel.is_fork:
            os.write(2, text.encode())
        elif self._room_to_print > 0:
            for at in range(0, min(len(text), self._room_to_print), _CHARACTERS_PER_REPLY):
                self.reply("printed", text[at : at + _CHARACTERS_PER_REPLY], to_stderr)
            self._room_to_print -= len(text)

    def _load(self, request: LoadRequest) -> Player | None:
        bot, start, limits, at_terminal, variables, access = request
        if access:
            from gops.hosting.sandbox_linux import enter, report_refusals

            enter(access)
            report_refusals(access, cache(partial(self.tell, "sandbox")))
        os.environ.update(variables)
        if tempfile := sys.modules.get("tempfile"):  # a preloaded library may have used it
            vars(tempfile)["tempdir"] = None
        if at_terminal:
            self._room_to_print, sys.breakpointhook = sys.maxsize, _Debugging(self)
        refuse_huge_allocations(limits)
        importer = Importer(bot, self._library_path) if isinstance(bot, PythonBot) else None
        try:
            player = load_in_own_process(bot, start, importer)
            if self._gauge.exceeds(limits, game_starts=True):
                message = player.source_map.to_forfeit(MemoryError()).message
                raise InputError(f"{message} while loading")
        except InputError as error:
            self.reply("refused", error.problems)
        else:
            files, entry = sorted(importer.imported) if importer else [], player.source_map.entry
            libraries = list(filter(SLOW_LIBRARY.fullmatch, sys.modules.copy()))
            self.reply("loaded", files, entry, libraries, player.has_constructor)
            return player
        return None

    def _serve(self, player: Player, request: LoadRequest) -> None:
        turns: tuple[PlainTurn, ...] = ()
        games: tuple[Game, ...] = ()
        while True:
            message: TurnRequest = self.channel.receive()
            new_contest, new_games, new_turns, prize, pot, hand = message
            try:
                if new_contest:
                    index, target, seed = new_contest
                    seat, games = Seat(index, request.start, target, seed), ()
                    get_bid = player.start(seat)
                if not hand:
                    self.reply("started")
                    continue
                if new_games is not None:
                    turns, games = (), (*games, *map(Game._make, new_games))
                turns += new_turns
                view = new_view((prize, pot, turns, games), hand, seat)
                began = perf_counter()
                bid = get_bid(view)
                taken = perf_counter() - began
                if type(bid) is not int or bid not in hand:
                    bid = player.source_map.legal_card(bid, hand)
                is_due = taken > _MEMORY_CHECK_SECONDS or not turns
                if is_due and self._gauge.exceeds(request.limits, game_starts=not turns):
                    raise MemoryError
            except BaseException as error:
                forfeit = player.source_map.to_forfeit(error)
                self.reply("failed", forfeit.kind, forfeit.message, forfeit.traceback)
            else:
                os.write(self.channel.reply_fd, BIDS[bid])


class _Debugging(io.TextIOBase):
    """The hook for `breakpoint()`, and the keyboard that the debugger then reads.

    `__call__` is a property, so that the debugger stops in the bot's frame and not in ours.
    """

    def __init__(self, process: BotProcess) -> None:
        self._process = process

    @property
    def __call__(self) -> Any:
        if os.environ.get("PYTHONBREAKPOINT") != "0" and not self._process.channel.is_fork:
            self._process.reply("debugging")
            sys.stdin = self
        return sys.__breakpointhook__

    def readline(self, size: int | None = -1, /) -> Any:
        self._process.reply("input")
        return self._process.channel.receive()
