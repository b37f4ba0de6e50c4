"""Explains the game: the greeting, `rules` at the prompt, and `gops rules`."""

from gops.display.cards import RANKS
from gops.display.contest import YOU, ContestDisplay
from gops.display.text import Style, fitted
from gops.game.contest import Setup
from gops.game.rules import DEFAULT_TARGET, Game, Rules
from gops.game.state import State


def greeting_text(rules: Rules, seats: int) -> str:
    ties = "If all bids tie, the prize joins the next one."
    if rules.ties == "discard":
        ties = "If it is tied, nobody gets the prize."
    best = "higher card" if seats == 2 else "highest card"
    if seats > 2 and rules.ties == "carry":
        best += " that nobody else bid"
    return (
        "Each turn a prize card is shown. Pick a card to bid for it.\n"
        f"The {best} wins the prize.\n{ties}\n"
        f"You can bid each card once. Most points wins. Type a card, A to {RANKS[rules.cards]}, "
        "or help."
    )


def rules_text(setup: Setup) -> str:
    lines = [
        f"Each hand, and the prizes, hold one of each card, A (1) to {RANKS[setup.rules.cards]}.",
        "Each turn a prize is turned up, and everyone bids one card in secret.",
    ]
    if setup.rules.ties == "discard":
        lines += ["The highest bid takes the prize. If that bid is tied, nobody gets the prize."]
    else:
        lines += [
            "The highest bid that nobody else made takes the prize and the pot.",
            "So with bids of 9, 9 and 2, the 2 wins.",
            "If every bid is tied, the prize joins the pot. A last pot goes to nobody.",
        ]
    lines.append("Every bid is spent, win or lose. Most points wins the game.")
    if setup.target:
        lines.append(
            f"Games add up until one ends with a sole leader on {setup.target} points or more."
        )
    return "\n".join(lines)


def lesson_text(style: Style) -> str:
    """Explain the standard game to someone who has never played, with one worked turn."""
    turn = State.new().turn_up(9).play([11, 4])
    display = ContestDisplay([YOU, "Robot"], Setup(), style)
    lines = [
        style.paint("How to play GOPS", "bold"),
        "You hold 13 cards: A, 2 to 10, J, Q and K. So does every other player.",
        "The A is worth 1, the J 11, the Q 12 and the K 13.",
        "Another 13 cards are shuffled. They are the prizes.",
        "",
        "1. One prize is turned up.",
        "2. Everyone bids one card, in secret.",
        "3. The highest bid wins the prize, and scores its points.",
        "4. The bids are gone, win or lose. You can bid each card only once.",
        "After 13 turns, the player with the most points wins.",
        "",
        style.paint("An example", "bold"),
        "The prize is the 9. You bid your J, and Robot bids its 4.",
        display.reveal(Game(turn.history, turn.scores), with_stake=True),
        "You score 9, but your J is gone. Robot lost only a 4.",
        "",
        style.paint("Ties", "bold"),
        "Equal bids cancel. With bids of 9, 9 and 2, the 2 wins.",
        "If no bid is left, the prize goes into the pot.",
        "The next turn's winner takes the pot too. A pot left at the end is lost.",
        "",
        "For an easy first game, type `gops play --level 1`.",
        f"Add --match to play several games, up to {DEFAULT_TARGET} points.",
    ]
    return fitted("\n".join(lines), style.width)
