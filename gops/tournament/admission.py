"""Lists each entrant's files, builds it and loads it once, before anything is played."""

import ast
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from gops.config.settings import Settings
from gops.entrants.files import TOO_LARGE, named_files, with_files
from gops.entrants.references import passed_over
from gops.entrants.specs import BotSpec, FolderBot, PythonBot, shown_path
from gops.entrants.syntax import imported_names, python_files
from gops.errors import InputError, first_few
from gops.hosting.building import built
from gops.hosting.pool import Job, Pool, core_count
from gops.hosting.table import Table
from gops.stats.standings import Notice


class BrokenEntrants(InputError):
    """Nothing else is wrong, so the run could go on without them."""


class Loaded(NamedTuple):
    bot: BotSpec
    """Ready for a batch, unless it has problems."""
    problems: tuple[str, ...]


class _LoadJob(Job[Loaded]):
    def run(self, table: Table) -> Loaded:
        (bot,) = self.bots
        proxy, error = table.proxies.get(bot.name), table.load_errors.get(bot.name)
        return Loaded(proxy.bot if proxy else bot, error.problems if error else ())


def load_all(bots: Sequence[BotSpec], settings: Settings, pool: Pool) -> list[Loaded]:
    """Find all that stops each bot from playing under these settings."""
    bots = with_files(bots, settings.private)
    with ThreadPoolExecutor(min(pool.size, core_count())) as threads:
        bots = list(threads.map(lambda bot: built(bot, settings.limits, settings.sandbox), bots))
    pool.send_files(bots)
    lineup = tuple(range(settings.seats))
    pending = [pool.submit(_LoadJob((bot,), lineup, *settings.conditions)) for bot in bots]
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
    entrants = [(bot, at) for bot, at, *_ in settings.entries if isinstance(bot, BotSpec)]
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
        lack = f"That leaves more seats ({settings.seats}) than bots."
        raise InputError(*broken, f"{lack} Fix these bots, or add others.")
    if settings.pairing == "gauntlet" and bots[0].name in skipped:
        lack = "A gauntlet cannot go on without its first bot."
        raise InputError(*broken, f"{lack} Fix that bot, or put another one first.")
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


_OUR_PLAY = ("gops.advise", "gops.api.positions", "gops.bots", "gops.coach", "gops.solver")


def hand_in_notices(bots: Sequence[BotSpec]) -> list[Notice]:
    """Return the notices that come from reading the hand-ins."""
    notices = []
    for bot in bots:
        if not bot.hand_in:
            continue
        if bot.hand_in.unused_bots:
            message = f"{bot.name} is entered with {unused_bot_text(bot)}"
            notices.append(Notice("unused-bot", [bot.name], message))
        if bot.is_built_in:
            message = f"{bot.name} handed in the built-in {bot.reference}, not a bot of their own."
            notices.append(Notice("uses-built-in", [bot.name], message))
        elif isinstance(bot, FolderBot) and (use := next(_uses_of_our_play(bot), "")):
            message = f"{bot.name} uses a built-in bot or the solver: {use}."
            notices.append(Notice("uses-built-in", [bot.name], message))
    return notices


def unused_bot_text(bot: BotSpec) -> str:
    assert bot.hand_in
    entry, names = bot.hand_in.entry, first_few(bot.hand_in.unused_bots)
    return f"{entry}, but the hand-in holds another bot that is not used: {names}."


def _uses_of_our_play(bot: FolderBot) -> Iterator[str]:
    """Search the files that the bot runs. A test or a trainer may use the built-ins freely."""
    first = [bot.folder.join(name) for name in named_files(bot) if name.endswith(".py")]
    for file, nodes in python_files(first, bot.folder.import_path):
        for line, name in sorted(_dotted_names(nodes)):
            if f"{name}.".startswith(tuple(f"{ours}." for ours in _OUR_PLAY)):
                yield f"{name} in {shown_path(file, bot.folder.top)}:{line}"


def _dotted_names(nodes: list[ast.AST]) -> Iterator[tuple[int, str]]:
    """Yield each name by which the code may reach a module, with its line."""
    aliases = [each for each in nodes if isinstance(each, ast.alias) and each.name == "gops"]
    gops_names = {"gops", *(alias.asname for alias in aliases)}
    imports_all = any("gops.*" in imported_names(node) for node in nodes)
    for node in nodes:
        yield from ((getattr(node, "lineno", 0), name) for name in imported_names(node))
        match node:
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in gops_names:
                yield node.lineno, f"gops.{name}"
            case ast.Name(id=name) if imports_all:
                yield node.lineno, f"gops.{name}"
            case ast.Call(args=[ast.Constant(value=str(name)), *_]):  # as in `import_module`
                yield node.lineno, name
