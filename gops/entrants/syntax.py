"""Parses a bot's Python source without running it."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from gops.entrants.specs import BotSpec, BrokenBot, PythonBot

UNREADABLE = (OSError, SyntaxError, ValueError, RecursionError, MemoryError)
"""What reading and parsing someone else's file may raise."""

NO_BOT = "has no function bid, and no subclass of gops.Bot; add `def bid(view):`"
_MAX_BYTES_PARSED = 100_000  # a syntax tree can be 300 times the size of its source
_MAIN_GUARD = re.compile("__name__ == '__main__'")
_MAY_MAKE_NAMES = {"__dict__", "exec", "globals", "locals", "modules", "setattr", "vars"}


def parse(source: bytes, name: str) -> ast.Module:
    if len(source) > _MAX_BYTES_PARSED:
        raise ValueError("the file is too large to parse")
    require_text(source, name)
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source, name)


def require_text(source: bytes, path: str) -> None:
    """Explain a file in UTF-16, for which Python would only mention null bytes."""
    if b"\0" in source:
        is_utf16 = source.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in source[:2]
        kind = "saved as UTF-16" if is_utf16 else "not text"
        why = f"the file is {kind}, and Python needs it saved as UTF-8"
        raise SyntaxError(why, (path, 1, 0, ""))


def walk_imported(node: ast.AST, skip_if: re.Pattern[str] = _MAIN_GUARD) -> Iterator[ast.AST]:
    """Yield every node, except those under an `if` whose condition is false on import."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        if isinstance(node, ast.If) and skip_if.fullmatch(ast.unparse(node.test)):
            stack += node.orelse
        else:
            stack += ast.iter_child_nodes(node)


def imported_names(node: ast.AST) -> list[str]:
    """Return what an absolute import brings in: `a.b` for `import a.b` or `from a import b`."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return []


def python_files(
    first: Iterable[str], folders: Sequence[str]
) -> Iterator[tuple[Path, list[ast.AST]]]:
    """Yield some files, and those in `folders` that their import statements lead to.

    Each comes with its nodes. Of a very large file, only the unindented imports are read.
    """
    files = list(map(Path, first))
    for file in files:  # which grows as it is read
        with suppress(*UNREADABLE):
            source = file.read_bytes()
            if len(source) > _MAX_BYTES_PARSED:
                source = re.sub(
                    rb"(?m)^(?!(import|from) [\w., *]+\r?(#.*)?$).+", b"", source
                ).rstrip()
            nodes = list(walk_imported(parse(source, file.name)))
            yield file, nodes
            found = {each for node in nodes for each in _files_imported(node, file, folders)}
            files += sorted(found.difference(files))


def _files_imported(node: ast.AST, file: Path, folders: Sequence[str]) -> Iterator[Path]:
    if isinstance(node, ast.ImportFrom) and 0 < node.level <= len(file.parents):
        for alias in node.names:
            name = f"{node.module}.{alias.name}" if node.module else alias.name
            yield from module_files(file.parents[node.level - 1], name)
    for name in imported_names(node):
        files = [each for folder in folders for each in module_files(Path(folder), name)]
        yield from [] if not files or is_library(name.partition(".")[0], folders) else files


def module_files(folder: Path, module: str) -> Iterator[Path]:
    """Yield the files in a folder that importing a dotted name would run."""
    for part in module.split("."):
        folder /= part
        yield from filter(os.path.isfile, [folder.with_name(f"{part}.py"), folder / "__init__.py"])


def is_library(name: str, own_folders: Sequence[str]) -> bool:
    """Tell whether a top-level name is that of the standard library or an installed package."""
    if name in sys.stdlib_module_names or name == "gops":
        return True
    path = [each for each in sys.path if os.path.abspath(each) not in (*own_folders, os.getcwd())]
    found = PathFinder.find_spec(name, path)
    return bool(found and found.origin)


def refuse_if_no_bot(bot: PythonBot) -> BotSpec:
    """Refuse a file without running it, but only if loading would be sure to refuse it too."""
    with suppress(*UNREADABLE):
        if not bot.attribute and not may_define_bot(parse(Path(bot.path).read_bytes(), bot.file)):
            problem = f"{bot.folder.show(bot.file)}: it was not run, because it {NO_BOT}"
            return BrokenBot(bot.name, hand_in=bot.hand_in, problem=problem)
    return bot


def may_define_bot(tree: ast.Module) -> bool:
    """Return False only if the loader is sure to find no bot in the file."""
    return any(map(_may_define_bot, walk_imported(tree)))


def _may_define_bot(node: ast.AST) -> bool:
    match node:
        case ast.ClassDef(bases=bases, decorator_list=decorators) if bases or decorators:
            return True
        case ast.alias(name=name, asname=alias):
            return (alias or name) in ("bid", "*")
        case ast.Name(id="bid", ctx=context):
            return isinstance(context, ast.Store)
        case ast.Call(func=ast.Name(id="type"), args=[_, _, _]):
            return True
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name in _MAY_MAKE_NAMES
    return getattr(node, "name", None) == "bid"
