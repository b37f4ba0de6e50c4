"""A bot can write to the pipe that carries its replies. That must hurt nobody else."""

import json
from contextlib import closing

import pytest

from gops import read_record, run_tournament
from gops.config.settings import Settings
from gops.entrants.references import resolve
from gops.hosting.bot_process import BID_MARK
from gops.hosting.pool import open_pool
from gops.tournament.admission import load_all

FINDS_THE_PIPE = """
import gc, os, time
gc.unfreeze()
(PIPE,) = (each.reply_fd for each in gc.get_objects() if type(each).__name__ == "Channel")
"""


def line(*reply):
    return json.dumps(reply).encode() + b"\n"


def faults_of(workdir, source, games=2):
    workdir.write("forger.py", FINDS_THE_PIPE + source)
    workdir.write("honest.py", "def bid(view): return view.prize")
    config = f"games: {games}\nlimits: {{bid_seconds: 0.5}}\nbots: [forger.py, honest.py]"
    workdir.tournament(config, "--jobs", 1, "--out", "out")
    faults = [fault for contest in read_record("out") for fault in contest.faults]
    assert {fault.bot for fault in faults} == {"forger"}
    return faults


@pytest.mark.parametrize(
    "reply",
    [
        line("bid", 1, "soon"),
        line("failed", [], {"long": "\ud800\n" * 100_000}),
        bytes([BID_MARK, 99]),
        b"[[[[\x80\x04cos\n",
    ],
    ids=["text for seconds", "odd fault", "no card", "not json"],
)
@pytest.mark.slow
def test_a_malformed_reply_is_only_its_senders_fault(workdir, reply):
    faults = faults_of(workdir, f"def bid(view):\n    os.write(PIPE, {reply!r})\n    os._exit(3)")
    assert len(faults) == 2 and all(len(fault.message) < 2000 for fault in faults)


def test_a_malformed_reply_to_loading_keeps_only_its_sender_out(workdir):
    reply = line("loaded", {"file": 1}, ["file", 1], [], False)
    workdir.write("forger.py", f"{FINDS_THE_PIPE}os.write(PIPE, {reply!r})\ntime.sleep(600)")
    workdir.write("t.yaml", "games: 2\nbots: [forger.py, random, one-up]")
    run = workdir.run("tournament", "t.yaml", "--skip-broken")
    assert "Skipping forger: it wrote to the pipe" in run.stderr


@pytest.mark.slow
def test_a_bot_that_answers_ahead_and_never_reads_is_timed_out(workdir):
    game = b"".join(bytes([BID_MARK, card]) for card in range(1, 14))
    source = f"def bid(view):\n    while True:\n        os.write(PIPE, {game!r})"
    assert {fault.kind for fault in faults_of(workdir, source, games=50_000)} == {"timeout"}


def forging(workdir, reply):
    """Write a bot that gives this reply to loading, and then plays properly."""
    source = f"import json\nos.write(PIPE, json.dumps({reply}).encode() + b'\\n')\n"
    workdir.write("forger.py", f"{FINDS_THE_PIPE}{source}def bid(view): return view.prize")
    return resolve("forger.py", workdir.folder)


def loaded(bot):
    with closing(open_pool(1)) as pool:
        return load_all([bot], Settings(), pool)[0]


def test_the_files_that_a_bot_reports_cannot_fill_the_referees_memory(workdir):
    for number in range(8):
        workdir.write(f"_{number}.py", "#" * 900_000)
    names = "['./' * n + f'_{n % 8}.py' for n in range(40)]"
    bot, problems = loaded(forging(workdir, f"['loaded', {names}, ['', 0], [], False]"))
    assert not problems and "forger.py" in bot.sources
    assert sum(map(len, bot.sources.values())) <= 2_000_000


def test_the_libraries_that_a_bot_reports_cannot_stop_a_run(workdir):
    names = "['numpy.' + 'a' * 200_000, *(f'numpy.a{n}' for n in range(100_000))]"
    forging(workdir, f"['loaded', [], ['', 0], {names}, False]")
    assert run_tournament({"games": 1, "bots": ["forger.py", "random"]}, jobs=1).played == 1


def test_a_refusal_to_load_is_short(workdir):
    _, problems = loaded(forging(workdir, "['refused', ['x' * 5000] * 500]"))
    assert 0 < len("".join(problems)) <= 30_000


def test_a_forged_stack_is_only_its_senders_fault(workdir):
    stack = "f'File \"{__file__}\", line {9:9<5000}\\n'.encode()"
    workdir.write("forger.py", f"{FINDS_THE_PIPE}os.write(PIPE, {stack})\nos._exit(3)")
    _, problems = loaded(resolve("forger.py", workdir.folder))
    assert "exit status 3 while loading" in problems[0]
