"""Intervals for a score and for a gap, with the condition as the unit. See docs/statistics.md.

Each function takes numbers or arrays of them, so that a simulation runs the code that a report does.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

Numbers = Any
"""A float, or a numpy array of them."""

PRIOR_SPREAD = 0.25
"""Of one imagined pair that always or never succeeds: few pairs cannot show that all pairs are alike."""


class Interval(NamedTuple):
    estimate: Numbers
    low: Numbers
    high: Numbers


class Sample(NamedTuple):
    """A mean score from 0 to 1, and the number of independent trials that it is worth."""

    score: Numbers
    effective_size: Numbers


def pool(means: np.ndarray, weights: np.ndarray, at_most: Numbers = np.inf) -> Sample:
    """Pool the pairs' mean scores along the last axis. A pair's weight is usually its number of trials.

    `at_most` is what the trials are worth when each is pooled as a pair of its own.
    """
    shares = weights / weights.sum()
    score = np.clip(means @ weights / weights.sum(), 0, 1)
    pairs = 1 / (shares @ shares)
    scatter = pairs**2 * ((means - score[..., None]) ** 2 @ shares**2)
    return Sample(score, _effective_size(score * (1 - score), scatter, pairs, at_most))


def pool_groups(
    groups: np.ndarray, means: np.ndarray, weights: np.ndarray, at_most: Numbers = np.inf
) -> Sample:
    """`pool` for each of many groups at once, which are numbered from 0 with none missing."""
    totals = np.bincount(groups, weights)
    squared_shares = (weights / totals[groups]) ** 2
    score = np.clip(np.bincount(groups, means * weights) / totals, 0, 1)
    pairs = 1 / np.bincount(groups, squared_shares)
    scatter = pairs**2 * np.bincount(groups, (means - score[groups]) ** 2 * squared_shares)
    return Sample(score, _effective_size(score * (1 - score), scatter, pairs, at_most))


def _effective_size(spread: Numbers, scatter: Numbers, pairs: Numbers, at_most: Numbers) -> Numbers:
    design_effect = (scatter + PRIOR_SPREAD) / ((pairs - 1) * spread + PRIOR_SPREAD)
    return np.clip(pairs / design_effect, pairs, at_most)


def score_interval(sample: Sample, alpha: float = 0.05) -> Interval:
    """Wilson's interval."""
    score, pull = sample.score, ndtri(alpha / 2) ** 2 / sample.effective_size
    centre = (score + pull / 2) / (1 + pull)
    half = np.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return Interval(score, np.clip(centre - half, 0, score), np.clip(centre + half, score, 1))


def gap_interval(seen: Sample, novel: Sample, alpha: float = 0.05) -> Interval:
    """Newcombe's interval for seen minus novel."""
    a, b = score_interval(seen, alpha), score_interval(novel, alpha)
    gap = a.estimate - b.estimate
    return Interval(
        gap,
        gap - np.hypot(a.estimate - a.low, b.high - b.estimate),
        gap + np.hypot(a.high - a.estimate, b.estimate - b.low),
    )


def expected_score_width(
    pairs: int, trials_a_pair: int, *, score: float = 0.68, correlation: float = 0.3, alpha: float = 0.05
) -> float:
    """About how wide a score's interval will be, from 0 to 1. `correlation` is between trials of one pair."""
    _, low, high = score_interval(_typical(pairs, trials_a_pair, score, correlation), alpha)
    return float(high - low)


def expected_gap_width(
    seen_pairs: int,
    novel_pairs: int,
    trials_a_pair: int,
    *,
    score: float = 0.68,
    correlation: float = 0.3,
    alpha: float = 0.05,
) -> float:
    """About how wide the gap's interval will be, from 0 to 2, where seen and novel pairs score alike."""
    seen, novel = (_typical(pairs, trials_a_pair, score, correlation) for pairs in (seen_pairs, novel_pairs))
    _, low, high = gap_interval(seen, novel, alpha)
    return float(high - low)


def _typical(pairs: int, trials_a_pair: int, score: float, correlation: float) -> Sample:
    """The sample whose spread and scatter are those expected of all-or-nothing scores."""
    pair_variance = score * (1 - score) * (correlation + (1 - correlation) / trials_a_pair)
    squared_distance = (score - 0.5) ** 2 + pair_variance / pairs
    effective_size = _effective_size(
        0.25 - squared_distance, (pairs - 1) * pair_variance, pairs, pairs * trials_a_pair
    )
    return Sample(0.5 + np.copysign(np.sqrt(squared_distance), score - 0.5), effective_size)
