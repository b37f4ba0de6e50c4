"""GOPS, the Game of Pure Strategy. The names below are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from gops.game.contest import Bot
from gops.game.rules import Game, Rules, Turn
from gops.game.state import State, View

__version__ = "0.2.0"
__all__ = [
    "Absent",
    "Advice",
    "Bot",
    "Fault",
    "FaultRow",
    "Game",
    "Notice",
    "Result",
    "Row",
    "Rules",
    "Standings",
    "State",
    "Turn",
    "View",
    "advise",
    "make_view",
    "play_game",
    "play_match",
    "read_record",
    "run_tournament",
]

if TYPE_CHECKING:
    from gops.api.games import play_game, play_match
    from gops.api.positions import advise, make_view
    from gops.api.tournaments import read_record, run_tournament
    from gops.coach.advice import Advice
    from gops.game.contest import Result
    from gops.game.faults import Fault
    from gops.stats.standings import Absent, FaultRow, Notice, Row, Standings
else:  # every bot imports gops, so what few of them need waits until it is asked for
    _HOMES = {
        "api.games": ("play_game", "play_match"),
        "api.positions": ("advise", "make_view"),
        "api.tournaments": ("read_record", "run_tournament"),
        "game.contest": ("Result",),
        "game.faults": ("Fault",),
        "coach.advice": ("Advice",),
        "stats.standings": ("Absent", "FaultRow", "Notice", "Row", "Standings"),
    }

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"gops.{home}"), name))
        raise AttributeError(f"module 'gops' has no attribute '{name}'")

    def __dir__():
        return [*__all__, "__version__"]
