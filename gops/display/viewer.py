"""Writes the sampled games as the JSON that viewer.js reads."""

import json
from collections.abc import Sequence
from typing import Any

from gops.display.cards import RANKS
from gops.display.text import printable
from gops.game.contest import Setup
from gops.results.game_sample import SampledContest
from gops.stats.standings import Standings


def bot_numbers(standings: Standings) -> dict[str, int]:
    """Number the bots in the order of the standings, then any others in the bracket."""
    names = [row.name for row in standings.standings]
    names += [name for ties in standings.bracket or [] for tie in ties for name in tie.players]
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def viewer_data(standings: Standings, setup: Setup, contests: Sequence[SampledContest]) -> str:
    """Return JSON that is safe inside a <script> element, since it has no `<`."""
    numbers = bot_numbers(standings)
    data = {
        "names": [printable(name) for name in numbers],
        "ranks": RANKS[: setup.rules.cards + 1],
        "target": setup.target,
        "contests": [_contest_data(contest, numbers) for contest in contests],
    }
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _contest_data(contest: SampledContest, numbers: dict[str, int]) -> dict[str, Any]:
    seat_of = contest.players.index
    return {
        "number": contest.number,
        "players": [numbers[name] for name in contest.players],
        "totals": contest.totals,
        "winners": [seat_of(name) for name in contest.winners],
        "faults": [
            {"seat": seat_of(fault.bot), "kind": fault.kind, "game": fault.game, "turn": fault.turn}
            for fault in contest.faults
        ],
        "skipped": contest.games_played - len(contest.games),
        "games": [list(game) for game in contest.games],
    }
