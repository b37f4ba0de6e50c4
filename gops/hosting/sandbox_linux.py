"""Enforces the sandbox. Landlock guards files and signals, and seccomp what Landlock leaves open.

Neither needs privileges. Both pass to every child process, and cannot be undone.
"""

import errno
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from gops.errors import HostingError
from gops.hosting.sandbox import Access, installed_software

STOPS_TRUNCATION, STOPS_SIGNALS = 3, 6
"""The versions of Landlock's rules that began to. Before each, seccomp does that job."""

_REFUSED_CALLS = {
    "the network": "socket connect bind io_uring_setup",
    "changing a file's attributes, which Landlock allows anywhere": """chown fchown lchown fchownat
        setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr""",
    "storage that outlives a process": """shmget shmat shmctl msgget msgsnd msgrcv msgctl semget
        semop semtimedop semctl mq_open mq_unlink add_key request_key keyctl""",
    "leaving the process group, by which its children are killed": "setsid setpgid",
    "slowing other processes": "setpriority ioprio_set",
    "the powers of root": """init_module finit_module delete_module kexec_load kexec_file_load
        reboot bpf perf_event_open open_by_handle_at fanotify_init iopl ioperm swapon swapoff acct
        quotactl syslog settimeofday clock_settime clock_adjtime adjtimex sethostname setdomainname
        unshare setns vhangup""",
}
# An older libseccomp lacks these names. The numbers are the same on x86 and ARM.
_NEWER_CALLS = {
    "mount_setattr": 442,
    "setxattrat": 463,
    "removexattrat": 466,
    "file_setattr": 469,
}
# These too would work on any file. They succeed and do nothing, since Makefiles and copies use
# them. The number is that of fchmodat2.
_IGNORED_CALLS = (*"chmod fchmod fchmodat utime utimes futimesat utimensat".split(), 452)  # noqa: SIM905
_ONLY_ON_ITSELF = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
_SIGNAL_CALLS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
_REFUSED_COMMANDS = {
    "fcntl": {"F_SETLEASE": 1024},  # which makes others wait to open a file
    "ioctl": {"FS_IOC_SETFLAGS": 0x40086602, "FS_IOC_FSSETXATTR": 0x401C5820},
}
_SIGNAL_COMMANDS = {
    "fcntl": {"F_SETOWN": 8, "F_SETOWN_EX": 15},
    "ioctl": {"FIOSETOWN": 0x8901, "SIOCSPGRP": 0x8902},
}
_TRIAL = """
import os, sys
for path in sys.argv[1:3]:
    open(path).close()
open("written", "w").close()
for attempt in (lambda: os.listdir(".."), lambda: os.kill(os.getppid(), 0)):
    try:
        attempt()
    except PermissionError:
        continue
    sys.exit("it did not stop a process")
"""


@cache
def require_sandbox() -> int:
    """Return the version of Landlock's rules that works here, or raise with the reason."""
    try:
        reason, reported = "it needs Linux", 0
        if sys.platform == "linux":
            import landlockpy

            reason = "it needs Linux 5.13 or later, with Landlock switched on"
            reported = landlockpy.abi_version() if landlockpy.supported() else 0
        # Some kernels report a version, and lack its rule for signals.
        for version in dict.fromkeys(min(reported, STOPS_SIGNALS - less) for less in (0, 1)):
            if version and not (reason := _failure_of_trial(version)):
                return version
    except (ImportError, RuntimeError) as error:  # pyseccomp needs the system's libseccomp
        reason = str(error)
    raise HostingError(
        f"This machine has no sandbox, so gops did not run the bots that need it: {reason}.",
        "The safe choice is Linux 5.13 or later, as in WSL2, a container or a VM.",
        "If you trust the bots with all your files, add --no-sandbox, or `sandbox: false`.",
    )


def _failure_of_trial(version: int) -> str:
    """Use the places that a bot will, since Landlock does not work on every file system."""
    import landlockpy

    with tempfile.TemporaryDirectory(prefix="gops-") as parent:
        os.mkdir(folder := os.path.join(parent, "copy"))
        open(os.path.join(folder, "written"), "w").close()  # a full disk is not the sandbox's fault
        access = Access(installed_software(frozenset()), folder, version)
        command = [sys.executable, "-I", "-S", "-c", _TRIAL, __file__, landlockpy.__file__]
        try:
            trial = subprocess.run(
                command, cwd=folder, preexec_fn=entering(access), capture_output=True, text=True
            )
        except (OSError, subprocess.SubprocessError):
            return "the kernel refused its rules"
    last_line = trial.stderr.strip().rpartition("\n")[2]
    return f"a test of it failed ({last_line})" if trial.returncode else ""


@cache
def prepare(version: int) -> Any:
    """Import the libraries and return the seccomp filter. Call this before a fork, to save time."""
    import landlockpy  # noqa: F401
    import pyseccomp as seccomp

    calls, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)

    def refuse_if(call: str, argument: int, mask: int, value: int) -> None:
        calls.add_rule(refuse, call, seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value))

    for call in (*" ".join(_REFUSED_CALLS.values()).split(), *_NEWER_CALLS.values()):
        calls.add_rule(refuse, call)
    for call in _IGNORED_CALLS:
        calls.add_rule(seccomp.ERRNO(0), call)
    for call in _ONLY_ON_ITSELF.split():
        calls.add_rule(refuse, call, seccomp.Arg(0, seccomp.NE, 0))
    # A pair of sockets is a kind of pipe, but a datagram socket could also send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        refuse_if("socketpair", 1, 0xF, kind)
    commands = list(_REFUSED_COMMANDS.items())
    if version < STOPS_SIGNALS:
        commands += _SIGNAL_COMMANDS.items()
        calls.add_rule(refuse, "pidfd_send_signal")
    for call, numbers in commands:
        for command in numbers.values():
            refuse_if(call, 1, 0xFFFFFFFF, command)  # the kernel ignores the upper half
    if version < STOPS_TRUNCATION:
        calls.add_rule(refuse, "truncate")
        calls.add_rule(seccomp.ERRNO(errno.ENOSYS), "openat2")  # seccomp cannot see its flags
        for call, argument in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, 3):  # neither of these asks to write
                refuse_if(call, argument, os.O_TRUNC | 3, os.O_TRUNC | mode)
    return calls


def entering(access: Access) -> Callable[[], None]:
    """Return the `preexec_fn` that starts a command in the sandbox."""
    prepare(access.version)  # an import between fork and exec could wait for another thread's lock
    return partial(enter, access)


def enter(access: Access) -> None:
    """Put this process, which must have only one thread, into the sandbox."""
    import pyseccomp as seccomp
    from landlockpy import AccessFS, AccessNet, Ruleset, fs_for_abi, scope_for_abi

    handled = fs_for_abi(access.version)
    read = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
    write = handled & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
    on_a_file = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    if sys.platform == "linux":  # the rule for this folder holds only while it stays cached
        os.open("/proc/self", os.O_PATH)
    with Ruleset(
        handled_fs=handled,
        handled_net=AccessNet.NONE,
        scoped=scope_for_abi(access.version),
        best_effort=False,
    ) as rules:
        readable, writable = (*access.readable, "/proc/self"), (access.writable, os.devnull)
        for paths, rights in ((readable, read), (writable, write)):
            rights_on_a_file = rights & on_a_file
            for path in paths:
                with suppress(FileNotFoundError, PermissionError):  # then it stays out of reach
                    rules.allow_path(path, rights if os.path.isdir(path) else rights_on_a_file)
        rules.restrict()
    prepare(access.version).load()
    if access.version < STOPS_SIGNALS:
        signals = seccomp.SyscallFilter(seccomp.ALLOW)
        to_another = seccomp.Arg(0, seccomp.NE, os.getpid())
        for call in _SIGNAL_CALLS.split():
            signals.add_rule(seccomp.ERRNO(errno.EPERM), call, to_another)
        signals.load()


def report_refusals(access: Access, report: Callable[[str], None]) -> None:
    """Tell of what this Python process tries and is refused, since a bot may catch the error."""
    # Libraries look in the last few for facts about the machine, and do without them.
    quiet = (*access.readable, access.writable, "/dev", "/etc", "/proc", "/sys", "/var", "/run")
    prefixes = tuple(os.path.join(path, "") for path in quiet)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            if not f"{path}/".startswith(prefixes) and os.path.isfile(path):
                report(f"to open {os.path.basename(path)}, which is not one of its files")
        elif event == "socket.__new__" and arguments[1] in (socket.AF_INET, socket.AF_INET6):
            report("to use the network")
        elif event == "import" and arguments[0] == "multiprocessing.synchronize":
            report("to use a process pool or its locks")  # making a lock raises no event

    sys.addaudithook(hook)
