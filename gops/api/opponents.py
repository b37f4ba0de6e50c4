"""The bots that a learner plays against, in a form that can be copied in the middle of a game."""

import os
from collections.abc import Sequence
from typing import Any

from gops.api.players import AnyBot, bot_specs, seat_bots
from gops.entrants.specs import ObjectBot
from gops.errors import InputError
from gops.game.contest import BidFunction, Player
from gops.game.faults import Forfeit
from gops.game.rules import Card
from gops.game.state import Seat, State, view_of_state
from gops.hosting.table import Table


class Opponents:
    """They sit from seat 1 on.

    A loaded file or a running program cannot be copied. So a copy loads its own when it first needs
    them, and shows them the game so far. An opponent that was given as an object is simply copied.
    """

    def __init__(self, players: Sequence[AnyBot], start: State) -> None:
        self._bots, self._start = bot_specs(players), start
        self._seeds: Sequence[int] = ()
        self._playing: dict[int, tuple[Seat, BidFunction]] = {}
        """By seat, the bots that have begun this game."""
        self._table: Table | None = None
        self._pid = os.getpid()
        proxies = self._seated().proxies  # a copy must run the same code, even after an edit
        self._bots = [proxies[b.name].bot if b.name in proxies else b for b in self._bots]

    @property
    def names(self) -> list[str]:
        return [bot.name for bot in self._bots]

    def start_game(self, seeds: Sequence[int]) -> None:
        """`seeds` has one for every seat."""
        self._seeds, self._playing = seeds, {}
        for index, player in enumerate(self._seated().players, 1):
            self._join(index, player, self._start)

    def bids(self, state: State) -> list[Card]:
        bids = []
        for index, player in enumerate(self._seated().players, 1):
            try:
                seat, get_bid = self._playing.get(index) or self._join(index, player, state)
                view = view_of_state(state, seat)
                bids.append(player.source_map.legal_card(get_bid(view), view.hand))
            except Forfeit as forfeit:
                raise InputError(f"{player.name}: {forfeit.message}") from None
        return bids

    def _join(self, index: int, player: Player, now: State) -> tuple[Seat, BidFunction]:
        """Start a bot, and ask it for each past bid, so that its memory and chance catch up."""
        seat, state = Seat(index, self._start, None, self._seeds[index]), self._start
        get_bid = player.start(seat)
        for turn in now.history:
            state = state.turn_up(turn.prize)
            get_bid(view_of_state(state, seat))
            state = state.play(turn.bids)
        self._playing[index] = seat, get_bid
        return seat, get_bid

    def _seated(self) -> Table:
        if self._pid != os.getpid():
            self.close()
        self._table = self._table or seat_bots(self._bots, self._start)
        return self._table

    def _objects_playing(self) -> dict[int, tuple[Seat, BidFunction]]:
        return {
            index: playing
            for index, playing in self._playing.items()
            if isinstance(self._bots[index - 1], ObjectBot)
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_table": None, "_playing": self._objects_playing()}

    def close(self) -> None:
        if self._table and self._pid == os.getpid():  # a fork must leave its parent's bots alone
            self._table.close()
        self._table, self._playing, self._pid = None, self._objects_playing(), os.getpid()
