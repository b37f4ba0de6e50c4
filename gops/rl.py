"""The game for PettingZoo and Gymnasium. Action `a` bids card `a + 1`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.api.games import AnyBot, bot_specs, listed_players, seat_bots
from gops.display.text import printable, table
from gops.entrants.specs import ObjectBot
from gops.errors import InputError
from gops.game.contest import BidFunction, Player, Setup
from gops.game.faults import Forfeit
from gops.game.rules import KING, MIN_SEATS, Card, Rules, Ties, rotated, whole_number
from gops.game.seeds import MAX_SEED, derive_seeds, fresh_seed
from gops.game.state import Seat, State, View, view_of_state
from gops.hosting.table import Table

_INSTALL = 'run `pip install -e ".[rl]"` in your clone of gops'

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError(f"gops.rl needs Gymnasium: {_INSTALL}") from error
try:
    from pettingzoo import ParallelEnv
except ImportError:  # it does not install on the newest Python, where the rest still works
    ParallelEnv = object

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
    """A PettingZoo environment, with a learner in every seat."""

    metadata: ClassVar[Info] = {"name": "gops_v0", "render_modes": _RENDER_MODES}

    def __init__(
        self,
        seats: int = MIN_SEATS,
        cards: int = KING,
        ties: Ties = "carry",
        reward: Reward = "win",
        render_mode: RenderMode = None,
    ) -> None:
        if ParallelEnv is object:
            raise ImportError(f"parallel_env needs PettingZoo, so Python 3.14 or older: {_INSTALL}")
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


parallel_env = GopsParallelEnv


class _Opponents:
    """The bots that a learner plays against, from seat 1 on.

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
        self.names = [bot.name for bot in self._bots]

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
        self._opponents = _Opponents(opponents, dealer.start)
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
