"""Filters a record's contests by who played and who lost, reading one line at a time."""

import heapq
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from gops.errors import InputError, did_you_mean
from gops.game.contest import Result
from gops.game.seeds import derive_seeds
from gops.records.reader import PARSE_ERRORS, Contest, DamagedContestError, Record, damaged_header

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
        if not self._single_contest:
            for number, contest in self._matching():
                yield from self._replayed(number, contest)
        elif self._filter.matches(result := self._record.contest(self._single_contest)):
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
        count = 0
        heap: list[tuple[int, NumberedResult]] = []
        for number, contest in self._matching():
            count += 1
            priority = derive_seeds(0, b"sample", number)[0]
            if len(heap) < size or priority > heap[0][0]:
                for found in self._replayed(number, contest):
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

    def _matching(self) -> Iterator[tuple[int, Contest]]:
        for number, line in self._record.lines():
            with self._noting_damage():
                if self._filter.matches(contest := self._record.decode(number, line)):
                    yield number, contest

    def _replayed(self, number: int, contest: Contest) -> Iterator[NumberedResult]:
        with self._noting_damage():
            yield number, self._record.replay(number, contest)

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except DamagedContestError as error:
            self.damaged += 1
            self._on_damage(str(error))
