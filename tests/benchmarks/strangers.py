"""Bots that played no part in tuning `champion`, and must not: they are how it is judged.

Each is an idea that a student might hand in.
"""

from collections import Counter

from gops import Bot


def closest(hand, wanted):
    return min(hand, key=lambda card: (abs(card - wanted), -card))


def budget(view):
    """Spends the share of its hand that the stake is of the points left."""
    return closest(view.hand, sum(view.hand) * view.stake / (view.stake + sum(view.prizes_left)))


def thirds(view):
    """Any low card for a low prize, any middle card for a middle one, any high for a high."""
    band = [card for card in view.hand if (card - 1) * 3 // 13 == (view.prize - 1) * 3 // 13]
    return view.rng.choice(band or view.hand)


def moody(view):
    """Overpays when behind, and saves when ahead."""
    behind = max(view.scores[1:]) - view.scores[0]
    return closest(view.hand, view.stake + max(-2, min(behind / 4 + 1, 4)))


def middleman(view):
    """Leaves the court cards to the others, and spends its best on the sixes to tens."""
    if view.prize > 10:
        return view.hand[0]
    return closest(view.hand, view.prize + 3 if view.prize > 5 else view.prize + 2)


def sniper(view):
    """Takes an above-average stake with the cheapest card that tops the rivals' averages."""
    prizes = [view.stake, *view.prizes_left]
    if view.stake * len(prizes) < sum(prizes):
        return view.rng.choice(view.hand[:2])
    bar = max(sum(hand) / len(hand) for hand in view.hands[1:]) + view.stake / 4
    return next((card for card in view.hand if card > bar), view.hand[-1])


def gauss(view):
    """A tenth over the stake, give or take."""
    return closest(view.hand, view.rng.gauss(1.1 * view.stake, 1.5))


def switcher(view):
    """Changes its markup every four turns."""
    return closest(view.hand, view.prize + (2, -1, 3, 0)[len(view.history) // 4])


class Shuffled(Bot):
    """Keeps to a secret table, made by swapping neighbours in face-value's."""

    table = None

    def bid(self, view):
        suit = view.rules.suit
        self.table = self.table or sorted(suit, key=lambda card: card + view.rng.uniform(-3, 3))
        return self.table[view.prize - 1]


class Hedge(Bot):
    """Favours the markups that would have taken the most so far."""

    def bid(self, view):
        gains = Counter()
        for game in (*view.past_games[-2:], view.history):
            for turn in game:
                for markup in range(-1, 5):
                    if turn.prize + markup > max(turn.bids[1:]):
                        gains[markup] += turn.stake
                    gains[markup] -= 2 * markup
        markups = range(-1, 5)
        (markup,) = view.rng.choices(markups, [1.1 ** gains[each] for each in markups])
        return closest(view.hand, view.prize + markup)


def planner(view):
    """Bids the card that does best if everyone then matches cards to prizes in order, roughly."""
    prizes = sorted([view.stake, *view.prizes_left])
    place = prizes.index(view.stake)
    rest = prizes[:place] + prizes[place + 1 :]
    points = Counter()
    for _ in range(4):
        plans = [sorted(h, key=lambda c: c + view.rng.gauss(0, 2)) for h in view.hands[1:]]
        bars = [max(bids) for bids in zip(*plans, strict=True)]
        now = bars.pop(place)
        for card in view.hand:
            kept = [other for other in view.hand if other != card]
            points[card] += sum(p for p, c, bar in zip(rest, kept, bars, strict=True) if c > bar)
            if card > now:
                points[card] += view.stake
    return max(view.hand, key=points.get)


FIELD = [budget, thirds, moody, middleman, sniper, gauss, switcher, Shuffled, Hedge, planner]
