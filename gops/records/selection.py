"""Filters a record's contests by who played and who lost, reading one line at a time."""

import heapq
import json
import unicodedata
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeAlias

from gops.errors import InputError, did_you_mean
from gops.game.contest import Result
from gops.game.seeds import derive_seeds
from gops.records.format import json_line
from gops.records.reader import PARSE_ERRORS, DamagedContestError, Record, damaged_header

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

    def matches(self, players: Collection[str], winners: Collection[str], complete: bool) -> bool:
        if self.lost and (self.bot in winners or not complete):
            return False
        return all(name in players for name in self.names)


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def find_player(record: Record, typed: str) -> str:
    """Return a name as the record spells it, ignoring case and Unicode normalisation."""
    try:
        entries = record.header["bots" if record.is_tournament else "players"]
        names = [str(entry["name"]) for entry in entries]
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None
    alike = [name for name in names if folded(name) == folded(typed)]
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
        self.damaged = 0

    def __iter__(self) -> Iterator[NumberedResult]:
        if self._single_contest:
            return self._if_matching(
                self._single_contest, self._record.contest(self._single_contest)
            )
        return (
            found for number, line in self._candidate_lines() for found in self._read(number, line)
        )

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
        count = 0
        heap: list[tuple[int, NumberedResult]] = []
        for number, line in self._candidate_lines():
            priority = derive_seeds(0, b"sample", number)[0]
            is_sampled = len(heap) < size or priority > heap[0][0]
            if not is_sampled and (matches := self._quick_match(line)) is not None:
                count += 1 if matches else 0
                continue
            for found in self._read(number, line):
                count += 1
                heapq.heappush(heap, (priority, found))
                if len(heap) > size:
                    heapq.heappop(heap)
        if not heap:
            raise self._no_match_error()
        return count, sorted(found for _, found in heap)

    def _no_match_error(self) -> InputError:
        bot, _, lost, contest = self._filter
        words = [f"{self._record.path} has no contest{f' {contest}' if contest else ''}"]
        if self._filter.names:
            words.append(f"with {' and '.join(self._filter.names)}")
        return InputError(" ".join([*words, f"that {bot} lost"] if lost else words))

    def _candidate_lines(self) -> Iterator[tuple[int, bytes]]:
        """Skip lines in gops's own layout that lack a wanted name, because parsing is slow."""
        names = [json_line(name).strip() for name in self._filter.names]
        for number, line in self._record.lines():
            has_own_layout = (
                line.startswith(b'{"seed":') and line.endswith(b"true}\n") and line.isascii()
            )
            if not has_own_layout or all(name in line for name in names):
                yield number, line

    def _quick_match(self, line: bytes) -> bool | None:
        """Return whether a line matches, without validating it, or None if that is unclear."""
        try:
            head = json.loads(line[: line.index(b',"faults":')] + b"}")
            return self._filter.matches(head["players"], head["winners"], complete=True)
        except PARSE_ERRORS:
            return None

    def _read(self, number: int, line: bytes) -> Iterator[NumberedResult]:
        try:
            result = self._record.parse(number, line)
        except DamagedContestError as error:
            self.damaged += 1
            self._on_damage(str(error))
        else:
            yield from self._if_matching(number, result)

    def _if_matching(self, number: int, result: Result) -> Iterator[NumberedResult]:
        if self._filter.matches(result.players, result.winners, result.complete):
            yield number, result
