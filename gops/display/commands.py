"""Spells out the commands that results hold, such as the one that brings a fault about again."""

import json
import math
import posixpath
import re
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gops.config.settings import Settings
from gops.display.cards import RANKS, cards_text
from gops.display.text import escaped
from gops.entrants.references import built_in, files_named
from gops.entrants.specs import (
    BotSpec,
    FolderBot,
    HandIn,
    Human,
    ProgramBot,
    PythonBot,
    as_entered,
    code_of,
)
from gops.game.contest import Setup
from gops.game.faults import OUT_OF_MEMORY, Kind
from gops.game.referee import seating
from gops.game.rules import STANDARD
from gops.hosting.sandbox import Sandbox
from gops.stats.scoreboard import FaultCount
from gops.tournament.runner import Batch

if TYPE_CHECKING:  # a tournament starts sooner without these
    from gops.coach.advice import Verdict
    from gops.evaluation.findings import Finding
    from gops.solver.position import Goal


def shell_command(words: Sequence[str]) -> str:
    """Quote a command for this platform's shell."""
    return " ".join(map(_for_windows if sys.platform == "win32" else _for_posix, words))


def _for_posix(word: str) -> str:
    return shlex.quote(escaped(word))


def _for_windows(word: str) -> str:
    """Suits cmd.exe and PowerShell alike."""
    word = escaped(word, also='"%!$`“”„')
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'


def path_word(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def review_command(record: Path, contest: int, goal: "Goal") -> str:
    words = ["gops", "replay", path_word(record), "--contest", str(contest), "--review"]
    return shell_command([*words, "--goal", goal] if goal == "win" else words)


def advise_command(verdict: "Verdict", setup: Setup) -> str:
    """Return the `gops advise` for a bid's position, or "" for a match or a larger table."""
    state, seat, goal = verdict.state, verdict.seat, verdict.advice.goal
    if (goal == "win" and setup.target) or len(state.hands) > 2:
        return ""
    options = {
        "--hand": cards_text(state.hands[seat]),
        "--opponent": cards_text(state.hands[1 - seat]),
        "--prize": RANKS[state.stake - state.pot],
        "--prizes-left": cards_text(state.prizes_left),
        "--pot": str(state.pot or ""),
        "--ties": "" if setup.rules.ties == STANDARD.ties else setup.rules.ties,
    }
    if goal == "win":
        options |= {"--goal": goal, "--lead": str(state.scores[seat] - state.scores[1 - seat])}
    words = [word for option in options.items() if option[1] for word in option]
    return shell_command(["gops", "advise", *words])


def play_command(
    batch: Batch,
    seed: int,
    faults: Collection[tuple[Kind, FaultCount]],
    warm_up: range,
    settings: Settings,
    players: Sequence[str] = (),
) -> str:
    """Return the `gops play` for one contest of a batch, or "" if that needs a tournament file.

    `faults` are all those at the table, for only the limits that were run into are passed on.
    `players` are the words for the bots, where the file of `settings` gives them names.
    """
    if batch.seeds_by_name:
        order = seating(seed, batch.names)
        batch = replace(batch, bots=tuple(batch.bots[seat] for seat in order))
        players = players and [players[seat] for seat in order]
    if settings.path:
        options = ["--config", str(settings.path), *setup_options(batch.setup, settings.setup)]
    elif any(isinstance(bot, ProgramBot) and not bot.argument for bot in batch.bots):
        return ""
    else:
        exports = [export for bot in batch.bots if bot.hand_in for export in bot.hand_in.exports]
        options = [word for export in dict.fromkeys(exports) for word in ("--hand-ins", export)]
        options += setup_options(batch.setup, Setup())
    if not (players and settings.path):
        players = [word for bot in batch.bots for word in _bot_words(bot)]
    options += ["--seed", str(seed)]
    if any(kind == "timeout" for kind, _ in faults):
        for key in ["bid_seconds"] if settings.path else ["game_seconds", "bid_seconds"]:
            if (limit := getattr(batch.limits, key)) < math.inf:
                options += [f"--{key.replace('_', '-')}", f"{limit:g}"]
    if (
        any(OUT_OF_MEMORY in each.message for _, each in faults)
        and batch.limits.memory_mb < math.inf
    ):
        options += ["--memory-mb", f"{batch.limits.memory_mb:.0f}"]
    if batch.seeds_by_name:
        options += [f"--seed-as={name}" for name in batch.names]
    if batch.sandbox and batch.sandbox.holds_all:
        options.append("--sandbox")
    elif not batch.sandbox and any(bot.hand_in for bot in batch.bots):
        options.append("--no-sandbox")
    if batch.setup.tie_turns:
        options += ["--tie-turns", str(batch.setup.tie_turns)]
    if warm_up:
        options += ["--warm-up", f"{batch.seed}:{warm_up.start}:{warm_up.stop}"]
    if any(player.startswith("-") for player in players):
        return shell_command(["gops", "play", *options, "--", *players])
    return shell_command(["gops", "play", *players, *options])


def check_command(finding: "Finding", settings: Settings) -> str:
    """Return the `gops play` for a fault that `gops check` found, for whoever ran that."""
    (bot, *rivals), faults, players = finding.batch.bots, [(finding.kind, finding.faults)], []
    entered = {entry.player.name: entry.player for entry in settings.entries}
    entry = entered.get(bot.name)
    if isinstance(entry, BotSpec) and code_of(entry) == code_of(bot):
        params = [] if bot.params == entry.params else param_words(bot.params)
        players = [bot.name, *params, *(_built_in_word(rival, entered) for rival in rivals)]
    file = settings if players else Settings()
    return play_command(finding.batch, finding.faults.seed, faults, finding.warm_up, file, players)


def authors_command(finding: "Finding") -> str:
    """As `check_command`, but for an author who has only their own files. It may return ""."""
    word = _argument_at_home(finding.batch.bots[0])
    return home_command(finding.batch, 0, word, (finding.kind, finding.faults), finding.warm_up)


def home_command(
    batch: Batch, seat: int, word: str, fault: tuple[Kind, FaultCount], warm_up: range
) -> str:
    """Return the `gops play` that an author runs in their own folder, where `word` is their bot."""
    (_, first), bots = fault, list(batch.bots)
    # A folder is played as a hand-in, and the author's system may have no sandbox.
    bots[seat] = replace(bots[seat], argument=word, hand_in=HandIn() if word == "." else None)
    sandbox = Sandbox(holds_all=True) if "sandbox" in first.message else None
    batch = replace(batch, bots=tuple(bots), sandbox=sandbox)
    return play_command(batch, first.seed, [fault], warm_up, Settings())


def _argument_at_home(bot: BotSpec) -> str:
    """Return what names a bot when its author is in the folder that holds their files."""
    bot = as_entered(bot)
    if bot.hand_in and isinstance(bot, ProgramBot) and bot.build:
        return "."  # so that the build has all of their files
    if bot.hand_in and isinstance(bot, FolderBot):
        top = posixpath.commonpath([posixpath.dirname(f) for f in bot.files or [""]])
        entry = posixpath.relpath(bot.hand_in.entry, top or ".")
        return "." if "/" in entry else entry
    if isinstance(bot, PythonBot) and not bot.module and not bot.argument:
        return f"{bot.file}:{bot.attribute}" if bot.attribute else bot.file
    return bot.hand_in.entry if bot.hand_in else bot.argument


def setup_options(setup: Setup, base: Setup) -> list[str]:
    """Spell the rules that differ from `base`."""
    options = ["--target", str(setup.target)] if setup.target != base.target else []
    if setup.rules.cards != base.rules.cards:
        options += ["--cards", str(setup.rules.cards)]
    if setup.rules.ties != base.rules.ties:
        options += ["--ties", setup.rules.ties]
    return options


def _bot_words(bot: BotSpec) -> list[str]:
    """Name a bot, so that no drop-in can be taken for a built-in, and give its params."""
    is_plain = bot.is_built_in and ":" not in bot.reference
    reference = bot.argument or (_built_in_word(bot) if is_plain else bot.reference)
    return [reference, *param_words(bot.params)]


def param_words(params: Mapping[str, Any]) -> list[str]:
    return [f"{key}={_as_yaml(value)}" for key, value in params.items()]


def _built_in_word(bot: BotSpec, entered: Mapping[str, BotSpec | Human] = {}) -> str:
    stem = bot.reference.rpartition(".")[2]
    plain = built_in(stem)
    if entered.get(plain.name, plain) != plain or files_named(stem, Path("bots")):
        attribute = "bid" if hasattr(import_module(f"gops.bots.{stem}"), "bid") else stem.title()
        return f"{bot.reference}:{attribute}"
    return plain.name


def _as_yaml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_yaml(k)}: {_as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_yaml, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    return json.dumps(value, ensure_ascii=False)
