from functools import cache
from typing import TYPE_CHECKING

from gops import Bot, Rules, State, View
from gops.bots._levels import LEVELS, TOP_LEVEL, easier_mix
from gops.bots._two_player import best_mix
from gops.errors import InputError

if TYPE_CHECKING:  # `_champion` imports NumPy, which must not delay the first prompt
    from gops.bots._champion.adaptive import AdaptivePolicy
    from gops.bots._champion.multiplayer import MultiplayerTurn

VERSION = 2
"""Of the play with three or more seats. Earlier ones stay, for tournaments that began with them."""


class Champion(Bot):
    """Plays to win at any table, and reads your habits."""

    def __init__(self, adapt: bool = True, level: int = TOP_LEVEL, version: int = VERSION) -> None:
        if level not in LEVELS:
            raise InputError(f"level must be from 1 to {TOP_LEVEL}, not {level!r}")
        if version not in range(1, VERSION + 1):
            raise InputError(f"version must be from 1 to {VERSION}, not {version!r}")
        self._adapt, self._level, self._version = adapt, level, version
        self._policy: AdaptivePolicy | None = None

    def prepare(self, rules: Rules, seats: int) -> None:
        self._policy = None
        if self._level >= 4:  # the lower levels need no NumPy
            _warm_up(self._adapt, self._version, rules, seats)

    def bid(self, view: View) -> int:
        mix = self.mix(view)
        return view.rng.choices(list(mix), list(mix.values()))[0]

    def mix(self, view: View) -> dict[int, float]:
        """Return the chance of each bid."""
        if len(view.hand) == 1:
            return {view.hand[0]: 1.0}
        if self._level < TOP_LEVEL:
            return easier_mix(self._level, view, self._level_5_mix)
        return self._level_5_mix(view)

    def _level_5_mix(self, view: View) -> dict[int, float]:
        if self._adapt:
            from gops.bots._champion.adaptive import AdaptivePolicy

            self._policy = self._policy or AdaptivePolicy(self._turn_class())
            return self._policy.mix(view)
        if len(view.hands) == 2:
            return best_mix(view)
        mix = self._turn_class()(view).safe_mixes()[0].tolist()
        return dict(zip(view.hand, mix, strict=True))

    def _turn_class(self) -> "type[MultiplayerTurn]":
        from gops.bots._champion.multiplayer import MultiplayerTurn
        from gops.bots._champion.version1 import Version1Turn

        return Version1Turn if self._version == 1 else MultiplayerTurn


@cache
def _warm_up(adapt: bool, version: int, rules: Rules, seats: int) -> None:
    """Compute one mix, so that loading does not count toward the first bid's time limit."""
    view = State.new(seats, rules.cards, rules.ties).turn_up(1).view(0, seed=0)
    Champion(adapt, version=version).mix(view)
