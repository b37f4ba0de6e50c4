from functools import cache
from typing import TYPE_CHECKING

from gops import Bot, Rules, State, View
from gops.bots._levels import LEVELS, TOP_LEVEL, easier_mix
from gops.bots._two_player import best_mix
from gops.errors import InputError

if TYPE_CHECKING:  # `_champion` imports NumPy, which must not delay the first prompt
    from gops.bots._champion.policy import AdaptivePolicy


class Champion(Bot):
    """Plays to win at any table, and reads your habits."""

    def __init__(self, adapt: bool = True, level: int = TOP_LEVEL) -> None:
        if level not in LEVELS:
            raise InputError(f"level must be from 1 to {TOP_LEVEL}, not {level!r}")
        self._adapt, self._level = adapt, level
        self._policy: AdaptivePolicy | None = None

    def prepare(self, rules: Rules, seats: int) -> None:
        self._policy = None
        if self._level >= 4:  # the lower levels need no NumPy
            _warm_up(self._adapt, rules, seats)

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
        if len(view.hands) == 2 and not self._adapt:
            return best_mix(view)
        from gops.bots._champion.policy import AdaptivePolicy, MultiplayerTurn

        if self._adapt:
            self._policy = self._policy or AdaptivePolicy()
            return self._policy.mix(view)
        mix = MultiplayerTurn(view).safe_mixes()[0].tolist()
        return dict(zip(view.hand, mix, strict=True))


@cache
def _warm_up(adapt: bool, rules: Rules, seats: int) -> None:
    """Compute one mix, so that loading does not count toward the first bid's time limit."""
    view = State.new(seats, rules.cards, rules.ties).turn_up(1).view(0, seed=0)
    Champion(adapt).mix(view)
