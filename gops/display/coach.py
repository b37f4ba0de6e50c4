"""Formats what the coach says: hints, advice, and the reviews of a contest and of a bot."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gops.coach.advice import Advice, Hint, Source, Verdict
from gops.coach.review import BidCosts, LuckBreakdown, Weaknesses, round_for_display
from gops.display.cards import RANKS
from gops.display.commands import advise_command, review_command
from gops.display.contest import YOU, ContestDisplay
from gops.display.text import (
    WIDTH,
    Style,
    counted,
    fitted,
    printable,
    short_names,
    shortened,
    table,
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
_TURNS_SHOWN = 3


def _amount(amount: float, goal: Goal, exact: bool = True, sign: str = "") -> str:
    """Format points, or a chance of winning. A ~ marks an estimate."""
    text = f"{amount:{sign}.2%}" if goal == "win" else f"{amount:{sign}.2f}"
    return text if exact else f"~{text}"


def odds_text(
    advice: Advice, hint: Hint | None = None, contest: str = "game", width: int = WIDTH
) -> str:
    """Say how often best play, or the hint, picks each card, and what the position is worth."""
    mix, source = hint.mix if hint else advice.solution.mix, _SOURCES[advice.source]
    cards = [card for card in mix if mix[card] >= 0.005 or (hint and card == hint.card)]
    cards.sort(key=lambda card: -mix[card])
    *others, last = (f"{RANKS[card]} ({max(mix[card], 0.01):.0%})" for card in cards)
    who = "The coach" if hint else "Best play"
    lead = f"{who} picks at random from" if others else f"{who} bids"
    bids = wrapped([*lead.split(), *(f"{each}," for each in others), f"{last}."], width)
    if advice.goal == "win":
        return f"{bids}\nChance of winning the {contest}: {advice.value:.1%} ({source})."
    return f"{bids}\nMargin still to come: {round(advice.value, 2) + 0.0:+.2f} points ({source})."


def advice_text(advice: Advice) -> str:
    mix = advice.solution.mix
    rows = [
        [RANKS[card], f"{mix[card]:.1%}" if card in mix else "-", _amount(cost, advice.goal)]
        for card, cost in advice.costs.items()
    ]
    return f"{table(rows, ['Bid', 'How often', 'Gives away'], 'r')}\n\n{odds_text(advice)}"


def advice_json(advice: Advice) -> dict[str, Any]:
    bids = {str(card): round(chance, 6) for card, chance in advice.bids.items()}
    return {"value": round(advice.value, 6) + 0.0, "exact": advice.exact, "bids": bids}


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


def hint_text(view: View, card: Card, from_memory: bool) -> str:
    if len(view.hand) == 1:
        return f"Play the {RANKS[card]}. It is your last card."
    return f"Try the {RANKS[card]}.\n{reason(view, card, from_memory=from_memory)}".strip()


def reason(view: View, card: Card, instead_of: Card = 0, from_memory: bool = False) -> str:
    """Say something true for this card, in 40 columns, or nothing. Hints and reviews both use it.

    With `from_memory`, it tells nothing of the others' cards.
    """
    hand, stake, third = view.hand, view.stake, view.rules.cards / 3
    others, biggest_left = () if from_memory else view.hands[1:], max(view.prizes_left)
    if others and all(card > theirs[-1] for theirs in others):
        return "Nobody has a card that can match it."
    if len(others) == 1 and hand[-1] <= others[0][0]:
        return "No card of yours can win this prize."
    may_win = bool(others) and all(card > theirs[0] for theirs in others)
    is_low, saved = 2 * hand.index(card) < len(hand) - 1, instead_of or hand[-1]
    is_biggest = stake > biggest_left and not is_low
    to_win = {
        "With the pot, this is the biggest prize.": is_biggest and view.pot > 0,
        "This is the biggest prize that is left.": is_biggest,
        "A big prize is worth a high card.": min(stake, card) > 2 * third,
        "It may win, and you keep your best card.": may_win and card < hand[-1],
        "It is your highest card, and it may win.": may_win,
    }
    to_save = {
        "It is a small prize, so spend little.": max(stake, card) <= third and stake < biggest_left,
        f"Save your {RANKS[saved]} for a bigger prize.": card < saved and stake < biggest_left,
        "It costs only your lowest card.": card == hand[0],
        f"It leaves you the {RANKS[saved]} for later.": card < saved,
    }
    reasons = to_save | to_win if is_low else to_win | to_save
    if instead_of:
        reasons = to_save if card < instead_of else to_win
    return next((text for text, is_true in reasons.items() if is_true), "")


def _better_bid(verdict: Verdict) -> Card:
    """Choose the hint if it costs less than the bid, or else the likeliest card that does."""
    _, mix, costs = verdict.advice.solution
    better = [card for card in costs if costs[card] < costs[verdict.bid]]
    return max(better, key=lambda card: (card == verdict.hint, mix.get(card, 0), -costs[card]))


def short_review_text(
    result: Result, setup: Setup, verdicts: Sequence[Verdict], style: Style
) -> str:
    """Tell of the costliest bids or, if few cost anything, of the biggest stakes."""
    own = [each for each in verdicts if each.is_own and len(each.advice.solution.costs) > 1]
    by_turn: dict[tuple[int, int], Verdict] = {}
    for verdict in sorted(own, key=lambda each: (-each.cost, -each.state.stake)):
        by_turn.setdefault((verdict.game, verdict.turn), verdict)
    chosen = list(by_turn.values())[:_TURNS_SHOWN]
    ending = ContestDisplay(result.players, setup, style).verdict(result)
    if not chosen:
        return fitted(f"{ending}\nThere is no choice of bid to review.", style.width)
    note = _note(all(each.advice.exact for each in chosen), chosen[0].advice.goal, setup)
    parts = [
        f"{ending}\nThe {'turns' if chosen[1:] else 'turn'} that mattered most:",
        *(_turn_text(verdict, result, setup, style) for verdict in chosen),
        f"{note}\nAdd --full to see every bid.",
    ]
    return fitted("\n\n".join(parts), style.width)


def _turn_text(verdict: Verdict, result: Result, setup: Setup, style: Style) -> str:
    turn = result.games[verdict.game - 1].turns[verdict.turn - 1]
    names = short_names(result.players, 24)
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
    judgement = _judgement(verdict, turn.winner == verdict.seat)
    return f"{style.paint(title, 'bold')}\n  {story}\n  {judgement}"


def _judgement(verdict: Verdict, won: bool = False) -> str:
    if verdict.bid == verdict.hint:
        return "The coach would bid the same."
    if not verdict.cost:
        return "That was a good bid." if won else "That was a fair try."
    better, view = _better_bid(verdict), verdict.state.view(verdict.seat)
    return f"Better: the {RANKS[better]}. {reason(view, better, verdict.bid)}".strip()


def review_text(verdicts: Sequence[Verdict], result: Result, setup: Setup, style: Style) -> str:
    goal = verdicts[0].advice.goal
    measure, unit = ("chance of winning", "") if goal == "win" else ("points", " points")
    against = "best play" if len(result.players) == 2 else "the coach's play"
    parts = [f"Review: the {measure} that each bid gave away against {against}."]
    for seat, name in enumerate(result.players):
        own, rows = [verdict for verdict in verdicts if verdict.seat == seat], []
        worst = max(own, key=lambda verdict: verdict.cost)
        for verdict in own:
            when = f"{verdict.game}.{verdict.turn}" if own[-1].game > 1 else str(verdict.turn)
            cost = _amount(verdict.cost, goal, verdict.advice.exact)
            if verdict is worst and worst.cost:
                cost = style.paint(f"!{cost}", "yellow", "bold")
            better = RANKS[_better_bid(verdict)] if verdict.cost else ""
            rows.append([when, str(verdict.state.stake), RANKS[verdict.bid], cost, better])
        total = _amount(sum(verdict.cost for verdict in own), goal)
        title = style.paint(f"{shortened(name, 40)} gave away {total}{unit} in all.", "bold")
        parts.append(
            f"{title}\n{table(rows, ['Turn', 'Stake', 'Bid', 'Gave away', 'Better'], 'r')}"
        )
    parts.append("! marks each player's worst bid, and ~ marks an estimate.")
    parts.append(_note(all(verdict.advice.exact for verdict in verdicts), goal, setup))
    return fitted("\n\n".join(parts), style.width)


def _note(exact: bool, goal: Goal, setup: Setup) -> str:
    if setup.prizes:
        return "These are estimates: the coach ignores the order that --prizes fixed."
    if exact:
        return "The coach's answers are exact."
    remedy = " After `gops solve`, all are exact." if goal == "points" else ""
    return f"The coach used estimates.{remedy}"


def _bid_json(verdict: Verdict, **more: object) -> dict[str, Any]:
    keys = {"game": verdict.game, "turn": verdict.turn, "bid": verdict.bid}
    return (
        keys | {"cost": _rounded(verdict.cost), "best": advice_json(verdict.advice)["bids"]} | more
    )


def _rounded(amount: float | None) -> float | None:
    return None if amount is None else round(amount, 4) + 0.0


def review_json(verdicts: Sequence[Verdict], names: Sequence[str]) -> list[dict[str, Any]]:
    players = []
    for seat, name in enumerate(names):
        own = [verdict for verdict in verdicts if verdict.seat == seat]
        bids = [_bid_json(verdict, exact=verdict.advice.exact) for verdict in own]
        players.append({"player": name, "total": _rounded(sum(v.cost for v in own)), "bids": bids})
    return players


def luck_text(luck: LuckBreakdown, result: Result, style: Style) -> str:
    seat, goal = luck.seat, luck.goal
    ahead, behind = (shortened(result.players[each], 24) for each in (seat, 1 - seat))
    parts = {
        "Mistakes, on balance": luck.mistakes,
        "Luck in the bids": luck.bids,
        "Luck in the prizes": luck.prizes,
        "The margin" if goal == "points" else "Beyond an even chance": luck.total,
    }
    rows = [[part, _amount(amount, goal, sign="+")] for part, amount in parts.items()]
    gaps = [turn.bids[seat] - turn.bids[1 - seat] for game in result.games for turn in game.turns]
    lines = [
        style.paint(f"Where the result came from, for {ahead}", "bold"),
        table(rows[1:], rows[0], "lr", "plain"),
        f"\nStakes taken by a single card: {ahead} {gaps.count(1)}, {behind} {gaps.count(-1)}.",
        "Luck in the bids can also mean that one player predicted the other's bids.",
    ]
    if result.faults:
        lines.append("A forfeit decided the contest, so this explains only the points.")
    return fitted("\n".join(lines), style.width)


def luck_json(luck: LuckBreakdown, result: Result) -> dict[str, Any]:
    parts = {key: getattr(luck, key) for key in ("total", "mistakes", "bids", "prizes")}
    return {"player": result.players[luck.seat], **parts}


def weaknesses_text(weaknesses: Weaknesses, setup: Setup, record: Path, style: Style) -> str:
    parts = [fitted("\n".join(_overview(weaknesses, setup)), WIDTH)]
    if weaknesses.overall.cost:
        cards = setup.rules.cards
        parts += [
            _table("Turn", weaknesses.by_turn, str, weaknesses),
            _table("Stake", weaknesses.by_stake, lambda n: f"{n}{'+' * (n > cards)}", weaknesses),
            _table("Pot", weaknesses.by_pot, lambda n: "with" if n else "none", weaknesses),
            style.paint("Its worst bids", "bold"),
            *(_worst_text(number, verdict, setup, record) for number, verdict in weaknesses.worst),
        ]
    return "\n\n".join([*parts, _note(weaknesses.exact, weaknesses.goal, setup)])


def _overview(weaknesses: Weaknesses, setup: Setup) -> Iterator[str]:
    noun, goal = "match" if setup.target else "game", weaknesses.goal
    scope = counted(weaknesses.contests, noun)
    if weaknesses.reviewed < weaknesses.contests:
        scope = f"a random sample of {weaknesses.reviewed:,} from {scope}"
    yield f"Review of {shortened(weaknesses.bot, 40)}, over {scope}."
    if weaknesses.forfeited:
        yield f"It forfeited {weaknesses.forfeited:,} of them; the bids made for it are left out."
    cost = _amount(weaknesses.overall.cost / weaknesses.reviewed, goal, weaknesses.exact)
    unit = "points" if goal == "points" else "of its chance of winning"
    direction = weaknesses.overall.direction
    mostly = f", mostly by bidding {direction}" if direction.startswith("too") else ""
    yield f"It gave away {cost} {unit} per {noun} against best play{mostly}."
    if weaknesses.margin is not None and weaknesses.mistakes is not None:
        margin = round_for_display(weaknesses.margin, goal)
        mistakes = round_for_display(weaknesses.mistakes, goal)
        total, first, rest = (
            _amount(round_for_display(each, goal), goal, sign="+")
            for each in (margin, mistakes, margin - mistakes)
        )
        measure = f"mean margin was {total}"
        if goal == "win":
            measure = f"share of wins was {0.5 + margin:.0%}, which is {total} on an even chance"
        yield (
            f"Its {measure}. Of that, {first} came from both sides' mistakes, and {rest} came from "
            "luck or from predicted bids."
        )


def _table(
    title: str, groups: Mapping[Any, BidCosts], label: Callable[[int], str], whole: Weaknesses
) -> str:
    rows = []
    for key, costs in groups.items():
        mean, share = _amount(costs.cost / costs.bids, whole.goal), costs.cost / whole.overall.cost
        rows.append([label(key), f"{costs.bids:,}", mean, f"{share:.0%}", costs.direction])
    return table(rows, [title, "Bids", "Cost per bid", "Share", "Bidding"], "rrrrl")


def _worst_text(number: int, verdict: Verdict, setup: Setup, record: Path) -> str:
    game = f", game {verdict.game}" if setup.target else ""
    cost = _amount(verdict.cost, verdict.advice.goal, verdict.advice.exact)
    lines = [
        f"Contest {number}{game}, turn {verdict.turn}: {RANKS[verdict.bid]} for a stake of "
        f"{verdict.state.stake} gave away {cost}.",
        _judgement(verdict),
        review_command(record, number, verdict.advice.goal),
        advise_command(verdict, setup),
    ]
    return "\n  ".join(map(printable, filter(None, lines)))


def weaknesses_json(weaknesses: Weaknesses, setup: Setup, record: Path) -> dict[str, Any]:
    def keys(costs: BidCosts) -> dict[str, Any]:
        amounts = {"total": costs.cost, "too_high": costs.too_high, "too_low": costs.too_low}
        return {"bids": costs.bids} | {key: _rounded(each) for key, each in amounts.items()}

    return {
        "player": weaknesses.bot,
        "goal": weaknesses.goal,
        "contests": weaknesses.contests,
        "reviewed": weaknesses.reviewed,
        "forfeited": weaknesses.forfeited,
        "exact": weaknesses.exact,
        **keys(weaknesses.overall),
        "mean_margin": _rounded(weaknesses.margin),
        "mean_mistakes": _rounded(weaknesses.mistakes),
        "by_turn": [{"turn": turn} | keys(costs) for turn, costs in weaknesses.by_turn.items()],
        "by_stake": [{"stake": at} | keys(costs) for at, costs in weaknesses.by_stake.items()],
        "by_pot": [{"pot": bool(pot)} | keys(costs) for pot, costs in weaknesses.by_pot.items()],
        "worst": [
            _bid_json(verdict, contest=number, stake=verdict.state.stake)
            | {"command": review_command(record, number, weaknesses.goal)}
            | {"advise": advise_command(verdict, setup) or None}
            for number, verdict in weaknesses.worst
        ],
    }
