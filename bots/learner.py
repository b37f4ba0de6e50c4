"""A bot with a memory. One instance plays a whole match, so what it learns carries over."""

from collections import Counter

from gops import Bot, View


class Learner(Bot):
    """Learns how far above the prize you bid, and bids a little more."""

    def __init__(self) -> None:
        self.markups: Counter[int] = Counter()

    def bid(self, view: View) -> int:
        # At the start of a later game, the turn just played is the last of the game before.
        turns = view.history or (view.past_games[-1] if view.past_games else ())
        if turns:
            rival_bids = turns[-1].bids[1:]  # index 0 is always this bot
            self.markups[max(rival_bids) - turns[-1].prize] += 1
        markup = self.markups.most_common(1)[0][0] if self.markups else 0
        winners = [card for card in view.hand if card > view.prize + markup]
        return winners[0] if winners else view.hand[0]
