import pytest

from gops import make_view, play_match
from gops.display.contest import ContestDisplay, lesson_text
from gops.display.text import Style, short_names, width_of
from gops.game.contest import Result, Setup
from gops.game.rules import Game, Rules
from gops.game.state import State

NAMES = {
    "short": list("ABCDEFG"),
    "long": [f"Student {number} with a name that is far too long" for number in range(7)],
    "alike": [f"{'a' * 30}{n // 3}{'b' * 30}{n % 3}{'c' * 30}" for n in range(7)],
    "wide": [f"{'名前' * 12}{number}" for number in range(7)],
}


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("seats", [2, 4, 7])
@pytest.mark.parametrize("width", [40, 47, 60, 80, 120])
def test_everything_fits_the_screen(names, seats, width):
    views, names = [], tuple(NAMES[names][:seats])
    players = [lambda view: views.append(view) or view.hand[-1], *["random"] * (seats - 1)]
    result = play_match(players, target=60, seed=width)._replace(players=names)
    huge = result._replace(totals=(100_000,) * seats)
    for style in (Style(True, True, width), Style(width=width)):
        display, game = ContestDisplay(names, Setup(target=100_000), style), result.games[0]
        shown = [display.turn(view, 0, hide) for view in views[::12] for hide in (False, True)]
        shown += [display.reveal(Game(game.plain_turns[:n], ()), True) for n in range(1, 14, 3)]
        shown += [display.game_over(result), display.score_sheet(huge), display.decided(1, 10)]
        shown += [display.verdict(result), display.verdict(huge), lesson_text(style)]
        assert width_of("\n".join(shown)) <= width


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_names_stay_distinct_at_any_width(names):
    for width in range(7, 30):
        short = short_names(names, width)
        assert (len(set(short)), max(map(width_of, short)) <= width) == (7, True)


def played(*turns, cards=4, ties="carry"):
    state = State.new(len(turns[0][1]), cards, ties)
    for prize, bids in turns:
        state = state.turn_up(prize).play(bids)
    return Game(state.history, state.scores)


def test_a_terminal_gets_drawn_cards_and_the_winners_stands_out():
    display = ContestDisplay(["You", "Red"], Setup(), Style(is_terminal=True))
    assert display.reveal(played((3, (2, 4))), with_stake=False).splitlines() == [
        "Bids:",
        " You    Red",
        "+---+  #===#",
        "| 2 |  # 4 #",
        "+---+  #===#",
        "Red takes 3.",
    ]


@pytest.mark.parametrize(
    ("turns", "ties", "target", "winner"),
    [
        ([(4, (4, 1)), (2, (3, 2))], "carry", None, 0),
        ([(4, (4, 1)), (1, (3, 2))], "carry", None, None),  # a draw is still possible
        ([(4, (1, 4)), (3, (2, 2))], "carry", None, None),  # the pot is still to be won
        ([(4, (1, 4)), (3, (2, 2))], "discard", None, 1),
        ([(4, (4, 1)), (2, (3, 2))], "carry", 6, 0),
        ([(4, (4, 1)), (2, (3, 2))], "carry", 7, None),  # there may be another game
    ],
)
def test_a_result_is_sure_only_when_nobody_can_catch_up(turns, ties, target, winner):
    game = played(*turns, ties=ties)
    so_far = Result(0, ("A", "B"), game.scores, (game,), complete=False)
    assert so_far.sure_winner(Setup(Rules(4, ties), target)) == winner


def test_a_narrow_screen_has_the_matchs_total_from_the_start_and_sets_the_points_apart():
    display = ContestDisplay(["You", "Level 1"], Setup(target=200), Style(width=40))
    lines = display.turn(make_view(5, history=[(12, (2, 1))], target=200), 0, False).splitlines()
    assert "You     A . 3 4 5 6 7 8 9 10 J Q K | 12" in lines
    assert "Match to 200: You (12), Level 1 (0)." in lines
