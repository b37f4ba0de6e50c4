"""The game for PettingZoo and Gymnasium. Action `a` bids card `a + 1`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.api.opponents import Opponents
from gops.api.players import AnyBot, listed_players
from gops.display.text import printable, table
from gops.errors import InputError
from gops.game.contest import Setup
from gops.game.rules import KING, MIN_SEATS, Card, Rules, Ties, rotated, whole_number
from gops.game.seeds import MAX_SEED, derive_seeds, fresh_seed
from gops.game.state import State, View

try:
    import gymnasium
    from gymnasium import spaces
    from pettingzoo import ParallelEnv
except ImportError as error:
    raise ImportError(
        'gops.rl needs PettingZoo and Gymnasium: run `pip install -e ".[rl]"` in your clone of gops'
    ) from error

__all__ = ["observe", "parallel_env"]

Reward: TypeAlias = Literal["win", "points"]
Observation: TypeAlias = NDArray[np.float32]
Info: TypeAlias = dict[str, Any]
RenderMode: TypeAlias = Literal["ansi", "human"] | None

_RENDER_MODES = ["ansi", "human"]


def observe(view: View) -> Observation:
    """Return what a learner in this seat is shown."""
    return _observation(view.state, 0)


def _observation(state: State, seat: int) -> Observation:
    piles = [[state.prize] if state.prize else [], state.prizes_left]
    piles += rotated(seat, state.hands)
    cards, all_points = state.rules.cards, sum(state.rules.suit)
    amounts = [state.stake, state.pot, *rotated(seat, state.scores)]
    seen = np.zeros(len(piles) * cards + len(amounts), np.float32)
    seen[[row * cards + card - 1 for row, pile in enumerate(piles) for card in pile]] = 1
    seen[-len(amounts) :] = [amount / all_points for amount in amounts]
    return seen


def _render(mode: RenderMode, state: State, names: Sequence[str]) -> str | None:
    if mode is None:
        gymnasium.logger.warn('to render, make the environment with render_mode="ansi"')
        return None
    last_bids = state.history[-1].bids if state.history else ["-"] * len(names)
    rows = [
        [printable(name), str(score), str(bid), " ".join(map(str, hand))]
        for name, score, bid, hand in zip(names, state.scores, last_bids, state.hands, strict=True)
    ]
    heading = "The game is over." if state.over else "No game is under way."
    if state.prize:
        left = " ".join(map(str, state.prizes_left)) or "none"
        heading = f"Prize {state.prize}, pot {state.pot}. Face down: {left}"
    text = f"{heading}\n{table(rows, ['Seat', 'Score', 'Last bid', 'Hand'], 'lrrl', 'plain')}"
    if mode == "human":
        print(text, end="\n\n")
        return None
    return text


def _show(env: "GopsEnv | GopsParallelEnv") -> None:
    """Both libraries expect the mode `human` to render each position without being asked."""
    if env.render_mode == "human":
        env.render()


class _Dealer:
    """Keeps the deck, and the position with the next prize showing."""

    def __init__(self, seats: int, cards: int, ties: Ties, reward: Reward) -> None:
        if reward not in ("win", "points"):
            raise InputError(f"reward must be 'win' or 'points', not {reward!r}")
        self._setup, self._reward = Setup(Rules(cards, ties)), reward
        self.start = self.state = self._setup.start(seats)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, 1, _observation(self.start, 0).shape, np.float32)

    def deal(self, rng: np.random.Generator) -> Sequence[int]:
        """Start a game, and return a seed for each seat."""
        deck_seed, *seat_seeds = derive_seeds(int(rng.integers(MAX_SEED)))
        self._deck = iter(self._setup.deck(deck_seed, 0))
        self.state = self.start.turn_up(next(self._deck))
        return seat_seeds

    def mask(self, seat: int) -> NDArray[np.int8]:
        hand = self.state.hands[seat]
        return np.array([card in hand for card in self.state.rules.suit], np.int8)

    def card(self, seat: int, action: Any) -> Card:
        """For a spent card, bid the nearest one in hand, and the lower of two that are as near."""
        if self.state.prize is None:
            raise InputError("no game is in progress; call reset first")
        number, cards = whole_number(action), self.state.rules.cards
        if number is None or not 0 <= number < cards:
            raise InputError(f"an action must be from 0 to {cards - 1}, not {action!r}")
        return min(self.state.hands[seat], key=lambda card: abs(card - number - 1))

    def play(self, bids: Sequence[Card]) -> list[float]:
        """Settle the turn, show the next prize, and return each seat's reward."""
        before, after = self.state, self.state.play(bids)
        self.state = after if after.over else after.turn_up(next(self._deck))
        if self._reward == "points":
            return [float(new - old) for new, old in zip(after.scores, before.scores, strict=True)]
        if not after.over:
            return [0.0] * len(bids)
        at_top = 1.0 if len(after.winners) == 1 else 0.0
        return [at_top if seat in after.winners else -1.0 for seat in range(len(bids))]


class GopsParallelEnv(ParallelEnv):  # type: ignore[misc]
    metadata: ClassVar[Info] = {"name": "gops_v0", "render_modes": _RENDER_MODES}

    def __init__(
        self, seats: int, cards: int, ties: Ties, reward: Reward, render_mode: RenderMode = None
    ) -> None:
        if render_mode not in (*_RENDER_MODES, None):
            raise InputError(f"render_mode must be 'ansi', 'human' or None, not {render_mode!r}")
        self.render_mode = render_mode
        self._dealer = dealer = _Dealer(seats, cards, ties, reward)
        self._rng: np.random.Generator | None = None
        """There is none until a seed is given, so that unseeded copies share no deals."""
        self.possible_agents = [f"player_{seat}" for seat in range(seats)]
        self.agents: list[str] = []
        self.action_spaces: dict[str, spaces.Space[Any]] = {}
        self.observation_spaces: dict[str, spaces.Dict] = {}
        for agent in self.possible_agents:
            self.action_spaces[agent] = spaces.Discrete(cards)
            self.observation_spaces[agent] = spaces.Dict(
                observation=dealer.observation_space(),
                action_mask=spaces.Box(0, 1, (cards,), np.int8),
            )

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[Info, Info]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._dealer.deal(self._rng or np.random.default_rng())
        self.agents = list(self.possible_agents)
        _show(self)
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[Info, Info, Info, Info, Info]:
        dealer, agents = self._dealer, self.possible_agents
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise InputError(
                f"there is no action for {', '.join(missing)}; give one for each agent"
            )
        bids = [dealer.card(seat, actions.get(agent)) for seat, agent in enumerate(agents)]
        rewards = dict(zip(agents, dealer.play(bids), strict=True))
        if dealer.state.over:
            self.agents = []
        over, truncated = dict.fromkeys(agents, dealer.state.over), dict.fromkeys(agents, False)
        _show(self)
        return self._observations(), rewards, over, truncated, {agent: {} for agent in agents}

    def render(self) -> str | None:
        return _render(self.render_mode, self._dealer.state, self.possible_agents)

    def _observations(self) -> Info:
        state, mask = self._dealer.state, self._dealer.mask
        return {
            agent: {"observation": _observation(state, seat), "action_mask": mask(seat)}
            for seat, agent in enumerate(self.possible_agents)
        }


def parallel_env(
    seats: int = MIN_SEATS,
    cards: int = KING,
    ties: Ties = "carry",
    reward: Reward = "win",
    render_mode: RenderMode = None,
) -> GopsParallelEnv:
    """Return a PettingZoo environment, with a learner in every seat."""
    return GopsParallelEnv(seats, cards, ties, reward, render_mode)


class GopsEnv(gymnasium.Env[Observation, Any]):
    """One learner, at seat 0. A fault of an opponent is raised, so that none is trained on."""

    metadata = {"render_modes": _RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium declares it)

    def __init__(
        self,
        opponents: Sequence[AnyBot] = ("expert",),
        cards: int = KING,
        ties: Ties = "carry",
        reward: Reward = "win",
        render_mode: RenderMode = None,
    ) -> None:
        # Any other mode is ignored, because Stable-Baselines3 asks for "rgb_array" by default.
        self.render_mode: RenderMode = render_mode if render_mode in _RENDER_MODES else None
        opponents = listed_players(opponents)
        self._dealer = dealer = _Dealer(1 + len(opponents), cards, ties, reward)
        self.observation_space = dealer.observation_space()
        self.action_space = spaces.Discrete(cards)
        self._opponents = Opponents(opponents, dealer.start)
        self._unseeded_rng = self.np_random

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        if seed is None and self.np_random is self._unseeded_rng:
            super().reset(seed=fresh_seed())  # for each game, so that copies share no deals
            self._unseeded_rng = self.np_random
        else:
            super().reset(seed=seed)
        self._opponents.start_game(self._dealer.deal(self.np_random))
        _show(self)
        return _observation(self._dealer.state, 0), {"action_mask": self._dealer.mask(0)}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        dealer = self._dealer
        bids = [dealer.card(0, action), *self._opponents.bids(dealer.state)]
        reward, info = dealer.play(bids)[0], {"action_mask": dealer.mask(0)}
        _show(self)
        return _observation(dealer.state, 0), reward, dealer.state.over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._dealer.mask(0).astype(bool)

    def render(self) -> Any:
        return _render(self.render_mode, self._dealer.state, ["learner", *self._opponents.names])

    def close(self) -> None:
        self._opponents.close()


# The wrappers that `make` would add hide `action_masks`.
gymnasium.register("Gops-v0", "gops.rl:GopsEnv", order_enforce=False, disable_env_checker=True)
