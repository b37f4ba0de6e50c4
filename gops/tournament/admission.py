"""Lists each entrant's files, builds it and loads it once, before anything is played."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gops.config.settings import Settings
from gops.entrants.files import TOO_LARGE, files_to_copy, with_files
from gops.entrants.references import passed_over
from gops.entrants.specs import BotSpec, FolderBot, PythonBot
from gops.errors import InputError
from gops.game.state import State
from gops.hosting.building import build_all
from gops.hosting.pool import Job, Pool
from gops.hosting.table import Table
from gops.stats.standings import Notice
from gops.tournament.notices import hand_in_notices


class BrokenEntrants(InputError):
    """Nothing else is wrong, so the run could go on without them."""


class Loaded(NamedTuple):
    bot: BotSpec
    """Ready for a batch, unless it has problems."""
    problems: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class _LoadJob(Job[Loaded]):
    seats: int

    @property
    def start(self) -> State:
        return self.setup.start(self.seats)

    def run(self, table: Table) -> Loaded:
        (bot,) = self.bots
        proxy, error = table.proxies.get(bot.name), table.load_errors.get(bot.name)
        return Loaded(proxy.bot if proxy else bot, error.problems if error else ())


def load_all(bots: Sequence[BotSpec], settings: Settings, pool: Pool) -> list[Loaded]:
    """Find all that stops each bot from playing under these settings."""
    bots = with_files(bots, settings.private)
    for bot in bots:
        if settings.sandbox and isinstance(bot, FolderBot):
            files_to_copy(bot)
    bots = build_all(bots, settings.limits, settings.sandbox, pool.size)
    pool.send_files(bots)
    job = _LoadJob(
        bots=(),
        seats=settings.seats,
        setup=settings.setup,
        limits=settings.limits,
        isolate=settings.isolate,
        sandbox=settings.sandbox,
    )
    pending = [pool.submit(replace(job, bots=(bot,))) for bot in bots]
    return [_as_here(bot, each.result()) for bot, each in zip(bots, pending, strict=True)]


def _as_here(bot: BotSpec, loaded: Loaded) -> Loaded:
    """On a cluster, the bot was loaded from another folder."""
    if isinstance(bot, FolderBot) and isinstance(loaded.bot, FolderBot):
        return loaded._replace(bot=replace(loaded.bot, folder=bot.folder))
    return loaded


def admit(
    settings: Settings, pool: Pool, skip_broken: bool, warn: Callable[[str], None]
) -> tuple[list[BotSpec], dict[str, str], list[Notice]]:
    """Load every entrant. Return those that load, why each other was skipped, and the notices.

    If the run cannot go on, raise with the config's problems and the entrants' together.
    """
    entrants = [(bot, at) for bot, at, _ in settings.entries if isinstance(bot, BotSpec)]
    bots = [bot for bot, _ in entrants]
    for note in passed_over(settings.references, settings.folder, bots):
        warn(note)
    notices = hand_in_notices(bots)
    for notice in notices:
        warn(f"Notice: {notice.message}")
    loaded, skipped, broken = [], {}, []
    for (bot, reasons), (_, place) in zip(load_all(bots, settings, pool), entrants, strict=True):
        if reasons:
            skipped[bot.name] = "; ".join(reasons)
            broken += [f"{place}: {bot.name}: {reason}" for reason in reasons]
        else:
            loaded.append(bot)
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
    for warning in _rival_imports([bot for bot in loaded if isinstance(bot, PythonBot)]):
        warn(warning)
    if large := [bot.name for bot in loaded if isinstance(bot, FolderBot) and bot.files is None]:
        warn(
            f"This tournament cannot be resumed or reused, because of {', '.join(large)}: "
            f"{TOO_LARGE}. To allow that, list the files that it needs under `files:`."
        )
    return loaded, skipped, notices


def _rival_imports(bots: Sequence[PythonBot]) -> Iterator[str]:
    """The rival may be the author's own earlier version, so this is only a warning."""
    owners = {bot.path: bot.name for bot in bots}
    for bot in bots:
        for file in bot.sources:
            owner = owners.get(bot.folder.join(file))
            if owner and file != bot.file:
                yield (
                    f"Warning: {bot.name} imports another entrant, {owner}, so it may be able to "
                    "predict that bot's bids. Check that you allow this."
                )
