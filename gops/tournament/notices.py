"""Things that an organiser should look at. A notice never changes a result."""

import ast
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gops.entrants.files import named_files
from gops.entrants.specs import BotSpec, FolderBot
from gops.entrants.syntax import imported_names, python_files
from gops.stats.standings import Notice

_OUR_PLAY = ("gops.advise", "gops.api.advice", "gops.bots", "gops.coach", "gops.solver")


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
    entry, unused = bot.hand_in.entry, bot.hand_in.unused_bots
    names = ", ".join(unused[:5]) + (f" and {len(unused) - 5:,} more" if len(unused) > 5 else "")
    return f"{entry}, but the hand-in holds another bot that is not used: {names}."


def _uses_of_our_play(bot: FolderBot) -> Iterator[str]:
    """Search the files that the bot runs. A test or a trainer may use the built-ins freely."""
    first = [bot.folder.join(name) for name in named_files(bot) if name.endswith(".py")]
    for file, nodes in python_files(first, bot.folder.import_path):
        for line, name in sorted(_dotted_names(nodes)):
            if f"{name}.".startswith(tuple(f"{ours}." for ours in _OUR_PLAY)):
                yield f"{name} in {Path(os.path.relpath(file, bot.folder.top)).as_posix()}:{line}"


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
