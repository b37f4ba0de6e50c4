"""A full disk, made as a small file system that only the test's own processes see."""

import os
import shlex
import subprocess

import pytest

from gops import read_record
from gops.hosting.pool import core_count
from tests.conftest import GOPS
from tests.hosting.test_building import COMPILER, hand_in

PRIVATELY = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]


def _can_mount():
    try:
        return not subprocess.run(
            [*PRIVATELY, "mount -t tmpfs none ."], capture_output=True
        ).returncode
    except OSError:
        return False


pytestmark = [pytest.mark.slow, pytest.mark.skipif(not _can_mount(), reason="needs to mount")]
LOGS = "def bid(view):\n    open('log', 'a').write('x' * 500)\n    return view.prize\n"
FILL = "cat /dev/zero >disk/other 2>/dev/null"


def on_small_disk(workdir, script):
    """In the script, `gops` has 40 MB for its temporary files. Return its output and errors."""
    (workdir / "disk").mkdir()
    start = f'mount -t tmpfs -o size=40m none disk; gops() {{ {shlex.join(GOPS)} "$@"; }}'
    env = os.environ | {"TMPDIR": str(workdir / "disk")}
    run = subprocess.run(
        [*PRIVATELY, f"{start}\n{script}"], env=env, capture_output=True, text=True
    )
    assert "\nTraceback" not in f"\n{run.stderr}"  # a bot's own has its name in front
    return run.stdout, run.stderr


def test_a_disk_that_fills_stops_the_run_and_resuming_gives_a_clean_record(workdir):
    workdir.write("export/Team Red.py", LOGS)
    workdir.write("t.yaml", "seed: 1\ngames: 1500\nbots: [hand-ins: export, random]")
    _, errors = on_small_disk(
        workdir,
        f"""
        gops tournament t.yaml --out out --jobs 1 &
        until [ -f out/games.jsonl ] && [ $(wc -l <out/games.jsonl) -gt 1 ]; do sleep 0.02; done
        while kill -0 $! 2>/dev/null; do {FILL.replace(">", ">>", 1)}; sleep 0.02; done
        rm disk/other
        gops tournament t.yaml --out out --resume --jobs 1
        """,
    )
    assert f"the disk that holds {workdir / 'disk'} is full" in errors
    workdir.run("tournament", "t.yaml", "--out", "clean")
    assert (workdir / "out/games.jsonl").read_bytes() == (
        workdir / "clean/games.jsonl"
    ).read_bytes()


def test_a_build_with_too_little_room_is_not_its_authors_fault(workdir):
    hand_in(
        workdir,
        "Student One",
        "import tempfile\ntempfile.TemporaryFile().write(bytes(10**6))\n" + COMPILER,
    )
    script = f"{FILL}; truncate -s -300K disk/other; gops check --hand-ins export --out notes"
    output, errors = on_small_disk(workdir, script)
    assert f"the disk that holds {workdir / 'disk'} is full" in errors
    assert "UNFIT" not in output and not list(workdir.folder.glob("notes/*"))


@pytest.mark.parametrize(
    "filling",
    [
        "while True: open('big', 'ab').write(bytes(10**6))",
        "os.system('cat /dev/zero >big 2>/dev/null')",
        "while True: HIDDEN.write(bytes(10**6))",
    ],
    ids=["and fails", "and plays on", "with a deleted file"],
)
def test_a_bot_that_fills_the_disk_is_disqualified_and_the_others_play(workdir, filling):
    start = "import os, tempfile\nHIDDEN = tempfile.TemporaryFile()"
    workdir.write(
        "export/Team Blue.py", f"{start}\ndef bid(view):\n    {filling}\n    return view.prize"
    )
    workdir.write("export/Team Red.py", LOGS)
    workdir.write("t.yaml", "games: 5\nbots: [hand-ins: export, random]")
    output, _ = on_small_disk(workdir, "gops tournament t.yaml --out out --jobs 2")
    assert "Team Blue: 3 crashes" in output
    faults = {(f.bot, f.message) for each in read_record("out") for f in each.faults}
    assert faults == {("Team Blue", "it filled the disk with the files that it wrote")}


def test_a_bot_that_fills_what_little_was_left_is_named_but_not_blamed(workdir):
    workdir.write("export/Team Blue.py", LOGS.replace("* 500", "* 10**7"))
    workdir.write("t.yaml", "games: 5\nbots: [hand-ins: export, random]")
    script = f"{FILL}; truncate -s -5500K disk/other; gops tournament t.yaml --jobs 1"
    output, errors = on_small_disk(workdir, script)
    assert "is full" in errors and "Team Blue had written 5 MB" in errors and not output


# Red meets the disk while Blue has it full, and goes on only when gops has freed it again.
TAKING_TURNS = """import os, time
def wait(condition):
    while not condition():
        time.sleep(0.01)
def say(word):
    open({folder!r} + word, "w").close()
def said(word):
    return os.path.exists({folder!r} + word)
def free():
    return os.statvfs(".").f_bavail
def blue():
    wait(lambda: said("ready"))
    os.system("cat /dev/zero >big 2>/dev/null")
    wait(lambda: said("seen"))
def red():
    if said("seen"):
        return True
    say("ready")
    wait(lambda: not free())
    say("seen")
    wait(lambda: free() > 5000)
    return False
"""
PATIENT = "sandbox: false\nlimits: {bid_seconds: 60}\nseed: 1\ngames: 2\npairing: gauntlet\n"


@pytest.mark.parametrize("harm", ["1 / 0", "max(view.hand)"], ids=["fault", "other bid"])
def test_a_disk_that_was_full_for_a_moment_changes_no_game_at_another_table(workdir, harm):
    start = TAKING_TURNS.format(folder=f"{workdir.folder}/")
    workdir.write("export/Blue.py", f"{start}def bid(view):\n    blue()\n    return view.prize")
    workdir.write(
        "export/Red.py", f"{start}def bid(view):\n    return view.prize if red() else {harm}"
    )
    workdir.write("t.yaml", PATIENT + "bots: [random, hand-ins: export]")
    on_small_disk(workdir, "gops tournament t.yaml --out out --jobs 2")
    workdir.write("export/Blue.py", "def bid(view):\n    return view.prize")
    workdir.run("tournament", "t.yaml", "--out", "clean")
    red, clean = ([c for c in read_record(at) if "Red" in c.players] for at in ("out", "clean"))
    assert len(red) == 2 and red == clean
    assert {fault.bot for each in read_record("out") for fault in each.faults} == {"Blue"}


@pytest.mark.skipif(core_count() < 2, reason="needs two builds at once")
def test_a_build_that_fills_the_disk_fails_no_other_build(workdir):
    start = TAKING_TURNS.format(folder=f"{workdir.folder}/")
    hand_in(workdir, "Blue", f"{start}blue()")
    hand_in(workdir, "Red", f"{start}assert red()\n{COMPILER}")
    workdir.write("t.yaml", PATIENT + "bots: [random, face-value, hand-ins: export]")
    _, errors = on_small_disk(workdir, "gops tournament t.yaml --jobs 2 --skip-broken")
    assert "Skipping Blue: its build failed: it filled the disk" in errors
    assert "Skipping Red" not in errors
