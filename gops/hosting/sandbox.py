"""What a sandboxed bot may reach, as docs/reference/sandbox.md lists it."""

import os
import re
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from glob import escape, glob
from itertools import chain
from typing import NamedTuple

from gops.entrants.files import package_paths
from gops.entrants.specs import BotSpec, ModuleBot, ProgramBot, as_entered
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
    r"PATH|LANG|LC_\w+|TZ|JAVA_HOME|RUSTUP_\w+|LD_LIBRARY_PATH|PYTHON(PATH|HOME|UTF8)"
    r"|(OMP|OPENBLAS|MKL)_NUM_THREADS|GOPS_RUN_[0-9A-F]{16}"  # the last is the reaper's tag
)
# Error output may quote the bot's code, so a name such as `prizePermutations` must not match EPERM.
_REFUSED = re.compile(
    r"(?i:Permission ?(denied|Error)|not permitted|name resolution)"
    r"|\b(EACCES|EPERM|EAI_AGAIN)\b|AccessDenied|gaierror|UnknownHost"
)
_ADVICE = {
    r"(?m)SemLock|Errno 13\] Permission denied$": "use threads, not a process pool",
    r"exit status 126|Error 12[67]|denied: '\./|\./\S+: Permission denied": (
        "a new file cannot be run there, so compile it in `build` and run it in `command`"
    ),
}


def sandbox_for(bot: BotSpec, sandbox: "Sandbox | None") -> "Sandbox | None":
    """Return the sandbox only if it holds this bot."""
    return sandbox if sandbox and (sandbox.holds_all or bot.hand_in) else None


class Access(NamedTuple):
    """The files and folders that one sandboxed process may use."""

    readable: tuple[str, ...]
    writable: str
    version: int
    """Of Landlock's rules."""


class Sandbox(NamedTuple):
    hidden: frozenset[str] = frozenset()
    """The real paths of the config, the record and the entrants. No rule makes them readable."""
    holds_all: bool = False
    """Otherwise it holds only hand-ins."""

    def access(self, bot: BotSpec, working_copy: str, version: int) -> Access:
        """`bot` is where the organiser has it, and not yet in its working copy."""
        bot, readable = as_entered(bot), [*installed_software(self.hidden), str(tables_folder())]
        if isinstance(bot, ModuleBot) and not bot.hand_in:
            readable += package_paths(bot.module.partition(".")[0])
        elif isinstance(bot, ProgramBot) and not bot.folder.root:
            # The organiser wrote its command, which may have absolute paths.
            readable += filter(os.path.isfile, filter(os.path.isabs, bot.command))
            if os.path.isfile(program := bot.folder.join(bot.command[0])):  # it may be off the PATH
                folders = map(os.path.dirname, (program, os.path.realpath(program)))
                readable += _without(chain(*map(_around_programs, folders)), self.hidden)
        return Access(tuple(readable), working_copy, version)


@lru_cache(maxsize=4)
def installed_software(hidden: frozenset[str]) -> tuple[str, ...]:
    """Return the system's software, this Python with its libraries, and what is on the PATH."""
    paths = [path for pattern in _SYSTEM for path in glob(pattern)]
    paths += [*_in_prefix(sys.prefix), *_in_prefix(sys.base_prefix), sysconfig.get_path("stdlib")]
    # An editable install puts its whole project on `sys.path`, so take only the package.
    paths += [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    paths += [*package_paths("gops"), _rustup_home()]
    for folder in filter(os.path.isabs, os.get_exec_path()):
        paths += _around_programs(folder)
    return tuple(_without(paths, hidden))


def _rustup_home() -> str:
    """It holds Rust's compilers. Cargo's own home, which may hold a token, stays out of reach."""
    return os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")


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
    # These two would be found from the home.
    return kept | {"PYTHONUSERBASE": site.getuserbase(), "RUSTUP_HOME": _rustup_home()}


def with_refusal(message: str, stderr: str = "") -> str:
    """Name the sandbox in the message of a fault that it seems to have caused."""
    if not _REFUSED.search(text := f"{message}\n{stderr}"):
        return message
    advice = next(
        (f"; {each}" for pattern, each in _ADVICE.items() if re.search(pattern, text)), ""
    )
    return f"{message} (the sandbox refused this{advice})"
