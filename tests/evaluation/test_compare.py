import json
import math
import os
import shlex
import signal
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from gops import play_game
from gops.cli import app
from gops.config.settings import Settings, players_in
from gops.display.evaluation import comparison_text
from gops.errors import InputError
from gops.evaluation.compare import CompareConfig, compare
from gops.game.contest import Setup
from gops.game.rules import Rules
from gops.game.seeds import deal_seeds
from gops.hosting.pool import open_pool
from gops.hosting.table import Table
from gops.stats.intervals import estimate_mean
from gops.tournament.runner import Batch, Reporter
from tests.benchmarks.stopping_rule import simulate, with_gap
from tests.conftest import posix_only, wait_for


@pytest.fixture(scope="module")
def pool():
    with closing(open_pool(1)) as opened:
        yield opened


def ask(pool, pair, against="", seats=2, setup=Setup(), seed=1, within=0.05, most=9999):  # noqa: B008
    bots = [players_in(words.split(), Settings()) for words in (pair, against)]
    question = CompareConfig(*bots, seed, within, most, Settings(setup=setup, seats=seats))
    answer = compare(question, pool, Reporter(), lambda so_far: None)
    return answer, " ".join(comparison_text(question, answer).split())


@pytest.mark.parametrize(
    "chances",
    [with_gap(0), with_gap(0.3), {-1: 0.02, 0: 0.96, 1: 0.02}, {-1: 0.1, 1 / 9: 0.9}],
    ids=["equal", "a gap", "mostly the same result", "equal but lopsided"],
)
def test_the_interval_covers_the_truth_when_it_stops(chances):
    """For equal bots, that is also how seldom they are called unequal."""
    rng, truth = np.random.default_rng(1), sum(each * chance for each, chance in chances.items())
    ends = [simulate(rng, chances, within=0, most=500)[1] for _ in range(150)]
    assert sum(each.low <= truth <= each.high for each in ends) >= 0.95 * len(ends)


def test_the_chance_of_ever_calling_equal_bots_unequal_is_under_5_percent():
    """Follow every run of wins and losses exactly, with a look after each game."""
    undecided, lead = {0: 1.0}, 0
    for games in range(1, 601):
        before = undecided
        undecided = {w: (before.get(w, 0) + before.get(w - 1, 0)) / 2 for w in range(games + 1)}
        while lead <= games and estimate_mean({1: lead, -1: games - lead}).low <= 0:
            lead += 1
        undecided = {wins: p for wins, p in undecided.items() if games - lead < wins < lead}
    assert 0.01 < 1 - math.fsum(undecided.values()) < 0.05


def test_an_interval_keeps_narrowing_and_mirrors():
    # After one win, 33 + 7.875 (1 - m) / (1 + m) reaches 1,320 at m = -0.9878.
    assert estimate_mean({1: 1}) == (1, -0.988, 1)
    mean, low, high = estimate_mean({1: 700_000, 0: 5, -1: 300_000})
    assert low < mean < high < low + 0.01
    assert estimate_mean({-1: 700_000, 0: 5, 1: 300_000}) == (-mean, -high, -low)


def test_a_plain_case_ends_within_200_games(pool):
    for seed in range(5):
        answer, text = ask(pool, "random pot-hunter", seed=seed, most=200)
        assert answer.finding == "second"
        assert text.startswith("pot-hunter is better than random: ")
        assert "range +" in text


def test_a_bot_is_level_with_itself_on_the_same_deals(pool):
    answer, text = ask(
        pool, "pot-hunter pot-hunter", "random one-up", setup=Setup(Rules(4)), most=800
    )
    assert (answer.finding, answer.difference.mean) == ("level", 0)
    assert text.startswith("pot-hunter 1 and pot-hunter 2 are within 5 percentage points")


@pytest.mark.parametrize(
    ("against", "seats", "tables"),
    [
        ("", 2, ["A B"]),
        ("", 4, ["A B random random"]),
        ("one-up face-value", 2, ["A one-up", "B one-up", "A face-value", "B face-value"]),
        ("one-up random", 4, ["A one-up random one-up", "B one-up random one-up"]),
    ],
)
@pytest.mark.parametrize("most", [5, 49])
def test_it_plays_just_these_tables_and_counts_them_right(pool, against, seats, tables, most):
    batches = []

    class Spy:
        size, send_files = 1, pool.send_files

        def submit(self, job):
            batches.extend([job] if isinstance(job, Batch) else [])
            return pool.submit(job)

    answer, _ = ask(Spy(), "random pot-hunter", against, seats, Setup(Rules(4)), 3, 0, most)
    assert len({batch.names for batch in batches}) == len(tables)
    assert 0 < answer.played <= most
    assert answer.complete
    wins, deals = {"A": 0, "B": 0}, range(answer.played // len(tables))
    for table in map(str.split, tables):
        bots = [{"A": "random", "B": "pot-hunter"}.get(bot, bot) for bot in table]
        for deal, seed in enumerate(deal_seeds(3, deals)):
            result = play_game(bots, seed=seed, cards=4)
            names = result.players
            if seats > 2 and not against:  # the two meet, so the seats change
                with closing(Table(batches[0].bots, batches[0].setup.start(seats))) as seated:
                    (result,) = replace(batches[0], deals=deals[deal : deal + 1]).play(seated)
                names = batches[0].names
            for bot, name in zip(table, names, strict=True):
                if bot in wins and name in result.winners:
                    wins[bot] += 1 / len(result.winners)
    each_played = len(deals) * sum("A" in table for table in tables)
    assert answer.win_rates == pytest.approx([won / each_played for won in wins.values()])
    assert answer.difference.mean == pytest.approx(answer.win_rates[0] - answer.win_rates[1])


def test_it_says_when_the_matches_ran_out(pool):
    answer, text = ask(pool, "random random", setup=Setup(target=200), most=10)
    assert (answer.finding, answer.played) == ("undecided", 10)
    assert "ran out" in text
    assert "10 matches" in text


def test_any_jobs_give_the_same_bytes_and_params_stay_with_their_bot(workdir):
    workdir.write(
        "keeps.py",
        """
        import os, random
        games = 0
        def bid(view, who):
            global games
            games += 1
            return view.hand[(games + random.randrange(2)) % len(view.hand)]
        """,
    )
    words = ["random", "keeps.py", "who=B", "--against", "one-up", "--seed", 5, "by=2"]
    words += ["--against=keeps.py", "who=rival", "--max-games", 200, "--cards", 5]
    one, two = (workdir.run("compare", *words, "--format=json", "--jobs", n).stdout for n in (1, 2))
    assert one == two
    answer = json.loads(one)
    assert (answer["players"], answer["seed"], answer["faults"]) == (["random", "keeps"], 5, [])
    assert answer["difference_ci"][0] < answer["difference"] < answer["difference_ci"][1]


def test_a_forfeit_is_a_loss_and_comes_with_its_command(workdir):
    workdir.add_broken("raises")
    done = workdir.run("compare", "raises", "random", "--ties", "discard", "--jobs", 1)
    assert done.stdout.startswith("random is better than raises")
    assert "raises forfeited 20 times: bots/raises.py:3: ZeroDivisionError" in done.stderr
    command = shlex.split(done.stderr.splitlines()[-1])
    assert "bots/raises.py:3" in workdir.run(*command[1:]).stderr


def test_a_bot_that_strikes_out_ends_it_with_no_verdict(workdir):
    workdir.add_broken("quits")
    done = workdir.run(
        "compare", "random", "one-up", "--against", "quits", "--format=json", status=1
    )
    answer = json.loads(done.stdout)
    assert (answer["verdict"], answer["complete"], answer["played"]) == ("undecided", False, 0)
    assert [(each["bot"], each["kind"]) for each in answer["faults"]] == [("quits", "crash")]
    assert "quits is disqualified" in done.stderr


@posix_only
def test_ctrl_c_gives_the_interval_so_far(workdir):
    workdir.write(
        "marks.py",
        """
        def bid(view):
            with open(__file__ + ".log", "a") as log:
                log.write("x")
            return view.hand[0]
        """,
    )
    words = ["marks.py", "marks.py", "--within", 0, "--max-games", 10**9, "--jobs", 1, "--cards", 1]
    log = workdir / "marks.py.log"
    with workdir.start("compare", *words, "--format=json", start_new_session=True) as process:
        try:
            wait_for(lambda: log.exists() and log.stat().st_size > 2 * 300)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["verdict"], answer["complete"]) == (130, "undecided", False)
    assert answer["played"] > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("one-up by=2", "name two bots"),
        ("human random", "only bots"),
        ("random one-up --within nan", "Invalid value for '--within'"),
        ("random one-up --against face-value --max-games 1", "2 tables"),
        ("random one-up --against face-value by=2", "face-value: "),
    ],
)
def test_bad_input_is_refused_before_play(workdir, words, message):
    with pytest.raises(InputError, match=message):
        app.run(["compare", *words.split(), "--jobs", "1"])


@pytest.mark.slow
def test_a_config_gives_the_rules_the_limits_and_the_field(workdir):
    workdir.write(
        "t/bots/slow.py", "import time\ndef bid(view): time.sleep(view.rules.cards == 3 and 99)"
    )
    workdir.write("t/bots/typo.py", "def bid(")
    entries = "[{name: Mine, bot: one-up, params: {by: 2}}, random, typo, slow]"
    workdir.write("t/t.yaml", f"rules: {{cards: 3}}\nlimits: {{bid_seconds: 0.1}}\nbots: {entries}")
    done = workdir.run(
        "compare", "Mine", "Mine", "by=1", "--config", "t/t.yaml", "--jobs", 1, status=1
    )
    answer = " ".join(done.stdout.split())
    assert "Mine (by=2) and Mine (by=1)" in answer
    assert "Skipping typo" in done.stderr
    (command,) = [line for line in done.stderr.splitlines() if "gops play" in line]
    message = workdir.replay_faults(command)[0]["message"]
    assert message.startswith("bots/slow.py:2: took more than 0.1 s on its first bid")


def test_the_sentence_names_the_params_that_differ(pool):
    text = ask(pool, "one-up one-up by=2", "face-value", most=40)[1]
    assert "one-up (defaults) and one-up (by=2)" in text


def test_neither_copy_of_a_bot_gains_from_its_seat(workdir, pool):
    source = "def bid(view):\n    assert view.hand == view.hands[1]\n    return view.hand[0]"
    workdir.write("b.py", source)  # it has a fault unless its first opponent is its copy
    answer, _ = ask(pool, "b.py b.py", seats=3, most=20)
    assert {name for name, _ in answer.reproductions} == {"b 1", "b 2"}
