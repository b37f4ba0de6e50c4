"""Checks that no contest is missing from a tournament's record, and that none is there twice.

Every table plays the deals from the first one on, so the count and the sum of its seeds are enough
to check it. Memory grows with the number of tables, and not with the number of contests.
"""

import json
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain

from gops.errors import InputError
from gops.game.seeds import deal_seeds
from gops.records.disqualification import find_disqualifications
from gops.records.format import LINE_START, TOURNAMENT_RECORD
from gops.records.reader import PARSE_ERRORS, REPAIR_ADVICE, Record, damaged_header


def require_complete(record: Record) -> None:
    """Raise InputError unless each contest that was played is in the record exactly once."""
    if not record.is_tournament:
        return
    played, is_counted = _published_total(record), find_disqualifications(record).is_counted
    counts: Counter[tuple[str, ...]] = Counter()
    sums: Counter[tuple[str, ...]] = Counter()
    for _, line in record.lines():
        with suppress(*PARSE_ERRORS):
            players, seed = _players_and_seed(line)
            counts[players] += 1
            sums[players] += seed
    expected = _sums_of_first_seeds(record, set(counts.values()))
    wrong = [players for players in counts if sums[players] != expected.get(counts[players])]
    found = sum(count for players, count in counts.items() if is_counted(players))
    if wrong:
        problem = f"contests of {' against '.join(map(repr, wrong[0]))} are missing or repeated"
    elif played not in (None, found):
        problem = f"standings.json counts {played:,} contests, and the record has {found:,} of them"
    else:
        return
    raise InputError(f"{record.path} is damaged: {problem}; {REPAIR_ADVICE}")


def _published_total(record: Record) -> int | None:
    """Return how many contests the standings count."""
    if record.path.name != TOURNAMENT_RECORD:
        return None
    try:
        standings = json.loads(record.path.with_name("standings.json").read_bytes())
        played, seed = int(standings["played"]), standings["seed"]
    except (OSError, *PARSE_ERRORS):
        return None
    if seed != record.header.get("seed"):
        raise damaged_header(record.path)
    return played


def _players_and_seed(line: bytes) -> tuple[tuple[str, ...], int]:
    if start := LINE_START.match(line):  # much faster than parsing the whole line
        return _parse_players(start[2]), int(start[1])
    stored = json.loads(line)
    return tuple(stored["players"]), int(stored["seed"])


@lru_cache(maxsize=1024)
def _parse_players(text: bytes) -> tuple[str, ...]:
    return tuple(json.loads(text))


def _sums_of_first_seeds(record: Record, counts: set[int]) -> dict[int, int]:
    try:
        blocks = (range(first, first + 1000) for first in range(0, max(counts, default=0), 1000))
        seeds = chain.from_iterable(deal_seeds(record.header["seed"], block) for block in blocks)
        return {count: total for count, total in enumerate(accumulate(seeds), 1) if count in counts}
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None
