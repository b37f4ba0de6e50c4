"""Elo ratings: a Bradley-Terry fit to which bot placed above which, with 95% intervals."""

from collections.abc import Mapping, Sequence
from math import log
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gops.stats.intervals import Z, t_critical

PairResults: TypeAlias = Mapping[tuple[int, int], tuple[float, int]]
"""For each pair of bots: the first one's score (a draw is half), and their number of contests."""
_Floats: TypeAlias = NDArray[np.float64]

MEAN_RATING = 1500.0
_ELO_PER_LOGIT = 400 / log(10)
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-7


def elo_ratings(
    bots: int, pair_results: PairResults, residuals: Sequence[Sequence[float]]
) -> list[tuple[float, float]]:
    """Return each bot's rating, and the half-width of its interval.

    `residuals` has a row for each group of deals: each bot's score there, less what its overall
    rate predicts.
    """
    strengths, hessian = _fit(bots, pair_results)
    ratings = MEAN_RATING + _ELO_PER_LOGIT * (strengths - strengths.mean())
    half_widths = _ELO_PER_LOGIT * _half_widths(hessian, np.reshape(residuals, (-1, bots)))
    return list(zip(ratings.tolist(), half_widths.tolist(), strict=True))


def _fit(bots: int, pair_results: PairResults) -> tuple[_Floats, _Floats]:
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


def _half_widths(hessian: _Floats, residuals: _Floats) -> _Floats:
    """Take the wider of the sandwich estimate's interval and the model's own.

    The sandwich estimate allows for shared deals, but is zero when no result varies.
    """
    groups, bots = residuals.shape
    influences = np.linalg.solve(hessian, residuals.T)
    influences -= influences.mean(axis=0)
    sandwich_variance = (influences**2).sum(axis=1) * groups / max(groups - 1, 1)
    # A rating is relative to the mean of all bots. A lone bot has no others to be relative to.
    contrasts = np.eye(bots) - 1 / bots if bots > 1 else np.eye(1)
    model_variance = (contrasts * np.linalg.solve(hessian, contrasts)).sum(axis=0)
    half_widths: _Floats = np.maximum(
        t_critical(groups) * np.sqrt(sandwich_variance), Z * np.sqrt(model_variance)
    )
    return half_widths
