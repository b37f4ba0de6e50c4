"""`gops play`, `gops resume` and `gops rules`."""

import math
import os
import re
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gops.bots._levels import TOP_LEVEL
from gops.cli import options
from gops.cli.console import print_stderr
from gops.cli.options import RARE, RULES, Format, Pace, SandboxFlag
from gops.cli.session import Session, play_until_done, table_level
from gops.config.settings import Settings, players_in, settings_in
from gops.display.cards import read_cards
from gops.display.contest import YOU, greeting_text, lesson_text
from gops.display.text import Style
from gops.entrants.files import with_files
from gops.entrants.references import at_level, built_in
from gops.entrants.specs import BotSpec, Human, ProgramBot
from gops.errors import InputError, os_problem
from gops.game.contest import MAX_TARGET, unique_names
from gops.game.rules import DEFAULT_TARGET, KING, MIN_SEATS, Ties
from gops.game.seeds import deal_seeds, fresh_seed
from gops.hosting.limits import MAX_MEMORY_MB, MAX_SECONDS, MIN_MEMORY_MB, MIN_SECONDS, Limits
from gops.records.reader import Record
from gops.records.saves import Plan, lock_save, new_save_path, read_plan, saves_newest_first

_FAULTS = "To repeat a fault (gops prints the command for you)"


def _time_limit(each: str) -> object:
    help = f"Limit a bot's time for each {each}."
    return options.number("SECONDS", MIN_SECONDS, MAX_SECONDS, help, _FAULTS)


def play(
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PLAYER...",
            help="A bot's name or file, human, human:NAME, or a name from --config. If you name "
            "nobody, you play against the bot champion. A bot's params come right after it, as in "
            "`one-up by=2`.",
        ),
    ] = None,
    level: Annotated[
        int | None,
        options.whole_number(
            1,
            TOP_LEVEL,
            "The strength of the opponents that you do not name, from 1 (easy) to 5 (the default).",
        ),
    ] = None,
    seats: Annotated[int | None, options.SEATS] = None,
    match: Annotated[bool, options.MATCH] = False,
    seed: Annotated[int | None, options.SEED] = None,
    target: Annotated[
        int | None, options.whole_number(1, MAX_TARGET, "Play a match up to N points.", RULES)
    ] = None,
    cards: Annotated[int | None, options.CARDS] = None,
    ties: Annotated[Ties | None, options.TIES] = None,
    prizes: Annotated[
        str | None,
        options.option("CARDS", "Show the prizes in this order, such as 5,8,K,A-4,6,7,9-Q.", RULES),
    ] = None,
    from_memory: Annotated[
        bool, options.flag("--from-memory", "Hide which cards the other players have used.", RULES)
    ] = False,
    config: Annotated[Path | None, options.CONFIG] = None,
    hand_ins: Annotated[
        list[str] | None,
        options.option(
            "PATH", "Look for the named players in this folder or zip file of hand-ins.", RARE
        ),
    ] = None,
    save: Annotated[
        Path | None, options.option("FILE", "Save the game in this new file.", RARE)
    ] = None,
    pace: Pace = 0,
    sandbox: SandboxFlag = None,
    format: Annotated[Format, options.FORMAT] = "table",
    tie_turns: Annotated[
        int,
        options.whole_number(
            0, KING, "Make the other players copy the first player's bids for N turns.", _FAULTS
        ),
    ] = 0,
    bid_seconds: Annotated[float | None, _time_limit("bid")] = None,
    game_seconds: Annotated[float | None, _time_limit("game")] = None,
    memory_mb: Annotated[
        int | None,
        options.whole_number(
            MIN_MEMORY_MB, MAX_MEMORY_MB, "Limit a bot's memory to N megabytes.", _FAULTS
        ),
    ] = None,
    seed_as: Annotated[
        list[str] | None,
        options.option(
            "NAME",
            "Give a bot the random numbers that it had under this name in a tournament. Use it "
            "once for each player.",
            _FAULTS,
        ),
    ] = None,
    warm_up: Annotated[
        str,
        options.option("SEED:START:STOP", "First play these deals, without showing them.", _FAULTS),
    ] = "",
) -> None:
    """Play a game or a match, or watch bots play.

    gops play --level 1
        Play an easy game against the computer.
    gops play human:Red human:Blue
        Play with a friend at one keyboard.
    gops play random one-up --match
        Watch two bots play a match.
    """
    settings = settings_in(config)
    if hand_ins:
        from gops.config.reading import with_hand_ins

        settings = with_hand_ins(settings, hand_ins)
    order = None if prizes is None else tuple(read_cards(prizes, "--prizes"))
    base = settings.setup.rules
    if order and not cards and not config:
        cards = max(order)
    setup = settings.setup._replace(
        rules=replace(base, cards=cards or base.cards, ties=ties or base.ties),
        target=target or settings.setup.target or (DEFAULT_TARGET if match else None),
        prizes=order,
        tie_turns=tie_turns,
    )
    seated = _seated(players or [], settings, level, seats)
    setup.check(len(seated))
    seed = next(each for each in (seed, settings.seed, fresh_seed()) if each is not None)
    if save:
        _check_new_file(save)
    has_human = any(isinstance(player, Human) for player in seated)
    if warm_up and has_human:
        raise InputError(
            "--warm-up works only when all players are bots; remove it, or name two bots"
        )
    if seed_as and (has_human or save or len(seed_as) != len(seated)):
        raise InputError(
            "--seed-as works only when all players are bots, and without --save; give it once for "
            "each player"
        )
    # A hand-in that never answers must not hang a final.
    has_hand_in = any(isinstance(player, BotSpec) and player.hand_in for player in seated)
    limits = settings.limits if has_hand_in else settings.stated_limits
    if bid_seconds:  # a constructor that hangs is a timeout too
        loading = limits.load_seconds if limits.load_seconds < math.inf else Limits().load_seconds
        limits = limits._replace(bid_seconds=bid_seconds, load_seconds=loading)
    limits = limits._replace(memory_mb=memory_mb or limits.memory_mb)
    limits = limits._replace(game_seconds=game_seconds or limits.game_seconds)
    settings = settings.with_sandbox(sandbox, seated, save)
    if any(isinstance(each, ProgramBot) and each.build for each in seated):
        seated = with_files(seated, settings.private)
    plan = Plan(
        seated, setup, seed, from_memory, limits, settings.sandbox, seed_names=seed_as or None
    )
    session = Session(plan, save or (new_save_path() if has_human else None), pace=pace)
    if not has_human:
        raise typer.Exit(session.run(format == "json", "", _warm_up_seeds(warm_up)))
    greeting = greeting_text(setup.rules, len(seated))
    if table_level(plan) == TOP_LEVEL:
        greeting += "\nThis level is the hardest. For an easy game, type `gops play --level 1`."
    raise typer.Exit(play_until_done(session, format == "json", greeting))


def _seated(
    asked: list[str], settings: Settings, level: int | None, seats: int | None
) -> list[BotSpec | Human]:
    players = players_in(asked, settings) or [entry.player for entry in settings.entries]
    if not players or (len(players) == 1 and not isinstance(players[0], Human)):
        players = [Human(), *players]
    if seats and seats < len(players):
        raise InputError(
            f"--seats {seats} is too few for the {len(players)} players; raise it, or remove it"
        )
    empty_seats = (seats or MIN_SEATS) - len(players)
    if level and empty_seats <= 0:
        print_stderr(
            "--level is ignored, because it applies only to opponents that you do not name. "
            f"Try `gops play --level {level}`, or add --seats."
        )
    players += [at_level(built_in("champion"), level or TOP_LEVEL)] * empty_seats
    unnamed = YOU if sum(isinstance(player, Human) for player in players) == 1 else "Player"
    names = unique_names([player.name or unnamed for player in players])
    return [replace(player, name=name) for player, name in zip(players, names, strict=True)]


def _warm_up_seeds(text: str) -> list[int]:
    if not text:
        return []
    if not re.fullmatch(r"\d{1,16}:\d{1,9}:\d{1,9}", text):
        raise InputError(
            f"--warm-up must be SEED:START:STOP, not '{text}'; copy it from the command that gops "
            "printed with the fault"
        )
    seed, start, stop = map(int, text.split(":"))
    return deal_seeds(seed, range(start, stop))


def _check_new_file(path: Path) -> None:
    if os.path.exists(path) and not (path.is_file() and path.stat().st_size == 0):
        raise InputError(
            f"--save {path} already exists; choose another name. If it is a saved game, "
            "`gops resume` can continue it."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        path.unlink()
    except OSError as error:
        raise InputError(f"--save {path}: {os_problem(error)}") from None


def resume(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A saved game. The default is the latest one."),
    ] = None,
    sandbox: SandboxFlag = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Continue a saved game or match.

    gops resume
        Continue the latest game.
    gops resume game.jsonl
        Continue a game that you started with --save game.jsonl.
    """
    path, *older = [file] if file else saves_newest_first()
    if path.is_dir() or (record := Record(path)).is_tournament:
        raise InputError(
            f"{path} is not a saved game; to continue a tournament, run its `gops tournament` "
            "command again with --resume"
        )
    lock_save(path)  # before the turns are read, so that they are the latest
    so_far = record.contest(1)
    if so_far.complete:
        replay = _shell_command("replay", *([file] if file else []))
        problem = f"the game in {path} is already over; to see it, run `{replay}`"
        raise InputError(problem, *_unfinished(older))
    session = Session(read_plan(record, so_far, sandbox), path, so_far)
    greeting = "Continuing the saved game. Type a card, or help."
    raise typer.Exit(play_until_done(session, format == "json", greeting))


def _unfinished(paths: list[Path]) -> list[str]:
    for path in paths:
        with suppress(InputError):
            if not Record(path).contest(1).complete:
                return [f"An earlier one is unfinished: {_shell_command('resume', path)}"]
    return []


def _shell_command(*words: str | Path) -> str:
    from gops.display.commands import shell_command  # it would delay the first prompt

    return shell_command(["gops", *map(str, words)])


def rules() -> None:
    """Learn the rules, with an example of a turn.

    gops rules
        Read the rules.
    gops rules > rules.txt
        Save the rules in a file that you can print.
    """
    print(lesson_text(Style.of(sys.stdout)))
