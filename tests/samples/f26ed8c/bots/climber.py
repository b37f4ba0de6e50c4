from _ladder import first_from

from gops import Bot


class Climber(Bot):
    def __init__(self, step: int = 0, bonus=None):
        self.step, self.bonus = step, bonus or {}

    def bid(self, view):
        return first_from(view.hand, view.prize + self.step + self.bonus.get(view.prize, 0))
