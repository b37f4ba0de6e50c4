"""`check`, `compare` and `exploit`: is a bot fit, which of two is better, and how is it beaten?"""

import json
import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from gops.cli import app, ctrl_c, options
from gops.cli.console import print_stderr, progress_bar
from gops.cli.options import RARE, Format, SandboxFlag
from gops.cli.tournament import TerminalReporter
from gops.config.reading import packaged_bot, read_hand_ins
from gops.config.settings import Settings, is_param, players_in, settings_in
from gops.display import evaluation as shown
from gops.display.commands import check_command
from gops.display.feedback import feedback_file_names
from gops.display.text import Style, counted, listed, printable
from gops.entrants.files import with_files
from gops.entrants.references import matches, named_by_folder, passed_over
from gops.entrants.specs import BotSpec, PythonBot
from gops.entrants.syntax import refuse_if_no_bot
from gops.errors import InputError, os_problem
from gops.evaluation.check import BotChecker, same_play_notices
from gops.evaluation.compare import CompareConfig, Comparison, against_field
from gops.evaluation.compare import compare as compare_bots
from gops.evaluation.exploit import Study
from gops.evaluation.exploit import exploit as exploit_bot
from gops.evaluation.findings import CheckReport
from gops.game.contest import Setup
from gops.game.rules import DEFAULT_TARGET, MAX_SEATS, MIN_SEATS, STANDARD, Rules, Ties
from gops.game.seeds import fresh_seed
from gops.hosting.pool import MAX_JOBS, open_pool
from gops.records.format import write_atomically
from gops.submissions.entry_file import is_one_authors
from gops.tournament.admission import hand_in_notices

_MAX_BOTS_CHECKED_IN_FULL = 5  # more bots than this get fewer games against the built-ins


def check(
    bots: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="BOT...",
            help="A bot's name, file or folder. The default is every bot in --config. The exit "
            "status is 1 if a bot is unfit.",
        ),
    ] = None,
    config: Annotated[Path | None, options.CONFIG] = None,
    hand_ins: Annotated[
        str | None, options.option("PATH", "Check each hand-in in this folder or zip file.")
    ] = None,
    out: Annotated[
        Path | None,
        options.option("FOLDER", "Write a feedback file for each author in this folder."),
    ] = None,
    seats: Annotated[
        int | None,
        options.whole_number(
            MIN_SEATS,
            MAX_SEATS,
            "The largest number of players that the bot must handle, from 2 to 7.",
            RARE,
        ),
    ] = None,
    sandbox: SandboxFlag = None,
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Test whether a bot is fit to enter a tournament.

    gops check my_bot
        Test bots/my_bot.py for errors, illegal bids and slow bids.
    gops check my_bot --config class.yaml
        Test it with the rules and limits of a tournament.
    gops check --hand-ins export.zip --out feedback
        Test a whole class, and write a feedback file for each student.
    """
    settings = settings_in(config, may_lack_bots=bool(bots or hand_ins))
    specs, notes = _chosen(bots or [], hand_ins, settings)
    settings = settings.with_sandbox(sandbox, specs, out)
    specs = with_files(specs, settings.private)
    if out:
        _prepare(out, specs)
    authors = [at for at, spec in enumerate(specs) if spec.hand_in or not spec.is_built_in]
    file_names = feedback_file_names([specs[at].name for at in authors])
    style, reports = Style.of(sys.stdout), []
    commands = partial(check_command, settings=settings)
    with closing(open_pool(jobs)) as pool:
        is_brief = len(specs) > _MAX_BOTS_CHECKED_IN_FULL
        checkers = [BotChecker(spec, settings, seats or 0, pool, is_brief) for spec in specs]
        threads = ThreadPoolExecutor(pool.size)
        try:
            futures = [threads.submit(checker.run) for checker in checkers]
            for at, future in enumerate(futures):
                reports.append(report := _awaited(future, checkers))
                if out and at in authors:
                    text = shown.feedback_text(report)
                    write_atomically(out / file_names[authors.index(at)], text.encode())
                if format == "table":
                    gap = "\n" if len(reports) > 1 and not out else ""
                    tell = shown.problem_lines if out else shown.report_lines
                    print(gap + "\n".join(tell(report, style, commands)), flush=True)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        notices = [*hand_in_notices(specs), *same_play_notices(reports, settings, pool)]
    if format == "json":
        found = [shown.report_json(report, commands) for report in reports]
        listed_notices = list(map(asdict, notices))
        print(
            json.dumps({"bots": found, "passed_over": notes, "notices": listed_notices}, indent=1)
        )
    else:
        _sum_up(reports, [*notes, *(f"Notice: {notice.message}" for notice in notices)])
    if out:
        print_stderr(f"Wrote {counted(len(authors), 'feedback file')} in {out}")
    raise typer.Exit(0 if all(report.fit for report in reports) else 1)


def _chosen(
    words: list[str], export: str | None, settings: Settings
) -> tuple[list[BotSpec], list[str]]:
    """Return the bots to check, and notes of what was passed over."""
    references, base = settings.references, settings.folder
    players = [entry.player for entry in settings.entries]
    if words or export:
        own = [word for word in words if is_one_authors(Path(word))]
        references, base = [word for word in words if word not in own], Path.cwd()
        players = [*players_in(references, settings, folders=True), *map(packaged_bot, own)]
        players += read_hand_ins(export) if export else []
    specs = [each for each in players if isinstance(each, BotSpec)]
    if not specs:
        raise InputError("there is no bot to check; name one, or give --hand-ins or --config")
    # A folder may hold scripts that nobody meant to run.
    listed_files = {os.path.abspath(f) for each in references for f in matches(each, base) or []}
    specs = [
        refuse_if_no_bot(bot) if isinstance(bot, PythonBot) and bot.path in listed_files else bot
        for bot in specs
    ]
    specs = named_by_folder(specs)
    return specs, list(passed_over(references, base, specs))


def _prepare(out: Path, specs: list[BotSpec]) -> None:
    for export in {export for spec in specs if spec.hand_in for export in spec.hand_in.exports}:
        if Path(os.path.realpath(out)).is_relative_to(os.path.realpath(export)):
            raise InputError(
                f"--out {out} is inside the folder of hand-ins; choose a folder outside it"
            )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out {out}: {os_problem(error)}") from None


def _awaited(future: Future[CheckReport], checkers: list[BotChecker]) -> CheckReport:
    def progress() -> float:
        return sum(checker.progress for checker in checkers)

    if not future.done():
        done, label = progress(), f"Checking {counted(len(checkers), 'bot')}"
        with progress_bar(label, len(checkers), done) as advance:
            while not wait([future], timeout=0.2).done:
                before, done = done, progress()
                advance(done - before)
    return future.result()


def _sum_up(reports: list[CheckReport], notes: list[str]) -> None:
    unfit = [printable(report.bot.name) for report in reports if not report.fit]
    if len(reports) > 1:
        count = f"{len(reports) - len(unfit)} of {len(reports)} are fit."
        print("\n" + (f"{count} Unfit: {listed(unfit)}." if unfit else count))
    for note in notes:
        print(printable(note))


class CompareCommand(app.Command):
    """Keeps the params that follow `--against BOT` with that bot, where they would fall to B."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, after_opponent = [], False
        for before, word in zip(["", *args], args, strict=False):
            is_value = before.startswith("--") and "=" not in before and before != "--match"
            if word.partition("=")[0] == "--against":
                after_opponent = True
            elif not (word.startswith("-") or is_value):
                after_opponent = after_opponent and is_param(word)
                word = f"--against={word}" if after_opponent else word
            words.append(word)
        return super().parse_args(ctx, words)


def compare(
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT BOT",
            help="Two bots, by name or file. A bot's params come right after it, as in `one-up "
            "by=2`.",
        ),
    ],
    against: Annotated[
        list[str] | None,
        options.option(
            "BOT",
            "Make both bots play this opponent instead of each other. You can repeat this option.",
        ),
    ] = None,
    config: Annotated[Path | None, options.CONFIG] = None,
    seed: Annotated[int | None, options.SEED] = None,
    seats: Annotated[int | None, options.SEATS] = None,
    match: Annotated[bool, options.MATCH] = False,
    cards: Annotated[int | None, options.CARDS] = None,
    ties: Annotated[Ties | None, options.TIES] = None,
    within: Annotated[
        float,
        options.number(
            "PERCENT",
            0,
            100,
            "Treat the bots as equal if their win rates are this close. The default is 5.",
            RARE,
        ),
    ] = 5,
    max_games: Annotated[
        int,
        options.whole_number(
            1, 10**9, "Stop after N games or matches. The default is 100,000.", RARE
        ),
    ] = 100_000,
    sandbox: SandboxFlag = None,
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Find out which of two bots is better.

    gops compare my_bot random
        Play the two bots against each other until the answer is clear.
    gops compare one-up one-up by=2 --against face-value
        See whether a param helps against one opponent.
    """
    settings = _settings(config)
    pair = _bots_in(bots, settings, folders=False)
    opponents = _bots_in(against or [], settings, folders=True)
    if len(pair) != 2:
        advice = "put --against before each opponent" if pair[2:] else "add the other bot"
        raise InputError(f"name two bots to compare, not {len(pair)}; {advice}")
    rules, target = settings.setup.rules, settings.setup.target
    setup = Setup(
        Rules(cards or rules.cards, ties or rules.ties),
        target or (DEFAULT_TARGET if match else None),
    )
    seed = fresh_seed() if seed is None else seed
    settings = settings.with_sandbox(sandbox, [*pair, *opponents])
    table = settings._replace(setup=setup, seats=seats or settings.seats)
    plan = CompareConfig(pair, opponents, seed, within / 100, max_games, table)
    # Nobody knows how many games are to come, so show the interval as it narrows.
    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    status = console.status("Playing", spinner="line", refresh_per_second=4)
    with closing(open_pool(jobs)) as pool, status:
        if config and not opponents:
            plan = against_field(plan, pool, print_stderr)
        found = compare_bots(
            plan, pool, _WithoutBar(), lambda now: status.update(shown.progress_text(plan, now))
        )
    if format == "json":
        print(json.dumps(shown.comparison_json(plan, found, settings)), flush=True)
    else:
        print(shown.comparison_text(plan, found), flush=True)
    _end(found, settings, found.complete)


def exploit(
    bot: Annotated[
        list[str],
        typer.Argument(metavar="BOT", help="A bot's name or file, followed by any params."),
    ],
    games: Annotated[
        int, options.whole_number(1, 100_000, "Play N games. The default is 200.")
    ] = 200,
    seed: Annotated[int | None, options.SEED] = None,
    cards: Annotated[int, options.CARDS] = STANDARD.cards,
    ties: Annotated[Ties, options.TIES] = STANDARD.ties,
    sandbox: SandboxFlag = None,
    jobs: Annotated[int | None, options.jobs(MAX_JOBS)] = None,
    format: Annotated[Format, options.FORMAT] = "table",
) -> None:
    """Find out how much a rival gains by studying a bot.

    gops exploit my_bot
        See how beatable bots/my_bot.py is, and on which turns.
    gops exploit one-up by=2 --games 50
        Get a quicker, rougher answer for a bot with a param.
    """
    first, *others = _bots_in(bot, Settings(), folders=False)
    if others:
        raise InputError(f"name one bot, not {1 + len(others)}; for two, use `gops compare`")
    settings = Settings(setup=Setup(Rules(cards, ties))).with_sandbox(sandbox, [first])
    seed = fresh_seed() if seed is None else seed
    study = exploit_bot(first, settings, seed, games, jobs, TerminalReporter())
    if format == "json":
        print(json.dumps(shown.study_json(study, settings)), flush=True)
    else:
        print("\n".join(shown.study_lines(study)), flush=True)
    _end(study, settings, len(study.margins) == games and not study.disqualified)


def _end(found: Comparison | Study, settings: Settings, is_complete: bool) -> None:
    for line in shown.fault_lines(found, settings):
        print_stderr(line)
    if not is_complete:
        raise typer.Exit(1 if found.disqualified else 130)


def _settings(file: Path | None) -> Settings:
    settings = settings_in(file)
    # A bot may be renamed for the comparison, but a printed command needs its name in the file.
    entries = [
        entry._replace(player=replace(entry.player, argument=entry.player.name))
        for entry in settings.entries
        if isinstance(entry.player, BotSpec)
    ]
    return settings._replace(entries=tuple(entries))


def _bots_in(words: list[str], settings: Settings, folders: bool) -> list[BotSpec]:
    players = players_in(words, settings, folders=folders)
    bots = [player for player in players if isinstance(player, BotSpec)]
    if len(bots) < len(players):
        raise InputError("only bots can be measured; to play a bot yourself, use `gops play`")
    return bots


class _WithoutBar(TerminalReporter):
    def playing(self, contests: int) -> Any:
        return ctrl_c.deferred()
