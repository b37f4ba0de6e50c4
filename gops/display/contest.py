"""What a player reads: the rules, the current turn, the revealed bids, and who has won."""

from collections.abc import Sequence

from gops.display.cards import RANKS, bid_text, card_row, drawn_card, prize_text
from gops.display.text import (
    WIDTH,
    Style,
    counted,
    fitted,
    listed,
    padded,
    short_names,
    table,
    width_of,
    wrapped,
)
from gops.game.contest import Result, Setup
from gops.game.rules import DEFAULT_TARGET, Game, Rules, Turn, leaders
from gops.game.state import State, View

YOU = "You"

_MAX_NAME_WIDTH = 24
_MIN_NAME_WIDTH = 10
_MIN_HEADER_WIDTH = 7
_GAMES_SHOWN = 12


class ContestDisplay:
    """A terminal gets drawn cards, and a pipe gets plain lines. All fits the style's width."""

    def __init__(self, names: Sequence[str], setup: Setup, style: Style) -> None:
        self.style = style
        self._full_names, self._setup = names, setup
        self.names = short_names(names, _MAX_NAME_WIDTH)

    def _fitted(self, text: str) -> str:
        return fitted(text, self.style.width)

    def _name_and_verb(self, seat: int, verb: str) -> str:
        name = self.names[seat]
        return f"{name} {verb}" if name == YOU else f"{name} {verb}s"

    def _heading(self, text: str) -> str:
        style, rule = self.style, "─" if self.style.fancy else "-"
        spare = min(style.width, WIDTH) - 6 - len(text)
        if spare < 1:
            return "\n" + self._fitted(style.paint(text, "bold"))
        head, tail = (style.paint(rule * length, "dim") for length in (2, spare))
        return f"\n{head} {style.paint(text, 'bold')} {tail}"

    def _stake(self, prize: int, pot: int, before: str = "") -> str:
        points = self.style.paint(counted(prize + pot, "point"), "bold")
        face, worth = prize_text(prize, self.style), f" + pot {pot}" if pot else ""
        if not self.style.is_terminal:
            return f"{before}Prize {face}{worth} = {points}"
        top, middle, bottom = drawn_card(face, self.style)
        margin = " " * len(f"{before}Prize ")
        lines = f"{margin}{top}\n{before}Prize {middle}{worth} = {points}\n{margin}{bottom}"
        if before and width_of(lines) > self.style.width:
            return f"{before.strip()}\n{self._stake(prize, pot)}"
        return lines

    def turn(self, view: View, seat: int, from_memory: bool) -> str:
        """Show all that the player in `seat` may know."""
        title = f"Turn {len(view.history) + 1} of {view.rules.cards}"
        if view.target:
            title += f", game {len(view.past_games) + 1}"
            title += f" of a match to {view.target}" if self.style.width >= 60 else ""
        hands = self._hands(view, seat, from_memory)
        return f"{self._heading(title)}\n{hands}\n{self._stake(view.prize, view.pot)}"

    def _hands(self, view: View, seat: int, from_memory: bool) -> str:
        """List everyone's cards and points. This is padded here, as tabulate is slow to import."""
        style, suit, count = self.style, view.rules.suit, len(self.names)
        order = [(other - seat) % count for other in range(count)]
        cards = [card_row(view.prizes_left, suit, style)] + [
            "(hidden)" if from_memory and index else card_row(view.hands[index], suit, style)
            for index in order
        ]
        points = ["", *(str(view.scores[index]) for index in order)]
        totals = ["", *(str(view.scores[index] + view.totals[index]) for index in order)]

        def names(first: str, width: int) -> list[str]:
            short = short_names(self._full_names, min(width, _MAX_NAME_WIDTH))
            short[seat] = style.paint(short[seat], "bold")
            return [first, *short]

        columns = [["Cards", *cards], ["Points", *points]]
        columns += [["Match", *totals]] if view.target else []
        room = style.width - sum(2 + max(map(width_of, column)) for column in columns)
        if room >= len("Prizes to come"):
            return _side_by_side([["", *names("Prizes to come", room)], *columns], "llrr", gap=2)
        room = style.width - max(map(width_of, cards)) - len("  | 91")
        points = [each and f"| {each:>2}" for each in points]
        grid = _side_by_side([names("To come", room), cards, points], "llr", gap=1)
        lines = [padded("Points", width_of(grid), "r"), grid]
        if view.target:
            each = list(map("{} ({})".format, names("", room), totals))
            lines.append(wrapped([f"Match to {view.target}:", *_listed(each[1:])], style.width))
        return "\n".join(lines)

    def reveal(self, game: Game, with_stake: bool) -> str:
        """Show the latest turn's bids, and say who took the stake."""
        style, turn, number = self.style, game.turns[-1], len(game.turns)
        sentences = self._outcome(turn, last=number == self._setup.rules.cards)
        if style.is_terminal:
            text = f"Bids:\n{self._drawn_bids(turn)}\n{wrapped(sentences, style.width)}"
        else:
            bids = [
                style.paint(
                    f"{name} [{bid_text(bid, seat, style)}]",
                    *(["green", "bold"] if seat == turn.winner else []),
                )
                for seat, (name, bid) in enumerate(zip(self.names, turn.bids, strict=True))
            ]
            text = wrapped(["  Bids:", *_listed(bids), *sentences], style.width)
        if with_stake:
            return f"{self._stake(turn.prize, turn.stake - turn.prize, f'Turn {number}. ')}\n{text}"
        return text

    def _drawn_bids(self, turn: Turn) -> str:
        """Draw each bid under its player's name, in as few rows as keep the names readable."""
        style, count = self.style, len(turn.bids)
        needed = max(5, min(max(map(width_of, self.names)), _MIN_NAME_WIDTH))
        rows = -(-count // ((style.width + 2) // (needed + 2)))
        per_row = -(-count // rows)
        room = min((style.width + 2) // per_row - 2, _MAX_NAME_WIDTH)
        names = short_names(self._full_names, room)
        width = max(5, *map(width_of, names))
        columns = [
            [
                padded(name, width, "c"),
                *drawn_card(bid_text(bid, seat, style), style, won=seat == turn.winner),
            ]
            for seat, (name, bid) in enumerate(zip(names, turn.bids, strict=True))
        ]
        return "\n".join(
            _side_by_side(columns[first : first + per_row], "c" * per_row, gap=2)
            for first in range(0, count, per_row)
        )

    def _outcome(self, turn: Turn, last: bool) -> list[str]:
        if turn.winner is not None:
            pot = turn.stake - turn.prize
            takes = f"{self._name_and_verb(turn.winner, 'take')} {turn.stake}"
            takes += f", with the pot of {pot}." if pot else "."
            beaten = sorted(
                {bid for bid in turn.bids if bid > turn.bids[turn.winner]}, reverse=True
            )
            if not beaten:
                return [takes]
            return [f"The {listed([RANKS[bid] + 's' for bid in beaten])} tie and cancel.", takes]
        if self._setup.rules.ties == "discard":
            return ["The top bid is tied, so the prize is discarded."]
        tied = "A tie" if len(turn.bids) == 2 else "Every bid is tied"
        if last:
            return [f"{tied} on the last turn: the pot of {turn.stake} is lost."]
        return [f"{tied}: the pot carries {turn.stake} to the next turn."]

    def decided(self, seat: int, points_left: int) -> str:
        contest = "match" if self._setup.target else "game"
        return self._fitted(
            f"Nobody can catch {self.names[seat]} in this {contest}, with only "
            f"{counted(points_left, 'point')} left."
        )

    def game_table(self, game: Game, only_seat: int | None = None) -> str:
        """List the turns, with a star on each winning bid. `only_seat` hides the others' bids."""
        style, rows = self.style, []
        for number, turn in enumerate(game.turns, 1):
            cells = [str(number), prize_text(turn.prize, style), str(turn.stake)]
            for seat, bid in enumerate(turn.bids):
                rank = RANKS[bid] if only_seat in (None, seat) else "?"
                cells.append(style.paint(f"*{rank}", "green") if seat == turn.winner else rank)
            rows.append(cells)
        rows.append(["", "", "Total", *(style.paint(str(each), "bold") for each in game.scores)])
        headers, key = self._player_headers(len("13  Prize  Stake"))
        text = table(rows, ["#", "Prize", "Stake", *headers], "r")
        if width_of(text) > style.width:
            text = table([row[2:] for row in rows], ["Stake", *headers], "r")
        return key + text

    def score_sheet(self, result: Result) -> str:
        style = self.style
        rows = [
            [str(number + 1), *map(str, result.games[number].scores)]
            for number in range(len(result.games))[-_GAMES_SHOWN:]
        ]
        if len(result.games) > _GAMES_SHOWN:
            rows[0] = ["...", *[""] * len(result.players)]
        totals = [style.paint(str(total), "bold") for total in result.totals]
        headers, key = self._player_headers(len("Total"))
        text = table([*rows, ["Total", *totals]], ["Game", *headers], "r")
        if width_of(text) <= style.width:
            return key + text
        return table(list(zip(self.names, totals, strict=True)), ["Player", "Total"], "lr")

    def _player_headers(self, used: int) -> tuple[list[str], str]:
        """Return the names as headers. If there is no room, return numbers and a key to them."""
        style, names = self.style, self._full_names
        room = min((style.width - 1 - used) // len(names) - 2, _MAX_NAME_WIDTH)
        if room >= min(_MIN_HEADER_WIDTH, max(map(width_of, names))):
            return short_names(names, room), ""
        key = wrapped(
            [f"({number}) {name}" for number, name in enumerate(self.names, 1)], style.width
        )
        return [f"({number})" for number in range(1, len(names) + 1)], key + "\n"

    def game_over(self, result: Result) -> str:
        game, number = result.games[-1], len(result.games)
        title = f"Game {number}" if self._setup.target else "The game"
        parts = [self._heading(f"{title}, turn by turn (* won)"), self.game_table(game)]
        if self._setup.target:
            if len(game.plain_turns) == self._setup.rules.cards:
                forfeited = result.forfeited_by(number, self._setup.rules.cards)
                parts.append(self._who_won(f"game {number}", game.scores, forfeited))
            parts += [
                self._heading(f"Score sheet, to {self._setup.target}"),
                self.score_sheet(result),
            ]
        return "\n".join(parts) + "\n"

    def _who_won(self, what: str, points: Sequence[int], forfeited: Sequence[int]) -> str:
        seats = leaders(points, forfeited)
        if not seats:
            return self._fitted(f"Nobody wins {what}: everyone forfeited.")
        best, wins = points[seats[0]], f"{self._name_and_verb(seats[0], 'win')} {what}"
        if len(seats) > 1:
            names = listed([self.names[seat] for seat in seats])
            words = f"{names} share {what}, with {counted(best, 'point')} each."
        elif len(points) == 2 and not forfeited:
            words = f"{wins}, {best} to {min(points)}."
        else:
            words = f"{wins} with {counted(best, 'point')}."
        return self.style.paint(self._fitted(words), "bold")

    def verdict(self, result: Result) -> str:
        if not result.complete:
            return self._fitted("It is unfinished. To continue it, use `gops resume`.")
        forfeited = [result.players.index(fault.bot) for fault in result.faults]
        contest = "the match" if self._setup.target else "the game"
        lines = [self._who_won(contest, result.totals, forfeited)]
        if self._setup.target and len(result.winners) > 1 and not forfeited:
            lines.append("Ten games in a row decided nothing.")
        if result.winners:
            lines += [
                f"{self._name_and_verb(seat, 'place')} last, by forfeit." for seat in forfeited
            ]
        return self._fitted("\n".join(lines))


def _listed(items: Sequence[str]) -> list[str]:
    """Put a comma after each item, and a full stop after the last."""
    return [*(f"{item}," for item in items[:-1]), f"{items[-1]}."]


def _side_by_side(columns: Sequence[Sequence[str]], sides: str, gap: int) -> str:
    widths = [max(map(width_of, column)) for column in columns]
    rows = (map(padded, row, widths, sides) for row in zip(*columns, strict=True))
    return "\n".join((" " * gap).join(row).rstrip() for row in rows)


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
    cards = setup.rules.cards
    lines = [
        f"Every player holds {counted(cards, 'card')}: {listed(RANKS[1 : cards + 1])}.",
        "The A is worth 1, the J 11, the Q 12 and the K 13.",
        "Another set of those cards is shuffled. They are the prizes.",
        "",
        "1. One prize is turned up.",
        "2. Everyone bids one card, in secret.",
        "3. The highest bid wins the prize, and scores its points.",
        "4. The bids are gone, win or lose. You can bid each card only once.",
        f"After {counted(cards, 'turn')}, the player with the most points wins.",
        "",
    ]
    if setup.rules.ties == "discard":
        lines.append("If the highest bid is tied, nobody gets the prize.")
        lines.append("The stake is the points that a turn is worth.")
    else:
        lines += [
            "Equal bids cancel, so the highest bid that nobody else made wins.",
            "If three players bid 9, 9 and 2, the 2 wins.",
            "If all the bids cancel, the prize goes into the pot.",
            "The next turn's winner takes the pot too. A pot left at the end is lost.",
            "The stake is the points that a turn is worth: the prize plus the pot.",
        ]
    if setup.target:
        lines.append(f"A match adds up games until one player leads with {setup.target} or more.")
    lines += [
        "",
        "The computer plays at five levels, from Level 1 (easy) to Level 5.",
        "A bot is a program that plays. If it fails to bid, it forfeits: it comes last.",
        "The seed is the number of a shuffle. Add --seed 7 to get the same prizes again.",
        "Type hint, and the coach names a card. With friends, ask them to look away.",
    ]
    return "\n".join(lines)


def lesson_text(style: Style) -> str:
    """Explain the standard game to someone who has never played, with one worked turn."""
    turn = State.new().turn_up(9).play([11, 4])
    display = ContestDisplay([YOU, "Level 1"], Setup(), style)
    lines = [
        style.paint("How to play GOPS", "bold"),
        rules_text(Setup()),
        "",
        style.paint("An example", "bold"),
        "The prize is the 9. You bid your J, and Level 1 bids its 4.",
        display.reveal(Game(turn.history, turn.scores), with_stake=True),
        "You score 9, but your J is gone. Level 1 lost only a 4.",
        "",
        "For an easy first game, type `gops play --level 1`.",
        f"Add --match to play several games, up to {DEFAULT_TARGET} points.",
    ]
    return fitted("\n".join(lines), style.width)
