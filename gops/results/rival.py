"""Stands in for an opponent, so that a student can repeat a fault without anyone else's bot.

The commands in feedback files name this module, so it must not move.
"""

from gops.game.state import View

LETTERS = " A23456789TJQK"
_contest = -1  # each rival has a process of its own


def bid(view: View, bids: str) -> int:
    """Play recorded bids. There is a `,` between games, and a `/` between contests."""
    global _contest
    _contest += not (view.history or view.past_games)
    games = bids.split("/")[_contest].split(",")[len(view.past_games) :]
    return LETTERS.index(games[0][len(view.history)]) if games else view.hand[0]
