from gops import Bot, Rules, View
from gops.bots._two_player import sample_bid
from gops.bots.champion import Champion
from gops.solver.margin_model import estimated_margins


class Expert(Bot):
    """Close to perfect for points; never reads your habits."""

    def __init__(self) -> None:
        self._champion = Champion(adapt=False)

    def prepare(self, rules: Rules, seats: int) -> None:
        if seats > 2:
            self._champion.prepare(rules, seats)

    def bid(self, view: View) -> int:
        if len(view.hands) > 2:
            return self._champion.bid(view)
        return sample_bid(view, estimated_margins)
