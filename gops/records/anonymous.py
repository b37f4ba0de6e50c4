"""Reads a tournament's record under other names, so that no result can hold a real one."""

from collections.abc import Mapping, Sequence
from typing import Any

from gops.records.reader import Contest, Record, StoredFault, StoredGame

HIDDEN = "(hidden)"


class AnonymousRecord(Record):
    """Seats are sorted by the new names. The real order is that of the class list."""

    def __init__(self, record: Record, names: Mapping[str, str]) -> None:
        super().__init__(record.path)
        self._names, self.header = names, {}

    def decode(self, number: int, line: bytes) -> Contest:
        real, names = super().decode(number, line), self._names

        def reseated(values: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(value for _, value in sorted(zip(players, values, strict=True)))

        try:
            players = [names[name] for name in real.players]
            faults = [
                StoredFault(names[f.bot], f.kind, HIDDEN, f.game, f.turn) for f in real.faults
            ]
            return Contest(
                real.seed,
                reseated(players),
                reseated(real.totals),
                tuple(sorted(names[name] for name in real.winners)),
                sorted(faults, key=lambda each: (each.game, each.turn, each.bot)),
                [StoredGame(g.prizes, reseated(g.bids), reseated(g.scores)) for g in real.games],
                real.complete,
            )
        except (KeyError, ValueError):
            raise self.damaged(number) from None
