"""Talks to a Python bot's subprocess. `bot_process.py` is the other end, and has the protocol."""

import ast
import json
import marshal
import math
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, get_args

from gops.entrants.files import with_sources
from gops.entrants.specs import BotSpec, ModuleBot, PythonBot
from gops.entrants.syntax import UNREADABLE, parse, python_files
from gops.errors import HostingError, printable
from gops.game.contest import BidFunction, Player
from gops.game.faults import NO_SOURCE, Forfeit, Kind, SourceMap
from gops.game.rules import Card, Game, PublicState
from gops.game.state import Seat, View, public_state
from gops.hosting.bot_process import (
    BID_MARK,
    BIDS,
    SLOW_LIBRARY,
    LoadRequest,
    NewContest,
    TurnRequest,
)
from gops.hosting.launcher import ProcessDied, Subprocess
from gops.hosting.proxy import Proxy
from gops.hosting.watchdog import out_of_memory

_SECONDS_TO_EXIT = 1.0
_BID_SIZE = len(BIDS[0])
_REFUSAL, _MAX_REFUSALS = "The sandbox refused to allow", 3
_FASTEST_MARSHAL = 2  # later versions look for repeated values
_MAX_LINE, _MAX_STACK_DUMP, _MAX_MESSAGE = 1 << 22, 1 << 16, 1500
_MAX_LIBRARIES, _MAX_PROBLEMS = 200, 20  # a bot can forge any reply, so each part has a limit


class PythonProxy(Proxy[BotSpec]):
    _is_requested = False
    """The current turn has been sent, and its bid has not been read."""
    _entry = ("", 0)
    """Where its process says that its `bid` is."""

    @property
    def player(self) -> Player:
        return super().player._replace(request_bid=self._request_bid)

    def _start_process(self) -> None:
        start = partial(self._launcher.start_bot_process, self._bot.libraries, bool(self._access))
        try:
            self._process = process = Subprocess(start, self._limits, self._on_print)
        except OSError as error:
            raise HostingError(
                f"cannot start a process for {self._bot.name}: {error}; close other programs, then "
                "try again"
            ) from None
        process.wait_until_ready()
        self._unread = self._stack_dump = b""
        self._asked_at = 0.0
        watched, limits = bool(self._terminal), self._limits
        load = LoadRequest(self._bot, self._start, limits, watched, self._variables, self._access)
        process.send(marshal.dumps(pickle.dumps(load)), limits.load_seconds)

    def finish_loading(self) -> tuple[str, ...]:
        try:
            reply, self._load_fault = self._receive("loaded", "refused"), "error"
        except Forfeit as forfeit:
            reply = ["refused", [f"{forfeit.message} while loading"]]
            self._load_fault = forfeit.kind
        match reply:
            case "loaded", list(files), [str(path), int(line)], list(libraries), bool(is_class):
                self._learn(list(map(str, files)), list(map(str, libraries)))
                self._entry, self._has_constructor = (path, line), is_class
            case "refused", list(problems) if problems:
                texts = (str(each)[:_MAX_MESSAGE] for each in problems[:_MAX_PROBLEMS])
                self._load_problems = tuple(map(self._judged, texts))
            case _:
                self._load_problems = (
                    "it wrote to the pipe that gops uses for its bids; use print() for any output",
                )
        if self._load_problems:
            self.close()
        return self._load_problems

    def _learn(self, files: list[str], libraries: list[str]) -> None:
        bot = self.bot
        if isinstance(bot, PythonBot) and not bot.sources:
            bot = with_sources(bot, files, is_confined=self._is_copied)
        slow = filter(SLOW_LIBRARY.fullmatch, libraries[:_MAX_LIBRARIES])
        self.bot = replace(bot, libraries=tuple(slow))

    def _bid_function(self, seat: Seat) -> BidFunction:
        process = self._process or self._raise_last_death()
        self._is_requested = False
        self._games: tuple[Game, ...] | None = None
        self._new_contest: NewContest | None = (seat.index, seat.target, seat.seed)
        if self._has_constructor:  # otherwise the first turn starts the contest
            request: TurnRequest = (self._new_contest, None, (), 0, 0, ())
            process.watchdog.game_times, self._new_contest = None, None
            process.send(marshal.dumps(request), self._limits.load_seconds)
            self._receive("started")
        if not self._has_bid:
            process.watchdog.begin_bids()
        return self._bid

    def _request_bid(self, public: PublicState, hand: tuple[Card, ...]) -> None:
        process, new_games = self._process or self._raise_last_death(), None
        prize, pot, turns, games = public
        if games is not self._games:
            new_games = tuple(map(tuple, games[len(self._games or ()) :]))
            self._games, self._turns_sent = games, 0
            process.watchdog.game_times = self.timer.new_game()
        new_turns = turns[self._turns_sent :]
        request: TurnRequest = (self._new_contest, new_games, new_turns, prize, pot, hand)
        self._asked_at = perf_counter()
        process.send(marshal.dumps(request, _FASTEST_MARSHAL), self._limits.bid_seconds)
        self._new_contest, self._turns_sent, self._is_requested = None, len(turns), True

    def _bid(self, view: View) -> Any:
        if not self._is_requested:
            self._request_bid(public_state(view), view.hand)
        process, self._is_requested = self._process or self._raise_last_death(), False
        process.is_awaited, awaited_at, watchdog = True, perf_counter(), process.watchdog
        data = self._unread or os.read(process.stdout_fd, _BID_SIZE)
        # Nearly every reply is a bid, and `_receive` would add a tenth to the time of a turn.
        if len(data) == _BID_SIZE and data[0] == BID_MARK and not watchdog.failure:
            process.is_awaited, watchdog.time_limit, self._unread = False, None, b""
            card = data[1]
        else:
            self._unread = data
            _, card = self._receive("bid")
        self.timer.game.append(watchdog.time_of_bid(self._asked_at, awaited_at))
        self._has_bid = True
        return card

    def _replies(self, process: Subprocess) -> Iterator[list[Any]]:
        """Yield replies until the output ends. Any other output is kept as a stack dump."""
        process.is_awaited = True
        while True:
            if self._unread[:1] == bytes([BID_MARK]):
                if len(self._unread) >= _BID_SIZE:
                    card, self._unread = self._unread[1], self._unread[_BID_SIZE:]
                    yield ["bid", card]
                    continue
            elif b"\n" in self._unread:
                line, _, self._unread = self._unread.partition(b"\n")
                if (reply := _parse_json_reply(line)) and reply[0] != "bid":
                    yield reply
                else:
                    self._stack_dump = (self._stack_dump + line + b"\n")[:_MAX_STACK_DUMP]
                continue
            if not (more := os.read(process.stdout_fd, 1 << 16)):
                return
            self._unread = self._unread[-_MAX_LINE:] + more

    def _receive(self, *expected: str) -> Any:
        """Return the next reply of an expected kind, or raise Forfeit."""
        process = self._process or self._raise_last_death()
        for reply in self._replies(process):
            if reply[0] not in (*expected, "failed"):
                self._handle_side_request(process, reply)
            elif not process.watchdog.failure:
                process.is_awaited = False
                process.watchdog.stop_clock()
                if reply[0] == "failed":
                    raise self._reported_forfeit(process, *reply[1:4])
                return reply
        raise self._forfeit(process.end(stdout=self._stack_dump))

    def _handle_side_request(self, process: Subprocess, request: list[Any]) -> None:
        match request:
            case "printed", str(text), bool(to_stderr):
                self._on_print(text, to_stderr)
            case "sandbox", str(what) if self.printed.count(_REFUSAL) < _MAX_REFUSALS:
                line = f"{_REFUSAL} {self.bot.name} {printable(what[:200])}.\n"
                self.printed = line + self.printed.replace(line, "")  # which may be full
                if self._terminal:
                    self._on_print(line)
            case ["debugging"] if self._terminal and not self.bot.hand_in:  # it could hang a final
                process.watchdog.game_times = None
                process.watchdog.start_clock(math.inf)
            case ["input"] if self._terminal and not self.bot.hand_in:
                process.send(marshal.dumps(sys.stdin.readline()), math.inf)

    def _reported_forfeit(
        self, process: Subprocess, kind: Any = "", message: Any = "", traceback: Any = ""
    ) -> Forfeit:
        if kind != "crash":
            message = self._judged(str(message)[:_MAX_MESSAGE])
            lines = str(traceback)[: 4 * _MAX_MESSAGE].splitlines()
            self.fault_details.setdefault(message, tuple(lines))
            return Forfeit(kind if kind in get_args(Kind) else "error", message)
        if self._terminal:
            self._on_print(f"{message}\n")  # this names the line that asked for more memory
        return self._forfeit(process.end(out_of_memory(self._limits)))

    def interrupted_at(self) -> str | None:
        process = self._process
        if not process or process.watchdog.time_limit is None:
            return None
        self._process = None
        process.watchdog.dump_stack()
        process.kill()
        for _ in self._replies(process):
            pass
        source_map, frames = self._stack(process.end(stdout=self._stack_dump))
        return source_map.locate(frames, "interrupted here")

    def close(self) -> None:
        if (process := self._process) and process.watchdog.time_limit is None:
            process.close_stdin()
            process.watchdog.game_times, process.watchdog.on_stuck = None, process.kill
            process.watchdog.start_clock(_SECONDS_TO_EXIT)
            with suppress(OSError):
                for reply in self._replies(process):
                    self._handle_side_request(process, reply)
        super().close()

    def _explain(self, death: ProcessDied) -> tuple[str, list[str]]:
        source_map, frames = self._stack(death)
        traceback = source_map.traceback(frames).splitlines()
        if frames and death.failure.is_stuck:
            frames = [_outermost_loop(frames)]
        reason = death.failure.reason
        if death.failure.is_stuck and self._asked_at and not self._has_bid:
            reason += " on its first bid; any slow set-up belongs in loading, outside `bid`"
        return source_map.locate(frames, reason), traceback

    def _stack(self, death: ProcessDied) -> tuple[SourceMap, list[tuple[str, int]]]:
        """Find the bot's frames in faulthandler's dump, which is ASCII and innermost first.

        They are given in the files as entered, since a bot can put anything in its working copy.
        """
        bot, running, (entry, line) = self.bot, self._bot, self._entry
        if isinstance(bot, PythonBot) and isinstance(running, PythonBot):
            # A bot that dies as it loads has not yet said which files it imports.
            imported = python_files([bot.path], bot.folder.import_path)
            names = [bot.file, *(bot.sources or (bot.folder.name_of(str(f)) for f, _ in imported))]
            source_map = bot.folder.source_map(names)
            paths = {running.folder.join(name): bot.folder.join(name) for name in names}
        elif entry and isinstance(bot, ModuleBot) and not self._is_copied:
            source_map = SourceMap({entry: bot.module.replace(".", "/") + ".py"})
            paths = {entry: entry}
        else:
            return NO_SOURCE, []
        if entry in paths:
            source_map = source_map._replace(entry=(paths[entry], line))
        dumped = {at.encode("ascii", "backslashreplace").decode(): to for at, to in paths.items()}
        frames = reversed(re.findall(r'File "(.*)", line (\d{1,9})', death.stdout))
        return source_map, [(dumped[path], int(line)) for path, line in frames if path in dumped]


def _outermost_loop(frames: list[tuple[str, int]]) -> tuple[str, int]:
    """The line at which an endless loop is caught varies, so report the loop's first line."""
    for path, line in frames:
        with suppress(*UNREADABLE):
            nodes = ast.walk(parse(Path(path).read_bytes(), path))
            for loop in (node for node in nodes if isinstance(node, ast.While | ast.For)):
                if loop.lineno <= line <= (loop.end_lineno or 0):
                    return path, loop.lineno
    return frames[-1]


def _parse_json_reply(line: bytes) -> list[Any]:
    with suppress(ValueError, RecursionError):
        return list(json.loads(line)) if line.startswith(b"[") else []
    return []
