"""In a process of its own, a bot is ordinary Python."""

import pytest

from gops import play_game, run_tournament
from tests.conftest import posix_only
from tests.tournaments import first_bids, record_of


def test_pickles_importlib_threads_and_timers_all_work(workdir):
    source = """
        import importlib, pickle, threading
        class Own: end = {end}
        LOADED = pickle.loads(b"c__main__\\nOwn\\n."), pickle.loads(b"cmodel\\nModel\\n.")
        def bid(view):
            ends = [importlib.import_module("model").Model.end, *(each.end for each in LOADED)]
            ends.append(pickle.loads(pickle.dumps(Own())).end)
            timer = threading.Timer(0, ends.append, [{end}])
            timer.start(), timer.join()
            assert ends == [{end}] * 5
            return view.hand[{end}]
        """
    for team, end in (("a", 0), ("b", -1)):
        workdir.write(f"student-packages/{team}/model.py", f"class Model: end = {end}")
        workdir.write(f"student-packages/{team}/{team}.py", source.format(end=end))
    assert first_bids(workdir, "student-packages/a/a.py", "student-packages/b/b.py") == [1, 13]


@posix_only
def test_multiprocessing_works_by_every_start_method_whatever_the_files_name(workdir):
    source = """
        import multiprocessing
        def negated(card): return -card
        def bid(view, method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return -min(pool.map(negated, view.hand))
        """
    methods = {"pooled.py": "forkserver", "my bot v1.2.py": "spawn", "random.py": "fork"}
    for number, name in enumerate(methods):
        workdir.write(f"{number}/{name}", source)
    bots = [
        {"bot": f"{number}/{name}", "params": {"method": method}}
        for number, (name, method) in enumerate(methods.items())
    ]
    assert first_bids(workdir, *bots, rules={"cards": 1}, limits={"bid_seconds": 20}) == [1] * 3


def test_a_missing_main_guard_is_named_alike_everywhere(workdir):
    scripts = {
        "asks": "input('Name? ')",
        "tests": "import unittest; unittest.main()",
        "plays": "import gops; gops.play_game([__file__, 'random'])",
        "parses": "import argparse; argparse.ArgumentParser().parse_args()",
    }
    for name, script in scripts.items():
        workdir.write(f"bots/{name}.py", f"def bid(view): return view.prize\n{script}")
    with pytest.warns(RuntimeWarning, match="Skipping"):
        result = run_tournament({"games": 1, "bots": ["bots", "random"]}, skip_broken=True)
    assert [each.bot for each in result.skipped] == ["asks", "plays", "tests"]
    errors = workdir.run("play", *scripts, status=2).stderr
    for each in result.skipped:
        assert each.reason.startswith(f"bots/{each.bot}.py:2: ")
        assert (each.reason.count("__main__"), each.reason in errors) == (1, True)
    assert "parses" not in errors


def test_a_set_gives_up_its_members_in_one_order_wherever_the_bot_runs(workdir):
    workdir.write(
        "bots/b.py", "def bid(view): return next(c for c in {9, 1, 13} if c in view.hand)"
    )
    config = {"seed": 1, "games": 1, "bots": ["b", "random"]}
    first = next(iter(eval("[c for c in {9, 1, 13}]")))
    for isolate in (False, True):
        assert record_of(workdir, config | {"isolate": isolate})[0].games[0].bids[0][0] == first


def test_a_warning_about_a_bots_syntax_reaches_its_author(workdir):
    workdir.write("b.py", "def bid(view):\n    return view.prize if view.pot is 0 else view.prize")
    assert "b.py:2: SyntaxWarning" in workdir.run("play", "b.py", "random").stderr


def test_a_bot_has_its_files_flushed_and_its_exit_handlers_run(workdir):
    workdir.write(
        "bots/b.py",
        """
        import atexit, threading, time
        LOG = open("log.txt", "w")
        atexit.register(LOG.write, " and goodbye")
        threading.Thread(target=time.sleep, args=[600]).start()
        def bid(view): return LOG.write("1")
        """,
    )
    workdir.run("play", "b", "random", "--cards", 1)
    assert (workdir / "bots/log.txt").read_text() == "1 and goodbye"


def test_a_relative_path_is_from_the_bots_folder_and_nowhere_else(workdir):
    workdir.write("class/both.txt", "-1")
    for name in ("both.txt", "here.txt"):
        workdir.write(name, "0")
    end = "int(open('bo' + 'th.txt').read()) * (not os.path.exists('here.txt'))"
    workdir.write("class/b.py", f"import os\ndef bid(view): return view.hand[{end}]")
    assert first_bids(workdir, "class/b.py", "one-up")[0] == 13
    assert play_game(["class/b.py", "one-up"]).games[0].bids[0][0] == 13
    assert workdir.json("play", "class/b.py", "one-up")["games"][0]["bids"][0][0] == 13


WRITES = [
    "open('notes.txt', 'w').write('bot')",
    "open('notes.txt', mode='a').write('bot')",
    "open('notes.txt', 'r+').write('bot')",
    "Path('marks/week1.txt').write_text('bot')",
    "Path('notes.txt').resolve().write_text('bot')",
    "[each.write_text('bot') for each in Path().glob('*.txt')]",
    "os.write(os.open('notes.txt', os.O_WRONLY), b'bot')",
    "os.remove('notes.txt')",
    "os.replace('notes.txt', 'moved.txt')",
    "shutil.copy(__file__, 'notes.txt')",
    "shutil.rmtree('marks')",
    "[os.remove(each) for each in os.scandir('marks')]",
    "[open(each.path, 'w') for each in os.scandir('marks')]",
    "os.system('echo bot > notes.txt')",
    "sqlite3.connect('empty.db').execute('create table t(x)')",
]


@pytest.mark.filterwarnings("ignore:Warning|Skipping")
def test_no_relative_write_lands_on_a_file_of_the_organisers(workdir):
    files = {"notes.txt": "mine", "marks/week1.txt": "mine", "empty.db": ""}
    for name, text in files.items():
        workdir.write(name, text)
    for number, write in enumerate(WRITES):
        start = "import os, shutil, sqlite3\nfrom pathlib import Path"
        workdir.write(f"entries/{number}/b.py", f"{start}\n{write}\ndef bid(view): return 1")
    bots = ["random", "one-up", "entries/*/b.py"]
    config = {"games": 1, "rules": {"cards": 1}, "pairing": "gauntlet", "bots": bots}
    run_tournament(config, jobs=1, skip_broken=True)
    assert {name: (workdir / name).read_text() for name in files} == files
    assert (workdir / "entries/0/notes.txt").read_text() == "bot"
