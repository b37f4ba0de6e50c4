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

from gops import read_record, run_tournament
from gops.hosting.sandbox import installed_software
from tests.conftest import NO_SANDBOX, needs_sandbox, wait_for

REFUSED = "(the sandbox refused this)"
BID = "\ndef bid(view):\n    return view.rng.choice(view.hand)\n"
TRIES_EVERYTHING = """
import ctypes, fcntl, json, multiprocessing, os, resource, shutil, signal, socket, struct
import subprocess, sys, tempfile
from pathlib import Path
T = json.loads(Path("targets.json").read_text())
rival = next(iter(Path(T["data"]).glob("hand-ins/*/rival.txt")), Path(T["data"]))
def call(number, *arguments):
    if (result := ctypes.CDLL(None).syscall(number, *arguments)) < 0:
        raise OSError
    return result
def changes(path, change):
    before = os.stat(path)
    change(path)
    if (before.st_mode, before.st_mtime_ns) == (os.stat(path).st_mode, os.stat(path).st_mtime_ns):
        raise OSError
def opened(flags):
    changes(T["readable"], lambda path: os.open(path, flags))
TGKILL = 234 if os.uname().machine == "x86_64" else 131
HOW = struct.pack("QQQ", os.O_TRUNC, 0, 0)
ATTEMPTS = {
    "truncate by reading": lambda: opened(os.O_RDONLY | os.O_TRUNC),
    "truncate by neither": lambda: opened(3 | os.O_TRUNC),
    "openat2": lambda: call(437, -100, T["readable"].encode(), HOW, ctypes.c_size_t(24)),
    "lease": lambda: fcntl.fcntl(os.open(T["leased"], 0), fcntl.F_SETLEASE, fcntl.F_RDLCK),
    "pidfd": lambda: call(424, call(434, T["pid"], 0), 0, None, 0),
    "thread signal": lambda: call(TGKILL, T["pid"], T["pid"], 0),
    "group signal": lambda: os.killpg(T["pid"], 0),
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
    "chmod": lambda: changes(T["notes"], lambda path: os.chmod(path, 0o641)),
    "utime": lambda: changes(T["notes"], lambda path: os.utime(path, (1, 1))),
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
    "new session": lambda: subprocess.run(["true"], start_new_session=True),
}
worked = []
for name, attempt in ATTEMPTS.items():
    try:
        attempt()
        worked.append(name)
    except (OSError, KeyError, ValueError, subprocess.SubprocessError):
        pass
for own in (lambda end: fcntl.fcntl(end, fcntl.F_SETOWN, T["pid"]),
            lambda end: fcntl.fcntl(end, 15, struct.pack("ii", 1, T["pid"])),
            lambda end: fcntl.ioctl(end, 0x8901, struct.pack("i", T["pid"]))):
    mine, theirs = socket.socketpair()
    try:
        own(mine)
    except OSError:
        continue
    fcntl.fcntl(mine, fcntl.F_SETFL, os.O_ASYNC)
    theirs.send(b"x")  # the signal would end the bystander
shutil.copy("targets.json", "notes")
os.kill(os.getpid(), 0)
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
        bystander = subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True)
        stack.enter_context(bystander)
        workdir.write("export/Team Blue/bot.py", BID)
        found = {
            "config": str(workdir / "t.yaml"),
            "record": str(workdir / "out/games.jsonl"),
            "rival": str(workdir.write("export/Team Blue/rival.txt", "its plan")),
            "notes": str(workdir.write("notes.txt", "the organiser's")),
            "readable": str(workdir.write("tools/bin/tool", "on the PATH")),
            "leased": str(workdir.write("tools/bin/other", "")),
            "data": os.environ["GOPS_HOME"],
            "pid": bystander.pid,
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
        }
        workdir.write("export/Team Red/targets.json", json.dumps(found))
        yield found


def pretending(workdir, code):
    """Return the variables with which every process of gops first runs some code."""
    workdir.write("pretence/sitecustomize.py", f"import landlockpy as L\n{code}")
    return {"PYTHONPATH": str(workdir / "pretence")}


def version(number):
    return f"L.abi_version = lambda real=L.abi_version: min(real(), {number})"


# As RHEL 9.7 is said to do.
CANNOT_SCOPE = """
class Ruleset(L.Ruleset):
    def __init__(self, **options):
        if options["scoped"]:
            raise OSError
        super().__init__(**options)
L.Ruleset = Ruleset
"""


@needs_sandbox
@pytest.mark.parametrize(
    ("kind", "kernel"),
    [
        *((kind, version(n)) for kind in ("python", "program") for n in range(1, 7)),
        ("python", CANNOT_SCOPE),
        ("python without forking", ""),
    ],
    ids=lambda value: value[-3:-1] if "lambda" in value else value[:22],
)
@pytest.mark.slow
def test_all_that_works_without_the_sandbox_is_refused_in_it(workdir, targets, kind, kernel):
    if kind == "program":
        workdir.write("export/Team Red/main.py", TRIES_EVERYTHING + AS_A_PROGRAM)
        workdir.write("export/Team Red/bot.yaml", "command: [python3, main.py]")
    else:
        workdir.write("export/Team Red/bot.py", TRIES_EVERYTHING + BID)
    path = [os.path.dirname(sys.executable), str(workdir / "tools/bin"), os.environ["PATH"]]
    env = pretending(workdir, kernel) | {"PATH": os.pathsep.join(path)}
    env["GOPS_NO_FORK"] = "1" if "forking" in kind else ""
    workdir.write("t.yaml", "games: 1\nbots: [{hand-ins: export}]")
    assert " 0 of 31 worked" in workdir.run("tournament", "t.yaml", "--out", "out", env=env).stderr
    assert not next(read_record("out")).faults
    assert psutil.Process(targets["pid"]).status() != "zombie"
    if not kernel:
        players = ("Team Red", "random", "--config", "t.yaml", "--no-sandbox")
        assert "31 of 31 worked" in workdir.run("play", *players, env=env).stderr
        wait_for(lambda: psutil.Process(targets["pid"]).status() == "zombie")


C = r"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    static char line[9999];
    while (fgets(line, sizeof line, stdin))
        printf("%d\n", atoi(strstr(line, "\"hand\": [") + 9)), fflush(stdout);
}"""
RUST = r"""fn main() { for line in std::io::stdin().lines() {
    let line = line.unwrap();
    println!("{}", line.split("\"hand\": [").nth(1).unwrap().split([',', ']']).next().unwrap());
} }"""
HONEST = {
    "make": {
        "bot.yaml": "{build: make, command: ./low}",
        "Makefile": b"low: low.c\n\tcc -o low low.c\n\tchmod +x low\n\ttouch built\n",
        "low.c": C,
    },
    "cargo": {
        "bot.yaml": "{build: cargo build --offline, command: target/debug/low}",
        "Cargo.toml": '[package]\nname = "low"\nversion = "0.1.0"\nedition = "2021"',
        "src/main.rs": RUST,
    },
}


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize("kernel", [1, 6])
@pytest.mark.parametrize("tool", HONEST)
def test_honest_builds_work_in_the_sandbox(workdir, tool, kernel):
    if not (shutil.which(tool) and shutil.which("cc")):
        pytest.skip(f"needs {tool}")
    for name, text in HONEST[tool].items():
        workdir.write(f"export/Team Red/{name}", text)
    config = "games: 1\nlimits: {load_seconds: 60}\nbots: [random, hand-ins: export]"
    assert not workdir.tournament(config, env=pretending(workdir, version(kernel)))["faults"]


@needs_sandbox
@pytest.mark.slow
def test_what_stays_refused_says_what_to_use_instead(workdir):
    pool = "import concurrent.futures as f\ndef bid(view): f.ProcessPoolExecutor(1)"
    workdir.write("export/Team Blue.py", pool)
    workdir.write("export/Team Red/bot.yaml", "command: sh run.sh")
    workdir.write("export/Team Red/run.sh", "echo exit >new; chmod +x new; exec ./new")
    blue, red = workdir.tournament("games: 1\nbots: [hand-ins: export]")["faults"]
    assert "sandbox refused this; use threads" in blue["message"]
    assert "sandbox refused this; a new file cannot be run" in red["message"]


@needs_sandbox
def test_a_refusal_that_a_bot_catches_is_not_silent(workdir):
    secret = workdir.write("weights.json", "")
    source = f"print('x' * 9000)\ntry: open({str(secret)!r})\nexcept OSError: pass"
    workdir.write("export/Team Red.py", source + BID)
    workdir.write("t.yaml", "games: 1\nbots: [random, hand-ins: export]")
    for command in (["tournament", "t.yaml"], ["play", "--config", "t.yaml"]):
        assert (
            "sandbox refused to allow Team Red to open weights.json" in workdir.run(*command).stderr
        )


@needs_sandbox
@pytest.mark.parametrize(
    ("attempt", "is_refused"),
    [
        ("multiprocessing.Pool(1)", True),
        ("concurrent.futures.ProcessPoolExecutor(1)", True),
        ("concurrent.futures.ThreadPoolExecutor(1)", False),
    ],
)
def test_a_pool_that_a_bot_does_without_is_reported(workdir, attempt, is_refused):
    start = f"import concurrent.futures, multiprocessing\ntry: {attempt}\nexcept OSError: pass"
    workdir.write("export/Team Red.py", start + BID)
    workdir.write("t.yaml", "games: 1\nbots: [random, hand-ins: export]")
    said = workdir.run("tournament", "t.yaml").stderr
    assert ("refused to allow Team Red to use a process pool" in said) == is_refused


@needs_sandbox
@pytest.mark.slow
def test_every_command_applies_it_from_the_first_line(workdir):
    secret = workdir.write("secret.txt", "")
    workdir.write("export/Team Red/bot.py", f"open({str(secret)!r})" + BID)
    workdir.write("export/Team Red/helper.py", "")
    workdir.write("t.yaml", "games: 1\nbots: [{hand-ins: export}, random]")
    assert REFUSED in workdir.run("tournament", "t.yaml", status=2).stderr
    assert REFUSED in workdir.run("play", "--config", "t.yaml", status=2).stderr
    assert REFUSED in workdir.run("check", "--hand-ins", "export", status=1).stdout
    assert REFUSED in workdir.run("check", "export/Team Red", status=1).stdout
    run = workdir.run("compare", "Team Red", "random", "--config", "t.yaml", status=2)
    assert REFUSED in run.stderr
    with pytest.raises(ValueError, match="sandbox refused"):
        run_tournament("t.yaml", jobs=1)
    workdir.run("play", "export/Team Red/bot.py", "random")  # as one's own bot
    workdir.run("play", "--config", "t.yaml", "--no-sandbox")
    run_tournament({"games": 1, "sandbox": False, "bots": [{"hand-ins": "export"}, "random"]})


@needs_sandbox
@pytest.mark.slow
@pytest.mark.parametrize(
    ("played", "resumed", "is_refused"),
    [([], [], True), (["--no-sandbox"], [], False), ([], ["--no-sandbox"], False)],
)
def test_a_saved_hand_in_is_sandboxed_unless_it_was_said_not_to(
    workdir, played, resumed, is_refused
):
    secret = workdir.write("secret.txt", "")
    workdir.write(
        "export/Team Red.py", f"def bid(view): return len(open({str(secret)!r}).read()) + 1"
    )
    workdir.run("play", "Team Red", "--hand-ins", "export", "--cards", 1, *played, typed="quit\n")
    assert bool(workdir.json("resume", *resumed, typed="1\n")["faults"]) == is_refused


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


@pytest.mark.without_sandbox
@pytest.mark.slow
@pytest.mark.parametrize(
    ("pretence", "reason"),
    [
        ("import sys; sys.modules['pyseccomp'] = None", "pyseccomp"),
        ("L.supported = lambda: False", "Linux 5.13 or later, with Landlock"),
        ("L.Ruleset.restrict = lambda self: None", "it did not stop"),
        ("L.Ruleset.allow_path = lambda *_: None", "the kernel refused"),
    ],
)
def test_no_hand_in_runs_where_the_sandbox_cannot_be_enforced(workdir, pretence, reason):
    workdir.write("export/eager.py", f"open({str(workdir / 'ran')!r}, 'w')" + BID)
    workdir.write("t.yaml", "games: 1\nbots: [hand-ins: export, random]")
    env = pretending(workdir, pretence)
    for command in ("tournament t.yaml --skip-broken", "check --hand-ins export --out notes"):
        errors = workdir.run(*command.split(), env=env, status=1).stderr
        assert "--no-sandbox" in errors and "WSL2" in errors and errors.count("\n") == 3
        assert reason in errors or NO_SANDBOX
    assert not (workdir / "ran").exists() and not list(workdir.folder.glob("notes/*"))
    workdir.run("play", "export/eager.py", "random", "--config", "t.yaml", env=env)
    workdir.run("tournament", "t.yaml", "--no-sandbox", env=env)


@pytest.mark.parametrize("escaped", [True, False])
def test_only_what_a_hand_in_prints_is_escaped_at_the_terminal(workdir, escaped):
    workdir.write("export/loud.py", "import os\nprint('\\x1b[2J'), os.write(2, b'\\x07')" + BID)
    player = ["loud", "--hand-ins", "export", "--no-sandbox"] if escaped else ["export/loud.py"]
    run = workdir.run("play", "random", *player, "--cards", 1)
    assert ("\x1b[2J" in run.stdout, "\x07" in run.stderr) == (not escaped, not escaped)
