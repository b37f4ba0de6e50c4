"""The errors that a user is shown in place of a traceback."""

import errno
import re
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Outcome = TypeVar("Outcome")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FOLDERS = re.compile(r"""(?<![^\s'"(=])(~?/|(\w:|\.\.|\\)[/\\])(?=\S)([^'":]|\b'\b)*[/\\]""")


class GopsError(Exception):
    """The run cannot go on. The message is written for the user."""

    exit_status = 1

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class InputError(GopsError, ValueError):
    """What the user typed or wrote is wrong. Each problem names its place and its cause."""

    exit_status = 2


class HostingError(GopsError):
    """A process could not be had, which is no bot's fault."""


class DiskFull(HostingError):
    """`culprit` names the bot that filled it, if one did."""

    def __init__(self, message: str, culprit: str = "") -> None:
        super().__init__(message)
        self.culprit = culprit


def patiently(action: Callable[[], Outcome]) -> Outcome:
    """Try again for a few seconds on a full disk, since another bot may be about to free it."""
    for _ in range(6):
        try:
            return action()
        except (DiskFull, OSError) as error:
            if isinstance(error, OSError) and error.errno not in NO_ROOM:
                raise
            time.sleep(0.5)
    return action()


def os_problem(error: OSError) -> str:
    """Describe an error about a file, and say what to do about it."""
    advice = {
        errno.ENOSPC: "free some disk space, and try again",
        errno.EACCES: "check its permissions, or choose another path",
        errno.EEXIST: "a file is where a folder is needed, so move it or choose another path",
    }
    advice |= {errno.EDQUOT: advice[errno.ENOSPC], errno.ENOTDIR: advice[errno.EEXIST]}
    fallback = "check the path, and try again" if error.filename else "fix that, and try again"
    return f"{error.strerror or error}; {advice.get(error.errno or 0, fallback)}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a suggestion to append to a message, or nothing if no choice is near."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" (did you mean '{by_folded[near[0]]}'?)" if near else ""


def listed(items: Sequence[str]) -> str:
    """Return `a, b and c`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def first_few(items: Sequence[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")


def printable(text: str) -> str:
    """Escape any character that could move the cursor or control the terminal."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def without_folders(text: str) -> str:
    """Cut the folders from each path that is absolute or starts with `..`, for text to share."""
    return _FOLDERS.sub(".../", text)
