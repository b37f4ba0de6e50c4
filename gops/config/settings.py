"""What a tournament file or a command line asks for, as plain values.

On a command line, each player is a word, followed by its params as `key=value`. Workers and the
first prompt import this, so YAML is imported only where it is needed.
"""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from gops.entrants.files import private_paths
from gops.entrants.references import expand, human_in, resolve
from gops.entrants.specs import BotSpec, Human
from gops.errors import InputError, did_you_mean
from gops.game.contest import Setup
from gops.hosting.limits import UNLIMITED, Limits
from gops.hosting.sandbox import Sandbox

DEFAULT_GAMES, DEFAULT_MATCHES, SAMPLED_TABLES = 1000, 100, 5000

PairingName: TypeAlias = Literal["round-robin", "gauntlet", "knockout"]
"""`tournament/schedule.py` implements each."""


class Entry(NamedTuple):
    player: BotSpec | Human
    place: str
    """The file and line that asked for this player."""
    reference: str = ""
    """Its `bot` as that was typed, which may be a folder or a pattern."""
    is_named: bool = False


class Settings(NamedTuple):
    name: str = ""
    seed: int | None = None
    setup: Setup = Setup()
    deals: int = DEFAULT_GAMES
    """The games, or matches, that each table plays."""
    minutes: float | None = None
    deals_are_default: bool = True
    seats: int = 2
    pairing: PairingName = "round-robin"
    max_tables: int = SAMPLED_TABLES
    seeding: str = ""
    """A results folder, from `folder`. `results/seeding.py` applies this and `top`."""
    top: int | None = None
    limits: Limits = Limits()
    stated_limits: Limits = UNLIMITED
    """Only the limits that the file states. `gops play` applies no others."""
    isolate: bool = False
    sandbox: Sandbox | None = Sandbox()
    private: frozenset[str] = frozenset()
    """The real paths that are not among any other bot's files."""
    reuse: Path | None = None
    """A results folder to copy unchanged tables from. It is not a key of the file."""
    entries: tuple[Entry, ...] = ()
    path: Path | None = None
    problems: tuple[str, ...] = ()
    """All that is wrong in it. The rest is still read, so that its bots can be checked too."""

    def with_sandbox(
        self, flag: bool | None = None, bots: Iterable[object] = (), *paths: Path | None
    ) -> "Settings":
        """Keep this file, its entrants, and these bots and paths out of other bots' files.

        `flag` overrides the file. If neither says anything, only hand-ins are sandboxed.
        """
        bots = [*bots, *(entry.player for entry in self.entries)]
        private = self.private | private_paths(bots, self.path, self.reuse, *paths)
        sandbox = self.sandbox if flag is None else Sandbox(holds_all=True) if flag else None
        return self._replace(private=private, sandbox=sandbox and sandbox._replace(hidden=private))

    @property
    def conditions(self) -> tuple[Setup, Limits, bool, Sandbox | None]:
        """How each table is played, in the order that a `Job` takes it."""
        return self.setup, self.limits, self.isolate, self.sandbox

    @property
    def folder(self) -> Path:
        """Where its paths are from."""
        return self.path.absolute().parent if self.path else Path.cwd()

    @property
    def references(self) -> list[str]:
        return [entry.reference for entry in self.entries if entry.reference]

    @property
    def ids(self) -> dict[str, str]:
        """By name, the learning platform's number for each author that has one."""
        bots = (each.player for each in self.entries if isinstance(each.player, BotSpec))
        return {bot.name: bot.hand_in.id for bot in bots if bot.hand_in and bot.hand_in.id}


def settings_in(config: Path | None, may_lack_bots: bool = False) -> Settings:
    """Read the file of `--config`, if there is one, and raise its problems."""
    if not config:
        return Settings()
    from gops.config.reading import read_settings

    settings = read_settings(config, for_tournament=False)
    if settings.problems and may_lack_bots:  # an author has the file, but not the export
        settings = read_settings(config, for_tournament=False, with_bots=False)
    if settings.problems:
        raise InputError(*settings.problems)
    return settings


def players_in(
    words: Sequence[str], settings: Settings, folders: bool = False
) -> list[BotSpec | Human]:
    """A word may also be a name from `settings` or, with `folders`, stand for many bots."""
    entered = {entry.player.name: entry.player for entry in settings.entries}
    players, problems = [], []
    for word, params in _grouped(words, entered):
        try:
            known = entered.get(word) or human_in(word)
            found = [known] if known else _bots(word, settings.path, folders)
            players += [_with_params(player, params) for player in found]
        except InputError as error:
            hint = "" if word in entered else did_you_mean(word, entered)
            problems.append(f"there is no player called '{word}'{hint}" if hint else str(error))
    if problems:
        raise InputError(*problems)
    return players


def is_param(word: str) -> bool:
    key, equals, _ = word.partition("=")
    return bool(equals) and key.isidentifier() and not os.path.exists(word)


def _grouped(words: Sequence[str], entered: dict[str, Any]) -> list[tuple[str, dict[str, str]]]:
    groups: list[tuple[str, dict[str, str]]] = []
    for word in words:
        key, _, value = word.partition("=")
        if not is_param(word) or word in entered:
            groups.append((word, {}))
        elif not groups:
            raise InputError(f"'{word}' is a param, so it must come after its bot")
        elif key in groups[-1][1]:
            raise InputError(f"the param '{key}' is given twice for {groups[-1][0]}; give it once")
        else:
            groups[-1][1][key] = value
    return groups


def _bots(reference: str, config: Path | None, folders: bool) -> Sequence[BotSpec | Human]:
    """A path is from the working directory; a bare name is sought beside the config first."""
    is_package = reference.lower().endswith((".yaml", ".yml", ".zip")) and os.path.isfile(reference)
    if is_package or (reference == os.curdir and not folders):
        from gops.config.reading import packaged_bot

        return [packaged_bot(reference)]
    is_path = any(sign in reference for sign in ("/", "\\", ".py"))
    base = config.absolute().parent if config and not is_path else Path.cwd()
    return expand(reference, base) if folders else [resolve(reference, base)]


def _with_params(player: BotSpec | Human, typed: dict[str, str]) -> BotSpec | Human:
    if not typed:
        return player
    if isinstance(player, Human):
        raise InputError("a human takes no params; put each `key=value` right after its bot")
    from gops.config.document import parse_param

    params, spellings = dict(player.params), dict(player.spellings)
    for key, text in typed.items():
        params[key], spellings[key] = parse_param(key, text)
    return replace(player, params=params, spellings=spellings)
