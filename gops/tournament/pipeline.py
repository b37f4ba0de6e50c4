"""The steps of a tournament: load the entrants, keep what can be kept, and play the rest."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile
from time import monotonic
from typing import NamedTuple, TypeAlias

from gops.config.settings import Settings
from gops.game.seeds import fresh_seed
from gops.hosting.limits import Timing
from gops.hosting.pool import Pool
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.stats.scoreboard import Scoreboard
from gops.stats.standings import Notice
from gops.tournament.admission import admit
from gops.tournament.pace import Pace
from gops.tournament.record import (
    BatchKey,
    KeptBatches,
    OwnRecord,
    batch_key,
    batches_to_resume,
    batches_to_reuse,
    earlier_seed,
    header_for,
    read_header,
)
from gops.tournament.runner import Batch, BatchResult, Reporter, Reproduction, Runner
from gops.tournament.schedule import Schedule

_STEPS = 10**12
_Played: TypeAlias = Iterator[tuple[Batch, BatchResult | None]]


class TournamentRun(NamedTuple):
    schedule: Schedule
    scoreboard: Scoreboard
    skipped: dict[str, str]
    complete: bool
    reproductions: list[Reproduction]
    timings: dict[str, Timing]
    notices: list[Notice]


def play_tournament(
    settings: Settings,
    pool: Pool,
    folder: ResultsFolder | None,
    skip_broken: bool,
    reporter: Reporter,
) -> TournamentRun:
    began, resumed = monotonic(), folder.earlier if folder else None
    reused = Record(settings.reuse) if settings.reuse else None
    seeds = [settings.seed, *(earlier_seed(each) for each in (resumed, reused) if each)]
    seed = next((each for each in seeds if each is not None), fresh_seed())
    if resumed and settings.minutes:  # a run that the time has ended stays ended
        settings = settings._replace(deals=min(settings.deals, read_header(resumed).deals))
    bots, skipped, notices = admit(settings, pool, skip_broken, reporter.warn)
    schedule = Schedule(settings, bots, seed, keep_lines=bool(folder))

    header = header_for(schedule, skipped, notices) if folder or reused else {}
    own = other = None
    if folder:
        spans = batches_to_resume(resumed, schedule, header, reporter.warn) if resumed else {}
        own = OwnRecord(folder, resumed or folder.new_record(header), spans)
    if reused:
        other = KeptBatches(reused, batches_to_reuse(reused, schedule, header, reporter.warn))
    pace = Pace(pool, began, settings.minutes)
    runner = Runner(
        pool, schedule.new_scoreboard(), lambda: reporter.should_stop() or pace.is_late()
    )
    deals = _play(schedule, runner, pace, own, other, reporter)
    runner.was_stopped &= reporter.should_stop()  # a run that the time has ended is complete
    if own and own.spans and runner.was_stopped:
        raise KeyboardInterrupt  # partial standings would leave out batches that are in the record
    is_timed = settings.minutes and not runner.was_stopped
    if is_timed:
        schedule.settings = settings._replace(deals=deals)
        key = "matches" if settings.setup.target else "games"
        reporter.note(f"The time allowed `{key}: {deals}`. With this seed, that repeats the run.")
    if own:
        own.finish(deals if is_timed else None)
    timings = {bot.name: pace.timings.get(bot.name, Timing()) for bot in bots}
    reproductions, complete = list(runner.reproductions()), not runner.was_stopped
    return TournamentRun(
        schedule, runner.scoreboard, skipped, complete, reproductions, timings, notices
    )


def _play(
    schedule: Schedule,
    runner: Runner,
    pace: Pace,
    own: OwnRecord | None,
    other: KeptBatches | None,
    reporter: Reporter,
) -> int:
    """Leave only whole passes on the scoreboard, except in a knockout. Return their deals."""
    settings, sources = schedule.settings, [each for each in (own, other) if each]
    keys = {key for each in sources for key in each.spans}

    def kept(batch: Batch) -> BatchResult | None:
        return next(filter(None, (each.result(batch) for each in sources)), None)

    rounds = schedule.rounds(runner.scoreboard)
    if settings.minutes:
        at_least = max([1, *(first for _, first in (own.spans if own else ()))])
        rounds = pace.rounds_in_time(schedule, runner, lambda b: batch_key(b) in keys, at_least)
    rounds = takewhile(lambda _: not runner.was_stopped, rounds)
    played = chain.from_iterable(runner.play(schedule.batches(each), kept) for each in rounds)
    deals, whole, contests = 0, schedule.new_scoreboard(), Counter[bool]()
    with reporter.playing(_STEPS, 0):
        for batch, result in _reported(played, schedule, keys, pace, reporter):
            if result:
                contests[batch_key(batch) in keys] += result.tally.played
                if own:
                    own.add(batch, result)
            if settings.pairing == "knockout":
                whole = runner.scoreboard
            elif batch.lineup == schedule.lineups[-1]:
                deals, whole = batch.deals.stop, runner.scoreboard.copy()
                if own:
                    own.end_pass()
    runner.scoreboard = whole
    if keys or other:
        unit = "Matches" if settings.setup.target else "Games"
        reporter.note(f"{unit} kept: {contests[True]:,}. Played now: {contests[False]:,}.")
    return deals


def _reported(
    played: _Played, schedule: Schedule, kept: set[BatchKey], pace: Pace, reporter: Reporter
) -> _Played:
    """Time the batches that are not kept, and tell the organiser how the run is going."""
    tables, timed_out, slow_bot = len(schedule.lineups), set[str](), None
    passes = sum(cut.start < schedule.settings.deals for cut in schedule.all_cuts())
    batches, contests = tables * passes - len(kept), tables * schedule.settings.deals
    contests -= sum(schedule.pass_end(first) - first for _, first in kept)
    steps_left, then = _STEPS, monotonic()
    for count, (batch, result) in enumerate(played, 1):
        yield batch, result
        if batch_key(batch) not in kept:
            batches, contests = batches - 1, contests - len(batch.deals)
            if result:
                pace.add(batch, result)
                reporter.printed(result.printed)
                for name in result.timeouts.keys() - timed_out:
                    timed_out.add(name)
                    for line in result.timeouts[name]:
                        reporter.note(f"{name}: {line.strip()}")
        is_even = count % tables == 0  # in mid-pass, the first bots would take the blame
        if is_even and not slow_bot and (slow_bot := pace.slow_bot()):
            reporter.note(f"{slow_bot} takes most of the time.")
        # A bar shows the time that is left at its present speed, so it is moved at that speed.
        spent, then = monotonic() - then, monotonic()
        steps = int(steps_left * spent / (spent + pace.seconds_left(batches, contests) + 1e-9))
        steps_left -= steps
        reporter.advance(steps)
