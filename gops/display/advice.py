"""Formats the coach's hints and advice, and the solver's opening table."""

from collections.abc import Mapping, Sequence
from typing import Any

from gops.coach.advice import Advice, Source
from gops.display.cards import RANKS
from gops.display.text import (
    WIDTH,
    counted,
    table,
    wrapped,
)
from gops.game.rules import Card, Rules
from gops.game.state import View
from gops.solver.position import Goal

_SOURCES: dict[Source, str] = {
    "solved": "exact, solved on the spot",
    "table": "exact, from the solution",
    "estimate": "estimated",
    "fixed-order": "estimated, ignoring the fixed order",
}
_SECOND_CARD_SHARE = 0.5  # a second card is named if it is at least this likely, beside the first

_REASONS = {
    ("small", "low"): "It is a small prize. Keep high cards.",
    ("small", "middle"): "It may beat a low bid, and costs little.",
    ("small", "high"): "You can spare a high card to win this.",
    ("middle", "low"): "Keep your high cards for later.",
    ("middle", "middle"): "A middle prize is worth a middle card.",
    ("middle", "high"): "A high card has a good chance to win.",
    ("big", "low"): "Others may bid high, so save your best.",
    ("big", "middle"): "It may win, and you keep your best card.",
    ("big", "high"): "A big prize is worth a high card.",
}
"""By the size of the stake, and the card's place in the hand. Each fits in 40 columns."""


def likeliest_bids(mix: Mapping[Card, float]) -> list[str]:
    cards = sorted(mix, key=lambda card: -mix[card])
    return [f"{RANKS[card]} ({mix[card]:.0%})" for card in cards if mix[card] >= 0.005]


def amount_text(amount: float, goal: Goal, exact: bool = True, sign: str = "") -> str:
    """Format points, or a chance of winning. A ~ marks an estimate."""
    text = f"{amount:{sign}.2%}" if goal == "win" else f"{amount:{sign}.2f}"
    return text if exact else f"~{text}"


def _mix_text(who: str, mix: Mapping[Card, float], width: int = WIDTH) -> str:
    *others, last = likeliest_bids(mix)
    lead = f"{who} picks at random from" if others else f"{who} bids"
    return wrapped([*lead.split(), *(f"{each}," for each in others), f"{last}."], width)


def table_hint_text(mix: Mapping[Card, float], chance: float, width: int) -> str:
    """Format a hint for three or more players, for whom best play is not known."""
    odds = f"Your chance of winning: about {chance:.0%} (estimated, if everyone plays well)."
    return f"{_mix_text('In your seat, the coach', mix, width)}\n{odds}"


def _value_text(advice: Advice, contest: str = "game") -> str:
    source = _SOURCES[advice.source]
    if advice.goal == "win":
        return f"Chance of winning the {contest}: {advice.value:.1%} ({source})."
    return f"Margin still to come: {round(advice.value, 2) + 0.0:+.2f} points ({source})."


def hint_text(to_win: Advice, for_points: Advice, contest: str, width: int) -> str:
    lines = [_mix_text("Best play", to_win.bids, width), _value_text(to_win, contest)]
    if likeliest_bids(to_win.bids) != likeliest_bids(for_points.bids):
        lines.append(_mix_text("Play for points", for_points.bids, width))
    return "\n".join([*lines, _value_text(for_points)])


def advice_text(advice: Advice) -> str:
    mix = advice.solution.mix
    rows = [
        [RANKS[card], f"{mix[card]:.1%}" if card in mix else "-", amount_text(cost, advice.goal)]
        for card, cost in advice.costs.items()
    ]
    bids = table(rows, ["Bid", "How often", "Gives away"], "r")
    return f"{bids}\n\n{_mix_text('Best play', mix)}\n{_value_text(advice)}"


def advice_json(advice: Advice) -> dict[str, Any]:
    value, mix, costs = advice.solution
    return {
        "value": round(value, 6) + 0.0,
        "exact": advice.exact,
        "bids": {str(card): round(mix.get(card, 0.0), 6) for card in costs},
    }


def opening_text(opening: Mapping[Card, Sequence[float]], rules: Rules, goal: Goal) -> str:
    rows = [
        [RANKS[prize], *(f"{100 * chance:.0f}" if chance >= 0.005 else "." for chance in chances)]
        for prize, chances in opening.items()
    ]
    ties = "carried" if rules.ties == "carry" else "discarded"
    aim = " for the win" if goal == "win" else ""
    return (
        f"The best first bid{aim} with {counted(rules.cards, 'card')}, ties {ties}.\n"
        "Find the prize's row, and bid each card this percentage of the time.\n\n"
        + table(rows, ["Prize", *(RANKS[card] for card in rules.suit)], "r")
    )


def short_hint_text(view: View, advice: Advice) -> str:
    """Name one or two cards, and say why."""
    if len(view.hand) == 1:
        return f"Play the {RANKS[view.hand[0]]}. It is your last card."
    first, *others = good_bids(advice)
    reason = _reason(view, first)
    cards = [first, *(card for card in others if _reason(view, card) == reason)][:2]
    more = "Type `hint all` to see more."
    if len(view.hands) > 2:
        more = "It is an estimate. `hint all` says more."
    return f"Try {either(cards)}.\n{reason}\n{more}"


def good_bids(advice: Advice) -> list[Card]:
    """List the likeliest bids of best play, the likeliest first."""
    mix = advice.solution.mix
    least = _SECOND_CARD_SHARE * max(mix.values())
    return sorted((card for card in mix if mix[card] >= least), key=lambda card: -mix[card])


def either(cards: Sequence[Card]) -> str:
    return " or ".join(f"the {RANKS[card]}" for card in cards)


def _reason(view: View, card: Card) -> str:
    hand, others = view.hand, view.hands[1:]
    if all(card > theirs[-1] for theirs in others):
        return "Nobody has a card that can match it."
    if len(others) == 1 and hand[-1] < others[0][0]:
        return "No card of yours can win this prize."
    place = ("low", "middle", "high")[round(2 * hand.index(card) / (len(hand) - 1))]
    size = ("small", "middle", "big")[min(3 * (view.stake - 1) // view.rules.cards, 2)]
    if place == "high" and view.stake > view.prizes_left[-1]:
        if view.pot:
            return "With the pot, this is the biggest prize."
        return "This is the biggest prize that is left."
    return _REASONS[size, place]
