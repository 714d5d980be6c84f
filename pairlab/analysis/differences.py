"""Tests of the difference between two entries, on plain arrays. See docs/statistics.md."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from pairlab.analysis.intervals import PRIOR_SPREAD, Sample, gap_interval
from pairlab.analysis.scores import Scored, group_means

MAX_ENUMERATED = 26
TOLERANCE = 1e-9


class Difference(NamedTuple):
    estimate: float
    low: float
    high: float
    p: float


class Noise(NamedTuple):
    """One source of error in an estimate."""

    variance: float
    degrees: float
    borrowed: bool = False
    """Other runs stand in for a single one."""


def noise_of(values: np.ndarray, weights: np.ndarray | None = None) -> Noise:
    """Of the weighted mean of independent `values`."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    count = 1 / (shares @ shares)
    if len(values) < 2:
        return Noise(1.0, 1.0)
    return Noise(((values - values @ shares) ** 2 @ shares**2) * count / (count - 1), max(count - 1, 1))


def seed_noise(a: Scored, b: Scored) -> list[Noise]:
    """Runs with the same seeds are paired; otherwise each side brings its own noise.

    A single run beside several is taken to vary as one of those does.
    """
    (seeds_a, means_a, _), (seeds_b, means_b, _) = (side.means_by(side.run) for side in (a, b))
    by_seed = [means_a - means_b] if np.array_equal(seeds_a, seeds_b) else [means_a, means_b]
    noises = [noise_of(means) for means in by_seed if len(means) > 1]
    if len(noises) == 1 and len(by_seed) == 2:
        [(variance, degrees, _)] = noises
        return [Noise(variance * (max(map(len, by_seed)) + 1), degrees, borrowed=True)]
    return noises


def paired_difference(
    differences: np.ndarray, weights: np.ndarray, pairs: np.ndarray, seeds: Sequence[Noise], alpha: float
) -> Difference:
    """From one difference a scene, with its number of trials and its pair, and the noise between seeds."""
    _, means, totals = group_means(pairs, differences, weights)
    estimate = float(means @ totals / totals.sum())
    variance, degrees, _ = noise_of(means, totals)
    # Neither a run of ties nor a few pairs that agree can prove that there is no noise.
    variance = max(variance + 2 / (weights.sum() + 2) ** 2, PRIOR_SPREAD / len(means) ** 2)
    sources = [Noise(variance, degrees), *seeds]
    variance = sum(source.variance for source in sources)
    degrees = variance**2 / sum(source.variance**2 / source.degrees for source in sources)
    # Satterthwaite's count is too high just when a few seeds happen to agree.
    degrees = min([degrees, *(source.degrees for source in seeds if source.borrowed)])
    reach = stdtrit(degrees, 1 - alpha / 2) * np.sqrt(variance)
    p = sign_flip_p(means * totals)
    if seeds:
        p = max(p, 2 * stdtr(degrees, -abs(estimate) / np.sqrt(variance)))
    return Difference(
        estimate, max(float(estimate - reach), -1.0), min(float(estimate + reach), 1.0), float(p)
    )


def sign_flip_p(totals: np.ndarray) -> float:
    """The chance of a sum this far from zero, were each of the `totals` as likely to have the other sign."""
    sizes = np.abs(totals[np.abs(totals) > TOLERANCE])
    observed = abs(totals.sum())
    if len(sizes) > MAX_ENUMERATED:
        return min(1.0, 2 * float(ndtr(-(observed - sizes.min()) / np.sqrt(sizes @ sizes))))
    left, right = _signed_sums(sizes[::2]), np.sort(_signed_sums(sizes[1::2]))
    short = np.searchsorted(right, observed - TOLERANCE - left).sum()
    return min(1.0, 2 * float(1 - short / 2 ** len(sizes)))


def unpaired_difference(a: Sample, b: Sample, seeds: Sequence[Noise], alpha: float) -> Difference:
    """For trials that name no pair: Newcombe's interval and Yates's test, with the seeds' noise added."""
    estimate, low, high = gap_interval(a, b, alpha)
    pooled = (a.score * a.effective_size + b.score * b.effective_size) / (a.effective_size + b.effective_size)
    size = 1 / a.effective_size + 1 / b.effective_size
    between_seeds = sum(source.variance for source in seeds)
    degrees = min((source.degrees for source in seeds), default=np.inf)
    reach = stdtrit(degrees, 1 - alpha / 2) * np.sqrt(between_seeds)
    distance = max(abs(estimate) - size / 2, 0) / np.sqrt(
        pooled * (1 - pooled) * size + between_seeds + 1e-18
    )
    return Difference(
        float(estimate),
        max(float(estimate - np.hypot(estimate - low, reach)), -1.0),
        min(float(estimate + np.hypot(high - estimate, reach)), 1.0),
        2 * float(stdtr(degrees, -distance)),
    )


def holm(p: np.ndarray) -> np.ndarray:
    """The p-values along the last axis, adjusted for there being several."""
    order = np.argsort(p, axis=-1)
    scaled = np.take_along_axis(p, order, axis=-1) * np.arange(p.shape[-1], 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled, axis=-1), 1)
    return np.take_along_axis(adjusted, np.argsort(order, axis=-1), axis=-1)


def _signed_sums(sizes: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums
