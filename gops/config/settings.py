"""What a YAML file asks for, as plain values. Workers import this, so it must not import YAML."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from gops.entrants.files import private_paths
from gops.entrants.specs import BotSpec, Human
from gops.game.contest import Setup
from gops.hosting.limits import UNLIMITED, Limits
from gops.hosting.sandbox import Sandbox

DEFAULT_GAMES, DEFAULT_MATCHES = 1000, 100

PairingName: TypeAlias = Literal["round-robin", "gauntlet", "knockout"]
"""`tournament/schedule.py` implements each."""


class Entry(NamedTuple):
    player: BotSpec | Human
    place: str
    """The file and line that asked for this player."""
    reference: str = ""
    """Its `bot` as that was typed, which may be a folder or a pattern."""


class Settings(NamedTuple):
    name: str = ""
    seed: int | None = None
    setup: Setup = Setup()
    deals: int = DEFAULT_GAMES
    """The games, or matches, that each table plays."""
    seats: int = 2
    pairing: PairingName = "round-robin"
    max_tables: int = 5000
    seeding: str = ""
    """A results folder, from `folder`. `results/recorded.py` applies this and `top`."""
    top: int | None = None
    limits: Limits = Limits()
    stated_limits: Limits = UNLIMITED
    """Only the limits that the file states. `gops play` applies no others."""
    isolate: bool = False
    sandbox: Sandbox | None = None
    private: frozenset[str] = frozenset()
    """The real paths that are not among any other bot's files."""
    reuse: Path | None = None
    """A results folder to copy unchanged tables from. It is not a key of the file."""
    entries: tuple[Entry, ...] = ()
    path: Path | None = None
    text: str = ""
    """The file as it was read, for the report."""
    problems: tuple[str, ...] = ()
    """All that is wrong in it. The rest is still read, so that its bots can be checked too."""

    def with_sandbox(
        self, switch_on: bool = False, bots: Iterable[object] = (), *paths: Path | None
    ) -> "Settings":
        """Keep this file, its entrants, and these bots and paths out of other bots' files."""
        bots = [*bots, *(entry.player for entry in self.entries)]
        private = self.private | private_paths(bots, self.path, self.reuse, *paths)
        sandbox = Sandbox(private) if switch_on or self.sandbox else None
        return self._replace(private=private, sandbox=sandbox)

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
