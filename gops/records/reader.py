"""Reads records. Each line is validated by replaying its bids through the rules. No bot is run."""

import json
from collections.abc import Iterator
from itertools import islice
from operator import add
from pathlib import Path
from typing import Any, get_args

from gops.errors import InputError
from gops.game.contest import Result, Setup
from gops.game.faults import Fault, Kind
from gops.game.rules import MIN_SEATS, Game, MatchScore, Rules
from gops.game.seeds import MAX_SEED, derive_seeds
from gops.records.format import FORMAT_VERSIONS, TOURNAMENT_RECORD, contest_line

PARSE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ArithmeticError)
"""The exceptions that reading values out of damaged JSON can raise."""
REPAIR_ADVICE = "to repair it, run the tournament again with --resume"


class DamagedContestError(InputError):
    """A line is not a contest that could have been played."""


def damaged_header(path: Path) -> InputError:
    return InputError(
        f"{path}:1: the header is damaged; restore line 1 from a copy of the file, "
        "or play again into a new file or folder"
    )


class Record:
    """A saved game, a tournament's record, or the folder that holds one. Contests count from 1."""

    def __init__(self, path: Path) -> None:
        self.path = path = path / TOURNAMENT_RECORD if path.is_dir() else path
        try:
            with path.open("rb") as file:
                start = file.read(1000)
                file.seek(0)
                self.header: dict[str, Any] = json.loads(file.readline(1 << 26))
            kind, version = self.header["kind"], self.header["version"]
            if self.header["format"] != "gops" or kind not in ("contest", "tournament"):
                raise ValueError
            is_newer = version > FORMAT_VERSIONS[kind]
        except FileNotFoundError:
            raise InputError(
                f"{path}: there is no such file; check the path of the saved game or results folder"
            ) from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except PARSE_ERRORS:
            if b'"format":"gops"' in start or b'"tie_turns":' in start:
                raise damaged_header(path) from None
            raise InputError(
                f"{path} is not a saved game or a tournament record; give a saved .jsonl file, or "
                "a tournament's results folder"
            ) from None
        if is_newer:
            raise InputError(
                f"{path}:1: this file has format version {version}, which needs a newer gops; "
                "upgrade gops"
            )
        self.is_tournament: bool = kind == "tournament"
        try:
            self.setup = _parse_setup(self.header)
        except PARSE_ERRORS:
            raise damaged_header(path) from None

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield each contest's number and line, unchecked, for `parse`.

        If a tournament is still running, a half-written last line is left out.
        """
        is_running = self.is_tournament and not self.path.with_name("standings.json").exists()
        with self.path.open("rb") as file:
            file.readline()
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") or not is_running:
                    yield number, line

    def __iter__(self) -> Iterator[Result]:
        if not self.is_tournament:
            return iter([self.contest(1)])
        return (self.parse(number, line) for number, line in self.lines())

    def contest(self, number: int) -> Result:
        _, line = next(islice(self.lines(), number - 1, None), (0, b""))
        if not line and (self.is_tournament or number > 1):
            count = sum(1 for _ in self.lines())
            raise InputError(f"{self.path} has no contest {number}; it holds {count:,}")
        return self.parse(number, line)

    def parse(self, number: int, line: bytes) -> Result:
        try:
            stored = json.loads(line)
            result = _replay(stored, self.setup)
            expected = contest_line(result)
            if expected != line and any(stored[k] != v for k, v in json.loads(expected).items()):
                raise ValueError
            if self.is_tournament and not result.complete:
                raise ValueError
        except PARSE_ERRORS:
            advice = REPAIR_ADVICE if self.is_tournament else "restore the file from a copy"
            raise DamagedContestError(
                f"{self.path}:{number + 1}: this contest is damaged; {advice}"
            ) from None
        return result


def _parse_setup(header: dict[str, Any]) -> Setup:
    prizes = header["prizes"] and tuple(header["prizes"])
    setup = Setup(Rules(**header["rules"]), header["target"], prizes, int(header["tie_turns"]))
    setup.check(MIN_SEATS)
    return setup


def _replay(stored: dict[str, Any], setup: Setup) -> Result:
    """Rebuild a contest from its seed, players, bids and faults, or raise if it is illegal."""
    seed, names = stored["seed"], tuple(map(str, stored["players"]))
    if type(seed) is not int or not 0 <= seed <= MAX_SEED or len(set(names)) < len(names):
        raise ValueError
    start, deck_seed = setup.start(len(names)), derive_seeds(seed)[0]
    match = MatchScore(len(names), setup.target) if setup.target else None
    games: list[Game] = []
    totals, state, complete = start.scores, start, False
    for game in stored["games"]:
        if complete or (games and not state.over):
            raise ValueError
        state, deck = start, setup.deck(deck_seed, len(games))
        for turn, bids in enumerate(zip(*game["bids"], strict=True)):
            state = state.turn_up(deck[turn]).play(bids)
        if state is start:
            raise ValueError
        games.append(Game(state.history, state.scores))
        totals = tuple(map(add, totals, state.scores))
        if match and state.over:
            match.add_game(state.scores)
        complete = match.over if match else state.over
    faults = tuple(Fault(**fault) for fault in stored["faults"])
    _check_faults(faults, names, games)
    return Result(seed, names, totals, tuple(games), faults, complete)


def _check_faults(faults: tuple[Fault, ...], names: tuple[str, ...], games: list[Game]) -> None:
    """Check that a player forfeits at most once, on a played turn, then bids its lowest cards."""
    order = [(fault.game, fault.turn, names.index(fault.bot)) for fault in faults]
    if order != sorted(order) or len({fault.bot for fault in faults}) < len(faults):
        raise ValueError
    for fault, (game, turn, seat) in zip(faults, order, strict=True):
        if fault.kind not in get_args(Kind) or not isinstance(fault.message, str):
            raise ValueError
        if game < 1 or not 1 <= turn <= len(games[game - 1].plain_turns):
            raise ValueError
        for number, later in enumerate(games[game - 1 :]):
            bids = later.bids[seat][0 if number else turn - 1 :]
            lower_cards_kept = {*range(1, max(bids))} - {*later.bids[seat]}
            if lower_cards_kept or list(bids) != sorted(bids):
                raise ValueError
