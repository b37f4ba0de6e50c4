"""How long a run will take: the time that is left, and the passes that fit in `minutes`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from heapq import heapreplace
from math import inf
from random import Random
from statistics import fmean
from time import monotonic

from gops.hosting.limits import Timing
from gops.hosting.pool import Pool
from gops.stats.scoreboard import Lineup, Scoreboard
from gops.tournament.record import BatchKey, batch_key
from gops.tournament.runner import Batch, BatchResult, Reporter, Runner
from gops.tournament.schedule import Round, Schedule

BAR_STEPS = 10**12
SLOW_BID_SECONDS = 0.001
"""A bot that is quicker than this on average does not hold up a run."""
_AIM, _GIVE_UP, _TRIAL = 0.95, 1.18, 0.08
"""As shares of `minutes`: when play should end, when a late pass is dropped, and a trial."""
_REPORT_SECONDS_A_BYTE = 25e-9
"""Making the report reads the whole record again, on one core."""


class Pace:
    """A batch takes some time to start, and then a time for each deal that depends on its table."""

    def __init__(
        self, schedule: Schedule, pool: Pool, reporter: Reporter, began: float, kept: set[BatchKey]
    ) -> None:
        self.schedule, self._pool, self._reporter, self.kept = schedule, pool, reporter, kept
        self._began, self._seconds = began, 60 * (schedule.settings.minutes or inf)
        self.timings = {bot.name: Timing() for bot in schedule.bots}
        self._thinking, self._added, self._slow_bot = defaultdict[str, float](float), 0, ""
        tables, deals = len(schedule.lineups), schedule.settings.deals
        passes = sum(cut.start < deals for cut in schedule.all_cuts())
        self._batches_left = tables * passes - len(kept)
        self._contests_left = tables * deals - sum(schedule.pass_end(at) - at for _, at in kept)
        self._steps_left, self._moved_at = BAR_STEPS, monotonic()
        self._deal_seconds: dict[Lineup, float] = {}
        self._per_batch = self._per_contest = self._playing = 0.0
        self._give_up_at = inf
        self._measure_afresh()

    def _measure_afresh(self) -> None:
        self._since, self._loads = monotonic(), [0.0] * self._pool.size
        self._batches = self._contests = 0

    def add(self, batch: Batch, result: BatchResult | None) -> None:
        """Time a batch, unless it was kept, and tell the organiser how the run is going."""
        if is_new := batch_key(batch) not in self.kept:
            self._batches_left -= 1
            self._contests_left -= len(batch.deals)
        if result and is_new:
            self._measure(batch, result)
            self._began -= len(result.lines) * _REPORT_SECONDS_A_BYTE  # as if already spent
            self._playing += result.deal_seconds * result.tally.played
            for name, timing in result.timings.items():
                self.timings[name] = timing.plus(self.timings[name])
                self._thinking[name] += timing.mean * result.turns
        self._added += 1
        is_even = self._added % len(self.schedule.lineups) == 0  # or the first bots get the blame
        if is_even and not self._slow_bot:
            most = max(self._playing, sum(self._thinking.values()), 2) / 2
            for name, seconds in self._thinking.items():
                if seconds > most and self.timings[name].mean >= SLOW_BID_SECONDS:
                    self._slow_bot = name
                    self._reporter.note(f"{name} takes most of the time.")
        # A bar shows the time that is left at its present speed, so it is moved at that speed.
        spent, self._moved_at = monotonic() - self._moved_at, monotonic()
        steps = int(self._steps_left * spent / (spent + self.seconds_left() + 1e-9))
        self._steps_left -= steps
        self._reporter.advance(steps)

    def _measure(self, batch: Batch, result: BatchResult) -> None:
        self._deal_seconds[batch.lineup] = result.deal_seconds
        self._batches, self._contests = self._batches + 1, self._contests + result.tally.played
        playing = _share_out([result.deal_seconds * result.tally.played], self._loads)
        self._per_batch = max(monotonic() - self._since - playing, 0) / self._batches
        self._per_contest = playing / self._contests

    def seconds_left(self) -> float:
        work = self._batches_left * self._per_batch + self._contests_left * self._per_contest
        return max(min(work, self._left()), 0)

    def _left(self) -> float:
        return self._began + _AIM * self._seconds - monotonic()

    def should_stop(self) -> bool:
        return self._reporter.should_stop() or monotonic() > self._give_up_at

    def rounds_in_time(self, results: Scoreboard, at_least: int) -> Iterator[Round]:
        """Yield passes while they fit, and always the first `at_least` deals.

        Only the last may be cut short, so that the batches are those of a run with that many
        `games`.
        """
        done, schedule, is_counted = 0, self.schedule, results.is_counted
        while done < schedule.settings.deals and any(map(is_counted, schedule.lineups)):
            stop = end = schedule.pass_end(done)
            batches = schedule.batches(Round(schedule.lineups, range(done, end)))
            new = [b for b in batches if is_counted(b.lineup) and batch_key(b) not in self.kept]
            self._give_up_at = inf
            if new and done >= at_least:
                self._give_up_at = self._began + _GIVE_UP * self._seconds
                is_known = all(each.lineup in self._deal_seconds for each in new)
                if not is_known or (done == 1 and 3 < self._deals_that_fit(new) < end - done):
                    self._try_out(new)
                fit = self._deals_that_fit(new)
                # Several passes at once keep all workers busy when there are few tables.
                while schedule.pass_end(stop) <= done + min(fit // 2, done):
                    stop = schedule.pass_end(stop)
                stop = min(stop, done + fit, schedule.settings.deals)
            self._measure_afresh()
            if stop > done:
                yield Round(schedule.lineups, range(done, stop))
            if stop < end:
                return
            done = stop

    def _deals_that_fit(self, batches: list[Batch]) -> int:
        seconds = [self._deal_seconds[each.lineup] for each in batches]
        a_deal = max(_share_out(seconds, [0.0] * self._pool.size), 1e-9)
        return int((self._left() - self._per_batch * len(batches)) / a_deal)

    def _try_out(self, batches: list[Batch]) -> None:
        """Time a second deal at the slowest tables, for the first overstates it. Neither counts."""
        batches, seconds = Random(0).sample(batches, len(batches)), self._deal_seconds
        batches.sort(key=lambda each: -seconds.get(each.lineup, inf))
        end, tried = monotonic() + _TRIAL * self._seconds, set[Lineup]()
        trial = Runner(
            self._pool,
            Scoreboard(0),
            lambda: self.should_stop() or (bool(tried) and monotonic() > end),
        )
        self._measure_afresh()
        for batch, result in trial.play(replace(each, deals=range(2)) for each in batches):
            if result:
                self._measure(batch, result)
                tried.add(batch.lineup)
        usual = fmean([seconds[lineup] for lineup in tried] or [0])
        for lineup in {each.lineup for each in batches} - tried:
            seconds[lineup] = min(seconds.get(lineup, inf), usual)


def _share_out(jobs: Iterable[float], loads: list[float]) -> float:
    """Give each job to the worker with the least load so far. Return the greatest load."""
    for seconds in jobs:
        heapreplace(loads, loads[0] + seconds)
    return max(loads)
