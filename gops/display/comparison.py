"""The answer to which of two bots is better."""

from collections.abc import Iterator
from typing import Any

from gops.display.commands import param_words, play_command
from gops.display.text import counted, listed, shortened, wrapped
from gops.evaluation.compare import FILLER, CompareConfig, Comparison
from gops.game.faults import MAX_STRIKES
from gops.records.format import encode_params
from gops.stats.intervals import Estimate
from gops.stats.standings import FaultRow

_MOST_NAMED = 4


def progress_text(config: CompareConfig, so_far: Comparison) -> str:
    return f"{_played(config, so_far)}: the gap is {_range(so_far.difference)} percentage points"


def _played(config: CompareConfig, comparison: Comparison) -> str:
    return counted(comparison.played, "match" if config.setup.target else "game")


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
    seats = f" at {config.seats} seats" if config.seats > 2 else ""
    if len(names) > _MOST_NAMED:
        return f"against {len(names)} bots{seats}"
    if names:
        return f"against {listed(names)}{seats}"
    return f"head to head{seats}, {FILLER} filling the rest," if seats else "head to head"


def comparison_json(config: CompareConfig, comparison: Comparison) -> dict[str, Any]:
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
        "faults": [vars(fault) for fault in _faults(config, comparison)],
        "complete": comparison.complete,
    }


def fault_lines(config: CompareConfig, comparison: Comparison) -> Iterator[str]:
    for fault in _faults(config, comparison):
        yield f"{fault.bot} forfeited {counted(fault.count, 'time')}: {fault.message}"
        yield f"  {fault.reproduce}"
    for name in comparison.disqualified:
        yield (
            f"{name} is disqualified after {MAX_STRIKES} timeouts or crashes. Fix it, and compare "
            "again."
        )


def _faults(config: CompareConfig, comparison: Comparison) -> Iterator[FaultRow]:
    summaries = [reproduction.summary for _, reproduction in comparison.reproductions]
    all_faults = [(summary.kind, summary.faults) for summary in summaries]
    for name, (summary, batch, warm_up) in comparison.reproductions:
        kind, faults = summary.kind, summary.faults
        command = play_command(batch, faults.seed, all_faults, warm_up, config.settings)
        yield FaultRow(name, kind, faults.times, faults.message, command)
