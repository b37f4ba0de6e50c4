import shlex

import pytest


@pytest.mark.slow
def test_new_writes_a_bot_that_passes_check_and_never_overwrites(workdir):
    assert "gops check my_bot" in workdir.run("new", "my_bot").stdout
    report = workdir.run("check", "my_bot").stdout
    for expected in (
        "my_bot: fit",
        "at 2 to 7 seats",
        "the limit is 1000 ms",
        "the same seed gives the same bids",
        "expert",
    ):
        assert expected in report
    workdir.write("bots/my_bot.py", "mine")
    assert "already exists" in workdir.run("new", "my-bot", status=2).stderr
    assert (workdir / "bots/my_bot.py").read_text() == "mine"


@pytest.mark.parametrize("name", ["../up", "_helper", "random", "human"])
def test_new_refuses_a_name_that_would_not_work(workdir, name):
    workdir.run("new", name, status=2)
    assert not list(workdir.folder.rglob("*.py"))


def test_check_finds_what_only_a_huge_pot_brings_out_and_replays_it(workdir):
    workdir.write(
        "bots/b.py",
        "def bid(view):\n    assert view.pot < 70\n    return view.rng.choice(view.hand)",
    )
    report = workdir.run("check", "bots/b.py", status=1).stdout
    assert "b: UNFIT" in report
    assert "bots/b.py:2: AssertionError" in report
    command = next(line for line in report.splitlines() if "gops play" in line)
    (fault,) = workdir.json(*shlex.split(command)[1:])["faults"]
    assert fault["message"] == "bots/b.py:2: AssertionError"


@pytest.mark.slow
def test_failing_only_at_larger_tables_is_a_warning_unless_asked_for(workdir):
    workdir.write(
        "bots/b.py",
        """
        import os
        def bid(view):
            mine, yours = view.hands
            return mine[os.urandom(1)[0] % len(mine)]
        """,
    )
    report = workdir.run("check", "b").stdout
    assert "warning  error" in report
    assert "at 3, 4, 5, 6, 7 seats" in report
    assert "it plays differently with the same seed" in report
    assert "UNFIT" in workdir.run("check", "b", "--seats", 3, status=1).stdout


@pytest.mark.slow
def test_check_takes_a_whole_folder(workdir):
    workdir.add_broken("quits")
    workdir.write("bots/typo.py", "def bid(")
    workdir.write(
        "bots/keeps.py",
        "n = [0]\ndef bid(view):\n    n[0] += 1\n    return view.hand[n[0] % len(view.hand)]",
    )
    report = workdir.run("check", "bots", status=1).stdout
    assert "1 of 3 are fit. Unfit: quits and typo." in report
    assert "bots/typo.py:1: SyntaxError" in report
    assert "in a global variable" in report
