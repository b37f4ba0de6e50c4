"""Reads records, and picks contests from them by who played and who lost. No bot is run.

A contest is checked by replaying its bids through the rules.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from heapq import nlargest
from itertools import islice
from operator import add
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple

from gops.entrants.specs import plain_name
from gops.errors import InputError, did_you_mean
from gops.game.contest import Result, Setup
from gops.game.faults import Fault, Kind
from gops.game.rules import MIN_SEATS, Game, Item, MatchScore, Rules
from gops.game.seeds import MAX_SEED, derive_seeds
from gops.home import TOURNAMENT_RECORD
from gops.records.format import FORMAT_VERSIONS

PARSE_ERRORS = (
    *(ValueError, TypeError, LookupError, AttributeError, RecursionError, ArithmeticError),
    msgspec.DecodeError,
)
"""The exceptions that reading values out of damaged JSON can raise."""
_PIECE = 1 << 20


class StoredFault(Struct):
    bot: str
    kind: Kind
    message: str
    game: int
    turn: int


class StoredGame(Struct):
    prizes: tuple[int, ...]
    bids: tuple[tuple[int, ...], ...]
    scores: tuple[int, ...]


class Contest(Struct):
    """A line of a record, as `contest_line` writes it."""

    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)]
    players: tuple[str, ...]
    totals: tuple[int, ...]
    winners: tuple[str, ...]
    faults: list[StoredFault]
    games: list[StoredGame]
    complete: bool

    def __post_init__(self) -> None:
        if not len(self.totals) == len(self.players) == len({*self.players}):
            raise ValueError
        if self.faults and any(fault.bot not in self.players for fault in self.faults):
            raise ValueError

    @property
    def forfeits(self) -> tuple[Fault, ...]:
        return tuple(Fault(*astuple(fault)) for fault in self.faults)


_DECODER = msgspec.json.Decoder(Contest)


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
                start = file.readline(1 << 28)
            self.header: dict[str, Any] = json.loads(start)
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
        self.header_size, self.advice = len(start), "restore the file from a copy"
        if self.is_tournament and version == FORMAT_VERSIONS[kind]:
            self.advice = "to repair it, run the tournament again with --resume"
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

    def decode(self, number: int, line: bytes) -> Contest:
        """Check only the form of a line, which is many times faster than `parse`."""
        try:
            if b"\\ud" in line:  # text may hold a lone surrogate, which msgspec refuses
                return msgspec.convert(json.loads(line), Contest)
            return _DECODER.decode(line)
        except PARSE_ERRORS:
            raise self.damaged(number) from None

    def parse(self, number: int, line: bytes) -> Result:
        return self.replay(number, self.decode(number, line))

    def replay(self, number: int, stored: Contest) -> Result:
        """Check a contest against the rules."""
        with suppress(*PARSE_ERRORS):
            if stored.complete or not self.is_tournament:
                return _replay(stored, self.setup)
        raise self.damaged(number)

    def damaged(self, number: int, problem: str = "this contest is damaged") -> DamagedContestError:
        return DamagedContestError(f"{self.path}:{number + 1}: {problem}; {self.advice}")

    def read(self, *spans: range) -> Iterator[bytes]:
        """Yield these bytes of the file, in pieces."""
        with self.path.open("rb") as file:
            for span in spans:
                file.seek(span.start)
                yield from (file.read(min(span.stop - at, _PIECE)) for at in span[::_PIECE])


def _parse_setup(header: dict[str, Any]) -> Setup:
    prizes = header["prizes"] and tuple(header["prizes"])
    setup = Setup(Rules(**header["rules"]), header["target"], prizes, int(header["tie_turns"]))
    setup.check(MIN_SEATS)
    return setup


def _replay(stored: Contest, setup: Setup) -> Result:
    """Rebuild a contest from its seed, bids and faults. Raise if it is illegal, or misreported."""
    seed, names = stored.seed, stored.players
    start, deck_seed = setup.start(len(names)), derive_seeds(seed)[0]
    match = MatchScore(len(names), setup.target) if setup.target else None
    games: list[Game] = []
    totals, state, complete = start.scores, start, False
    for game in stored.games:
        if complete or (games and not state.over):
            raise ValueError
        state, deck = start, setup.deck(deck_seed, len(games))
        for turn, bids in enumerate(zip(*game.bids, strict=True)):
            state = state.turn_up(deck[turn]).play(bids)
        if state is start or (game.prizes, game.scores) != (tuple(deck[: turn + 1]), state.scores):
            raise ValueError
        games.append(Game(state.history, state.scores))
        totals = tuple(map(add, totals, state.scores))
        if match and state.over:
            match.add_game(state.scores)
        complete = match.over if match else state.over
    result = Result(seed, names, totals, tuple(games), stored.forfeits, complete)
    _check_faults(result.faults, names, games)
    if (totals, result.winners, complete) != (stored.totals, stored.winners, stored.complete):
        raise ValueError
    return result


def _check_faults(faults: tuple[Fault, ...], names: tuple[str, ...], games: list[Game]) -> None:
    """Check that a player forfeits at most once, on a played turn, then bids its lowest cards."""
    order = [(fault.game, fault.turn, names.index(fault.bot)) for fault in faults]
    if order != sorted(order) or len({fault.bot for fault in faults}) < len(faults):
        raise ValueError
    for game, turn, seat in order:
        if game < 1 or not 1 <= turn <= len(games[game - 1].plain_turns):
            raise ValueError
        for number, later in enumerate(games[game - 1 :]):
            bids = later.bids[seat][0 if number else turn - 1 :]
            lower_cards_kept = {*range(1, max(bids))} - {*later.bids[seat]}
            if lower_cards_kept or list(bids) != sorted(bids):
                raise ValueError


NumberedResult: TypeAlias = tuple[int, Result]


class ContestFilter(NamedTuple):
    """Which contests to select. `lost` means finished, and neither won nor shared by `bot`."""

    bot: str = ""
    against: str = ""
    lost: bool = False
    contest: int | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.bot, self.against) if name]

    def matches(self, contest: Contest | Result) -> bool:
        if self.lost and (self.bot in contest.winners or not contest.complete):
            return False
        return all(name in contest.players for name in self.names)


def find_player(record: Record, typed: str) -> str:
    """Return a name as the record spells it, ignoring case and Unicode normalisation."""
    try:
        entries = record.header["bots" if record.is_tournament else "players"]
        names = [str(entry["name"]) for entry in entries]
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None
    alike = [name for name in names if plain_name(name) == plain_name(typed)]
    if typed in names or len(alike) == 1:
        return typed if typed in names else alike[0]
    hint = did_you_mean(typed, names) or f"; its players include {', '.join(names[:12])}"
    raise InputError(f"{record.path} has no player called '{typed}'{hint}")


class Selection:
    """The contests that match a filter. Damaged lines go to `on_damage` and are left out."""

    def __init__(
        self, record: Record, contest_filter: ContestFilter, on_damage: Callable[[str], None]
    ) -> None:
        self._record, self._filter, self._on_damage = record, contest_filter, on_damage
        self._single_contest = contest_filter.contest or (0 if record.is_tournament else 1)
        self._matched = self.damaged = 0
        self.shown_as: dict[str, str] = {}
        """The names to give the players of a saved game, by their stored names."""

    def __iter__(self) -> Iterator[NumberedResult]:
        if not self._single_contest:
            yield from self._sound(self._matching(), self._record.replay)
        elif self._filter.matches(result := self._record.contest(self._single_contest)):
            if names := self.shown_as:
                faults = tuple(each._replace(bot=names[each.bot]) for each in result.faults)
                result = result._replace(players=tuple(names.values()), faults=faults)
            yield self._single_contest, result

    def first(self) -> NumberedResult:
        if not (self._single_contest or self._filter.names):
            return 1, self._record.contest(1)
        for found in self:
            return found
        raise self._no_match_error()

    def sample(self, size: int) -> tuple[int, list[NumberedResult]]:
        """Return how many contests match, and a random sample that is the same every time."""
        if self._single_contest:
            return 1, [self.first()]
        chosen = nlargest(size, self._matching(), lambda each: derive_seeds(0, b"sample", each[0]))
        if not (found := list(self._sound(sorted(chosen), self._record.replay))):
            raise self._no_match_error()
        return self._matched - (len(chosen) - len(found)), found

    def _no_match_error(self) -> InputError:
        bot, _, lost, contest = self._filter
        words = [f"{self._record.path} has no contest{f' {contest}' if contest else ''}"]
        if self._filter.names:
            words.append(f"with {' and '.join(self._filter.names)}")
        return InputError(" ".join([*words, f"that {bot} lost"] if lost else words))

    def _matching(self) -> Iterator[tuple[int, Contest]]:
        for number, contest in self._sound(self._record.lines(), self._record.decode):
            if self._filter.matches(contest):
                self._matched += 1
                yield number, contest

    def _sound(
        self, numbered: Iterable[tuple[int, Any]], read: Callable[[int, Any], Item]
    ) -> Iterator[tuple[int, Item]]:
        for number, each in numbered:
            try:
                yield number, read(number, each)
            except DamagedContestError as error:
                self.damaged += 1
                self._on_damage(str(error))
