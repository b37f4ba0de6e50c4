"""Things that an organiser should look at. A notice never changes a result."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gops.entrants.snapshot import module_files
from gops.entrants.specs import BotSpec, FolderBot
from gops.entrants.syntax import UNREADABLE, imported_names, parse, walk_imported
from gops.stats.standings import Notice

_OUR_PLAY = ("gops.advise", "gops.api.advice", "gops.bots", "gops.solver")


def hand_in_notices(bots: Sequence[BotSpec]) -> list[Notice]:
    """Return the notices that come from reading the hand-ins. The bots have their snapshots."""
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
    entry, unused = bot.hand_in.entry, bot.hand_in.unused_bots
    names = ", ".join(unused[:5]) + (f" and {len(unused) - 5:,} more" if len(unused) > 5 else "")
    return f"{entry}, but the hand-in holds another bot that is not used: {names}."


def _uses_of_our_play(bot: FolderBot) -> Iterator[str]:
    """Search the files that the bot runs. A test or a trainer may use the built-ins freely."""
    folders = [Path(each) for each in (bot.folder.path, *bot.folder.parents)]
    names = [*bot.snapshot.sources, *bot.snapshot.data_files]
    files = [Path(bot.folder.join(name)) for name in names if name.endswith(".py")]
    for file in files:  # the list grows as helpers in the outer folders are found
        with suppress(*UNREADABLE):
            nodes = list(walk_imported(parse(file.read_bytes(), file.name)))
            for line, name in sorted(_dotted_names(nodes)):
                if f"{name}.".startswith(tuple(f"{ours}." for ours in _OUR_PLAY)):
                    yield f"{name} in {file.relative_to(folders[-1]).as_posix()}:{line}"
            imports = [name.split(".") for node in nodes for name in imported_names(node)]
            helpers = {f for at in folders for parts in imports for f in module_files(at, parts)}
            files += sorted(helpers.difference(files))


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
