"""What a sandboxed bot may reach, as docs/reference/sandbox.md lists it, and how Linux enforces it.

Landlock guards files and signals, and seccomp what Landlock leaves open. Neither needs privileges.
Both pass to every child process, and cannot be undone.
"""

import errno
import os
import re
import site
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from glob import escape, glob
from typing import Any, NamedTuple

from gops.entrants.files import package_paths
from gops.entrants.specs import BotSpec, ModuleBot, ProgramBot, as_entered
from gops.errors import HostingError
from gops.home import tables_folder

_SYSTEM = """/usr /bin /sbin /lib* /opt /snap /nix/store
/etc/ld.so.* /etc/localtime /etc/timezone /etc/locale.* /etc/os-release /etc/passwd /etc/group
/etc/nsswitch.conf /etc/mime.types /etc/fonts /etc/ssl/openssl.cnf /etc/ssl/certs
/etc/crypto-policies /etc/java* /etc/python* /etc/perl /etc/php* /etc/R /etc/mono
/dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /proc/cgroups
/sys/devices/system /sys/fs/cgroup /sys/kernel/mm""".split()  # noqa: SIM905
# A prefix is never readable whole, since `python -m venv .` makes one of the organiser's folder.
_IN_A_PREFIX = "bin lib lib64 libexec pyvenv.cfg conf/security conf/*.properties".split()  # noqa: SIM905
_KEPT_VARIABLES = re.compile(
    r"PATH|LANG|LC_\w+|TZ|JAVA_HOME|LD_LIBRARY_PATH|PYTHON(PATH|HOME|UTF8)"
    r"|(OMP|OPENBLAS|MKL)_NUM_THREADS|GOPS_RUN_[0-9A-F]{16}"  # the last is the reaper's tag
)
# Error output may quote the bot's code, so a name such as `prizePermutations` must not match EPERM.
_REFUSED = re.compile(
    r"(?i:Permission ?(denied|Error)|not permitted|name resolution)"
    r"|\b(EACCES|EPERM|EAI_AGAIN)\b|AccessDenied|gaierror|UnknownHost"
)


def sandbox_for(bot: BotSpec, sandbox: "Sandbox | None") -> "Sandbox | None":
    """Return the sandbox only if it holds this bot."""
    return sandbox if sandbox and (sandbox.holds_all or bot.hand_in) else None


class Access(NamedTuple):
    """The files and folders that one sandboxed process may use."""

    readable: tuple[str, ...]
    writable: tuple[str, ...]


class Sandbox(NamedTuple):
    hidden: frozenset[str] = frozenset()
    """The real paths of the config, the record and the entrants. No rule makes them readable."""
    holds_all: bool = False
    """Otherwise it holds only hand-ins."""

    def access(self, bot: BotSpec, working_copy: str) -> Access:
        """`bot` is where the organiser has it, and not yet in its working copy."""
        bot, readable = as_entered(bot), [*installed_software(self.hidden), str(tables_folder())]
        if isinstance(bot, ModuleBot) and not bot.hand_in:
            readable += package_paths(bot.module.partition(".")[0])
        elif isinstance(bot, ProgramBot) and not bot.folder.root:
            # The organiser wrote its command, which may have absolute paths.
            readable += filter(os.path.isfile, filter(os.path.isabs, bot.command))
            readable += _software_around(bot.folder.join(bot.command[0]), self.hidden)
        return Access(tuple(readable), (working_copy,))


@lru_cache(maxsize=4)
def installed_software(hidden: frozenset[str]) -> tuple[str, ...]:
    """Return the system's software, this Python with its libraries, and what is on the PATH."""
    paths = [path for pattern in _SYSTEM for path in glob(pattern)]
    paths += [*_in_prefix(sys.prefix), *_in_prefix(sys.base_prefix), sysconfig.get_path("stdlib")]
    # An editable install puts its whole project on `sys.path`, so take only the package.
    paths += [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    paths += package_paths("gops")
    for folder in filter(os.path.isabs, os.get_exec_path()):
        paths += _around_programs(folder)
    return tuple(_without(paths, hidden))


def _software_around(program: str, hidden: frozenset[str]) -> list[str]:
    """Return the installation of a program that need not be on the PATH."""
    folders = map(os.path.dirname, (program, os.path.realpath(program)))
    paths = [path for folder in folders for path in _around_programs(folder)]
    return _without(paths, hidden) if os.path.isfile(program) else []


def _in_prefix(prefix: str) -> list[str]:
    return [path for part in _IN_A_PREFIX for path in glob(os.path.join(escape(prefix), part))]


def _around_programs(folder: str) -> list[str]:
    parent, name = os.path.split(os.path.normpath(folder))
    if name == "shims":  # of a version manager such as pyenv
        return [parent]
    return _in_prefix(parent) if name == "bin" else []


def _without(paths: Iterable[str], hidden: frozenset[str]) -> list[str]:
    """Leave out the hidden paths, and the folders in which the organiser keeps things.

    Access to a folder covers all within it, so one that holds such a path is replaced by its other
    entries. Software that is installed within the organiser's folders stays.
    """
    own = (os.getcwd(), tempfile.gettempdir(), os.path.expanduser("~"))
    avoided = {*hidden, *map(os.path.dirname, hidden), *map(os.path.realpath, own)}

    def allowed(path: str) -> Iterator[str]:
        if not any(each.startswith(path + os.sep) for each in avoided):
            yield path
            return
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if entry.path not in avoided and not entry.is_symlink():
                    yield from allowed(entry.path)

    roots = sorted({os.path.realpath(path) for path in paths} - hidden)
    return [path for root in roots for path in allowed(root)]


def kept_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the few environment variables that installed software needs."""
    kept = {name: value for name, value in environment.items() if _KEPT_VARIABLES.fullmatch(name)}
    return kept | {"PYTHONUSERBASE": site.getuserbase()}  # it would be found from the home


def with_refusal(message: str, stderr: str = "") -> str:
    """Name the sandbox in the message of a fault that it seems to have caused."""
    return f"{message} (the sandbox refused this)" if _REFUSED.search(message + stderr) else message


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
