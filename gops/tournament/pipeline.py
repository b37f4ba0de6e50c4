"""The steps of a tournament: load the entrants, keep what can be kept, and play the rest."""

from collections import Counter
from copy import deepcopy
from itertools import chain, takewhile
from time import monotonic
from typing import NamedTuple

from gops.config.schema import MAX_DEALS
from gops.config.settings import Settings
from gops.entrants.files import file_digests
from gops.errors import first_few
from gops.game.seeds import fresh_seed
from gops.hosting.limits import Timing
from gops.hosting.pool import LocalPool, Pool
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.stats.scoreboard import Scoreboard
from gops.stats.standings import Notice
from gops.tournament.admission import admit
from gops.tournament.pace import BAR_STEPS, Pace
from gops.tournament.record import (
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
    if reused and settings.deals_are_default and (earlier := read_header(reused).deals) < MAX_DEALS:
        settings = settings._replace(deals=earlier)  # as many as `minutes` allowed then
    if resumed and settings.minutes:  # a run that the time has ended stays ended
        settings = settings._replace(deals=min(settings.deals, read_header(resumed).deals))
    bots, skipped, notices = admit(settings, pool, skip_broken, reporter.warn)
    schedule = Schedule(settings, bots, seed, keep_lines=bool(folder))

    header = header_for(schedule, skipped, notices) if folder or reused else {}
    digests = header["files"]["digests"] if header else file_digests(bots)
    own, sources = None, list[KeptBatches]()
    if folder:
        spans = batches_to_resume(resumed, schedule, header, reporter.warn) if resumed else {}
        own = OwnRecord(folder, resumed or folder.new_record(header), spans)
        sources.append(own)
    if reused:
        sources.append(
            KeptBatches(reused, batches_to_reuse(reused, schedule, header, reporter.warn))
        )
    pace = Pace(schedule, pool, reporter, began, {key for each in sources for key in each.spans})
    runner = Runner(pool, schedule.new_scoreboard(), pace.should_stop)
    deals = _play(runner, pace, own, sources, reporter)
    runner.was_stopped &= reporter.should_stop()  # a run that the time has ended is complete
    # A cluster plays from the copies that it was sent at the start.
    now = file_digests(bots) if isinstance(pool, LocalPool) else digests
    if edited := [key for key in digests if now.get(key) != digests[key]]:
        reporter.warn(
            f"Warning: {first_few(edited)} changed during the run, so these results may mix two "
            "versions of a bot. If that is only a log, leave it out of `files`."
        )
    if own and own.spans and runner.was_stopped:
        raise KeyboardInterrupt  # partial standings would leave out batches that are in the record
    is_timed = settings.minutes and not runner.was_stopped
    if is_timed:
        schedule.settings = settings._replace(deals=deals)
        key = "matches" if settings.setup.target else "games"
        reporter.note(f"To repeat this run, use its seed, with `{key}: {deals}` and no `minutes`.")
        if reused and deals < (earlier := read_header(reused).deals) < MAX_DEALS:
            reporter.warn(
                f"The time allowed only {deals:,} of the {earlier:,} {key} a table that "
                f"{settings.reuse} has. To keep them all, run it again without `minutes`."
            )
    if own:
        own.finish(deals if is_timed else None, edited)
    reproductions, complete = list(runner.reproductions()), not runner.was_stopped
    return TournamentRun(
        schedule, runner.scoreboard, skipped, complete, reproductions, pace.timings, notices
    )


def _play(
    runner: Runner,
    pace: Pace,
    own: OwnRecord | None,
    sources: list[KeptBatches],
    reporter: Reporter,
) -> int:
    """Leave only whole passes on the scoreboard, except in a knockout. Return their deals."""
    schedule, settings = pace.schedule, pace.schedule.settings

    def kept(batch: Batch) -> BatchResult | None:
        return next(filter(None, (each.result(batch) for each in sources)), None)

    rounds = schedule.rounds(runner.scoreboard)
    if settings.minutes:
        at_least = max([1, *(first for _, first in (own.spans if own else ()))])
        rounds = pace.rounds_in_time(runner.scoreboard, at_least)
    rounds = takewhile(lambda _: not runner.was_stopped, rounds)
    played = chain.from_iterable(runner.play(schedule.batches(each), kept) for each in rounds)
    deals, whole = 0, schedule.new_scoreboard()
    contests, timed_out = Counter[bool](), set[str]()
    with reporter.playing(BAR_STEPS):
        for batch, result in played:
            if result:
                contests[batch_key(batch) in pace.kept] += result.tally.played
                if own:
                    own.add(batch, result)
                reporter.printed(result.printed)
                for name in result.timeouts.keys() - timed_out:
                    timed_out.add(name)
                    reporter.note(" ".join([f"{name} timed out.", *result.timeouts[name][:1]]))
            if settings.pairing == "knockout":
                whole = runner.scoreboard
            elif batch.lineup == schedule.lineups[-1]:
                deals, whole = batch.deals.stop, deepcopy(runner.scoreboard)
            pace.add(batch, result)
    runner.scoreboard = whole
    if pace.kept or settings.reuse:
        unit = "Matches" if settings.setup.target else "Games"
        reporter.note(f"{unit} kept: {contests[True]:,}. Played now: {contests[False]:,}.")
    return deals
