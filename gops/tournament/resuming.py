"""Continues an earlier record. Its valid contests are kept, and any gap is played again."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain

from gops.errors import InputError
from gops.game.seeds import deal_seeds
from gops.hosting.pool import Pool
from gops.records.folder import ResultsFolder
from gops.records.reader import Record
from gops.records.recovery import ContestKey, RecordRecovery
from gops.stats.tally import Tally, TallyBuilder
from gops.tournament.batch import Batch, BatchResult
from gops.tournament.header import changed_built_ins, differences
from gops.tournament.runner import Runner, play_batch
from gops.tournament.schedule import Schedule

_NEXT_STEP = "Undo the change, or start again with another --out folder and no --resume."


def resume(
    folder: ResultsFolder,
    schedule: Schedule,
    runner: Runner,
    pool: Pool,
    warn: Callable[[str], None],
) -> tuple[Iterable[Batch], int]:
    """Enter the recorded batches on the runner's scoreboard.

    Return the batches that are left in the current round, and the number of contests before them.
    """
    record = folder.earlier
    assert record

    def refuse_if(reasons: list[str]) -> None:
        if reasons:
            *others, last = (f"cannot resume {folder.path}: {each}" for each in reasons)
            raise InputError(*others, f"{last}. {_NEXT_STEP}")

    @cache
    def require_same_play() -> None:
        refuse_if(sorted(changed_built_ins(record, schedule)))

    def play_again(batch: Batch) -> BatchResult:
        require_same_play()
        return play_batch(batch, pool)

    @cache
    def names_and_seeds() -> tuple[set[str], set[int]]:
        seeds = deal_seeds(schedule.seed, range(schedule.max_deals))
        return {bot.name for bot in schedule.bots}, set(seeds)

    def belongs(key: ContestKey) -> bool:
        (players, seed), (names, seeds) = key, names_and_seeds()
        return names.issuperset(players) and seed in seeds

    refuse_if(differences(record, schedule))
    unfinished_round: Iterable[Batch] = ()
    done = 0
    recovery = RecordRecovery(record, belongs, lambda what: warn(f"{what}, and is not kept."))
    with folder.writing(), closing(recovery):
        for batch, rest_of_round in schedule.all_batches(runner.scoreboard):
            if runner.scoreboard.is_counted(batch.lineup):
                if recovery.exhausted:
                    require_same_play()
                    unfinished_round = chain([batch], rest_of_round)
                    break
                runner.enter(batch, _recover_batch(batch, record, recovery, play_again))
            done += schedule.progress(batch)
        folder.remove_results()
        recovery.finish()
    return unfinished_round, done


def _recover_batch(
    batch: Batch, record: Record, recovery: RecordRecovery, play: Callable[[Batch], BatchResult]
) -> Tally:
    """A bot may carry something from deal to deal, so a gap has its whole batch played again."""
    builder, replayed = TallyBuilder(batch.names, batch.groups), list[bytes]()
    for deal, seed in batch.seeded_deals():
        result = recovery.take((batch.names, seed))
        if not result:
            replayed = replayed or play(batch).lines.splitlines(keepends=True)
            line = b"".join(replayed[deal - batch.deals.start :][:1])
            # If a bot was disqualified sooner this time, the deal is played by itself.
            line = line or play(replace(batch, deals=range(deal, deal + 1))).lines
            recovery.put(line)
            result = record.parse(0, line)
        builder.add(deal, seed, result.totals, result.faults)
        if builder.has_disqualified_bot:
            break
    return builder.tally()
