"""Stands in for an opponent, so that a fault can be repeated without that opponent.

Commands in feedback files name this module, so it must not move.
"""

from collections.abc import Iterable

from gops.entrants.specs import ModuleBot
from gops.game.state import View

_LETTERS = " A23456789TJQK"
_contest = -1  # each stand-in has a process of its own


def stand_in(name: str, contests: Iterable[Iterable[Iterable[int]]]) -> ModuleBot:
    """Return a bot that makes these bids, in each game of each contest."""
    games = (("".join(_LETTERS[card] for card in game) for game in each) for each in contests)
    bids = "/".join(map(",".join, games))
    return ModuleBot(name, {"bids": bids}, module=__name__, attribute="bid")


def bid(view: View, bids: str) -> int:
    global _contest
    _contest += not (view.history or view.past_games)
    games = bids.split("/")[_contest].split(",")[len(view.past_games) :]
    return _LETTERS.index(games[0][len(view.history)]) if games else view.hand[0]
