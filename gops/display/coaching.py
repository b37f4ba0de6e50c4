"""The coach in plain words: the short hint, and the short review."""

from collections.abc import Collection, Sequence

from gops.display.cards import RANKS
from gops.display.contest import YOU, ContestDisplay
from gops.display.text import Style, counted, distinct_names, fitted
from gops.game.contest import Result, Setup
from gops.game.rules import Card
from gops.game.state import View
from gops.solver.coach import Advice, Verdict

_TURNS_SHOWN = 3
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


def short_hint_text(view: View, advice: Advice) -> str:
    """Name one or two cards, and say why."""
    if len(view.hand) == 1:
        return f"Play the {RANKS[view.hand[0]]}. It is your last card."
    first, *others = _good_bids(advice)
    reason = _reason(view, first)
    cards = [first, *(card for card in others if _reason(view, card) == reason)][:2]
    more = "Type `hint all` to see more."
    if len(view.hands) > 2:
        more = "It is an estimate. `hint all` says more."
    return f"Try {_either(cards)}.\n{reason}\n{more}"


def _good_bids(advice: Advice) -> list[Card]:
    """List the likeliest bids of best play, the likeliest first."""
    mix = advice.solution.mix
    least = _SECOND_CARD_SHARE * max(mix.values())
    return sorted((card for card in mix if mix[card] >= least), key=lambda card: -mix[card])


def _either(cards: Sequence[Card]) -> str:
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


def short_review_text(
    result: Result, setup: Setup, verdicts: Sequence[Verdict], seats: Collection[int], style: Style
) -> str:
    """Tell of the costliest bids of these seats or, if few cost anything, of the biggest stakes."""
    own = [
        verdict
        for verdict in verdicts
        if verdict.seat in seats
        and verdict.seat not in result.forfeited_by(verdict.game, verdict.turn)
        and len(verdict.advice.solution.costs) > 1
    ]
    by_turn: dict[tuple[int, int], Verdict] = {}
    for verdict in sorted(own, key=lambda each: (-each.cost, -each.stake)):
        by_turn.setdefault((verdict.game, verdict.turn), verdict)
    chosen = list(by_turn.values())[:_TURNS_SHOWN]
    lines = ["It is unfinished. To continue it, use `gops resume`."]
    if result.complete:
        lines = [ContestDisplay(result.players, setup, style).verdict(result)]
    if not chosen:
        return fitted(f"{lines[0]}\nThere is no choice of bid to review.", style.width)
    lines.append(f"The {'turns' if chosen[1:] else 'turn'} that mattered most:")
    for verdict in chosen:
        lines += ["", *_turn_lines(verdict, result, setup, style)]
    lines.append("")
    if chosen[0].advice.source == "fixed-order":
        lines.append("These are estimates: the coach ignores the order that --prizes fixed.")
    elif not all(verdict.advice.exact for verdict in chosen):
        lines.append("These are the coach's estimates.")
    lines.append("Add --full to see every bid.")
    return fitted("\n".join(lines), style.width)


def _turn_lines(verdict: Verdict, result: Result, setup: Setup, style: Style) -> list[str]:
    turn = result.games[verdict.game - 1].turns[verdict.turn - 1]
    names = distinct_names(result.players, 24)
    when = f"Game {verdict.game}, turn" if setup.target else "Turn"
    with_pot = ", with the pot" if turn.stake > turn.prize else ""
    title = f"{when} {verdict.turn} was for {counted(turn.stake, 'point')}{with_pot}."
    story = f"{names[verdict.seat]} bid the {RANKS[verdict.bid]}"
    if turn.winner == verdict.seat:
        story += " and won."
    elif turn.winner is None:
        story += ", and it was a tie."
    else:
        winner = "you" if names[turn.winner] == YOU else names[turn.winner]
        if verdict.bid > turn.bids[turn.winner]:
            story += ", which was tied"
        story += f", and {winner} won with the {RANKS[turn.bids[turn.winner]]}."
    return [
        style.paint(title, "bold"),
        f"  {story}",
        f"  {_judgement(verdict, turn.winner == verdict.seat)}",
    ]


def _judgement(verdict: Verdict, won: bool) -> str:
    if not verdict.cost:
        return "That was a good bid." if won else "That was a fair try. No bid wins every time."
    costs = verdict.advice.solution.costs
    better = [card for card in _good_bids(verdict.advice) if costs[card] < costs[verdict.bid]]
    better = better or [min(costs, key=lambda card: costs[card])]
    is_too_high = verdict.bid > better[0]
    better = [card for card in better if (verdict.bid > card) == is_too_high][:2]
    if is_too_high:
        return f"Better: {_either(better)}, which saves the {RANKS[verdict.bid]} for a later prize."
    return f"Better: {_either(better)}. A higher card was more likely to win."
