"""Chooses which file of a hand-in to load. The loader alone says what the bot in that file is."""

import ast
import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gops.entrants.references import bot_files
from gops.entrants.syntax import UNREADABLE, may_define_bot, parse, walk_imported
from gops.errors import InputError, first_few

ENTRY_FILE = "bot.yaml"
_LIBRARIES = {*sys.stdlib_module_names, "gops"}
_DEFINES_BID = re.compile(rb"(?m)\bdef +bid\b|^bid *[:=]")
_SCRIPT = re.compile(r"(?i)(^|[/_ -])(tests?|testing|conftest|train|trainer|training)[/_ .\d-]")
_OTHER_LANGUAGES = ".c .cc .cpp .cs .go .hs .jar .java .jl .js .kt .lua .mjs .r .rb .rs .sh .ts"
_OTHER_ARCHIVES = ".7z .bz2 .gz .rar .tar .tgz .xz"

STARTER = '''\
from gops import View


def bid(view: View, eagerness: int = 1) -> int:
    """The card nearest to a little over the stake."""
    # Also on the view: prize, pot, hands, scores, prizes_left and history. Index 0 is you.
    wanted = view.stake + view.rng.randint(0, eagerness)
    return min(view.hand, key=lambda card: abs(card - wanted))
'''
"""What `gops new` writes."""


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


class BotFiles:
    """The files of one hand-in, by their paths from its top."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = {k: v for k, v in files.items() if "node_modules" not in k.split("/")}
        self._python = {k: PythonFile(k, self._files) for k in self._files if k.endswith(".py")}
        self._yaml = [name for name in self._files if PurePosixPath(name).name == ENTRY_FILE]
        bots = {name for name, file in self._python.items() if file.has_top_level_bid}
        while more := {k for k, v in self._python.items() if v.subclasses_a_bot(bots)} - bots:
            bots |= more
        self.clear_bots = bots
        """The files with a function `bid`, or with a class that builds on a bot."""

    def entry(self) -> str:
        """Return the one candidate, or say what the author should do."""
        found = self.candidates()
        if len(found) > 1:
            raise InputError(
                f"it holds more than one bot ({first_few(found)}); hand in only one, or call the "
                "right one bot.py and put it in the top folder"
            )
        if not found:
            raise InputError(f"it holds no bot: {_advice(list(self._files))}")
        return found[0]

    def candidates(self) -> list[str]:
        if self._yaml:
            return _outermost(self._yaml, self._yaml) or self._yaml
        allowed = [name for name in self._python if not PurePosixPath(name).name.startswith("_")]
        ordinary = [name for name in allowed if not _SCRIPT.search(name)]
        own = [name for name in ordinary if not is_starter(self._files[name])]
        if any(name in self.clear_bots or self._python[name].has_bid for name in own):
            ordinary = own
        found = self._likeliest(ordinary, allowed)
        built_on = self._imported_by(found)
        found = [name for name in found if name not in built_on] or found
        copies = {(PurePosixPath(name).parent, self._files[name]): name for name in found}
        found = sorted(copies.values())  # two copies of a file, side by side, are one bot
        named = [
            name
            for name in ordinary or allowed
            if PurePosixPath(name).name.lower() == "bot.py"
            if self._python[name].may_be_bot or name not in built_on
        ]
        return _outermost(named, found) or sorted({*named, *found})

    def _likeliest(self, ordinary: list[str], allowed: list[str]) -> list[str]:
        """Return the first of these groups that is not empty."""
        files, clear = self._python, self.clear_bots
        imports_bid = (k for k in ordinary if any(each.name == "bid" for each in files[k].imports))
        return (
            [name for name in ordinary if name in clear]
            or [name for name in ordinary if files[name].has_bid]
            or list(imports_bid)
            or [name for name in ordinary if self._imported_by([name]) & (clear - {*allowed})]
            or [name for name in allowed if name in clear]
            or [name for name in ordinary if not files[name].is_parsed]
            or [name for name in allowed if len(allowed) == 1 and files[name].may_be_bot]
        )

    def _imported_by(self, names: Iterable[str]) -> set[str]:
        """Return the files that these import, in one step or more."""
        found: set[str] = set()
        stack = [name for name in names if name in self._python]
        while stack:
            new = self._python[stack.pop()].imported - found
            found |= new
            stack += new
        return found

    def unused_bots(self, entered: Iterable[str]) -> list[str]:
        """List the other bots that the files in `entered` do not use."""
        entered = {name for name in entered if name in self._files}

        def is_other_bot(name: str) -> bool:
            file, content = self._python.get(name), self._files[name]
            if not file:
                is_notebook = name.lower().endswith(".ipynb")
                return name in self._yaml or (is_notebook and b"def bid(" in content)
            is_broken_bot = not file.is_parsed and re.search(rb"(?m)^class ", content)
            if (name in self.clear_bots or is_broken_bot) and not _SCRIPT.search(name):
                return not is_starter(content)
            runs_it = any(e in file.imported_by_script or e.encode() in content for e in entered)
            return (name in self.clear_bots or file.has_bid) and not runs_it

        used = {self._files[name] for name in entered | self._imported_by(entered)}
        return [k for k, content in self._files.items() if content not in used and is_other_bot(k)]

    def has_bot(self) -> bool:
        """Tell whether a file is plainly meant as the bot, even if it has a mistake."""
        bots = self.clear_bots | {name for name, file in self._python.items() if file.has_bid}
        return any(
            PurePosixPath(name).name.lower() in ("bot.py", ENTRY_FILE)
            or (name in bots and not _SCRIPT.search(name))
            for name in self.candidates()
        )

    def is_one_bot(self) -> bool:
        """Tell whether there is one bot, and the other files are its helpers and scripts."""
        helpers = set().union(*(file.imported_by_script for file in self._python.values()))
        others = self._python.keys() - self.clear_bots - helpers
        is_named = self.clear_bots == {"bot.py"}
        return len(self.clear_bots) == 1 and (is_named or all(map(_SCRIPT.search, others)))


def is_starter(source: bytes) -> bool:
    """An editor may have changed its line ends, or added a byte order mark."""
    words = source.removeprefix(BOM_UTF8).split(maxsplit=len(STARTER))
    return words == STARTER.encode().split()


def _outermost(names: list[str], rivals: list[str]) -> list[str]:
    """Choose the one whose folder holds all the others, and all its rivals."""
    for name in names:
        folder = PurePosixPath(name).parent
        if all(PurePosixPath(other).is_relative_to(folder) for other in [*names, *rivals]):
            return [name]
    return []


def _advice(files: list[str]) -> str:
    def having(suffixes: str) -> str:
        return first_few([n for n in files if PurePosixPath(n).suffix.lower() in suffixes.split()])

    if names := having(".ipynb"):
        return f"{names} is a notebook: export it as a Python script, and hand that in as bot.py"
    if names := having(".py"):
        return (
            f"a function bid, or a subclass of gops.Bot, was not found in {names}; define one in a "
            "file whose name does not start with _"
        )
    if names := having(_OTHER_LANGUAGES):
        return f"to enter {names}, add a {ENTRY_FILE} with the `command` that runs it"
    if names := having(_OTHER_ARCHIVES):
        return f"{names} cannot be unpacked; hand in a .zip"
    held = f"only {first_few(files)}" if files else "no files"
    return f"it has {held}; hand in a bot.py with a function bid"


def is_one_authors(path: Path) -> bool:
    """Tell whether a folder has a bot.yaml, or else one bot beside its helpers and scripts."""
    if os.path.isfile(path / ENTRY_FILE):
        return True
    files = {file.name: file.read_bytes() for file in bot_files(path) if os.path.isfile(file)}
    return len(files) > 1 and BotFiles(files).is_one_bot()
