"""Formats the coach's hints and reviews, and the solver's opening table."""

from collections.abc import Mapping, Sequence
from typing import Any

from gops.display.cards import RANKS
from gops.display.text import WIDTH, Style, counted, fitted, shortened, table, width_of, wrapped
from gops.game.contest import Result
from gops.game.rules import Card, Rules
from gops.solver.coach import Advice, Source, Verdict
from gops.solver.position import Goal
from gops.stats.luck import LuckBreakdown

_SOURCES: dict[Source, str] = {
    "solved": "exact, solved on the spot",
    "table": "exact, from the solution",
    "estimate": "estimated",
    "fixed-order": "estimated, ignoring the fixed order",
}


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
