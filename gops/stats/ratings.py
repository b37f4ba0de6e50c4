"""Elo ratings: a Bradley-Terry fit to which bot placed above which, with 95% intervals."""

from collections.abc import Mapping
from itertools import combinations
from math import log
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.stats.intervals import Z, t_critical
from gops.stats.scoreboard import Lineup, TableTotals

PairResults: TypeAlias = Mapping[tuple[int, int], tuple[float, int]]
"""For each pair of bots: the first one's score (a draw is half), and their number of contests."""
_Floats: TypeAlias = NDArray[np.float64]

MEAN_RATING = 1500.0
_ELO_PER_LOGIT = 400 / log(10)
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-7


class Ratings:
    """Bots are numbered from 0. `unseen` is the share of the possible tables that did not play."""

    def __init__(self, bots: int, tables: Mapping[Lineup, TableTotals], unseen: float) -> None:
        self.pair_results, by_group = _pair_results(bots, tables)
        strengths, hessian = fit(bots, self.pair_results)
        self.elo = (MEAN_RATING + _ELO_PER_LOGIT * (strengths - strengths.mean())).tolist()
        # A rating is relative to the mean of all bots. A lone bot has no others to be relative to.
        centred = np.eye(bots) - (1 / bots if bots > 1 else 0)
        effect, groups = centred @ np.linalg.inv(hessian), len(by_group)
        luck = t_critical(groups) ** 2 * groups / max(groups - 1, 1) * by_group.T @ by_group
        # The sandwich estimate allows for shared deals, but is zero when no result varies. So the
        # wider of it and the model's own is taken.
        self._spreads = np.array([effect @ luck @ effect.T, Z**2 * effect @ centred])
        if unseen:
            self._spreads += unseen * effect @ _misfit(tables, strengths) @ effect.T

    def half_width(self, bot: int, other: int | None = None) -> float:
        """Of the interval for a bot's rating, or for its lead over another."""
        squares = self._spreads[:, bot, bot]
        if other is not None:
            squares = squares + self._spreads[:, other, other] - 2 * self._spreads[:, bot, other]
        return float(_ELO_PER_LOGIT * squares.max() ** 0.5)


def _pair_results(bots: int, tables: Mapping[Lineup, TableTotals]) -> tuple[PairResults, _Floats]:
    """Also return, by group of deals, each bot's score less what its tables' rates predict."""
    results: dict[tuple[int, int], tuple[float, int]] = {}
    groups = max((len(table.played_by_group()) for table in tables.values()), default=0)
    residuals, all_played = np.zeros((bots, groups)), np.zeros(groups)
    for lineup, table in tables.items():
        played = np.array(table.played_by_group())
        all_played += played
        for pair, (first, second) in enumerate(combinations(lineup, 2)):
            scores = np.array(table.above_by_group(pair)) / 2
            here, (score, contests) = float(scores.sum()), results.get((first, second), (0.0, 0))
            results[first, second] = (score + here, contests + table.played)
            excess = scores - here / table.played * played
            residuals[first] += excess
            residuals[second] -= excess
    return results, residuals.T[all_played > 0]


def _misfit(tables: Mapping[Lineup, TableTotals], strengths: _Floats) -> _Floats:
    """Return how the bots' scores vary about the fit from table to table, scaled to 95%."""
    spread, chances = np.zeros((len(strengths),) * 2), _sigmoid(strengths[:, None] - strengths)
    for lineup, table in tables.items():
        excess = np.zeros(len(lineup))
        for pair, (first, second) in enumerate(combinations(range(len(lineup)), 2)):
            expected = table.played * chances[lineup[first], lineup[second]]
            surprise = sum(table.above_by_group(pair)) / 2 - expected
            excess[first] += surprise
            excess[second] -= surprise
        spread[np.ix_(lineup, lineup)] += np.outer(excess, excess)
    observed = sum(len(lineup) - 1 for lineup in tables)
    spare = max(observed - len(strengths) + 1, 1)  # the fit has used up the rest
    tables_each = sum(map(len, tables)) // len(strengths)
    return spread * observed / spare * t_critical(max(tables_each, 2)) ** 2


def fit(bots: int, pair_results: PairResults) -> tuple[_Floats, _Floats]:
    """Minimise the negative log-likelihood by Newton's method. Return strengths and its Hessian."""
    scores = np.zeros((bots, bots))
    for (first, second), (score, count) in pair_results.items():
        scores[first, second] += score
        scores[second, first] += count - score
    strengths, contests = np.zeros(bots), scores + scores.T
    for _ in range(_MAX_ITERATIONS):
        win_chances = _sigmoid(strengths[:, None] - strengths)
        gradient = (contests * win_chances - scores).sum(axis=1)
        weights = contests * win_chances * (1 - win_chances)
        hessian = np.diag(weights.sum(axis=1)) - weights
        # The prior is one draw against an average bot, which keeps every rating finite.
        gradient += _sigmoid(strengths) - 0.5
        hessian += np.diag(np.maximum(_sigmoid(strengths) * _sigmoid(-strengths), 1e-12))
        step = np.linalg.solve(hessian, gradient)
        step_size = np.abs(step).max()
        strengths -= step / max(step_size, 1.0)  # a full step can overshoot
        if step_size < _TOLERANCE:
            break
    return strengths, hessian


def _sigmoid(logits: _Floats) -> _Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
