"""Checks that each entrant loads before anything is played."""

import os
from collections.abc import Callable, Iterator, Sequence

from gops.config.settings import Settings
from gops.entrants.passed_over import passed_over
from gops.entrants.snapshot import with_snapshot
from gops.entrants.specs import BotSpec, PythonBot
from gops.errors import InputError
from gops.hosting.building import build_all
from gops.hosting.pool import Pool
from gops.stats.standings import Notice
from gops.tournament.load_check import load_problems
from gops.tournament.notices import hand_in_notices


class BrokenEntrants(InputError):
    """Nothing else is wrong, so the run could go on without them."""


def admit(
    settings: Settings, pool: Pool, skip_broken: bool, warn: Callable[[str], None]
) -> tuple[list[BotSpec], dict[str, str], list[Notice]]:
    """Load every entrant. Return those that load, why each other was skipped, and the notices.

    If the run cannot go on, raise with the config's problems and the entrants' together.
    """
    entrants = [
        (with_snapshot(bot), at) for bot, at, _ in settings.entries if isinstance(bot, BotSpec)
    ]
    for note in passed_over(settings.references, settings.folder, [bot for bot, _ in entrants]):
        warn(note)
    notices = hand_in_notices([bot for bot, _ in entrants])
    for notice in notices:
        warn(f"Notice: {notice.message}")
    ready = build_all([bot for bot, _ in entrants], settings.limits, settings.sandbox, pool.size)
    found = load_problems(ready, settings, pool)
    skipped, broken = {}, []
    for (bot, place), reasons in zip(entrants, found, strict=True):
        if reasons:
            skipped[bot.name] = "; ".join(reasons)
            broken += [f"{place}: {bot.name}: {reason}" for reason in reasons]
    loaded = [bot for bot in ready if bot.name not in skipped]
    if settings.problems:
        raise InputError(*settings.problems, *broken)
    if broken and not skip_broken:
        raise BrokenEntrants(*broken)
    if len(loaded) < settings.seats:
        raise InputError(
            *broken,
            f"That leaves more seats ({settings.seats}) than bots. Fix these bots, or add others.",
        )
    if settings.pairing == "gauntlet" and entrants[0][0].name in skipped:
        raise InputError(
            *broken,
            "A gauntlet cannot go on without its first bot. Fix that bot, or put another one "
            "first.",
        )
    for name, reason in skipped.items():
        warn(f"Skipping {name}: {reason}")
    python_bots = [bot for bot in loaded if isinstance(bot, PythonBot)]
    for warning in (*_rival_imports(python_bots), *_ambiguous_paths(python_bots)):
        warn(warning)
    return loaded, skipped, notices


def _rival_imports(bots: Sequence[PythonBot]) -> Iterator[str]:
    """The rival may be the author's own earlier version, so this is only a warning."""
    owners = {bot.path: bot.name for bot in bots}
    for bot in bots:
        for file in bot.snapshot.sources:
            owner = owners.get(bot.folder.join(file))
            if owner and file != bot.file:
                yield (
                    f"Warning: {bot.name} imports another entrant, {owner}, so it may be able to "
                    "predict that bot's bids. Check that you allow this."
                )


def _ambiguous_paths(bots: Sequence[PythonBot]) -> Iterator[str]:
    """Warn of a relative path that exists both beside a bot and in the working directory."""
    for bot in bots:
        for file in () if bot.folder.root else bot.snapshot.relative_data:
            if os.path.isfile(file) and not os.path.samefile(file, bot.folder.join(file)):
                shown = bot.folder.show(file)
                yield (
                    f"Warning: when {bot.name} opens '{file}', it gets {shown}, not the file in "
                    "the working directory. If that is wrong, rename one of them."
                )
