"""Enforces the sandbox. Landlock guards files and signals, and seccomp what Landlock leaves open.

Neither needs privileges. Both pass to every child process, and cannot be undone.
"""

import errno
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from gops.errors import HostingError
from gops.hosting.sandbox import Access, installed_software

_LANDLOCK_ABI = 6  # the first that stops signals

_REFUSED_CALLS = {
    "the network": "socket connect bind io_uring_setup",
    "changing a file's attributes, which Landlock allows anywhere": """chmod fchmod fchmodat chown
        fchown lchown fchownat utime utimes futimesat utimensat setxattr lsetxattr fsetxattr
        removexattr lremovexattr fremovexattr""",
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
    "fchmodat2": 452,
    "setxattrat": 463,
    "removexattrat": 466,
    "file_setattr": 469,
}
_ONLY_ON_ITSELF = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"


@cache
def require_sandbox() -> None:
    """Raise, with the reason, unless this system can enforce all of the sandbox."""
    if reason := _why_not():
        raise HostingError(
            f"This machine has no sandbox, so gops did not run the bots that need it: {reason}.\n"
            "The safe choice is Linux 5.13 or later, as in WSL2, a container or a VM.\n"
            "If you trust the bots with all your files, add --no-sandbox, or `sandbox: false`."
        )


def _why_not() -> str:
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import landlockpy

        if not landlockpy.supported() or landlockpy.abi_version() < _LANDLOCK_ABI:
            return "it needs Linux 6.12 or later, with Landlock switched on"
        access = Access(installed_software(frozenset()), ())
        trial = [sys.executable, "-I", "-S", "-c", ""]
        subprocess.run(trial, preexec_fn=entering(access), capture_output=True, check=True)
    except (OSError, RuntimeError, subprocess.SubprocessError) as error:
        return f"a test of it failed: {error}"
    return ""


@cache
def prepare() -> Any:
    """Import the libraries and return the seccomp filter. Call this before a fork, to save time."""
    import landlockpy  # noqa: F401
    import pyseccomp as seccomp

    calls, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for call in (*" ".join(_REFUSED_CALLS.values()).split(), *_NEWER_CALLS.values()):
        calls.add_rule(refuse, call)
    for call in _ONLY_ON_ITSELF.split():
        calls.add_rule(refuse, call, seccomp.Arg(0, seccomp.NE, 0))
    # A pair of sockets is a kind of pipe, but a datagram socket could also send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        calls.add_rule(refuse, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
    return calls


def entering(access: Access) -> Callable[[], None]:
    """Return the `preexec_fn` that starts a command in the sandbox."""
    prepare()  # an import between fork and exec could wait for a lock of another thread
    return partial(enter, access)


def enter(access: Access) -> None:
    """Put this process, which must have only one thread, into the sandbox."""
    from landlockpy import AccessFS, AccessNet, Ruleset, Scope, fs_for_abi

    handled = fs_for_abi(_LANDLOCK_ABI)
    read = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
    write = handled & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
    on_a_file = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    if sys.platform == "linux":  # the rule for this folder holds only while it stays cached
        os.open("/proc/self", os.O_PATH)
    with Ruleset(
        handled_fs=handled,
        handled_net=AccessNet.NONE,
        scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET,
        best_effort=False,
    ) as rules:
        readable, writable = (*access.readable, "/proc/self"), (*access.writable, os.devnull)
        for paths, rights in ((readable, read), (writable, write)):
            rights_on_a_file = rights & on_a_file
            for path in paths:
                with suppress(FileNotFoundError, PermissionError):  # then it stays out of reach
                    rules.allow_path(path, rights if os.path.isdir(path) else rights_on_a_file)
        rules.restrict()
    prepare().load()
