"""Talks to a bot that is a program: a line of JSON in, and a line with a card out."""

import json
import math
import os
import re
import time
from contextlib import suppress
from functools import partial
from operator import methodcaller
from typing import Any

import psutil

from gops.entrants.files import named_files
from gops.entrants.programs import (
    HEAP_IS_FULL,
    JAVA_NOTICE,
    last_lines,
    resolve_command,
    windows_line_endings,
)
from gops.entrants.specs import ProgramBot, as_entered
from gops.errors import InputError
from gops.game.contest import BidFunction
from gops.game.rules import Card
from gops.game.state import Seat, View, public_state
from gops.hosting.bot_process import MAX_PRINTED
from gops.hosting.launcher import Pipes, ProcessDied, Started, Subprocess, unread_bytes
from gops.hosting.proxy import Proxy
from gops.hosting.watchdog import Failure, out_of_memory, private_memory

PROTOCOL = 1
_MAX_LINE = 1000
_MAX_SEARCHED_FOR_LINE = 1 << 14
_SECONDS_TO_EXIT = 0.5
_SECONDS_TO_WAIT_FOR_EXTRA_LINE = 0.02
_PLACE = re.compile(r"""([^\s"'(:]{1,300}\.\w{1,9})(?::|"?,? line )(\d{1,9})""")
_CARD = re.compile(r"[\s\ufeff]*[+-]?[0-9]{1,18}\s*")


def request_json(view: View, seed: int, params: Any) -> dict[str, Any]:
    _, _, _, finished_games = public_state(view)
    return {
        "protocol": PROTOCOL,
        "seed": seed % (1 << 32),
        "params": params,
        "rules": {"cards": view.rules.cards, "ties": view.rules.ties},
        "target": view.target,
        "totals": view.totals,
        "game": len(finished_games) + 1,
        "prize": view.prize,
        "pot": view.pot,
        "stake": view.stake,
        "hand": view.hand,
        "hands": view.hands,
        "scores": view.scores,
        "prizes_left": view.prizes_left,
        "history": [turn._asdict() for turn in view.history],
    }


class ProgramProxy(Proxy[ProgramBot]):
    _their_stdin: int | None = None
    """Our copy of the program's end of its input, kept until it has read its first line."""
    _is_reading = False

    def _start_process(self) -> None:
        try:
            text = json.dumps(self._bot.params, allow_nan=False, default=methodcaller("tolist"))
            self._params = json.loads(text)
        except (ValueError, TypeError, AttributeError):
            self._load_problems = (
                "its params cannot be sent as JSON; remove any value that JSON lacks, such as "
                "infinity or NaN",
            )
            return
        try:
            start = partial(self._launch, resolve_command(self._bot))
            self._process = Subprocess(start, self._limits, self._on_stderr)
            self._process.watchdog.on_stuck = partial(self._force_flush, self._process)
            self._was_forced_to_flush, self._family_listed_at = False, -math.inf
        except InputError as error:
            self._load_problems = error.problems
        except OSError as error:
            self._load_problems = (
                f"'{self._bot.command[0]}' cannot be started: {error.strerror}; check that it runs "
                "in a terminal",
            )

    def _launch(self, command: list[str], pipes: Pipes) -> Started:
        folder, memory_mb = self._bot.folder.path, self._limits.memory_mb
        started = self._launcher.start_program(
            command, folder, pipes, self._variables, self._access, memory_mb
        )
        self._close_their_stdin()
        self._their_stdin = os.dup(pipes[0])
        return started

    def _on_stderr(self, text: str) -> None:
        self._on_print(JAVA_NOTICE.sub("", text))

    def _close_their_stdin(self) -> None:
        if self._their_stdin is not None:
            os.close(self._their_stdin)
            self._their_stdin = None

    def _bid_function(self, seat: Seat) -> BidFunction:
        self._game_number = 0
        return partial(self._bid, seat.seed or 0)

    def _bid(self, seed: int, view: View) -> Card:
        process = self._process or self._raise_last_death()
        try:
            output = self._exchange(process, request_json(view, seed, self._params))
            line, _, extra = output.decode(errors="replace").partition("\n")
            card = int(line.strip().lstrip("\ufeff")) if _CARD.fullmatch(line) else None
            if card is None or card not in view.hand or extra.strip():
                # Its next line may be meant for this turn, so the process cannot be used again.
                raise process.end(Failure("illegal", _why_illegal(line, card, view)))
        except ProcessDied as death:
            raise self._forfeit(death) from None
        return card

    def _exchange(self, process: Subprocess, request: dict[str, Any]) -> bytes:
        """Send a request, and return all that the program writes in reply."""
        line, their_stdin = json.dumps(request).encode() + b"\n", self._their_stdin
        process.is_awaited, self._is_reading = True, False
        began = time.perf_counter()
        if their_stdin is None:
            process.send(line, self._limits.bid_seconds)
        else:
            self._send_first_request(process, line, their_stdin)
            process.watchdog.begin_bids()
            began = time.perf_counter()
        is_new_game, self._game_number = request["game"] != self._game_number, request["game"]
        if is_new_game:
            process.watchdog.game_times = self.timer.new_game()
        self._is_reading = True
        output = self._read_line(process)
        process.watchdog.stop_clock()
        self.timer.game.append(process.watchdog.time_of_bid(began, began))
        if is_new_game and self._memory(process) > self._limits.max_bytes(game_starts=True):
            raise process.end(out_of_memory(self._limits))
        if their_stdin is not None:  # so that a line after each bid is always caught on turn 1
            time.sleep(_SECONDS_TO_WAIT_FOR_EXTRA_LINE)
            if unread_bytes(process.stdout_fd):
                output += process.stdout.read1()
        return output

    def _send_first_request(self, process: Subprocess, line: bytes, their_stdin: int) -> None:
        """The time until a program reads is its loading, and only the rest is its first bid."""
        limits = self._limits
        if unread_bytes(their_stdin) is None:
            self._close_their_stdin()
            return process.send(line, limits.load_seconds + limits.bid_seconds)
        first_part = line[:_MAX_LINE]  # any pipe holds this much
        process.send(first_part, limits.load_seconds)
        while unread_bytes(their_stdin) == len(first_part):
            if process.watchdog.has_ended:
                break
            if unread_bytes(process.stdout_fd):
                if _without_java_notice(process.stdout.peek()):
                    break
                process.stdout.read1()
            time.sleep(0.001)
        self._close_their_stdin()
        process.send(line[len(first_part) :], limits.bid_seconds)

    def _read_line(self, process: Subprocess) -> bytes:
        """Return the next line that is not blank, with anything that arrived after it."""
        output = b""
        while b"\n" not in output.lstrip() and len(output) < _MAX_LINE:
            more = process.stdout.read1()
            output = _without_java_notice(output + more)
            failure = process.watchdog.failure
            if more and failure and not self._was_forced_to_flush:  # it was only late
                raise process.end(failure._replace(is_stuck=False))
            if failure or not more:
                raise process.end(stdout=output)
        return output.lstrip()

    def _memory(self, process: Subprocess) -> int:
        """A script may start the real program. Listing children is slow, so it is seldom done."""
        sizes = [0]
        with suppress(psutil.Error):
            if time.monotonic() > self._family_listed_at + 1:
                parent = psutil.Process(process.watchdog.pid)
                self._family = [parent, *parent.children(recursive=True)]
                self._family_listed_at = time.monotonic()
            for member in self._family:
                with suppress(psutil.Error):
                    sizes.append(private_memory(member))
        return max(sizes)

    def _force_flush(self, process: Subprocess) -> None:
        """Close a late program's input. If it then exits and a bid appears, it forgot to flush."""
        process.watchdog.wait_for_end(_SECONDS_TO_EXIT)
        self._was_forced_to_flush = True
        if self._is_reading:  # on Windows, closing a pipe would wait for a stuck write to it
            process.close_stdin()
            process.watchdog.wait_for_end(_SECONDS_TO_EXIT)

    def close(self) -> None:
        self._close_their_stdin()
        if self._process:
            self._process.close_stdin()
            self._process.watchdog.wait_for_end(_SECONDS_TO_EXIT)
        super().close()

    def _explain(self, death: ProcessDied) -> tuple[str, list[str]]:
        lines = last_lines(JAVA_NOTICE.sub("", death.stderr), self._bot.folder)
        if len(self.printed) == MAX_PRINTED and not self.fault_details:  # the end was cut off
            self.printed = "".join(f"{line}\n" for line in lines)
        if death.failure.kind == "crash" and HEAP_IS_FULL.search(death.stderr):
            # Whether the runtime or the watchdog notices first must not change the message.
            death = ProcessDied(out_of_memory(self._limits), "", "")
        shown = ["Its error output ended with:", *(f"| {line}" for line in lines)]
        return self._message(death), shown if lines and not self._terminal else []

    def _message(self, death: ProcessDied) -> str:
        reason = death.failure.reason
        if death.failure.is_stuck:
            reason += _why_silent(death)
        if problem := windows_line_endings(self._bot):
            reason += f"; {problem}"
        entered = as_entered(self.bot)
        assert isinstance(entered, ProgramBot)
        folder = entered.folder
        frames: dict[str, tuple[str, int]] = {}
        files = named_files(entered) or named_files(self.bot)
        last_words = death.stderr[-_MAX_SEARCHED_FOR_LINE:] if death.failure.kind == "crash" else ""
        for path, line in _PLACE.findall(last_words):
            parts = re.split(r"[/\\]", path)
            endings = ("/".join(parts[at:]) for at in range(len(parts)) if parts[at])
            own = (
                each for each in endings if ".." not in each and os.path.isfile(folder.join(each))
            )
            if name := next((each for each in own if not os.path.isabs(each)), None):
                frames.setdefault(name, (folder.join(name), int(line)))
        # A helper's line is nearer to the cause than the main file's.
        in_order = [frames[name] for name in sorted(frames, key=lambda name: name not in files)]
        return folder.source_map([*files, *frames]).locate(in_order, reason)


def _without_java_notice(output: bytes) -> bytes:
    """A script may send standard error to standard output, and the notice is our doing."""
    notice = JAVA_NOTICE.match(output.decode("latin-1"))
    return output[notice.end() :] if notice else output


def _why_illegal(line: str, card: int | None, view: View) -> str:
    if card is None:
        return (
            f"wrote {line.strip()[:60]!r}, which is not a card's number; standard output is for "
            "the bid alone, so print notes to standard error"
        )
    if card not in view.hand:
        return f"bid {card}, which is not in its hand {view.hand}"
    return "wrote more than one line for a bid; print notes to standard error, not standard output"


def _why_silent(death: ProcessDied) -> str:
    if death.stdout.strip():
        return (
            "; what it wrote did not reach gops, so end each bid with a newline, and flush "
            "standard output"
        )
    if _CARD.fullmatch(death.stderr.strip().rpartition("\n")[2]):
        return "; it wrote a number to standard error, but the bid goes to standard output"
    return " and wrote nothing; if it did bid, flush standard output after each line"
