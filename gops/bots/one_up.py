"""The best reply to face-value: lose the king, and win every other prize."""

from gops import View
from gops.bots._cards import nearest


def bid(view: View, by: int = 1) -> int:
    """The prize plus `by`. After the king comes the ace."""
    return nearest(view.hand, (view.prize + by - 1) % view.rules.cards + 1)
