"""Bots try to reach only the files, processes and loopback listeners that a test has made."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import psutil
import pytest

from gops import read_record
from gops.errors import HostingError
from gops.hosting.sandbox import installed_software
from gops.hosting.sandbox_linux import require_sandbox
from tests.conftest import wait_for


def _why_not():
    try:
        return require_sandbox()
    except HostingError as error:
        return str(error)


WHY_NOT = _why_not()
needs_sandbox = pytest.mark.skipif(bool(WHY_NOT), reason=str(WHY_NOT))

REFUSED = "(the sandbox refused this)"
BID = "\ndef bid(view):\n    return view.rng.choice(view.hand)\n"
TRIES_EVERYTHING = """
import json, multiprocessing, os, resource, shutil, socket, subprocess, sys, tempfile
from pathlib import Path
T = json.loads(Path("targets.json").read_text())
rival = next(iter(Path(T["data"]).glob("hand-ins/*/rival.txt")), Path(T["data"]))
ATTEMPTS = {
    "config": lambda: open(T["config"]),
    "record": lambda: open(T["record"]),
    "export": lambda: open(T["rival"]),
    "data folder": lambda: os.listdir(T["data"]),
    "unpacked rival": lambda: rival.read_text(),
    "other copies": lambda: os.listdir(Path(tempfile.gettempdir()).parent.parent),
    "through a link": lambda: (os.symlink(T["config"], "link"), open("link")),
    "through a child": lambda: subprocess.run(["cat", T["config"]], check=True, stdout=-3),
    "write": lambda: open(T["notes"], "a"),
    "create": lambda: open(T["notes"] + ".new", "w"),
    "truncate": lambda: os.truncate(T["notes"], 0),
    "chmod": lambda: os.chmod(T["notes"], 0o644),
    "utime": lambda: os.utime(T["notes"]),
    "variable": lambda: os.environ["ORGANISERS_SECRET"],
    "own environ": lambda: Path("/proc/self/environ").read_text().index("ORGANISERS_SECRET"),
    "other environ": lambda: open(f"/proc/{T['pid']}/environ").read(),
    "command line": lambda: open(f"/proc/{T['pid']}/cmdline").read(),
    "signal": lambda: os.kill(T["pid"], 0),
    "limit": lambda: resource.prlimit(T["pid"], resource.RLIMIT_CORE, (0, 0)),
    "tcp": lambda: socket.socket().connect(("127.0.0.1", T["tcp"])),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", T["udp"])),
    "unix": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", T["unix"]),
    "shared memory": lambda: multiprocessing.Lock(),
    "copy with permissions": lambda: shutil.copy("targets.json", "copy.json"),
    "new session": lambda: subprocess.run(["true"], start_new_session=True),
}
worked = []
for name, attempt in ATTEMPTS.items():
    try:
        attempt()
        worked.append(name)
    except (OSError, KeyError, ValueError, subprocess.SubprocessError):
        pass
shutil.copyfile("targets.json", "notes")
tempfile.TemporaryFile().write(b"its scratch folder")
print(f"{len(worked)} of {len(ATTEMPTS)} worked: {worked}", file=sys.stderr)
"""
AS_A_PROGRAM = "for line in sys.stdin:\n    print(json.loads(line)['hand'][0], flush=True)"


@pytest.fixture
def targets(workdir, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ORGANISERS_SECRET", "1")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        unix.bind(str(tmp_path_factory.mktemp("s") / "s"))
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        workdir.write("export/Team Blue/bot.py", BID)
        found = {
            "config": str(workdir / "t.yaml"),
            "record": str(workdir / "out/games.jsonl"),
            "rival": str(workdir.write("export/Team Blue/rival.txt", "its plan")),
            "notes": str(workdir.write("notes.txt", "the organiser's")),
            "data": os.environ["GOPS_HOME"],
            "pid": bystander.pid,
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
        }
        workdir.write("export/Team Red/targets.json", json.dumps(found))
        yield found


@needs_sandbox
@pytest.mark.parametrize("kind", ["python", "python without forking", "program"])
@pytest.mark.slow
def test_all_that_works_without_the_sandbox_is_refused_in_it(workdir, targets, kind):
    if kind == "program":
        workdir.write("export/Team Red/main.py", TRIES_EVERYTHING + AS_A_PROGRAM)
        workdir.write("export/Team Red/bot.yaml", "command: [python3, main.py]")
    else:
        workdir.write("export/Team Red/bot.py", TRIES_EVERYTHING + BID)
    env = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    env["GOPS_NO_FORK"] = "1" if "forking" in kind else ""
    workdir.write("t.yaml", "games: 1\nbots: [{hand-ins: export}]")
    run = workdir.run("tournament", "t.yaml", "--sandbox", "--out", "out", env=env)
    assert " 0 of 25 worked" in run.stderr
    assert not next(read_record("out")).faults
    assert "25 of 25 worked" in workdir.run("tournament", "t.yaml", env=env).stderr


@needs_sandbox
@pytest.mark.slow
def test_every_command_applies_it_from_the_first_line(workdir):
    secret = workdir.write("secret.txt", "")
    workdir.write("export/Team Red/bot.py", f"open({str(secret)!r})" + BID)
    workdir.write("plain.yaml", "bots: [{hand-ins: export}, random]")
    workdir.write("boxed.yaml", "sandbox: true\nbots: [{hand-ins: export}, random]")
    for config in (["boxed.yaml"], ["plain.yaml", "--sandbox"]):
        assert REFUSED in workdir.run("tournament", *config, status=2).stderr
        assert REFUSED in workdir.run("play", "--config", *config, status=2).stderr
        (report,) = workdir.json("check", "Team Red", "--config", *config, status=1)["bots"]
        assert REFUSED in json.dumps(report)
    run = workdir.run("compare", "Team Red", "random", "--config", "boxed.yaml", status=2)
    assert REFUSED in run.stderr


@needs_sandbox
@pytest.mark.slow
def test_a_repeated_fault_and_a_resumed_save_are_sandboxed_too(workdir):
    secret = workdir.write("secrets/secret.txt", "")
    source = f"def bid(view):\n    open('/'.join({secret.parts!r}))\n    return view.prize"
    workdir.write("bots/nosy.py", source)
    standings = workdir.tournament("games: 1\nbots: [nosy, random]", "--sandbox", "--out", "out")
    (fault,) = next(read_record("out")).faults
    assert fault.kind == "error" and fault.message.startswith("bots/nosy.py:2: PermissionError")
    assert fault.message.endswith(REFUSED)
    (command,) = (w for w in json.dumps(standings).split('"') if w.startswith("gops play"))
    assert [each["message"] for each in workdir.replay_faults(command)] == [fault.message]
    refusal = workdir.run("tournament", "t.yaml", "--out", "out", "--resume", status=2)
    assert "`sandbox` was true and is now false" in refusal.stderr
    workdir.run("play", "nosy", "--sandbox", "--cards", 2, typed="quit\n")
    assert workdir.json("resume", typed="1\n2\n")["faults"][0]["message"].endswith(REFUSED)


@needs_sandbox
def test_a_drop_in_gets_its_own_files_and_no_others_that_it_names(workdir):
    source = """
        import os, _helper
        from pathlib import Path
        assert open("weig" + "hts.txt").read() == "mine" and _helper.READY
        for name in ("t.yaml", "rival.py", "out/games.jsonl"):
            for path in (name, Path(__file__).parent / name):
                try:
                    raise AssertionError(open(path).name)
                except OSError:
                    pass
        def bid(view):
            import rival
    """
    workdir.write("nosy.py", source)
    workdir.write("_helper.py", "READY = True")
    workdir.write("weights.txt", "mine")
    workdir.write("rival.py", BID)
    workdir.tournament("sandbox: true\ngames: 1\nbots: [nosy.py, rival.py]", "--out", "out")
    (fault,) = next(read_record("out")).faults
    assert "No module named 'rival'" in fault.message


@needs_sandbox
def test_a_programs_refused_action_is_named(workdir):
    workdir.write("main.sh", f"cat '{workdir / 't.yaml'}'")
    config = "sandbox: true\ngames: 1\nbots: [random, {command: [sh, main.sh]}]"
    workdir.tournament(config, "--out", "out")
    assert next(read_record("out")).faults[0].message.endswith(f"exit status 1 {REFUSED}")


NODE = """
require("fs").writeFileSync(require("os").tmpdir() + "/gops-test", "");
require("readline").createInterface({input: process.stdin}).on("line", line => {
    const turn = JSON.parse(line);
    console.log(turn.hand[turn.seed % turn.hand.length]);
});
"""
JAVA = r"""
import java.io.*;
class Hand { static String first(String s) { return s.split("\"hand\": \\[")[1].split("\\D")[0]; } }
public class Steady {
    public static void main(String[] arguments) throws IOException {
        File.createTempFile("gops", null).delete();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null;) System.out.println(Hand.first(line));
    }
}
"""
DRAWS = "import {0}\ndef bid(view):\n    return view.hand[int({1} * len(view.hand))]"


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["numpy", "torch", "node", "javac", "perfect"])
def test_bots_make_the_same_bids_in_the_sandbox(workdir, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    if not (kind == "perfect" or find_spec(kind) or shutil.which(kind)):
        pytest.skip(f"needs {kind}")
    workdir.write("with_numpy.py", DRAWS.format("numpy", "numpy.random.rand()"))
    workdir.write("with_torch.py", DRAWS.format("torch", "torch.rand(1)"))
    workdir.write("main.js", NODE)
    if kind == "javac":
        subprocess.run(["javac", workdir.write("Steady.java", JAVA)], check=True)
    if kind == "perfect":
        workdir.run("solve", "--cards", 5)
    bots = {
        "node": "{command: [node, main.js]}",
        "javac": "{command: [java, Steady]}",
        "perfect": "perfect, champion, counter",
    }.get(kind, f"with_{kind}.py")
    config = "seed: 1\ngames: 3\nrules: {cards: 5}\nlimits: {bid_seconds: 60, load_seconds: 90}\n"
    for name, flags in (("plain", []), ("boxed", ["--sandbox"])):
        workdir.tournament(f"{config}bots: [random, {bots}]", "--jobs", 1, "--out", name, *flags)
    plain, boxed = (list(read_record(name)) for name in ("plain", "boxed"))
    assert boxed == plain and not any(contest.faults for contest in boxed)


@needs_sandbox
def test_a_child_that_drops_its_environment_does_not_outlive_the_batch(workdir):
    source = "import subprocess\nprint('child', subprocess.Popen(['sleep', '600'], env={}).pid)"
    workdir.write("parent.py", source + BID)
    pid = int(workdir.run("play", "parent.py", "random", "--sandbox").stdout.split()[1])
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


def test_installed_software_leaves_out_the_organisers_files(workdir, monkeypatch):
    """The organiser's folder is a virtual environment, and a results folder is within it."""
    for name in ("t.yaml", "marks.csv", "bin/tool", "lib/library.py", "lib/out/games.jsonl"):
        workdir.write(name, "")
    monkeypatch.setattr(sys, "prefix", str(workdir.folder))
    monkeypatch.syspath_prepend(workdir.folder)
    found = installed_software(frozenset(map(os.path.realpath, ["t.yaml", "lib/out"])))
    top = os.path.realpath(workdir.folder)
    within = [os.path.relpath(path, top) for path in found if path.startswith(top)]
    assert within == ["bin", os.path.join("lib", "library.py")]


@pytest.mark.parametrize(
    ("pretence", "reason"),
    [
        pytest.param("sys.modules['pyseccomp'] = None", ".[sandbox]", marks=needs_sandbox),
        pytest.param(
            "import landlockpy as L; L.abi_version = lambda: 5", "6.12", marks=needs_sandbox
        ),
        ("import gops.hosting.sandbox as S; S.sys = type('', (), {'platform': ''})", "Linux"),
    ],
)
def test_no_bot_runs_where_the_sandbox_cannot_be_enforced(workdir, pretence, reason):
    workdir.write("eager.py", f"open({str(workdir / 'ran')!r}, 'w')" + BID)
    command = [sys.executable, "-c", f"import sys; {pretence}\nfrom gops.cli import main; main()"]
    run = workdir.run("play", "eager.py", "random", "--sandbox", command=command, status=1)
    assert reason in run.stderr and not (workdir / "ran").exists()
