"""Shows where a bot loses points: the coach's review, summed over many contests."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gops.display.advice import advice_json, amount_text, estimates_note, likeliest_bids
from gops.display.cards import RANKS
from gops.display.commands import advise_command, review_command
from gops.display.text import Style, counted, printable, shortened, table, wrapped
from gops.game.contest import Setup
from gops.solver.coach import Verdict
from gops.stats.luck import round_for_display
from gops.stats.weaknesses import BidCosts, Weaknesses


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
