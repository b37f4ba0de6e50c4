"""Compiles a bot's files once, for all the processes that it will have in a run."""

import marshal
import os
import warnings
from functools import lru_cache
from types import CodeType

from gops.entrants.references import BotSpec

_LONGEST = 1 << 18  # a larger file is compiled within its bot's limits


def precompiled(spec: BotSpec) -> dict[str, bytes]:
    """Return marshalled code by its real path, for each file that will run just the same so."""
    paths = (os.path.normpath(os.path.join(spec.folder, name)) for name in spec.sources)
    pairs = zip(paths, spec.sources.values(), strict=True)
    return {path: code for path, source in pairs if (code := _marshalled(source, path))}


@lru_cache(maxsize=2048)
def _marshalled(source: bytes, path: str) -> bytes | None:
    if len(source) > _LONGEST:
        return None
    try:
        with warnings.catch_warnings(action="error"):
            code = compile(source, path, "exec", dont_inherit=True)
        return None if _holds_a_set(code) else marshal.dumps(code)
    except Exception:  # its own process will meet the same, and tell its author
        return None


def _holds_a_set(code: CodeType) -> bool:
    """Marshalling can change the order in which a set gives up its members."""
    return any(
        isinstance(each, frozenset) or (isinstance(each, CodeType) and _holds_a_set(each))
        for each in code.co_consts
    )
