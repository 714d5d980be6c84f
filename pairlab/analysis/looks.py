"""The stricter level that allows for earlier looks at the results. See docs/statistics.md."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

LATER_SHARE = 0.2
"""The first look spends alpha, and all later ones together this share of alpha more."""
CELLS = 200
HALVINGS = 30
TIGHTEST_AT = 40
"""The number of trials at which an interval that holds at every stop is closest to a fixed plan's."""


def sizes_at_looks(looks: np.ndarray) -> tuple[int, ...]:
    """How many of these trials there were at each look that added any. `looks` has one number a trial."""
    return tuple(np.unique(looks, return_counts=True)[1].cumsum().tolist())


def level_after(sizes: Sequence[int], alpha: float) -> float:
    """The level for the last of the looks at these numbers of trials, by Lan and DeMets's alpha spending."""
    return alpha if len(sizes) < 2 else _spend(tuple(sizes), alpha)


def anytime_level(trials: int, alpha: float) -> float:
    """The level at which an interval holds wherever a plan stops: Robbins's normal mixture."""
    ratio = 8 * trials / TIGHTEST_AT  # the boundary is lowest where this is about 8
    return float(2 * ndtr(-np.sqrt((1 + 1 / ratio) * np.log((1 + ratio) / alpha**2))))


@lru_cache(4096)
def _spend(sizes: tuple[int, ...], alpha: float) -> float:
    """Follow the chance of each z-score among the studies with no finding so far, from look to look."""
    plain = bound = -ndtri(alpha / 2)
    edges = np.linspace(-bound, bound, CELLS + 1)
    chances = np.diff(ndtr(edges))
    for before, now in pairwise(sizes):
        centres, spread = (edges[1:] + edges[:-1]) / 2 * np.sqrt(before / now), np.sqrt(1 - before / now)
        budget = LATER_SHARE * alpha * (_unspent(before / sizes[0]) - _unspent(now / sizes[0]))
        low, bound = plain, plain + 6
        for _ in range(HALVINGS):
            middle = (low + bound) / 2
            crossing = 2 * chances @ ndtr((centres - middle) / spread)
            low, bound = (middle, bound) if crossing > budget else (low, middle)
        edges = np.linspace(-bound, bound, CELLS + 1)
        chances = np.diff(ndtr((edges[:, None] - centres) / spread) @ chances)
    return float(2 * ndtr(-bound))


def _unspent(growth: float) -> float:
    """The share that is left when the trials have grown this many times. Half goes by 3.5 times."""
    return (6 / (5 + growth)) ** 2
