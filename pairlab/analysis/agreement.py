"""How far two raters' scores of the same trials agree. See docs/raters.md."""

import numpy as np

from pairlab.analysis.intervals import Interval, pool, score_interval
from pairlab.analysis.scores import group_means

SAME_WITHIN = 0.005
"""Scores that differ by less are the same, as 0.33 is for a third."""


def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(first - second) >= SAME_WITHIN)


def share_agreeing(first: np.ndarray, second: np.ndarray, units: np.ndarray, alpha: float) -> Interval:
    return _mean(1.0 - differ(first, second), units, alpha)


def weighted_kappa(first: np.ndarray, second: np.ndarray, units: np.ndarray, alpha: float) -> Interval | None:
    """Cohen's, with a disagreement weighed by its size. None where all the scores are the same.

    Kappa is 1 less the mean disagreement over the one that chance would give, and the interval is that of
    the mean. Unlike a bootstrap or the usual standard error, it stays open where few trials all agree.
    """
    reach = np.ptp([first, second])
    if reach < SAME_WITHIN:
        return None
    by_chance = _mean_distance(first, second) / reach
    estimate, low, high = _mean(np.abs(first - second) / reach, units, alpha)
    return Interval(1 - estimate / by_chance, max(1 - high / by_chance, -1.0), 1 - low / by_chance)


def _mean(values: np.ndarray, units: np.ndarray, alpha: float) -> Interval:
    """Of values from 0 to 1, with the interval that a score gets: trials of one unit count as alike."""
    _, means, totals = group_means(units, values, weights := np.ones(len(values)))
    return score_interval(pool(means, totals, at_most=pool(values, weights).effective_size), alpha)


def _mean_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Over every first score with every second, summed step by step between the distinct scores."""
    scores = np.unique([first, second])
    a, b = (np.searchsorted(np.sort(one), scores[:-1], side="right") / len(one) for one in (first, second))
    return float(np.diff(scores) @ (a * (1 - b) + b * (1 - a)))
