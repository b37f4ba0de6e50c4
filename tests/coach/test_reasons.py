"""Each reason that a hint or a review gives is checked against the rules."""

import re
from itertools import product
from random import Random

from gops import State
from gops.display.cards import read_card
from gops.display.coach import reason
from gops.game.rules import turn_winner


def wins(view, card):
    """Yield whether the card takes the stake, for each way that the others could bid."""
    return (turn_winner((card, *bids), view.rules.ties) == 0 for bids in product(*view.hands[1:]))


def is_biggest(view):
    return all(view.stake > prize for prize in view.prizes_left)


def is_bigger_left(view):
    return any(prize > view.stake for prize in view.prizes_left)


CLAIMS = {
    "Nobody has a card that can match it.": lambda v, card: all(wins(v, card)),
    "No card of yours can win this prize.": lambda v, _: not any(any(wins(v, c)) for c in v.hand),
    "With the pot, this is the biggest prize.": lambda v, _: v.pot and is_biggest(v),
    "This is the biggest prize that is left.": lambda v, _: is_biggest(v),
    "A big prize is worth a high card.": lambda v, card: 2 * min(v.stake, card) > v.rules.cards,
    "It may win, and you keep your best card.": lambda v, c: any(wins(v, c)) and c < max(v.hand),
    "It is your highest card, and it may win.": lambda v, c: any(wins(v, c)) and c == max(v.hand),
    "It is a small prize, so spend little.": lambda v, card: (
        2 * max(v.stake, card) < v.rules.cards and is_bigger_left(v)
    ),
    "Save your _ for a bigger prize.": lambda v, _: is_bigger_left(v),
    "It costs only your lowest card.": lambda v, card: card == min(v.hand),
    "It leaves you the _ for later.": lambda v, _: len(v.hand) > 1,
    "": lambda *_: True,
}


def random_views(rng, games):
    for _ in range(games):
        seats, ties = rng.choice([2, 2, 3, 4]), rng.choice(["carry", "discard"])
        state = State.new(seats, rng.choice([2, 3, 5, 8, 13]), ties)
        while len(state.prizes_left) > 1:
            state = state.turn_up(rng.choice(state.prizes_left))
            yield state.view(0)
            state = state.play([rng.choice(hand) for hand in state.hands])


def test_every_reason_is_true_and_fits_40_columns():
    rng, given = Random(1), set()
    for view in random_views(rng, 200):
        for card in view.hand:
            for bid in (0, rng.choice([each for each in view.hand if each != card])):
                text = reason(view, card, bid)
                claim = text
                if kept := re.search(r"\b([AJQK]|\d+) for", text):
                    assert card < read_card(kept[1]) and read_card(kept[1]) in view.hand
                    claim = text.replace(kept[0], "_ for")
                assert CLAIMS[claim](view, card) and len(text) <= 40, (view, card, text)
                given.add(claim)
    assert given == set(CLAIMS)


def test_from_memory_a_reason_does_not_depend_on_the_others_cards():
    def position(spent):
        state = State.new(2, 4).turn_up(1).play([1, spent]).turn_up(3)
        return state.view(0)

    assert reason(position(4), 4) != reason(position(2), 4)
    for card in (2, 3, 4):
        assert len({reason(position(spent), card, from_memory=True) for spent in (2, 3, 4)}) == 1
