"""The steps of a tournament: load the entrants, resume any earlier record, and play the rest."""

from collections.abc import Iterable
from typing import NamedTuple

from gops.bots import champion
from gops.config.settings import Settings
from gops.game.seeds import fresh_seed
from gops.hosting.pool import Pool
from gops.hosting.timing import Timing
from gops.records.folder import ResultsFolder
from gops.records.format import FORMAT_VERSIONS, json_line, write_atomically
from gops.stats.scoreboard import Scoreboard
from gops.stats.standings import Notice
from gops.tournament.admission import admit
from gops.tournament.batch import Batch
from gops.tournament.checksums import (
    Checksums,
    data_checksums,
    record_digest,
    unchanged_since,
    write_checksums,
)
from gops.tournament.header import champion_version, entrant_details, header_for
from gops.tournament.reporter import Reporter
from gops.tournament.resuming import resume
from gops.tournament.reuse import ReusingPool, open_earlier_record
from gops.tournament.runner import Reproduction, Runner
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
    reusable = open_earlier_record(settings.reuse) if settings.reuse else None
    bots, skipped, notices = admit(settings, pool, skip_broken, reporter.warn)
    earlier = folder.earlier if folder else None
    header = earlier.header if earlier else {}
    seeds = [settings.seed, header.get("seed"), reusable and reusable.header.get("seed")]
    seed = next(each for each in [*seeds, fresh_seed()] if isinstance(each, int))
    version = header.get("version", FORMAT_VERSIONS["tournament"])
    champions = champion_version(earlier) if earlier else champion.VERSION
    schedule = Schedule(settings, bots, seed, bool(folder), version, champions)
    scoreboard = schedule.new_scoreboard()
    timings = {bot.name: Timing() for bot in bots}

    checksums = data_checksums(bots) if folder or reusable else Checksums()
    if reusable:
        pool = ReusingPool(pool, reusable, schedule, checksums, reporter.warn)
    runner = Runner(pool, scoreboard, reporter.should_stop)
    unfinished_round: Iterable[Batch] = ()
    done = 0
    if folder and earlier:
        unfinished_round, done = resume(folder, schedule, runner, pool, reporter.warn)
        checksums = unchanged_since(folder.path, checksums)
    elif folder:
        header = header_for(schedule) | entrant_details(schedule, skipped, notices)
        with folder.writing():
            write_atomically(folder.record_path, json_line(header))
    if folder:
        write_checksums(folder, checksums)
    with reporter.playing(schedule.contests, done):
        for batch, result in runner.play(schedule.pairing, schedule.batches, unfinished_round):
            if result:
                if folder:
                    folder.append(result.lines)
                reporter.printed(result.printed)
                timings |= {name: timings[name].plus(t) for name, t in result.timings.items()}
            reporter.advance(schedule.progress(batch))
    if folder:
        write_checksums(folder, checksums._replace(record=record_digest(folder.path)))
    reproductions = list(runner.reproductions())
    complete = not runner.was_stopped
    return TournamentRun(schedule, scoreboard, skipped, complete, reproductions, timings, notices)
