"""The steps of a tournament: load the entrants, keep what can be kept, and play the rest."""

from collections import Counter
from itertools import chain, takewhile
from typing import NamedTuple

from gops.config.settings import Settings
from gops.game.seeds import fresh_seed
from gops.hosting.limits import Timing
from gops.hosting.pool import Pool
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.stats.scoreboard import Scoreboard
from gops.stats.standings import Notice
from gops.tournament.admission import admit
from gops.tournament.record import (
    KeptBatches,
    OwnRecord,
    batches_to_resume,
    batches_to_reuse,
    earlier_seed,
    header_for,
    table_key,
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
    resumed = folder.earlier if folder else None
    reused = Record(settings.reuse) if settings.reuse else None
    seeds = [settings.seed, *(earlier_seed(each) for each in (resumed, reused) if each)]
    seed = next((each for each in seeds if each is not None), fresh_seed())
    bots, skipped, notices = admit(settings, pool, skip_broken, reporter.warn)
    schedule = Schedule(settings, bots, seed, keep_lines=bool(folder))

    header = header_for(schedule, skipped, notices) if folder or reused else {}
    own = other = None
    if folder:
        spans = batches_to_resume(resumed, schedule, header, reporter.warn) if resumed else {}
        own = OwnRecord(folder, resumed or folder.new_record(header), spans)
    if reused:
        other = KeptBatches(reused, batches_to_reuse(reused, schedule, header, reporter.warn))
    runner = Runner(pool, schedule.new_scoreboard(), reporter.should_stop)
    sources = [each for each in (own, other) if each]
    kept_keys = {key for each in sources for key in each.spans}
    timings, contests = {bot.name: Timing() for bot in schedule.bots}, Counter[bool]()

    def kept(batch: Batch) -> BatchResult | None:
        return next(filter(None, (each.result(batch) for each in sources)), None)

    # The bar starts at what is kept, so that copying does not distort the time that is left.
    done = min(sum(len(deals) for _, deals in kept_keys), schedule.contests)
    with reporter.playing(schedule.contests, done):
        rounds = takewhile(lambda _: not runner.was_stopped, schedule.rounds(runner.scoreboard))
        played = (runner.play(schedule.batches(round), kept) for round in rounds)
        for batch, result in chain.from_iterable(played):
            is_kept = (table_key(batch.names), batch.deals) in kept_keys
            reporter.advance(0 if is_kept else schedule.progress(batch))
            if result:
                if own:
                    own.add(batch, result)
                contests[is_kept] += result.tally.played
                reporter.printed(result.printed)
                timings |= {name: timings[name].plus(t) for name, t in result.timings.items()}
    if own and own.spans and runner.was_stopped:
        raise KeyboardInterrupt  # partial standings would leave out batches that are in the record
    if own:
        own.finish()
    if kept_keys or other:
        unit = "Matches" if settings.setup.target else "Games"
        reporter.note(f"{unit} kept: {contests[True]:,}. Played now: {contests[False]:,}.")
    reproductions, complete = list(runner.reproductions()), not runner.was_stopped
    return TournamentRun(
        schedule, runner.scoreboard, skipped, complete, reproductions, timings, notices
    )
