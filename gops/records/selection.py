"""Filters a record's contests by who played and who lost, reading one line at a time."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from heapq import nlargest
from typing import Any, NamedTuple, TypeAlias

from gops.errors import InputError, did_you_mean
from gops.game.contest import Result
from gops.game.rules import Item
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
        self._matched = self.damaged = 0

    def __iter__(self) -> Iterator[NumberedResult]:
        if not self._single_contest:
            yield from self._sound(self._matching(), self._record.replay)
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
