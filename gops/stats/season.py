"""A season's table: each person's rank in each round, ranked by mean win rate."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from gops.stats.people import Person
from gops.stats.standings import Row, without_unused_keys


@dataclass
class SeasonRow:
    name: str
    rank: int
    ranks: list[int | None]
    win_rates: list[float | None]
    mean_win_rate: float
    id: str | None


@dataclass
class Season:
    rounds: list[str]
    standings: list[SeasonRow]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=without_unused_keys)


def compute_season(
    names: list[str], rounds: Sequence[Mapping[int, Row]], people: Mapping[int, Person]
) -> Season:
    """Each round maps a person's number to their row. A round without one counts as 0."""
    table = []
    for number, person in people.items():
        rows = [each.get(number) for each in rounds]
        mean = round(sum(row.win_rate for row in rows if row) / len(rounds), 6)
        ranks = [row.rank if row else None for row in rows]
        rates = [row.win_rate if row else None for row in rows]
        table.append(SeasonRow(person.name, 0, ranks, rates, mean, person.id))
    for row in table:
        row.rank = 1 + sum(other.mean_win_rate > row.mean_win_rate for other in table)
    return Season(names, sorted(table, key=lambda row: (row.rank, row.name)))
