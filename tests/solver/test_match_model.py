from gops import State, make_view
from gops.solver.position import solve_payoffs
from gops.solver.win_model import estimated_turn


def test_the_last_game_of_a_match_is_played_to_win_the_match():
    state = make_view(9, hands=[(1, 13), (2, 12)], prizes_left=[6], scores=(37, 39)).state

    def best(totals, target):
        return solve_payoffs(*estimated_turn(state, 0, totals, target))

    # The king wins this game by 1 for sure, which is no use to a player who was 5 behind.
    assert best((0, 0), None).value > 0.99
    assert best((184, 180), 200).value > 0.99
    assert best((179, 185), 200).value < -0.99
    assert -0.3 < best((88, 94), 200).value < -0.05


def test_a_lead_counts_for_less_in_a_longer_match():
    state = State.new().turn_up(7)
    edges = [
        solve_payoffs(*estimated_turn(state, 1, (38, 53), target)).value
        for target in (80, 100, 130, 200, 2000)
    ]
    assert edges == sorted(edges, reverse=True)
    assert 0.5 < edges[0] < 0.8
    assert 0 < edges[-1] < 0.2
