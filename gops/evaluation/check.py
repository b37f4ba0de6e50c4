"""`gops check`: plays one bot at every table size and in some awkward games, to find its faults."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, takewhile
from statistics import fmean
from threading import Lock
from time import perf_counter

from gops.config.settings import Settings
from gops.entrants.references import BUILT_INS, bot_files, built_in
from gops.entrants.specs import BotSpec, BrokenBot
from gops.errors import listed
from gops.evaluation.exploit import against_random, margins, rival_batch
from gops.evaluation.findings import (
    CheckBatch,
    CheckReport,
    CheckResult,
    Finding,
    Sample,
    score_against,
)
from gops.evaluation.portability import portability_warnings
from gops.game.contest import Result, Setup, unique_names
from gops.game.faults import STRIKE_KINDS, Kind
from gops.game.rules import DEFAULT_TARGET, MAX_SEATS, MIN_SEATS, Rules
from gops.hosting.building import built
from gops.hosting.pool import Pool
from gops.stats.scoreboard import FaultCount
from gops.stats.standings import Notice
from gops.tournament.admission import load_all, unused_bot_text
from gops.tournament.runner import Batch, find_warm_up

BUDGET_SECONDS = 15.0
"""For a bot's thinking and reloading while we look for faults, and again while we measure it."""

_SEED = 1
_COPIES, _STUDIED_GAMES = 4, 12
_STANDARD_ERRORS = 2.5  # by which a predictable bot concedes more than `random` does
_MEASURING_RANDOM = Lock()  # so that only one thread does it
# The games against each rival, at two seats and at more. Slow rivals get fewer.
_DUEL_GAMES = dict.fromkeys(["random", "face-value", "one-up", "pot-hunter"], 100)
_DUEL_GAMES |= dict.fromkeys(["counter", "crowd", "expert"], 45) | {"champion": 30}
_TABLE_GAMES = {"random": 60, "pot-hunter": 60, "crowd": 30, "champion": 20}
_FILLERS = ("random", "face-value", "random", "one-up", "pot-hunter", "random")
# A bot that takes more seconds a bid than this is given fewer games. The first figure is for the
# tables at which it must be fit, and the second for all others.
_REQUIRED_PACE, _OPTIONAL_PACE = 0.001, 0.0004
_MEASURING_PACE = 0.006  # the same, for the fewest games that are worth a figure
_OUR_LOADING_SECONDS = 0.5


class BotChecker:
    """With a file's `settings`, only that tournament's kind of contest can make the bot unfit."""

    def __init__(
        self, bot: BotSpec, settings: Settings, max_seats: int, pool: Pool, is_brief: bool = False
    ) -> None:
        self._settings, self._pool, self._is_brief = settings, pool, is_brief
        self._required_seats = {settings.seats, *range(MIN_SEATS, max_seats + 1)}
        self._seconds_left = BUDGET_SECONDS
        self.report = CheckReport(bot, settings.limits, settings.setup)
        self.progress = 0.0
        """From 0 to 1. Any thread may read it."""

    def run(self) -> CheckReport:
        self.check_loading()
        if not self.report.problems:
            self._take(list(self._searches()))
            self.report.out_of_time = self._seconds_left <= 0
            self._take(list(self._measures()))
        self.progress = 1.0
        return self.report

    def _take(self, steps: Sequence[partial[None]]) -> None:
        """Spend one budget on these steps, which are half of the check."""
        self._seconds_left, before = BUDGET_SECONDS, self.progress
        for number, step in enumerate(steps, 1):
            if self._must_stop:
                break
            step()
            spent = min(1 - self._seconds_left / BUDGET_SECONDS, 1)
            self.progress = before + max(number / len(steps), spent) / 2

    def check_loading(self) -> None:
        report, bot, settings = self.report, self.report.bot, self._settings
        report.warnings += portability_warnings(bot)
        if bot.hand_in and bot.hand_in.unused_bots:
            report.warnings.append(
                f"it is entered with {unused_bot_text(bot)} Hand in only the bot that should play."
            )
        if bot.hand_in and bot.is_built_in:
            report.warnings.append(
                f"it is just the built-in {bot.reference}; hand in a bot that you wrote"
            )
        bot = built(bot, settings.limits, settings.sandbox)
        limits, began = settings.limits, perf_counter()
        ((bot, report.problems),) = load_all([bot], settings, self._pool)
        if isinstance(bot, BrokenBot):
            report.problem_details = bot.details
        else:
            report.bot = bot
        half = limits._replace(memory_mb=limits.memory_mb // 2)
        if perf_counter() - began > limits.load_seconds / 2:
            half = half._replace(load_seconds=limits.load_seconds / 2)
        stricter = settings._replace(limits=half)
        if not report.problems and load_all([bot], stricter, self._pool)[0].problems:
            report.warnings.append(
                f"loading takes over half of the time limit ({limits.load_seconds:g} s) or of the "
                f"memory limit ({limits.memory_mb} MB), and may take more on another machine; load "
                "less at the start"
            )

    def _searches(self) -> Iterator[partial[None]]:
        """What matters most comes first, since a slow bot will not reach the end."""
        settings, setup = self._settings, self._settings.setup
        own, others = settings.seats, list(range(MIN_SEATS, MAX_SEATS + 1))
        others.remove(own)
        yield partial(self._look_for_faults, own, setup, 1)
        yield from self._huge_pots(own)
        yield partial(self._take_sample)
        yield partial(self._check_repeatability)
        for seats in others:
            yield partial(self._look_for_faults, seats, setup, 10)
        for seats in others:
            yield from self._huge_pots(seats)
        for seats in [] if setup.target else [own, *others]:
            yield partial(self._look_for_faults, seats, setup._replace(target=DEFAULT_TARGET), 8)
        if not settings.path:
            yield partial(self._look_for_faults, own, Setup(Rules(ties="discard")), 5)
            yield partial(self._look_for_faults, own, Setup(Rules(cards=5)), 5)

    def _measures(self) -> Iterator[partial[None]]:
        """A bot is not measured if its budget would not last for a game against each rival."""
        rivals = _DUEL_GAMES if self._settings.seats == MIN_SEATS else _TABLE_GAMES
        if self._pace * self._settings.setup.rules.cards * len(rivals) < BUDGET_SECONDS:
            yield from (partial(self._score_against, *each) for each in rivals.items())
            yield partial(self.check_predictability)

    @property
    def _must_stop(self) -> bool:
        return self.report.has_strike or self._seconds_left <= 0

    @property
    def _pace(self) -> float:
        bids, seconds, slowest = self.report.timing
        return (seconds - slowest) / max(bids, 1)  # one bid may have loaded something

    def _huge_pots(self, seats: int) -> Iterator[partial[None]]:
        setup = self._settings.setup
        for turns in sorted({setup.rules.cards - 1, setup.rules.cards // 2} - {0}, reverse=True):
            yield partial(self._look_for_faults, seats, setup._replace(tie_turns=turns), 3)

    def _deals(self, games: int, setup: Setup, full_pace: float = _REQUIRED_PACE) -> range:
        """Return enough deals for about so many games, or fewer if the bot is slow."""
        games_per_contest = max(1.0, 2 * (setup.target or 0) / sum(setup.rules.suit))
        share = full_pace / max(self._pace, full_pace)
        return range(max(1, round(games * share / games_per_contest)))

    def _look_for_faults(self, seats: int, setup: Setup, games: int) -> None:
        pace = _REQUIRED_PACE if seats in self._required_seats else _OPTIONAL_PACE
        self._play(_FILLERS[: seats - 1], setup, self._deals(games, setup, pace))

    def _take_sample(self) -> None:
        self.report.sample = self.play_sample(self._deals(40, self._settings.setup))

    def play_sample(self, deals: range) -> Sample:
        contests = self._play(_FILLERS[: self._settings.seats - 1], self._settings.setup, deals)
        return [] if any(each.faults for each in contests) else [each.games for each in contests]

    def _check_repeatability(self) -> None:
        report, setup = self.report, self._settings.setup
        if not report.fit:
            return
        rivals = _FILLERS[: self._settings.seats - 1]
        deals = range(max(2, len(self._deals(4, setup))))
        first, again, alone = (self._play(rivals, setup, run) for run in (deals, deals, deals[-1:]))
        if len(first) == len(again) == len(deals) and alone:
            report.repeats = first == again
            report.is_stateless &= first[-1:] == alone or not report.repeats

    def check_predictability(self) -> None:
        rules = self._settings.setup.rules
        deals = range(max(2, len(self._deals(_STUDIED_GAMES, Setup(rules), _MEASURING_PACE))))
        batch = rival_batch(self.report.bot, _COPIES, self._settings, _SEED, deals)
        contests = self._run(replace(batch, max_strikes=1), 1 + _COPIES).contests
        if contests and not any(contest.faults for contest in contests):
            with _MEASURING_RANDOM:
                usual, spread = against_random(rules, _COPIES)
            if fmean(margins(contests)) > usual + _STANDARD_ERRORS * spread / len(contests) ** 0.5:
                self.report.when_predicted = score_against("", contests)

    def _score_against(self, rival: str, games: int) -> None:
        rivals, setup = [rival] * (self._settings.seats - 1), self._settings.setup
        part = 3 if self._is_brief else 1
        fewest = self._deals(10, setup, _MEASURING_PACE / part)
        deals = max(self._deals(games // part, setup, _OPTIONAL_PACE), fewest, key=len)
        if self.report.fit and (contests := self._play(rivals, setup, deals)):
            self.report.scores.append(score_against(rival, contests))

    def _run(self, batch: Batch, copies: int = 1) -> CheckResult:
        """Play a batch that holds so many copies of the bot, and charge it to the budget."""
        assert isinstance(batch, CheckBatch)
        report, began = self.report, perf_counter()
        result = self._pool.submit(replace(batch, budget=self._seconds_left / copies)).result()
        assert isinstance(result, CheckResult)
        timing = result.timings[batch.names[0]]
        loading = max(perf_counter() - began - result.playing_seconds - _OUR_LOADING_SECONDS, 0)
        self._seconds_left -= loading + max(copies * timing.seconds, result.playing_seconds / 3)
        report.timing = report.timing.plus(timing)
        report.fault_details = result.fault_details | report.fault_details
        lines = result.printed.get(batch.names[0], "").splitlines()
        refusals = takewhile(lambda line: line.startswith("The sandbox refused"), lines)
        report.warnings += [line for line in dict.fromkeys(refusals) if line not in report.warnings]
        return result

    def _play(self, rivals: Sequence[str], setup: Setup, deals: range) -> list[Result]:
        report, bots = self.report, (self.report.bot, *map(built_in, rivals))
        names = unique_names([bot.name for bot in bots])
        named = tuple(replace(bot, name=name) for bot, name in zip(bots, names, strict=True))
        table = (named, tuple(range(len(bots))), setup, report.limits)
        batch = CheckBatch(*table, sandbox=self._settings.sandbox, seed=_SEED, deals=deals)
        contests = [] if self._must_stop else self._run(batch).contests
        for deal, result in zip(deals, contests, strict=False):
            report.played += 1
            report.seats.add(len(bots))
            for fault in (each for each in result.faults if each.bot == batch.names[0]):
                count = FaultCount(1, fault.message, deal, result.seed)
                self._add_finding(batch, bots, fault.kind, count)
        report.has_strike |= any(kind in STRIKE_KINDS for kind, _ in report.findings)
        return contests

    def _add_finding(
        self, batch: Batch, bots: tuple[BotSpec, ...], kind: Kind, fault: FaultCount
    ) -> None:
        """`bots` are those of the batch, under their own names."""
        report, required = self.report, self._settings.setup
        fatal = len(bots) in self._required_seats and batch.setup.rules == required.rules
        if self._settings.path and batch.setup.target != required.target:
            fatal = False
        old = report.findings.get((kind, fault.place))
        if old and (old.fatal or not fatal):
            finding = old
        else:
            warm_up = find_warm_up(batch, 0, fault, None if self._must_stop else self._run)
            finding = Finding(kind, fault, replace(batch, bots=bots), [], fatal, warm_up)
            report.is_stateless &= not warm_up
        report.findings[kind, fault.place] = finding._replace(
            faults=finding.faults._replace(times=1 + (old.faults.times if old else 0)),
            seats=sorted({len(bots), *(old.seats if old else [])}),
        )


_MIN_CHOICES = 20
"""With fewer bids that had a choice of cards, different bots may agree by chance."""


def same_play_notices(
    reports: Sequence[CheckReport], settings: Settings, pool: Pool
) -> list[Notice]:
    groups: list[list[CheckReport]] = []
    for report in reports:
        if sum(map(len, report.sample)) * (settings.setup.rules.cards - 1) >= _MIN_CHOICES:
            alike = (group for group in groups if _agree(group[0].sample, report.sample))
            if group := next(alike, None):
                group.append(report)
            else:
                groups.append([report])
    built_ins = list(_matching_built_ins([group[0].sample for group in groups], settings, pool))
    notices = []
    for group in groups:
        bots = [report.bot for report in group]
        # The organiser knows that copies of one entry play alike.
        if any(a.hand_in or replace(a, name=b.name) != b for a, b in combinations(bots, 2)):
            names = [bot.name for bot in bots]
            message = f"{listed(names)} make the same bids, given the same random numbers."
            notices.append(Notice("same-play", names, message))
        names = [bot.name for bot in bots if bot.hand_in or not bot.is_built_in]
        ours = next((name for name, sample in built_ins if _agree(sample, group[0].sample)), None)
        if names and ours and ours not in (bot.name for bot in bots if bot.is_built_in):
            verb = "makes" if len(names) == 1 else "make"
            message = f"{listed(names)} {verb} the same bids as the built-in {ours}."
            notices.append(Notice("same-play", [*names, ours], message))
    return notices


def _agree(one: Sample, other: Sample) -> bool:
    """A slow bot has a shorter sample, so compare the contests that both played."""
    return all(first == second for first, second in zip(one, other, strict=False))


def _matching_built_ins(
    samples: Sequence[Sample], settings: Settings, pool: Pool
) -> Iterator[tuple[str, Sample]]:
    """Yield a built-in's whole sample only if its first contest is like that of some bot."""
    bots = [built_in(file.stem) for file in bot_files(BUILT_INS) if file.stem != "perfect"]
    safe_champion = replace(
        built_in("champion"), name="champion adapt=false", params={"adapt": False}
    )
    for bot in [*bots, safe_champion] if samples else []:
        first = BotChecker(bot, settings, 0, pool).play_sample(range(1))
        if lengths := [len(each) for each in samples if first and _agree(first, each)]:
            yield bot.name, BotChecker(bot, settings, 0, pool).play_sample(range(max(lengths)))
