"""Saved contests: who sat at the table, where the file goes, and which one is the latest."""

import atexit
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gops.entrants.files import private_paths
from gops.entrants.specs import (
    BotSpec,
    Folder,
    FolderBot,
    HandIn,
    Human,
    ModuleBot,
    ProgramBot,
    PythonBot,
)
from gops.errors import InputError
from gops.game.contest import Result, Setup
from gops.home import saves_folder
from gops.hosting.limits import UNLIMITED, Limits
from gops.hosting.sandbox import Sandbox
from gops.records.format import (
    contest_line,
    decode_params,
    encode_params,
    json_line,
    make_header,
    write_atomically,
)
from gops.records.reader import PARSE_ERRORS, Record, damaged_header

_BYTES_PER_TURN = 2000
_locks: dict[Path, Any] = {}


class Plan(NamedTuple):
    """All that it takes to play a contest at the terminal, or to go on with it."""

    players: list[BotSpec | Human]
    setup: Setup
    seed: int
    from_memory: bool = False
    limits: Limits = UNLIMITED
    sandbox: Sandbox | None = Sandbox()
    seed_names: list[str] | None = None
    """To repeat a contest of a tournament. Such a contest is never saved."""


def read_plan(record: Record, so_far: Result, flag: bool | None = None) -> Plan:
    """`flag` overrides what the save says of the sandbox."""
    header = record.header
    try:
        players = list(map(_player_in, header["players"]))
        if tuple(player.name for player in players) != so_far.players:
            raise ValueError
        limits = UNLIMITED._replace(**{k: +v for k, v in header.get("limits", {}).items()})
        # `sandbox` is false, or lists the hidden paths of a sandbox that holds every bot.
        stored = header.get("sandbox")
        flag = flag if flag is not None or stored is None else stored is not False
        paths = map(Path, stored or header.get("hidden", ()))
        sandbox = None
        if flag or (flag is None and any(getattr(each, "hand_in", None) for each in players)):
            sandbox = Sandbox(private_paths(players, record.path, *paths), holds_all=bool(flag))
        return Plan(players, record.setup, so_far.seed, header["from_memory"], limits, sandbox)
    except PARSE_ERRORS:
        raise damaged_header(record.path) from None


def _player_in(stored: dict[str, Any]) -> BotSpec | Human:
    if stored["human"]:
        return Human(stored["name"])
    name, path, module, attribute = (stored[k] for k in ("name", "folder", "module", "attribute"))
    params = decode_params(stored["params"])
    if not all(isinstance(each, str) for each in (path, module, attribute, *params.keys())):
        raise ValueError
    if module in ("gops.bots.champion", "gops.bots.expert"):
        params.pop("version", None)  # a saved game goes on with today's play
    root, hand_in = "", HandIn() if "hand_in" in stored else None
    if hand_in and path:  # the key lists the folders between the root and the bot's own
        root = str(Path(path, "_").parents[len(stored["hand_in"])])
    folder = Folder(path, stored["shown_folder"], root)
    bot: BotSpec = ModuleBot(name, module=module, attribute=attribute)
    if "command" in stored:
        build = tuple(stored.get("build", ()))
        bot = ProgramBot(name, folder=folder, command=tuple(stored["command"]), build=build)
    elif path:
        bot = PythonBot(
            name, folder=folder, file=stored["file"], module=module, attribute=attribute
        )
    return replace(bot, params=params, spellings=stored["spellings"], hand_in=hand_in)


def _player_json(player: BotSpec | Human) -> dict[str, Any]:
    if isinstance(player, Human):
        return {"human": True, "name": player.name}
    folder = player.folder if isinstance(player, FolderBot) else Folder("")
    stored = {
        "human": False,
        "name": player.name,
        "module": getattr(player, "module", ""),
        "folder": folder.path,
        "file": getattr(player, "file", ""),
        "shown_folder": folder.shown,
        "attribute": getattr(player, "attribute", ""),
        "params": encode_params(player.params),
        "spellings": player.spellings,
    }
    if isinstance(player, ProgramBot):
        stored["command"] = player.command
        if player.build:
            stored["build"] = player.build
    if player.hand_in:
        stored["hand_in"] = folder.within_root
    return stored


def lock_save(path: Path) -> None:
    """Keep other terminals from playing on in this file, until this process ends."""
    real = path.resolve()
    if real not in _locks:
        from filelock import FileLock, Timeout

        lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"the game in {path} is open in another terminal; finish it or type quit there"
            ) from None
        except OSError:
            return  # it cannot be saved either, and saving will say so
        _locks[real] = lock
        atexit.register(_unlock, lock)


def _unlock(lock: Any) -> None:
    with suppress(OSError):
        os.unlink(lock.lock_file)
    lock.release()


class SaveFile:
    """Keeps one contest on disk as it goes on."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path.absolute()
        lock_save(path)
        players = list(map(_player_json, plan.players))
        header = make_header("contest", plan.setup, players=players, from_memory=plan.from_memory)
        if limits := {k: v for k, v in plan.limits._asdict().items() if v < math.inf}:
            header["limits"] = limits
        if (sandbox := plan.sandbox) and sandbox.holds_all:
            header["sandbox"] = sorted(sandbox.hidden)
        elif any("hand_in" in each for each in players):
            header |= {"hidden": sorted(sandbox.hidden)} if sandbox else {"sandbox": False}
        self._header = json_line(header)
        self._turns_to_skip = 0

    def save(self, result: Result) -> None:
        data = self._header + contest_line(result)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, data)
        self._turns_to_skip = len(data) // _BYTES_PER_TURN

    def save_now_and_then(self, result: Result) -> None:
        """Save a long match less often, so that the cost of a turn does not grow with it."""
        self._turns_to_skip -= 1
        if self._turns_to_skip < 0:
            self.save(result)


def new_save_path() -> Path:
    return saves_folder() / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl"


def mark_latest(path: Path) -> None:
    with suppress(OSError):  # the save itself reports any trouble
        saves_folder().mkdir(parents=True, exist_ok=True)
        write_atomically(saves_folder() / "latest", os.fsencode(path))


def _files_newest_first() -> list[Path]:
    files = filter(os.path.isfile, saves_folder().glob("*.jsonl"))
    return sorted(files, key=os.path.getmtime, reverse=True)


def read_saves(
    on_damage: Callable[[str], None], without: Path | None = None
) -> Iterator[tuple[Plan, Result]]:
    """Yield the contests in the data folder, newest first, and leave out any that is damaged."""
    for path in _files_newest_first():
        if path == without:
            continue
        try:
            record = Record(path)
            result = record.contest(1)
            yield read_plan(record, result), result
        except InputError as error:
            on_damage(str(error))


def saves_newest_first() -> list[Path]:
    saves = _files_newest_first()
    with suppress(OSError):
        saves.insert(0, Path(os.fsdecode((saves_folder() / "latest").read_bytes())))
    saves = list(filter(os.path.isfile, saves))
    if not saves:
        raise InputError(f"there is no saved game in {saves_folder()}; start one with `gops play`")
    return saves
