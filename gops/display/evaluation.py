"""What `check`, `compare` and `exploit` found: for the terminal, as JSON, and for each author."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean
from textwrap import fill
from typing import Any, TypeAlias

from gops.config.settings import Settings
from gops.display.commands import authors_command, param_words, play_command
from gops.display.feedback import letter
from gops.display.standings import bid_time
from gops.display.text import WIDTH, Style, counted, listed, printable, shortened, table, wrapped
from gops.entrants.specs import FolderBot, ProgramBot, PythonBot
from gops.evaluation.check import BUDGET_SECONDS
from gops.evaluation.compare import FILLER, CompareConfig, Comparison
from gops.evaluation.exploit import COPIES, Study, against_random
from gops.evaluation.findings import CheckReport, Finding
from gops.game.faults import MAX_STRIKES
from gops.records.format import encode_params
from gops.stats.intervals import Estimate
from gops.stats.standings import FaultRow

Commands: TypeAlias = Callable[[Finding], str]

_MOST_NAMED = 4


def _heading(report: CheckReport, finding: Finding) -> str:
    setup, sizes = finding.batch.setup, ", ".join(map(str, finding.seats))
    where = f"at {sizes} seats" if setup.rules == report.setup.rules else "under other rules"
    if setup.target and not report.setup.target:
        where += ", in a match"
    kind = "illegal bid" if finding.kind == "illegal" else finding.kind
    return f"{kind} in {counted(finding.faults.times, 'contest')} {where}"


def _warnings(report: CheckReport) -> Iterator[str]:
    yield from report.warnings
    timing, limits, is_program = report.timing, report.limits, isinstance(report.bot, ProgramBot)
    a_game = timing.mean * report.setup.rules.cards
    for what, seconds, limit in (
        ("its slowest bid", timing.slowest, limits.bid_seconds),
        ("its bids in one game", a_game, limits.game_seconds),
    ):
        if seconds > limit / 2:
            yield (
                f"{what} took {seconds:.2g} s, and the limit is {limit:g} s. Make it faster, or it "
                "may run out of time on a slower machine"
            )
    if report.out_of_time:
        yield (
            f"it is slow, so checking stopped at {BUDGET_SECONDS:g} s and may have missed faults. "
            "Make it faster, and check it again"
        )
    if report.repeats is False:
        source = "a generator that you seed from `seed`" if is_program else "view.rng"
        yield f"it plays differently with the same seed; take all random numbers from {source}"
    elif not report.is_stateless and is_program:
        yield (
            "it plays differently with the same seed after other contests. Clear its memory, and "
            "seed its generator, whenever `game` is 1 and `history` is empty"
        )
    elif not report.is_stateless:
        yield (
            "it plays differently with the same seed after other contests, because it keeps data "
            "in a global variable. Keep that data on `self` in a gops.Bot subclass instead"
        )


def problem_lines(report: CheckReport, style: Style, command: Commands) -> Iterator[str]:
    """Give the verdict, and all that is wrong."""
    fault, warning = style.paint("  fault  ", "red"), style.paint("  warning", "yellow")
    verdict = style.paint("fit", "green") if report.fit else style.paint("UNFIT", "red")
    yield f"{style.paint(printable(report.bot.name), 'bold')}: {verdict}"
    yield from (f"{fault}  {printable(problem)}" for problem in report.problems)
    yield from (f"           | {printable(line)}" for line in report.problem_details)
    for finding in report.findings.values():
        yield f"{fault if finding.fatal else warning}  {_heading(report, finding)}"
        yield f"           {printable(finding.faults.message)}"
        yield from (f"           {line}" for line in [command(finding)] if line)
        for line in report.fault_details.get(finding.faults.message, ()):
            yield f"           {printable(line)}"
    yield from (f"{warning}  {printable(text)}" for text in _warnings(report))


def report_lines(report: CheckReport, style: Style, command: Commands) -> Iterator[str]:
    yield from problem_lines(report, style, command)
    bot = report.bot
    if bot.hand_in and isinstance(bot, FolderBot):
        yield f"  entered  {printable(bot.hand_in.entry)}"
    elif isinstance(bot, PythonBot) and (needs := sorted(bot.sources.keys() - {bot.file})):
        yield f"  needs    {printable(listed(needs))}, and any data files, wherever it is sent"
    if report.problems:
        return
    scope = " before a timeout or crash" if report.has_strike else ""
    if len(report.seats) > 1 and not (report.has_strike or report.out_of_time):
        scope = f" at {min(report.seats)} to {max(report.seats)} seats"
    yield f"  played   {counted(report.played, 'contest')}{scope}"
    if report.timing.bids:
        times = f"{bid_time(report.timing.mean)} a bid, {bid_time(report.timing.slowest)} at most"
        yield f"  time     {times}; the limit is {1000 * report.limits.bid_seconds:.0f} ms"
    if report.repeats and report.is_stateless:
        yield "  seed     the same seed gives the same bids"
    if report.when_predicted:
        _, played, rate, margin = report.when_predicted
        yield "  mixing   predictable: a rival who studies it gains more than against `random`."
        yield (
            f"           The bot won {rate.rate:.0%} of {counted(played, 'two-player game')}, "
            f"with a margin of {margin:+.1f}. Try `gops exploit`."
        )
    rows = [
        [rival, str(count), f"{rate.rate:.0%}", f"{rate.low:.0%}-{rate.high:.0%}", f"{margin:+.1f}"]
        for rival, count, rate, margin in report.scores
    ]
    if rows:
        yield ""
        headers = ["Against", "Matches" if report.setup.target else "Games", "Wins", "95% range"]
        yield from (f"  {line}" for line in table(rows, [*headers, "Margin"], "lr").split("\n"))


def report_json(report: CheckReport, command: Commands) -> dict[str, Any]:
    def told(fatal: bool) -> list[str]:
        return [
            f"{_heading(report, each)}: {each.faults.message}"
            for each in report.findings.values()
            if each.fatal == fatal
        ]

    hand_in = report.bot.hand_in
    return {
        "name": report.bot.name,
        **({"id": hand_in.id} if hand_in and hand_in.id else {}),
        "fit": report.fit,
        "problems": [*report.problems, *told(True)],
        "warnings": [*told(False), *_warnings(report)],
        "predictable": bool(report.when_predicted),
        "faults": [
            {"kind": kind, "count": each.faults.times, "message": each.faults.message}
            | {"reproduce": command(each)}
            for (kind, _), each in report.findings.items()
        ],
        "against": {
            rival: {"played": played, "win_rate": round(rate.rate, 6), "margin": round(margin, 4)}
            for rival, played, rate, margin in report.scores
        },
    }


def feedback_text(report: CheckReport) -> str:
    """Return all that an author should be told, and nothing of anyone else."""
    lines = ["What `gops check` found in your GOPS bot", ""]
    lines += [*report_lines(report, Style(), authors_command), ""]
    if report.fit:
        lines.append("It is fit to enter.")
    elif report.problems:
        lines.append("It cannot play until you fix each fault.")
    else:
        lines.append("Your bot loses each contest in which it has a fault.")
        if report.has_strike:
            lines.append(f"After {MAX_STRIKES} timeouts or crashes, a tournament disqualifies it.")
    return letter(lines)


def progress_text(config: CompareConfig, so_far: Comparison) -> str:
    return f"{_played(config, so_far)}: the gap is {_range(so_far.difference)} percentage points"


def _played(config: CompareConfig, comparison: Comparison) -> str:
    return counted(comparison.played, "match" if config.settings.setup.target else "game")


def _range(difference: Estimate) -> str:
    return f"{100 * difference.low:+.1f} to {100 * difference.high:+.1f}"


def comparison_text(config: CompareConfig, comparison: Comparison) -> str:
    """Answer in one sentence, in which the better bot, if there is one, comes first."""
    names = _labels(config, comparison)
    rates, (mean, low, high) = comparison.win_rates, comparison.difference
    if comparison.finding == "second":
        names, rates, (mean, low, high) = names[::-1], rates[::-1], (-mean, -high, -low)
    answer = f"{names[0]} is better than {names[1]}"
    if comparison.finding == "level":
        gap = f"{100 * config.within:g} percentage points"
        answer = f"{listed(names)} are within {gap} of each other"
    elif comparison.finding == "undecided":
        why = "The games ran out" if comparison.complete else "It stopped"
        answer = f"{why} before {listed(names)} could be told apart"
    if not comparison.played:
        return wrapped(f"{answer} (seed {config.seed}).".split(" "))
    figures = [f"{rates[0]:.1%} wins to {rates[1]:.1%},", "a difference of"]
    figures += [f"{100 * mean:+.1f} percentage points"]
    figures += [f"(95% range {_range(Estimate(mean, low, high))}),"]
    setting = f"in {_played(config, comparison)} {_setting(config)}"
    words = [*f"{answer}:".split(" "), *figures, *setting.split(" ")]
    return wrapped([*words, f"with seed {config.seed}."])


def _differing_params(config: CompareConfig) -> list[dict[str, Any]]:
    first, second = (bot.params for bot in config.pair)
    return [
        {key: value for key, value in own.items() if key not in other or other[key] != value}
        for own, other in ((first, second), (second, first))
    ]


def _labels(config: CompareConfig, comparison: Comparison) -> list[str]:
    """Name each side with the params in which it differs from the other."""
    differing, labels = _differing_params(config), []
    is_one_bot = config.pair[0].name == config.pair[1].name and any(differing)
    for bot, name, params in zip(config.pair, comparison.players, differing, strict=True):
        shown = shortened(" ".join(param_words(params)), 60) or ("defaults" if is_one_bot else "")
        label = shortened(bot.name if is_one_bot else name, 40)
        labels.append(f"{label} ({shown})" if shown else label)
    return labels


def _setting(config: CompareConfig) -> str:
    names = [shortened(bot.name, 24) for bot in config.opponents]
    seats = f" at {config.settings.seats} seats" if config.settings.seats > 2 else ""
    if len(names) > _MOST_NAMED:
        return f"against {len(names)} bots{seats}"
    if names:
        return f"against {listed(names)}{seats}"
    return f"head to head{seats}, {FILLER} filling the rest," if seats else "head to head"


def comparison_json(
    config: CompareConfig, comparison: Comparison, file: Settings
) -> dict[str, Any]:
    mean, low, high = comparison.difference
    return {
        "players": comparison.players,
        "params": [encode_params(each) for each in _differing_params(config)],
        "seed": config.seed,
        "played": comparison.played,
        "verdict": comparison.finding,
        "difference": round(mean, 4) + 0.0,
        "difference_ci": [low, high],
        "win_rates": [round(rate, 4) for rate in comparison.win_rates],
        "faults": [vars(fault) for fault in _faults(comparison, file)],
        "complete": comparison.complete,
    }


def fault_lines(found: Comparison | Study, settings: Settings) -> Iterator[str]:
    for fault in _faults(found, settings):
        yield f"{fault.bot} forfeited {counted(fault.count, 'time')}: {fault.message}"
        yield f"  {fault.reproduce}"
    for name in found.disqualified:
        yield f"{name} is disqualified after {MAX_STRIKES} timeouts or crashes. Fix it first."


def _faults(found: Comparison | Study, settings: Settings) -> Iterator[FaultRow]:
    all_faults = [(each.summary.kind, each.summary.faults) for _, each in found.reproductions]
    for name, (summary, batch, warm_up) in found.reproductions:
        kind, faults = summary.kind, summary.faults
        command = play_command(batch, faults.seed, all_faults, warm_up, settings)
        yield FaultRow(name, kind, faults.times, faults.message, command)


def study_json(study: Study, settings: Settings) -> dict[str, Any]:
    margin, rate = [round(each, 2) for each in study.margin], study.win_rate
    return {
        "bot": study.bot.name,
        "seed": study.seed,
        "played": len(study.margins),
        "margin": margin[0],
        "margin_ci": margin[1:],
        "win_rate": round(rate.rate, 4),
        "win_rate_ci": [round(rate.low, 4), round(rate.high, 4)],
        "faults": [vars(fault) for fault in _faults(study, settings)],
    }


def study_lines(study: Study) -> Iterator[str]:
    name, (mean, low, high), rate = printable(study.bot.name), study.margin, study.win_rate
    played = counted(len(study.margins), "game")
    yield f"A rival studied {name} for {played}, with seed {study.seed}."
    if not study.margins:
        return
    yield f"  Its margin  {mean:+.1f} points a game (95% range {low:+.1f} to {high:+.1f})"
    yield f"  Its wins    {rate.rate:.1%} (95% range {rate.low:.1%} to {rate.high:.1%})\n"
    meaning = f"Someone who learns the habits of {name} can gain this much, and perhaps more."
    if low <= 0:
        meaning = "This rival found no clear weakness, although a better one might."
    if study.reproductions:
        meaning = "These figures include games that the bot forfeited, so fix its faults first."
    elif fmean([each.samples for each in study.lessons] or [COPIES]) < COPIES / 2:
        meaning += " The rival saw little, because the bot's copies mostly failed to bid."
    usual, _ = against_random(study.rules, COPIES)
    scale = f"The rival gains about {usual:.2g} against `random`. Perfect play concedes nothing."
    yield fill(f"{meaning} {scale}", min(Style.of(sys.stdout).width, WIDTH) - 1)
    if low > 0 and (rows := _leaks(study)):
        yield f"\nWhere {name} gave most away:\n"
        yield table(rows, ["Stakes", "Turns", "Points a game", "Guessed", "The bids were"], "llrrl")


def _leaks(study: Study) -> list[list[str]]:
    """Return the worst kinds of turn, by thirds of the suit and thirds of the game."""
    cards, kinds = study.rules.cards, defaultdict(list)

    def third(number: int, most: int) -> str:
        near = [at for at in range(1, most + 1) if (3 * at - 1) // most == (3 * number - 1) // most]
        return "-".join(map(str, sorted({near[0], near[-1]}))) if number <= most else f"{most + 1}+"

    for each in study.lessons:
        kinds[third(each.stake, cards), third(each.turns_before + 1, cards - 1)].append(each)
    gains = {kind: sum(each.gain for each in own) for kind, own in kinds.items()}
    rows = []
    for kind in sorted(gains, key=gains.__getitem__, reverse=True)[:_MOST_NAMED]:
        excess = fmean(each.excess for each in kinds[kind])
        guessed = fmean(each.was_guessed for each in kinds[kind])
        level = f"{abs(excess):.1f} too {'high' if excess > 0 else 'low'}"
        figures = [f"{gains[kind] / len(study.margins):.1f}", f"{guessed:.0%}"]
        if gains[kind] > 0:
            rows.append([*kind, *figures, level if abs(excess) >= 1 else "right on average"])
    return rows
