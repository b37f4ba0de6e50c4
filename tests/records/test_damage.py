"""A damaged line is named or played again, is never published, and costs only its batch."""

import json
import shutil
from contextlib import nullcontext

import pytest

from gops import read_record, run_tournament
from gops.cli.session import Session
from gops.entrants.references import built_in
from gops.game.contest import Setup
from gops.records import saves
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.tournament.runner import Reporter
from tests.conftest import posix_only

FILES = ("games.jsonl", "standings.json", "standings.csv", "report.html")
# It draws on the system's entropy, so a contest of its that was played again would differ.
UNREPEATABLE = "import os\ndef bid(view): return view.hand[os.urandom(1)[0] % len(view.hand)]"
CONFIG = {"seed": 3, "games": 60, "rules": {"cards": 5}, "bots": ["random", "face-value", "one-up"]}


def edited(line, **changes):
    return json.dumps(json.loads(line) | changes).encode() + b"\n"


def with_a_bid_of_99(line):
    contest = json.loads(line)
    contest["games"][0]["bids"][0][0] = 99
    return json.dumps(contest).encode() + b"\n"


FAULT = {"bot": "random", "kind": "error", "message": "", "game": 1, "turn": 1}
HARMS = {
    "totals": lambda line: edited(line, totals=[15, 1]),
    "winners": lambda line: edited(line, winners=[]),
    "a bid of 99": with_a_bid_of_99,
    "a key": lambda line: line.replace(b'"bids"', b'"bdis"'),
    "a fault": lambda line: edited(line, faults=[FAULT], winners=["face-value"]),
    "a fault's turn": lambda line: edited(line, faults=[FAULT | {"turn": 9}]),
    "unfinished": lambda line: edited(line, games=[], totals=[0, 0], winners=[], complete=False),
    "zeros": lambda line: bytes(len(line) - 1) + b"\n",
    "half": lambda line: line[:40] + b"\n",
    "a number": lambda line: b"7\n",
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run_tournament(CONFIG, jobs=1, out=folder)
    return folder


def contents(folder):
    return [(folder / name).read_bytes() for name in FILES]


def harm(folder, change):
    lines = (folder / "games.jsonl").read_bytes().splitlines(keepends=True)
    change(lines)
    (folder / "games.jsonl").write_bytes(b"".join(lines))


@pytest.mark.parametrize("kind", HARMS)
def test_a_damaged_line_is_named_by_the_reader(workdir, whole, kind):
    out = shutil.copytree(whole, workdir / "out")
    harm(out, lambda lines: lines.insert(3, HARMS[kind](lines.pop(3))))
    with pytest.raises(ValueError, match=r"games.jsonl:4: this contest is damaged"):
        list(read_record(out))
    assert Record(out).contest(4) == Record(whole).contest(4)


def test_resuming_names_each_and_ends_with_the_unbroken_files(workdir, whole):
    out = shutil.copytree(whole, workdir / "out")

    def every_harm(lines):
        for number, change in enumerate(HARMS.values(), 2):
            lines[number] = change(lines[number])
        lines[70] = lines[70].rstrip()  # two lines run together
        lines[100], lines[130] = lines[130], lines[100]
        lines[140:142] = [lines[20]]
        lines[-1] = lines[-1][:-9]

    harm(out, every_harm)
    with pytest.warns(RuntimeWarning, match="is damaged") as warned:
        run_tournament(CONFIG, jobs=1, out=out, resume=True)
    assert [str(each.message).split(":")[-2] for each in warned] == [*map(str, range(3, 13)), "71"]
    assert contents(out) == contents(whole)
    assert not list(out.glob("*.part"))


@pytest.mark.parametrize("batches_played", [0, 1])
def test_no_whole_batch_is_played_again_or_lost_to_an_interruption(
    workdir, monkeypatch, batches_played
):
    workdir.write("bots/b.py", UNREPEATABLE)
    config, out = CONFIG | {"games": 400, "bots": ["b", "random"]}, workdir / "out"
    run_tournament(config, jobs=1, out=out)
    before = list(read_record(out))
    harm(out, lambda lines: (lines.pop(205), lines.pop(5)))
    usual, writes = ResultsFolder.write_lines, []

    def interrupted(folder, lines, at):
        if len(writes) == batches_played:
            raise KeyboardInterrupt
        writes.append(lines)
        usual(folder, lines, at)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ResultsFolder, "write_lines", interrupted)
        run_tournament(config, jobs=1, out=out, resume=True)
    run_tournament(config, jobs=1, out=out, resume=True)
    after = list(read_record(out))
    assert [each.seed for each in after] == [each.seed for each in before]
    assert (after[0], after[100:200]) == (before[0], before[100:200])
    assert b"".join(writes) in (out / "games.jsonl").read_bytes()


def test_a_stop_before_the_last_kept_batch_changes_nothing(workdir, whole, monkeypatch):
    out = shutil.copytree(whole, workdir / "out")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Reporter, "should_stop", lambda self: True)
        run_tournament(CONFIG, jobs=1, out=out, resume=True)
    assert contents(out) == contents(whole)


@pytest.mark.parametrize("past_header", [-1000, -30, -1, 0])
def test_a_record_that_is_cut_in_its_header_resumes(workdir, whole, past_header):
    data = (whole / "games.jsonl").read_bytes()
    workdir.write("out/games.jsonl", data[: max(data.index(b"\n") + 1 + past_header, 0)])
    workdir.write("out/.report.html.part", "left by a kill")
    with pytest.warns(RuntimeWarning) if past_header < 0 else nullcontext():
        run_tournament(CONFIG, jobs=1, out="out", resume=True)
    assert contents(workdir / "out") == contents(whole)
    assert not list((workdir / "out").glob("*.part"))


def test_a_damaged_seed_in_the_header_costs_no_contest(workdir, whole):
    out = shutil.copytree(whole, workdir / "out")
    harm(out, lambda lines: lines.insert(0, edited(lines.pop(0), seed=2)))
    before = contents(out)
    with pytest.raises(ValueError, match=r"games\.jsonl:1: the header is damaged"):
        run_tournament(CONFIG | {"seed": None}, jobs=1, out=out, resume=True)
    assert contents(out) == before


def test_a_torn_last_line_is_damage_unless_the_run_is_under_way(workdir, whole):
    out = shutil.copytree(whole, workdir / "out")
    harm(out, lambda lines: lines.append(lines.pop()[:-40]))
    with pytest.raises(ValueError, match=":181: this contest is damaged"):
        list(read_record(out))
    (out / "standings.json").unlink()
    assert len(list(read_record(out))) == 179


def test_a_file_that_is_no_record_is_never_written_over(workdir):
    path = workdir.write("out/games.jsonl", "mine")
    with pytest.raises(ValueError, match="not a saved game"):
        run_tournament(CONFIG, out="out", resume=True)
    assert path.read_text() == "mine"


def test_a_game_with_forced_ties_resumes_as_it_would_have_gone_on(workdir):
    play = ("play", "human", "random", "--cards", 6, "--seed", 1, "--tie-turns", 2)
    unbroken = workdir.json(*play, typed="1\n2\n3\n4\n5\n6\n")
    workdir.run(*play, typed="1\n2\n3\n4\nquit\n")
    assert workdir.json("resume", typed="5\n6\n") == unbroken


def test_the_bytes_written_for_a_saved_match_grow_with_it_and_no_faster(workdir, monkeypatch):
    def bytes_written(target):
        sizes, path = [], workdir / f"{target}.jsonl"
        plan = saves.Plan([built_in("random"), built_in("one-up")], Setup(target=target), 1)
        with monkeypatch.context() as patch:
            patch.setattr(saves, "write_atomically", lambda _, data: sizes.append(data))
            Session(plan, path).run(json_output=True, greeting="")
        path.write_bytes(sizes[-1])
        assert max(next(read_record(path)).totals) >= target
        return sum(map(len, sizes))

    assert bytes_written(20_000) < 13 * bytes_written(2000)


@posix_only
def test_new_on_a_full_disk_leaves_nothing_in_the_way(workdir):
    import resource

    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))}
    assert "cannot write bots/mine.py" in workdir.run("new", "mine", status=1, **full).stderr
    assert not list((workdir / "bots").iterdir())
