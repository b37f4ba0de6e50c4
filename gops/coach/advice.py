"""The coach: the card that `hint` names, and advice that says whether it is exact."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from math import fsum
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple, TypeAlias

from gops.bots.champion import Champion
from gops.errors import InputError
from gops.game.contest import Result, Setup
from gops.game.rules import KING, Card, PublicState, Rules, Ties, card_set, full_suit
from gops.game.seeds import derive_seeds
from gops.game.state import Seat, State, View, new_view, public_state
from gops.solver.margin_model import estimated_margins
from gops.solver.patterns import ImpossiblePositionError, possible_pots, slot_of
from gops.solver.position import Goal, Position, Solution, exact_margins, position_of, solve_payoffs
from gops.solver.table import Table, TableError, is_solved
from gops.solver.win_values import exact_edges, solve_for_win

Source: TypeAlias = Literal["solved", "table", "estimate", "fixed-order"]
"""The last is for prizes whose order is fixed, since the coach takes them to be shuffled."""

_MAX_SOLVED_CARDS = 6  # a hand of this size or smaller is solved directly, with no table
_MAX_SOLVED_CARDS_FAST = 4
_REPEATS = 8  # each call of `action_values` samples only a few sets of bids
_USUAL_BID = 0.03  # a card that the mix picks this often has no cost
_TOLERANCE: dict[Goal, dict[Source, float]] = {
    "points": {"solved": 0.005, "table": 0.02, "estimate": 0.25, "fixed-order": 0},
    "win": {"solved": 0.00005, "table": 0.001, "estimate": 0.01, "fixed-order": 0},
}
"""A smaller cost may be an error of the source itself, so it is reported as 0."""


class Advice(NamedTuple):
    solution: Solution
    source: Source
    goal: Goal = "points"

    @property
    def value(self) -> float:
        """The margin in points still to come under best play, or the chance of winning."""
        return self.solution.value

    @property
    def bids(self) -> dict[Card, float]:
        """The chance with which best play bids each card in hand."""
        return {card: self.solution.mix.get(card, 0.0) for card in self.solution.costs}

    @property
    def costs(self) -> dict[Card, float]:
        """The expected loss from each card in hand against the opponent's best mix."""
        return {card: self.cost(card) for card in self.solution.costs}

    @property
    def exact(self) -> bool:
        return self.source in ("solved", "table")

    def for_fixed_order(self) -> "Advice":
        return Advice(self.solution._replace(costs=self.costs), "fixed-order", self.goal)

    def cost(self, bid: Card) -> float:
        cost = self.solution.costs[bid]
        return cost if cost >= _TOLERANCE[self.goal][self.source] else 0.0


class Verdict(NamedTuple):
    """The review of one bid. Games and turns count from 1."""

    game: int
    turn: int
    seat: int
    bid: Card
    advice: Advice
    state: State
    is_own: bool
    """False after a forfeit, when its bids are made for it."""
    hint: Card | None
    """What `hint` names on this turn, if the review is to agree with it."""

    @property
    def cost(self) -> float:
        return 0.0 if self.bid == self.hint else self.advice.cost(self.bid)


class Coach:
    def __init__(self, tables: Path, warn: Callable[[str], None]) -> None:
        self._folder, self._warn = tables, warn
        self._tables: dict[tuple[Rules, Goal], Table | None] = {}
        self._fast = False

    def fast(self) -> "Coach":
        """Return a coach that estimates more positions. On a large deck it is about 10x faster."""
        coach = copy(self)
        coach._fast = True
        return coach

    def advise(self, position: Position, cards: int, goal: Goal = "points") -> Advice:
        """Advise on a single game. `cards` is the smallest deck that it may be played with."""
        solve, ties = solve_for_win if goal == "win" else solve_payoffs, position.ties
        fast = self._fast and cards > _MAX_SOLVED_CARDS
        if position.mine.bit_count() <= (_MAX_SOLVED_CARDS_FAST if fast else _MAX_SOLVED_CARDS):
            exact = exact_edges if goal == "win" else exact_margins
            return Advice(solve(position, exact), "solved", goal)
        for rules in [Rules(deck, ties) for deck in range(cards, KING + 1)]:
            try:
                if table := self._table(rules, goal):
                    return Advice(solve(position, table.payoffs), "table", goal)
            except TableError as error:
                self._tables[rules, goal] = None
                self._warn(str(error))
            except ImpossiblePositionError:
                continue  # try a larger deck
        if goal == "points":
            return Advice(solve(position, estimated_margins), "estimate", goal)
        from gops.solver.win_model import estimate_payoffs  # only this case needs NumPy

        return Advice(solve(position, estimate_payoffs), "estimate", goal)

    def advise_view(self, view: View, goal: Goal, with_value: bool = True) -> Advice:
        """Advise at any table. In a match, the goal "win" means the match.

        Without `with_value`, a larger table's `value` is rougher, which saves time.
        """
        if len(view.hands) > 2:
            return Advice(_solve_larger_table(view, with_value), "estimate", "win")
        if goal == "points" or view.target is None:
            return self.advise(position_of(view.state), view.rules.cards, goal)
        from gops.solver.win_model import estimated_turn  # only this case needs NumPy

        turn = estimated_turn(view.state, 0, view.totals, view.target)
        return Advice(solve_for_win(*turn), "estimate", goal)

    def _table(self, rules: Rules, goal: Goal) -> Table | None:
        if (rules, goal) not in self._tables and is_solved(self._folder, rules, goal):
            self._tables[rules, goal] = Table(self._folder, rules, goal)
        return self._tables.get((rules, goal))


def _solve_larger_table(view: View, with_value: bool) -> Solution:
    """A card's cost is how much less often it wins than `champion`'s mix, by its networks."""
    from gops.bots._champion.policy import MultiplayerTurn  # it loads NumPy

    turn, mix = MultiplayerTurn(view), Champion(adapt=False).mix(view)
    if turn.is_decided or len(view.hand) == 1:
        return Solution(turn.win_probability(), mix, dict.fromkeys(view.hand, 0.0))
    theirs, rng = turn.safe_mixes()[1:], Random(0)
    samples = [turn.action_values(theirs, rng).tolist() for _ in range(_REPEATS)]
    values = {card: fsum(each) / _REPEATS for card, *each in zip(view.hand, *samples, strict=True)}
    value = fsum(mix[card] * values[card] for card in view.hand)
    costs = {
        card: max(value - values[card], 0.0) if mix[card] < _USUAL_BID else 0.0
        for card in view.hand
    }
    return Solution(turn.win_probability() if with_value else value, mix, costs)


def checked_position(
    hand: Sequence[Card],
    opponent: Sequence[Card],
    prize: Card,
    prizes_left: Sequence[Card],
    pot: int,
    ties: Ties,
) -> tuple[Position, int]:
    """Return a position and the smallest deck that has it, or raise if no game reaches it."""
    problems = []
    card_lists = {
        "your hand": hand,
        "the opponent's hand": opponent,
        "the prizes": [prize, *prizes_left],
    }
    for name, listed in card_lists.items():
        twice = sorted({card for card in listed if listed.count(card) > 1})
        problems += [f"the {card} is in {name} twice; list each card only once" for card in twice]
    if not hand:
        problems.append("your hand is empty; give at least one card")
    elif len(hand) != len(opponent):
        problems.append(
            f"the hands must be the same size, not {len(hand)} and {len(opponent)} cards"
        )
    elif len(prizes_left) != len(hand) - 1:
        problems.append(
            f"the number of prizes left must be {len(hand) - 1}, not {len(prizes_left)}; give one "
            "fewer than the cards in a hand"
        )
    if pot < 0:
        problems.append("the pot cannot be negative")
    elif pot and ties == "discard":
        problems.append("there is never a pot when ties are discarded; leave out the pot")
    if problems:
        raise InputError(*problems)

    mine, yours, prizes = map(card_set, card_lists.values())
    for cards in range((mine | yours | prizes).bit_length() - 1, KING + 1):
        max_ties = cards - (mine | yours).bit_count()
        if possible_pots(full_suit(cards) ^ prizes, max_ties) >> pot & 1:
            return Position(mine, yours, prizes ^ 1 << prize, prize + pot, ties), cards
    if not max_ties:
        raise InputError(
            "a pot needs a tie, but there is no card that both players have already bid; check the "
            "hands, or leave out the pot"
        )
    raise InputError(
        f"a pot of {pot} is impossible: it must be the sum of the tied prizes, and with these "
        f"hands at most {max_ties} can have been tied; check the pot, the hands and the prizes"
    )


def possible_leads(position: Position, pot: int, smallest_deck: int) -> list[int]:
    """List the leads that are possible in a position. Its stake includes `pot`."""
    held, prizes = position.mine | position.yours, position.prizes_left | 1 << position.stake - pot
    decks = [Rules(cards, position.ties) for cards in range(smallest_deck, KING + 1)]
    most = sum(decks[-1].suit)
    return [
        lead
        for lead in range(-most, most + 1)
        if any(slot_of(deck, held, prizes, pot, lead) is not None for deck in decks)
    ]


class Hint(NamedTuple):
    card: Card
    mix: dict[Card, float]


def positions(result: Result, setup: Setup) -> Iterator[tuple[State, PublicState]]:
    """Yield the position before each turn's bids, and what every seat was shown of it."""
    for played, game in enumerate(result.games):
        state = setup.start(len(result.players))
        for number, (prize, _, bids, _) in enumerate(game.plain_turns):
            state = state.turn_up(prize)
            yield state, (prize, state.pot, game.plain_turns[:number], result.games[:played])
            state = state.play(bids)


class Hints:
    """Shows `champion` each turn of one seat, once and in order, whenever it is asked.

    So a turn's hint is the same at the prompt, after `gops resume` and in a review. It is a draw
    from the mix, as the likeliest card is easy to beat.
    """

    def __init__(self, contest: Result, setup: Setup, seat: int) -> None:
        seats, seed = len(contest.players), derive_seeds(contest.seed, b"hints")[seat]
        self._setup, self._seat = setup, Seat(seat, setup.start(seats), setup.target, seed)
        self._champion = Champion()
        self._champion.prepare(setup.rules, seats)
        self._given: list[Hint] = []

    def up_to(self, so_far: Result, now: View | None = None) -> list[Hint]:
        """Return the hint for each turn that was played, and for the one that is `now` showing."""
        seat = self._seat
        turns = [(shown, at.hands[seat.index]) for at, shown in positions(so_far, self._setup)]
        turns += [(public_state(now), now.hand)] if now else []
        for shown, hand in turns[len(self._given) :]:
            view = new_view(shown, hand, seat)
            mix = self._champion.mix(view)
            self._given.append(Hint(view.rng.choices(list(mix), list(mix.values()))[0], mix))
        return self._given
