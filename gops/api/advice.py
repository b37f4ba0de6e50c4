"""The coach, for any position."""

import threading
import warnings
from functools import cache
from pathlib import Path

from gops.api.positions import can_be_played_out
from gops.coach.advice import Advice, Coach
from gops.errors import InputError
from gops.game.state import State, View
from gops.home import tables_folder
from gops.solver.position import checked_goal

_one_at_a_time = threading.Lock()  # a coach keeps its tables' files open


def advise(position: View | State, goal: str = "points") -> Advice:
    """Return best play for seat 0: for "points", or to "win" the game or a View's match.

    With three or more seats, the advice is always an estimate for the win.
    """
    state = position.state if isinstance(position, View) else position
    if not isinstance(state, State):
        raise InputError(f"advise needs a View or a State, not {position!r}")
    aim = checked_goal(goal)
    if state.prize is None:
        raise InputError(
            "no prize is showing, so there is nothing to bid for; give a position with a prize"
        )
    if not can_be_played_out(state):
        raise InputError(
            "each hand must have one card for the prize that is showing, and one for each prize in "
            "prizes_left"
        )
    if len(state.hands) > 2:
        from gops.coach.multiplayer import advise_table  # it loads NumPy

        return advise_table(position if isinstance(position, View) else state.view(0))
    totals: tuple[int, ...] = (0, 0)
    target = None
    if isinstance(position, View):
        totals, target = position.totals, position.target
    with _one_at_a_time:
        return _coach(tables_folder()).advise_seat(state, 0, aim, totals, target)


@cache
def _coach(tables: Path) -> Coach:
    return Coach(tables, lambda text: warnings.warn(text, RuntimeWarning, stacklevel=4))
