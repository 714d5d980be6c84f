"""How far two raters' scores of the same trials agree. See docs/raters.md."""

import numpy as np
from scipy.special import ndtri, stdtrit

from pairlab.analysis.intervals import Interval, pool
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
    """Of values from 0 to 1. Agresti and Coull's interval: Wilson's is too short near full agreement."""
    mean, z = values.mean(), -ndtri(alpha / 2)
    size = _effective_size(values, units, alpha)
    centre = (mean * size + z**2 / 2) / (size + z**2)
    half = z * np.sqrt(centre * (1 - centre) / (size + z**2))
    return Interval(mean, np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1))


def _effective_size(values: np.ndarray, units: np.ndarray, alpha: float) -> float:
    """Korn and Graubard's: what the scatter between units shows, and less where few units show it."""
    ones, mean = np.ones(len(values)), values.mean()
    size, (_, means, trials) = float(pool(values, ones).effective_size), group_means(units, values, ones)
    if (count := len(means)) == 1:  # the interval then speaks of that unit alone
        return size
    if variance := count / (count - 1) * np.sum((trials / len(values) * (means - mean)) ** 2):
        size = min(size, mean * (1 - mean) / variance)
    return max(size * float(stdtrit(len(values) - 1, alpha / 2) / stdtrit(count - 1, alpha / 2)) ** 2, count)


def _mean_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Over every first score with every second, summed step by step between the distinct scores."""
    scores = np.unique([first, second])
    a, b = (np.searchsorted(np.sort(one), scores[:-1], side="right") / len(one) for one in (first, second))
    return float(np.diff(scores) @ (a * (1 - b) + b * (1 - a)))
