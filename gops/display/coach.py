"""Formats what the coach says: hints, advice, and the reviews of a contest and of a bot."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gops.coach.advice import Advice, Source, Verdict
from gops.coach.review import BidCosts, LuckBreakdown, Weaknesses, round_for_display
from gops.display.cards import RANKS
from gops.display.commands import advise_command, review_command
from gops.display.contest import YOU, ContestDisplay
from gops.display.text import (
    WIDTH,
    Style,
    counted,
    distinct_names,
    fitted,
    printable,
    shortened,
    table,
    width_of,
    wrapped,
)
from gops.game.contest import Result, Setup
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


_TURNS_SHOWN = 3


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
    better = [card for card in good_bids(verdict.advice) if costs[card] < costs[verdict.bid]]
    better = better or [min(costs, key=lambda card: costs[card])]
    is_too_high = verdict.bid > better[0]
    better = [card for card in better if (verdict.bid > card) == is_too_high][:2]
    if is_too_high:
        return f"Better: {either(better)}, which saves the {RANKS[verdict.bid]} for a later prize."
    return f"Better: {either(better)}. A higher card was more likely to win."


def review_text(verdicts: Sequence[Verdict], names: Sequence[str], style: Style) -> str:
    goal = verdicts[0].advice.goal
    measure, unit = ("chance of winning", "") if goal == "win" else ("points", " points")
    against = "best play" if len(names) == 2 else "the coach's play"
    parts = [
        fitted(f"Review: the {measure} that each bid gave away against {against}.", style.width)
    ]
    for seat, name in enumerate(names):
        own = [verdict for verdict in verdicts if verdict.seat == seat]
        worst = max(own, key=lambda verdict: verdict.cost)
        rows = []
        for verdict in own:
            cost = amount_text(verdict.cost, goal, verdict.advice.exact)
            better = (
                ", ".join(likeliest_bids(verdict.advice.solution.mix)[:3]) if verdict.cost else ""
            )
            mark = (
                style.paint("<- worst", "yellow", "bold") if verdict is worst and worst.cost else ""
            )
            when = f"{verdict.game}.{verdict.turn}" if own[-1].game > 1 else str(verdict.turn)
            rows.append([when, str(verdict.stake), RANKS[verdict.bid], cost, better, mark])
        total = amount_text(sum(verdict.cost for verdict in own), goal)
        title = style.paint(f"{shortened(name, 40)} gave away {total}{unit} in all.", "bold")
        bids = table(rows, ["Turn", "Stake", "Bid", "Gave away", "Better bids", ""], "rrrrl")
        if width_of(bids) > style.width:  # keep only the likeliest better bid
            rows = [[*row[:4], row[4].partition(" ")[0]] for row in rows]
            bids = table(rows, ["Turn", "Stake", "Bid", "Gave away", "Better"], "r")
        parts.append(f"{fitted(title, style.width)}\n{bids}")
    exact = all(verdict.advice.exact for verdict in verdicts)
    note = estimates_note(exact, goal, verdicts[0].advice.source == "fixed-order")
    return "\n\n".join([*parts, fitted(note, style.width)])


def estimates_note(exact: bool, goal: Goal, fixed_order: bool) -> str:
    if fixed_order:
        return "~ marks an estimate. The coach ignores the order that --prizes fixed."
    if exact:
        return "Every figure is exact."
    note = "~ marks an estimate."
    if goal == "points":
        note += " After `gops solve`, all are exact."
    return note


def review_json(verdicts: Sequence[Verdict], names: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "player": name,
            "total": round(sum(verdict.cost for verdict in verdicts if verdict.seat == seat), 4),
            "bids": [
                {
                    "game": verdict.game,
                    "turn": verdict.turn,
                    "bid": verdict.bid,
                    "cost": round(verdict.cost, 4),
                    "exact": verdict.advice.exact,
                    "best": advice_json(verdict.advice)["bids"],
                }
                for verdict in verdicts
                if verdict.seat == seat
            ],
        }
        for seat, name in enumerate(names)
    ]


def luck_text(luck: LuckBreakdown, result: Result, style: Style) -> str:
    seat, goal, total, mistakes, bids, prizes = luck
    ahead, behind = (shortened(result.players[each], 24) for each in (seat, 1 - seat))
    parts = {
        "Mistakes, on balance": mistakes,
        "Luck in the bids": bids,
        "Luck in the prizes": prizes,
        "The margin" if goal == "points" else "The result, less an even chance": total,
    }
    rows = [[part, amount_text(amount, goal, sign="+")] for part, amount in parts.items()]
    title = "Where the result came from"
    lines = [table(rows, [style.paint(title, "bold"), f"For {ahead}"], "lr")]
    if width_of(lines[0]) > style.width:
        lines = [f"{title}, for {ahead}:", table(rows[1:], rows[0], "lr", "plain")]
    lines += [
        "",
        f"Stakes taken by a single card: {ahead} {_wins_by_one_rank(result, seat)}, "
        f"{behind} {_wins_by_one_rank(result, 1 - seat)}.",
        "Luck in the bids can also mean that one player predicted the other's bids.",
    ]
    if result.faults:
        lines.append("A forfeit decided the contest, so this explains only the points.")
    return fitted("\n".join(lines), style.width)


def _wins_by_one_rank(result: Result, seat: int) -> int:
    turns = [turn for game in result.games for turn in game.turns]
    return sum(1 for turn in turns if turn.bids[seat] == turn.bids[1 - seat] + 1)


def luck_json(luck: LuckBreakdown, result: Result) -> dict[str, Any]:
    seat, _, total, mistakes, bids, prizes = luck
    parts = {"total": total, "mistakes": mistakes, "bids": bids, "prizes": prizes}
    return {"player": result.players[seat], **parts}


def weaknesses_text(weaknesses: Weaknesses, setup: Setup, record: Path, style: Style) -> str:
    parts = ["\n".join(wrapped(each.split(" ")) for each in _overview(weaknesses, setup))]
    if weaknesses.overall.cost:
        cards = setup.rules.cards
        stakes = {
            f"{n}+" if n > cards else str(n): costs for n, costs in weaknesses.by_stake.items()
        }
        parts += [
            _table(
                "Turn", {str(turn): costs for turn, costs in weaknesses.by_turn.items()}, weaknesses
            ),
            _table("Stake", stakes, weaknesses),
            _table(
                "Pot",
                {"with" if n else "none": costs for n, costs in weaknesses.by_pot.items()},
                weaknesses,
            ),
            style.paint("Its worst bids", "bold"),
            *(_worst_text(number, verdict, setup, record) for number, verdict in weaknesses.worst),
        ]
    note = estimates_note(weaknesses.exact, weaknesses.goal, fixed_order=bool(setup.prizes))
    return "\n\n".join([*parts, note])


def _overview(weaknesses: Weaknesses, setup: Setup) -> Iterator[str]:
    noun, goal = "match" if setup.target else "game", weaknesses.goal
    scope = counted(weaknesses.contests, noun)
    if weaknesses.reviewed < weaknesses.contests:
        scope = f"a random sample of {weaknesses.reviewed:,} from {scope}"
    yield f"Review of {shortened(weaknesses.bot, 40)}, over {scope}."
    if weaknesses.forfeited:
        yield f"It forfeited {weaknesses.forfeited:,} of them; the bids made for it are left out."
    cost = amount_text(weaknesses.overall.cost / weaknesses.reviewed, goal, weaknesses.exact)
    unit = "points" if goal == "points" else "of its chance of winning"
    yield f"It gave away {cost} {unit} per {noun} against best play{_mostly(weaknesses.overall)}."
    if weaknesses.margin is not None and weaknesses.mistakes is not None:
        margin, mistakes = (
            round_for_display(weaknesses.margin, goal),
            round_for_display(weaknesses.mistakes, goal),
        )
        total, first, rest = (
            amount_text(round_for_display(each, goal), goal, sign="+")
            for each in (margin, mistakes, margin - mistakes)
        )
        measure = f"mean margin was {total}"
        if goal == "win":
            measure = f"share of wins was {0.5 + margin:.0%}, which is {total} on an even chance"
        yield (
            f"Its {measure}. Of that, {first} came from both sides' mistakes, and {rest} came from "
            "luck or from predicted bids."
        )


def _mostly(costs: BidCosts) -> str:
    return f", mostly by bidding {costs.direction}" if costs.direction.startswith("too") else ""


def _table(title: str, costs_by_label: dict[str, BidCosts], weaknesses: Weaknesses) -> str:
    rows = [
        [
            label,
            f"{costs.bids:,}",
            amount_text(costs.cost / costs.bids, weaknesses.goal),
            f"{costs.cost / weaknesses.overall.cost:.0%}",
            costs.direction,
        ]
        for label, costs in costs_by_label.items()
    ]
    return table(rows, [title, "Bids", "Cost per bid", "Share", "Bidding"], "rrrrl")


def _worst_text(number: int, verdict: Verdict, setup: Setup, record: Path) -> str:
    game = f", game {verdict.game}" if setup.target else ""
    cost = amount_text(verdict.cost, verdict.advice.goal, verdict.advice.exact)
    lines = [
        f"Contest {number}{game}, turn {verdict.turn}: {RANKS[verdict.bid]} for a stake of "
        f"{verdict.stake} gave away {cost}.",
        f"Better bids: {', '.join(likeliest_bids(verdict.advice.solution.mix)[:3])}",
        review_command(record, number, verdict.advice.goal),
        advise_command(verdict, setup),
    ]
    return "\n  ".join(map(printable, filter(None, lines)))


def weaknesses_json(weaknesses: Weaknesses, setup: Setup, record: Path) -> dict[str, Any]:
    def rounded(amount: float | None) -> float | None:
        return None if amount is None else round(amount, 4) + 0.0

    def keys(costs: BidCosts) -> dict[str, Any]:
        amounts = {"total": costs.cost, "too_high": costs.too_high, "too_low": costs.too_low}
        return {"bids": costs.bids} | {key: rounded(each) for key, each in amounts.items()}

    return {
        "player": weaknesses.bot,
        "goal": weaknesses.goal,
        "contests": weaknesses.contests,
        "reviewed": weaknesses.reviewed,
        "forfeited": weaknesses.forfeited,
        "exact": weaknesses.exact,
        **keys(weaknesses.overall),
        "mean_margin": rounded(weaknesses.margin),
        "mean_mistakes": rounded(weaknesses.mistakes),
        "by_turn": [{"turn": turn} | keys(costs) for turn, costs in weaknesses.by_turn.items()],
        "by_stake": [
            {"stake": stake} | keys(costs) for stake, costs in weaknesses.by_stake.items()
        ],
        "by_pot": [{"pot": bool(pot)} | keys(costs) for pot, costs in weaknesses.by_pot.items()],
        "worst": [
            {
                "contest": number,
                "game": verdict.game,
                "turn": verdict.turn,
                "stake": verdict.stake,
                "bid": verdict.bid,
                "cost": rounded(verdict.cost),
                "best": advice_json(verdict.advice)["bids"],
                "command": review_command(record, number, weaknesses.goal),
                "advise": advise_command(verdict, setup) or None,
            }
            for number, verdict in weaknesses.worst
        ],
    }
