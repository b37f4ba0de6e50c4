"""Decides what the bot in a Python file is. No other module does."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from gops.entrants.specs import BotSpec, BrokenBot, PythonBot
from gops.entrants.syntax import UNREADABLE, may_define_bot, parse
from gops.errors import InputError, did_you_mean
from gops.game.bot import Bot

NO_BOT = "has no function bid, and no subclass of gops.Bot; add `def bid(view):`"


def find_bot(module: ModuleType, attribute: str) -> Callable[..., Any]:
    """Return the function or class that is the bot in a module that has been run."""
    names: dict[str, Callable[..., Any]] = vars(module)
    if attribute:
        if not callable(found := names.get(attribute)):
            hint = did_you_mean(attribute, names)
            raise InputError(f"there is no function or class '{attribute}'{hint}")
        if isinstance(found, type) and not _has_bid(found):
            raise InputError(f"class {attribute} has no method bid; add `def bid(self, view):`")
        return found

    # An imported `bid` is the bot only if the file defines none of its own.
    own = {k: v for k, v in names.items() if getattr(v, "__module__", None) == module.__name__}
    classes = [v for k, v in own.items() if isinstance(v, type) and k == v.__name__ and k[0] != "_"]
    bots: list[Callable[..., Any]] = [
        each
        for each in classes
        if issubclass(each, Bot) and _has_bid(each) and not inspect.isabstract(each)
    ]
    if callable(names.get("bid")) and ("bid" in own or not bots):
        bots.append(names["bid"])
    if len(bots) > 1:
        choices = [getattr(bot, "__name__", "bid") for bot in bots]
        raise InputError(
            f"holds more than one bot ({', '.join(choices)}); to choose one, add ':{choices[-1]}' "
            "after the file name, or start the other names with _"
        )
    if bots:
        return bots[0]
    for each in classes:
        if issubclass(each, Bot):
            raise InputError(f"class {each.__name__} has no method bid; add `def bid(self, view):`")
        if _has_bid(each):
            raise InputError(
                f"class {each.__name__} must be a subclass of gops.Bot; write "
                f"`class {each.__name__}(gops.Bot):`"
            )
    raise InputError(NO_BOT)


def _has_bid(cls: type) -> bool:
    return getattr(cls, "bid", Bot.bid) is not Bot.bid


def refuse_if_no_bot(bot: PythonBot) -> BotSpec:
    """Refuse a file without running it, but only if `find_bot` would be sure to refuse it too."""
    with suppress(KeyError, *UNREADABLE):
        tree = parse(bot.snapshot.sources[bot.file], bot.file)
        if not bot.attribute and not may_define_bot(tree):
            problem = f"{bot.folder.show(bot.file)}: it was not run, because it {NO_BOT}"
            return BrokenBot(bot.name, hand_in=bot.hand_in, problem=problem)
    return bot
