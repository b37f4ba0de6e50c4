"""`gops bots`: describes bots by loading them, but only where that can have no side effects."""

import ast
import inspect
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from gops.entrants.snapshot import with_snapshot
from gops.entrants.specs import BrokenBot, ModuleBot, PythonBot
from gops.entrants.syntax import UNREADABLE, parse
from gops.game.contest import Setup
from gops.game.rules import MIN_SEATS
from gops.game.state import State
from gops.hosting.find_bot import find_bot, refuse_if_no_bot
from gops.hosting.inprocess_importer import InProcessImporter
from gops.hosting.jobs import Job
from gops.hosting.limits import Limits
from gops.hosting.params import signature_of
from gops.hosting.pool import open_pool
from gops.hosting.seeding import PrivateGenerators
from gops.hosting.table import Table


class Description(NamedTuple):
    params: str = ""
    summary: str = ""
    problem: str = ""
    was_loaded: bool = True


def describe_built_in(bot: ModuleBot) -> Description:
    return _describe(import_module(bot.module))


def describe_drop_ins(bots: Sequence[PythonBot]) -> list[Description]:
    with closing(open_pool(1)) as pool:
        descriptions = []
        for bot in map(with_snapshot, bots):
            assert isinstance(bot, PythonBot)
            job = _DescribeJob(bots=(bot,), setup=Setup(), limits=Limits())
            descriptions.append(_without_loading(bot) or pool.submit(job).result())
        return descriptions


def _without_loading(bot: PythonBot) -> Description | None:
    """Return None if loading is safe: the bot is shareable, or its file cannot be run at all."""
    if isinstance(refused := refuse_if_no_bot(bot), BrokenBot):
        return Description(problem=refused.problem)
    try:
        tree = parse(bot.snapshot.sources[bot.file], bot.file)
    except (KeyError, *UNREADABLE):
        return None
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    documented: list[ast.FunctionDef | ast.Module] = [
        *(each for each in functions if each.name == "bid"),
        tree,
    ]
    summary = next(filter(None, map(ast.get_docstring, documented)), "").partition("\n")[0]
    return None if bot.shareable else Description(summary=summary, was_loaded=False)


@dataclass(frozen=True, kw_only=True)
class _DescribeJob(Job[Description]):
    @property
    def start(self) -> State:
        return self.setup.start(MIN_SEATS)

    def run(self, table: Table) -> Description:
        (bot,) = self.bots
        assert isinstance(bot, PythonBot)
        if error := table.load_errors.get(bot.name):
            return Description(problem=error.problems[0])
        with closing(InProcessImporter(bot, PrivateGenerators(bot))) as importer:
            return _describe(importer.run())


def _describe(module: ModuleType) -> Description:
    found = find_bot(module, "")
    parameters = list(signature_of(found).parameters.values())
    params = [
        each.name + ("" if each.default is each.empty else f"={each.default!r}")
        for each in (parameters if isinstance(found, type) else parameters[1:])
    ]
    own_docstring = found.__doc__ if isinstance(found, type) or inspect.isfunction(found) else None
    summary = inspect.cleandoc(own_docstring or module.__doc__ or "").partition("\n")[0]
    return Description(", ".join(params), summary)
