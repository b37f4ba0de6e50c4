import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gops import State, make_view, play_game, play_match
from tests.game.test_referee import games, scripted

SHOWN = ("prize", "pot", "stake", "hands", "scores", "prizes_left", "history", "rules")


def states_of(scripts, options):
    """Yield the position at each bid, and then the last."""
    state = State.new(len(scripts), options["cards"], options["ties"])
    for prize, bids in zip(options["prizes"], zip(*scripts, strict=True), strict=True):
        state = state.turn_up(prize)
        yield state
        state = state.play(bids)
    yield state


def facts(position):
    return [getattr(position, name) for name in SHOWN]


@given(st.one_of(games(), games(most_seats=2)))
def test_the_referees_own_loop_agrees_with_state_at_every_turn(case):
    scripts, options = case
    seen = [[] for _ in scripts]
    result = play_game(list(map(scripted, scripts, seen)), **options, strict=True)
    *states, last = states_of(scripts, options)
    assert (result.games[0].turns, result.totals) == (last.history, last.scores)
    assert last.winners == tuple(map(result.players.index, result.winners))
    for seat, views in enumerate(seen):
        for view, state in reversed(list(zip(views, states, strict=True))):
            assert facts(view) == facts(view.state) == facts(state.view(seat))
            assert (view.hand, view.scores[0]) == (state.hands[seat], state.scores[seat])


@given(games(), st.integers(0, 13), st.booleans())
def test_playing_on_from_any_position_ends_as_the_whole_game_does(case, turn, is_showing):
    scripts, options = case
    states = list(states_of(scripts, options))
    start = states[turn % len(states)]
    if not is_showing and not start.over:
        start = start.play([script[len(start.history)] for script in scripts])
    players = list(map(scripted, scripts))
    rest = play_game(players, start=start, prizes=options["prizes"], seed=1, strict=True)
    assert rest == play_game(players, **options)


def test_a_seed_shuffles_only_the_prizes_that_are_left():
    start = State.new(cards=4).turn_up(2).play([1, 4]).turn_up(4)
    orders = {play_game(["random"] * 2, start=start, seed=s).games[0].prizes for s in range(30)}
    assert orders == {(2, 4, 1, 3), (2, 4, 3, 1)}
    assert play_game(["random"] * 2, start=start, prizes=[3, 1]).games[0].prizes == (2, 4, 3, 1)


def test_a_position_is_the_same_however_it_came_about():
    start = State.new()
    one = start.turn_up(9).play([13, 2]).turn_up(1).play([3, 4])
    other = start.turn_up(1).play([3, 4]).turn_up(9).play(np.array([13, 2]))
    assert (one, hash(one), one.scores, one.prize) == (other, hash(other), (9, 1), None)
    assert one.history != other.history
    assert len({start, start.turn_up(1), State.new(ties="discard"), State.new(3), one}) == 5
    assert facts(pickle.loads(pickle.dumps(one))) == facts(copy.deepcopy(one)) == facts(one)
    assert facts(start) == facts(State.new())


@pytest.mark.parametrize("name", [*SHOWN, "over", "winners", "anything_else"])
def test_a_state_is_read_only(name):
    with pytest.raises(AttributeError):
        setattr(State.new(), name, 0)


def test_a_state_hashes_alike_in_every_process():
    code = "import gops; print(hash(gops.State.new()))"
    assert int(subprocess.check_output([sys.executable, "-c", code])) == hash(State.new())


def test_nobody_wins_until_the_game_is_over():
    state = State.new(3, cards=1).turn_up(1)
    assert (state.over, state.winners, state.play([1, 1, 1]).winners) == (False, (), (0, 1, 2))


SHOWING = State.new(cards=3).turn_up(1).play([3, 2]).turn_up(2)
OVER = State.new(cards=1).turn_up(1).play([1, 1])


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        *[(lambda n=n: State.new(n), "2 to 7") for n in (1, 8, "2", 2.0)],
        *[(lambda p=p: State.new(cards=3).turn_up(p), "one of") for p in (0, 4, -1, True, 1.0)],
        *[(lambda b=b: SHOWING.play([b, 1]), "seat 0") for b in (3, 0, -1, True, 1.0, "1", None)],
        (lambda: SHOWING.play([1, 2]), "seat 1"),
        (lambda: SHOWING.play([1]), "2 bids"),
        (lambda: SHOWING.play(1), "a list"),
        (lambda: SHOWING.turn_up(3), "is already showing"),
        (lambda: SHOWING.play([1, 1]).turn_up(1), "one of"),
        (lambda: SHOWING.view(2), "from 0 to 1"),
        (lambda: State.new().play([1, 1]), "no prize"),
        (lambda: State.new().view(0), "no prize"),
        (lambda: OVER.turn_up(1), "over"),
        (lambda: OVER.play([1, 1]), "over"),
        (lambda: play_game(["random"] * 3, start=SHOWING), "2 seats"),
        (lambda: play_game(["random"] * 2, start=SHOWING, cards=5), "cards=3"),
        (lambda: play_game(["random"] * 2, start=SHOWING, prizes=[1]), "end with"),
        (lambda: play_game(["random"] * 2, start=make_view(1, prizes_left=[]).state), "each hand"),
    ],
)
def test_an_illegal_step_is_a_value_error_with_its_cause(step, cause):
    with pytest.raises(ValueError, match=cause):
        step()


def test_each_game_of_a_match_starts_a_new_state():
    seen = []
    play_match([scripted([1, 2], seen), scripted([2, 1])], cards=2, prizes=[1, 2], target=6)
    assert [len(view.state.history) for view in seen] == [0, 1] * 3
    assert [view.totals for view in reversed(seen[::2])] == [(4, 2), (2, 1), (0, 0)]
