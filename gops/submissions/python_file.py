"""Reads one Python file of a hand-in for signs of a bot, and for the files that it imports."""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from gops.entrants.syntax import UNREADABLE, may_define_bot, parse, walk_imported

_MAX_BYTES_PARSED = 100_000  # a syntax tree takes about 300 times the memory of its source
_LIBRARIES = {*sys.stdlib_module_names, "gops"}
_DEFINES_BID = re.compile(rb"(?m)\bdef +bid\b|^bid *[:=]")


class Import(NamedTuple):
    name: str
    """The name that it binds in the importing file, or `*`."""
    is_from_gops: bool
    files: list[str]
    """The files of the hand-in that it runs."""


class PythonFile:
    """The syntax tree is not kept, since a hand-in may have thousands of files."""

    def __init__(self, name: str, files: Mapping[str, bytes]) -> None:
        source, tree = files[name], ast.Module([], [])
        self.is_parsed = False
        with suppress(*UNREADABLE):
            if len(source) <= _MAX_BYTES_PARSED:
                tree, self.is_parsed = parse(source, name), True
        if not self.is_parsed:  # a syntax error should not hide what it imports
            lines = islice(re.finditer(rb"(?m)^(?:import|from) +([\w.]{1,200})", source), 1000)
            tree.body = [ast.Import([ast.alias(line[1].decode())]) for line in lines]
        self.may_be_bot = not self.is_parsed or may_define_bot(tree)
        self.has_bid = self.may_be_bot and bool(_DEFINES_BID.search(source.replace(b"\0", b"")))
        """Whether it defines a `bid` anywhere, even as a method or inside a function."""
        self.has_top_level_bid = (
            any(map(_is_bid_function, tree.body)) if self.is_parsed else self.has_bid
        )
        bases = [base for node in tree.body for base in getattr(node, "bases", ())]
        self._names_in_bases = {_name_of(node) for base in bases for node in ast.walk(base)}
        self.imports = list(_imports(walk_imported(tree), name, files))
        self.imported = {file for each in self.imports for file in each.files} - {name}
        self.imported_by_script = {
            f for e in _imports(ast.walk(tree), name, files) for f in e.files
        }

    def subclasses_a_bot(self, bot_files: set[str]) -> bool:
        imports = (e for e in self.imports if e.is_from_gops or not bot_files.isdisjoint(e.files))
        names = {"Bot", *(each.name for each in imports)}
        return bool(self._names_in_bases if "*" in names else self._names_in_bases & names)


def _name_of(node: ast.AST) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _is_bid_function(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef(name="bid") | ast.AsyncFunctionDef(name="bid"):
            return True
        case ast.Assign(targets=[ast.Name(id="bid")], value=ast.Call(func=function)):
            return _name_of(function) != "bid"  # `bid = bot.bid(view)` is a card
        case ast.Assign(targets=[ast.Name(id="bid")], value=ast.Lambda()):
            return True
    return False


def _imports(nodes: Iterable[ast.AST], importer: str, files: Collection[str]) -> Iterator[Import]:
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = getattr(node, "module", None)
            for alias in node.names:
                module = f"{start}.{alias.name}" if start else alias.name
                library = "" if getattr(node, "level", 0) else module.partition(".")[0]
                own = [] if library in _LIBRARIES else _module_files(module, importer, files)
                yield Import(alias.asname or alias.name.partition(".")[0], library == "gops", own)


def _module_files(module: str, importer: str, files: Collection[str]) -> list[str]:
    """Look beside the importing file, and then in each folder above it."""
    for folder in PurePosixPath(importer).parents:
        paths = list(accumulate(module.split("."), PurePosixPath.joinpath, initial=folder))[1:]
        names = [name for path in paths for name in (f"{path}.py", f"{path}/__init__.py")]
        if found := [name for name in names if name in files]:
            return found
    return []
