from functools import cache, partial
from pathlib import Path

from gops import Bot, Rules, View
from gops.bots._two_player import sample_bid
from gops.errors import InputError
from gops.home import tables_folder
from gops.solver.position import Goal, checked_goal
from gops.solver.table import Table, find_table, solve_command
from gops.solver.win_values import break_ties_by_margin


class Perfect(Bot):
    """Best play for two, from the solution of `gops solve`."""

    def __init__(self, goal: str = "points") -> None:
        self._goal = goal

    def prepare(self, rules: Rules, seats: int) -> None:
        goal = checked_goal(self._goal)
        if seats != 2:
            raise InputError(
                f"it plays two-player games only, and this table seats {seats}; "
                "play `champion` instead"
            )
        payoffs = _open_table(tables_folder(), rules, goal).payoffs
        self._payoffs = payoffs if goal == "points" else partial(break_ties_by_margin, payoffs)

    def bid(self, view: View) -> int:
        return sample_bid(view, self._payoffs)


@cache
def _open_table(tables: Path, rules: Rules, goal: Goal) -> Table:
    if table := find_table(tables, rules, goal):
        return table
    alternative = "champion" if goal == "win" else "expert"
    raise InputError(
        f"it needs the solution: run `{solve_command(rules, goal)}` first, "
        f"or play `{alternative}`, which needs none. It plays two-player games only."
    )
