"""Tells the organiser what a folder or a pattern leaves out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gops.entrants.references import is_entrant, matches, with_slashes
from gops.entrants.specs import BotSpec, FolderBot

_LOOK_ALIKES = (".py", ".py.txt", ".zip", ".ipynb")
_MAX_NAMED = 100


def passed_over(references: Iterable[str], base: Path, bots: Sequence[BotSpec]) -> Iterator[str]:
    """Describe the files that were not entered, apart from those that one of `bots` uses."""
    used = {
        path
        for bot in bots
        if isinstance(bot, FolderBot)
        for name in (*bot.snapshot.sources, *bot.snapshot.data_files)
        for path in (Path(bot.folder.join(name)), *Path(bot.folder.join(name)).parents)
    }
    for reference in dict.fromkeys(references):
        found = matches(reference, base) or []
        if not os.path.isdir(base / with_slashes(reference)):  # a pattern: add its near misses
            folders = sorted({path.parent for path in found if is_entrant(path)})
            near = (path for folder in folders for path in sorted(folder.iterdir()))
            alike = (path for path in near if path.name.lower().endswith(_LOOK_ALIKES))
            found = sorted({*found, *alike})
        names = [
            f"{path.name}/" if path.is_dir() else path.name
            for path in found
            if not is_entrant(path) and path.name[0] not in "_."
            if Path(os.path.abspath(path)) not in used
        ]
        if names[_MAX_NAMED:]:
            names[_MAX_NAMED:] = [f"and {len(names) - _MAX_NAMED:,} more"]
        if names:
            yield (
                f"Left out of '{reference}', because only .py files are entered: "
                f"{', '.join(names)}. To enter each file or folder as one author's work, use "
                "`hand-ins`."
            )
