import pytest

from gops import run_tournament
from gops.config.reading import read_settings


def entered(*bots):
    settings = read_settings({"bots": [*bots, "random"]})
    assert not settings.problems
    return {entry.player.name: entry.player.params for entry in settings.entries[:-1]}


def test_a_grid_enters_each_combination_beside_the_params():
    entry = {"command": "sh x.sh", "name": "x", "params": {"a": 0}}
    assert entered(entry | {"grid": {"floor": [4, 6], "by": ["up", [2]]}}) == {
        "x floor=4 by=up": {"a": 0, "floor": 4, "by": "up"},
        "x floor=4 by=[2]": {"a": 0, "floor": 4, "by": [2]},
        "x floor=6 by=up": {"a": 0, "floor": 6, "by": "up"},
        "x floor=6 by=[2]": {"a": 0, "floor": 6, "by": [2]},
    }


def test_entries_of_one_bot_are_named_after_the_params_that_differ():
    entries = [{"bot": "one-up", "params": {"by": by}} for by in (2, 3)]
    assert list(entered("one-up", *entries)) == ["one-up", "one-up by=2", "one-up by=3"]
    assert list(entered(entries[0])) == ["one-up"]
    assert read_settings({"bots": [entry | {"name": "A"} for entry in entries]}).problems


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"grid": {key: list(range(30)) for key in "abcdefgh"}}, "over the limit of 1,000"),
        ({"grid": {"by": [1, 2]}, "copies": 501}, "over the limit of 1,000"),
        ({"grid": {"by": [1]}, "params": {"by": 2}}, "in both `params` and `grid`"),
        ({"grid": {"by": 1}}, "`by` must be a list of values"),
        (
            {"grid": {"by": []}},
            "`by` must be a list of values, as in [1, 2], because it is in `grid`, not empty",
        ),
        ({"grid": {"by": [1, 1]}}, "two players are named 'one-up by=1'"),
        ({"grid": None}, "`grid` must be"),
    ],
)
def test_a_bad_grid_is_refused(keys, problem):
    (found,) = read_settings({"bots": [{"bot": "one-up"} | keys, "random"]}).problems
    assert problem in found


def test_the_bots_get_their_values_and_a_faults_command_repeats_it(workdir):
    workdir.write("bots/at.py", "def bid(view, at=0): return view.hand[at]")
    workdir.write("t.yaml", "games: 1\nbots: [{bot: at, grid: {at: [0, 1]}}]")
    (fault,) = run_tournament("t.yaml", jobs=1).faults
    assert [each["bot"] for each in workdir.replay_faults(fault.reproduce)] == ["at at=1"]
