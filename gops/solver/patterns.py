"""Numbers the positions of a *level*: all positions with a given number of cards in each hand.

The ranks in the two hands matter only through their order. Going upward, each rank that is still
held is mine, yours or shared. That sequence is the *pattern* of the hands. For example, the hands
(2, 9) and (5, 9) have the pattern "mine, yours, shared", whose *length* is 3.

A table for the win also numbers the leads that a position can have.
The prizes left and the pot determine how many points have been played, and the lead cannot be
larger than that. A position's *line* is an array with one *slot* for each lead. The first slot is
for the opponent having all the played points, and the last slot is for me having them all. With
ties carried, every played point belongs to a player, so the leads go up in steps of 2.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from math import comb

from gops.game.rules import CARDS_IN, KING, CardSet, Rules, Ties, full_suit


class ImpossiblePositionError(ValueError):
    """No game with this deck reaches the position, so the table does not store it."""


def _number_sets() -> list[int]:
    seen = [0] * (KING + 1)
    numbers = []
    for cards in range(0, 2 << KING, 2):
        size = cards.bit_count()
        numbers += [seen[size]] * 2
        seen[size] += 1
    return numbers


SET_NUMBER = _number_sets()
"""Each CardSet's index among the sets of its size. The index is the same in every deck."""

SPLITS = tuple(comb(2 * n - 1, n) if n else 1 for n in range(KING // 2 + 1))
"""Item n counts the ways to divide 2n unshared ranks equally, if I get the highest."""
SLOTS_PER_POINT: dict[Ties, int] = {"carry": 1, "discard": 2}
"""The distance in slots between my taking a point and your taking it."""


@cache
def sets_of(size: int, cards: int) -> list[CardSet]:
    """List the sets of `size` cards from a deck, in the order of SET_NUMBER."""
    return [subset for subset in range(0, 2 << cards, 2) if subset.bit_count() == size]


def locate(mine: CardSet, yours: CardSet, set_number: Sequence[int]) -> tuple[int, int, int]:
    """Return a pattern's length, its number among those of that length, and a sign.

    Swapping the players negates the value, so only patterns in which I hold the highest unshared
    card are numbered. Any other pattern gets the number of the swapped one, and the sign -1.
    SET_NUMBER is passed in so that Numba can compile this too.
    """
    sign = 1
    if mine < yours:
        mine, yours, sign = yours, mine, -1
    length = unshared = shared_places = your_places = 0
    held = mine | yours
    while held:
        card = held & -held
        held ^= card
        length += 1
        if card & mine & yours:
            shared_places |= 1 << length
        else:
            unshared += 1
            if card & yours:
                your_places |= 1 << unshared
    return length, set_number[shared_places] * SPLITS[unshared // 2] + set_number[your_places], sign


def distinct_bids(mine: CardSet, yours: CardSet) -> CardSet:
    """Return one card, the lowest, from each group of my equivalent cards.

    Two of my cards are equivalent if you hold neither of them, and no card between them.
    """
    kept = 0
    in_run = False
    held = mine | yours
    while held:
        card = held & -held
        held ^= card
        if card & mine and (card & yours or not in_run):
            kept |= card
        in_run = not card & yours
    return kept


def canonical_hands(mine: CardSet, yours: CardSet) -> tuple[CardSet, CardSet]:
    """Renumber the held ranks from 1, so that all hands with one pattern become equal."""
    new_mine = new_yours = 0
    for place, card in enumerate(CARDS_IN[mine | yours], 1):
        new_mine |= (mine >> card & 1) << place
        new_yours |= (yours >> card & 1) << place
    return new_mine, new_yours


@cache
def possible_pots(spent: CardSet, max_ties: int) -> int:
    """Return a bit mask of the sums of at most `max_ties` of the spent prizes, zero included."""
    if not spent or not max_ties:
        return 1
    top = spent.bit_length() - 1
    rest = spent ^ 1 << top
    return possible_pots(rest, max_ties) | possible_pots(rest, max_ties - 1) << top


class Row:
    """The order of one pattern's values: first each prize set with no pot, then all the pots."""

    def __init__(self, cards: int, size: int, max_ties: int) -> None:
        self.prize_sets = sets_of(size, cards)
        suit = full_suit(cards)
        self._pots = [possible_pots(suit ^ prizes, max_ties) - 1 for prizes in self.prize_sets]
        self._starts = list(accumulate(map(int.bit_count, self._pots), initial=len(self._pots)))
        self.width = self._starts[-1]

    def place(self, prizes: CardSet, pot: int) -> int:
        number = SET_NUMBER[prizes]
        if not pot:
            return number
        pots = self._pots[number]
        if not pots >> pot & 1:
            raise ImpossiblePositionError(
                f"no game has a pot of {pot} with {CARDS_IN[prizes]} face down"
            )
        return self._starts[number] + (pots & (1 << pot) - 1).bit_count()

    def entries(self) -> list[tuple[CardSet, int]]:
        """List the (prizes, pot) of each place."""
        return [(prizes, 0) for prizes in self.prize_sets] + [
            (prizes, pot)
            for prizes, pots in zip(self.prize_sets, self._pots, strict=True)
            for pot in range(pots.bit_length())
            if pots >> pot & 1
        ]


row_of = cache(Row)


class Level:
    """The order of all values with `size` cards in each hand: by length, pattern, then Row."""

    def __init__(self, rules: Rules, size: int) -> None:
        self.rules = rules
        self.size = size
        self.lengths = range(size, min(2 * size, rules.cards) + 1)

    def pattern_count(self, length: int) -> int:
        unshared_each = length - self.size
        return comb(length, 2 * unshared_each) * SPLITS[unshared_each]

    def hands(self, length: int) -> list[tuple[CardSet, CardSet]]:
        """List a pair of hands for each pattern of this length, in the order of `locate`."""
        unshared_each = length - self.size
        pairs = []
        for shared in sets_of(self.size - unshared_each, length):
            unshared = full_suit(length) ^ shared
            ranks = CARDS_IN[unshared]
            for places in sets_of(unshared_each, max(2 * unshared_each - 1, 0)):
                yours = sum(1 << ranks[place - 1] for place in CARDS_IN[places])
                pairs.append((shared | unshared ^ yours, shared | yours))
        return pairs

    def max_ties(self, length: int) -> int:
        """Return how many prizes the pot can hold. Each tie removes one rank from both hands."""
        return self.rules.cards - length if self.rules.ties == "carry" else 0

    def row(self, length: int) -> Row:
        return row_of(self.rules.cards, self.size, self.max_ties(length))

    @cached_property
    def starts(self) -> list[int]:
        """Where the patterns of each length start; the last item is the count of all values."""
        return self._running_totals(lambda n: self.pattern_count(n) * self.row(n).width)

    @cached_property
    def first_patterns(self) -> list[int]:
        """Count the patterns shorter than each length; the last item is the count of all."""
        return self._running_totals(self.pattern_count)

    def _running_totals(self, count: Callable[[int], int]) -> list[int]:
        return [0] * self.size + list(accumulate(map(count, self.lengths), initial=0))

    @property
    def value_count(self) -> int:
        return self.starts[-1]

    def place(self, mine: CardSet, yours: CardSet, prizes: CardSet, pot: int) -> tuple[int, int]:
        """Return the index of a position's value, and the sign to multiply it by."""
        length, number, sign = locate(mine, yours, SET_NUMBER)
        row = self.row(length)
        return self.starts[length] + number * row.width + row.place(prizes, pot), sign


def points_played(rules: Rules, prizes: CardSet, pot: int) -> int:
    return sum(CARDS_IN[full_suit(rules.cards) ^ prizes]) - pot


def last_slot(rules: Rules, prizes: CardSet, pot: int) -> int:
    return SLOTS_PER_POINT[rules.ties] * points_played(rules, prizes, pot)


@lru_cache(maxsize=4096)
def possible_slots(spent: CardSet, max_ties: int, ties: Ties) -> dict[int, int]:
    """For each pot, return a bit mask of the slots that some division of `spent` reaches."""
    if not spent:
        return {0: 1}
    prize = CARDS_IN[spent][0]
    rest, taken = spent ^ 1 << prize, prize * SLOTS_PER_POINT[ties]
    found = {
        pot: slots | slots << taken for pot, slots in possible_slots(rest, max_ties, ties).items()
    }
    if max_ties:
        for pot, slots in possible_slots(rest, max_ties - 1, ties).items():
            if ties == "carry":
                found[pot + prize] = found.get(pot + prize, 0) | slots
            else:
                found[pot] |= slots << prize
    return found


def slot_of(rules: Rules, held: CardSet, prizes: CardSet, pot: int, lead: int) -> int | None:
    """Return a lead's slot, or None if no game has it. `held` is the ranks in either hand."""
    spent, max_ties = full_suit(rules.cards) ^ prizes, rules.cards - held.bit_count()
    slot, odd = divmod((lead + points_played(rules, prizes, pot)) * SLOTS_PER_POINT[rules.ties], 2)
    if odd or slot < 0 or not possible_slots(spent, max_ties, rules.ties).get(pot, 0) >> slot & 1:
        return None
    return slot
