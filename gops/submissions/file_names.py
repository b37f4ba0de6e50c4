"""Decides how to decode file names that a zip does not mark as UTF-8."""

import logging
import re
from collections.abc import Sequence

from gops.errors import InputError

_ADVICE = (
    "give its `encoding` beside `hand-ins` in a tournament file, such as cp932 for Japanese "
    "Windows, cp936 for Chinese, cp866 for Russian or cp850 for Western European"
)


class NameEncoding:
    """The `encoding` of one export, if it was given, and the guesses that were made without it."""

    def __init__(self, given: str = "") -> None:
        self._given = given
        self._guesses: dict[str, None] = {}

    def for_export(self, names: Sequence[bytes], shown: str) -> str:
        """These names become the entrants', so only a likely guess is made."""
        if self._given:
            if not _can_decode(names, self._given):
                raise InputError(
                    f"the file names in {shown} are not in the `encoding` {self._given}; try "
                    "another encoding, or remove that key"
                )
            return self._given
        if _can_decode(names, "utf-8"):  # Macs and many Linux programs leave UTF-8 unmarked
            return "utf-8"
        # A file inside a folder is most likely an author's own, and does not name an entrant.
        folders = [name.rpartition(b"/")[0] or name for name in names]
        western = _western_encoding(names)
        if not all(_looks_western(each.decode(western)) for each in folders):
            raise InputError(f"{shown} does not say how its file names are encoded; {_ADVICE}")
        return self._guess(names)

    def for_hand_in(self, names: Sequence[bytes]) -> str:
        """Authors use different systems, and a bot seldom needs the file, so this never fails."""
        known = (each for each in ("utf-8", self._given) if each and _can_decode(names, each))
        return next(known, "") or self._guess(names)

    def _guess(self, names: Sequence[bytes]) -> str:
        encoding = _western_encoding(names)
        self._guesses[names[0].decode(encoding)] = None
        return encoding

    def warn_of_guesses(self, shown: str) -> None:
        if self._guesses:
            logging.getLogger("gops").warning(
                "Some file names in %s have no known encoding, and were read as Western European, "
                "as in %s. If that is wrong, use only ASCII letters in them, or %s.",
                shown,
                ", ".join(map(repr, list(self._guesses)[:5])),
                _ADVICE,
            )


def is_file_name_encoding(encoding: str) -> bool:
    """A zip can use only an encoding that leaves ASCII as it is."""
    try:
        return b"a/b.py".decode(encoding) == "a/b.py"
    except (LookupError, ValueError):
        return False


def _can_decode(names: Sequence[bytes], encoding: str) -> bool:
    try:
        for name in names:
            name.decode(encoding)
    except UnicodeError:
        return False
    return True


def _western_encoding(names: Sequence[bytes]) -> str:
    """Code page 850 has its common accents below 0xA6, where Windows-1252 has almost no letters."""
    return "cp850" if re.search(rb"[\x80-\xa5]", b"".join(names)) else "cp1252"


def _looks_western(name: str) -> bool:
    """Other scripts turn into symbols, or into words that are mostly accented letters."""
    if not all(letter.isascii() or letter.isalpha() for letter in name):
        return False
    words = re.findall(r"[^\W\d_]+", name)
    return all(sum(not each.isascii() for each in word) <= (len(word) + 1) // 2 for word in words)
