"""What their trials say of several checkpoints' true scores, taken together. See docs/choosing.md.

The prior has the checkpoints scattered about a common level, by a spread that the trials decide. That pulls
a lucky score towards the others. All of it is summed on a grid, so no random number is drawn.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

CELLS = 64
SPREADS = (0.04, 0.1, 0.25)
"""On the arcsine scale from 0 to 1. Near a score of 0.5 they are about 6, 16 and 39 points."""
ALL_EQUAL = 0.25
"""The prior chance that the checkpoints do not differ at all. It keeps luck from passing for a lead."""
DEGREES_OF_FREEDOM = 4
"""Of Student's t for the scatter, whose tails let one checkpoint stand far from the rest."""
IMAGINED_SQUARES = 1.5
"""Those of six all-or-nothing trials, so that a few partial scores that agree do not pass for precise."""
NEGLIGIBLE = 1e-3

_ARCS = (np.arange(CELLS) + 0.5) / CELLS
SCORES, EDGES = (np.sin(np.pi / 2 * arcs) ** 2 for arcs in (_ARCS, np.linspace(0, 1, CELLS + 1)))


class Tally(NamedTuple):
    """Each checkpoint's count of scores, their sum, and the sum of their squares."""

    trials: np.ndarray
    sums: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, checkpoints: np.ndarray, scores: np.ndarray, count: int) -> Self:
        """`checkpoints` has each score's checkpoint, as a number below `count`."""
        return cls(*(np.bincount(checkpoints, scores**power, count) for power in range(3)))

    def worth(self) -> np.ndarray:
        """How many all-or-nothing trials one trial of each is worth. Partial scores vary less."""
        trials = np.maximum(self.trials, 1)
        scatter = self.squares - self.sums**2 / trials + IMAGINED_SQUARES
        return np.asarray(1 + (self.sums - self.squares) * (1 - 1 / trials) / scatter)


def _priors() -> tuple[np.ndarray, np.ndarray]:
    """For each level and spread, how the true scores lie over the cells; and the prior chance of each."""
    shapes, chances = [], []
    for spread in SPREADS:
        count = int(np.ceil(0.8 / spread))
        levels = (np.arange(count) + 0.5) / count
        distances = (_ARCS - levels[:, None]) / spread
        shape = _WIDTHS * (1 + distances**2 / DEGREES_OF_FREEDOM) ** (-(DEGREES_OF_FREEDOM + 1) / 2)
        shapes.append(shape / shape.sum(axis=1, keepdims=True))
        chance = np.sin(np.pi * levels)  # even over the scores
        chances.append(chance / chance.sum() / len(SPREADS))
    return np.concatenate(shapes), np.concatenate(chances)


_WIDTHS, _LOG_SCORES, _TINY = np.diff(EDGES), np.log([SCORES, 1 - SCORES]), 1e-300
_SHAPES, _CHANCES = _priors()


class Posterior:
    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        won_and_lost = tally.worth() * [tally.sums, tally.trials - tally.sums]
        log_likelihood = won_and_lost.T @ _LOG_SCORES
        log_likelihood -= log_likelihood.max(axis=1, keepdims=True)
        likelihood = np.exp(log_likelihood)
        evidence = _SHAPES @ likelihood.T
        log_weights = np.log(_CHANCES) + np.log(evidence).sum(axis=1)
        if_unequal = np.logaddexp.reduce(log_weights)
        if_equal = np.logaddexp.reduce(common := np.log(_WIDTHS) + log_likelihood.sum(axis=0))
        self._common_score = np.exp(common - if_equal) @ SCORES
        log_odds = np.log(ALL_EQUAL / (1 - ALL_EQUAL)) + if_equal - if_unequal
        self._all_equal = np.exp(-np.logaddexp(0, -log_odds))
        weights = np.exp(log_weights - if_unequal)
        kept = weights > NEGLIGIBLE
        self._weights = weights[kept] / weights[kept].sum()
        # By prior, checkpoint and cell. Under one prior, the checkpoints are independent.
        self._cells = _SHAPES[kept, None] * likelihood / evidence[kept, :, None]

    @cached_property
    def chances(self) -> np.ndarray:
        """That each is the best. Equal checkpoints share the chance."""
        below = self._cells.cumsum(axis=2) - self._cells / 2 + _TINY
        others_below = below.prod(axis=1, keepdims=True) / below
        ahead = self._weights @ (self._cells * others_below).sum(axis=2)
        chances = self._all_equal / len(ahead) + (1 - self._all_equal) * ahead / ahead.sum()
        return np.asarray(chances.round(12))  # so that a tie is one on every machine

    @cached_property
    def leader(self) -> int:
        return int(self.chances.argmax())

    def score(self, checkpoint: int, alpha: float) -> tuple[float, float, float]:
        """The mean of its true score, and the ends of the central interval.

        The interval supposes that the checkpoints differ, or it would be too narrow for one that stands out.
        """
        cells = self._weights @ self._cells[:, checkpoint]
        low, high = np.interp([alpha / 2, 1 - alpha / 2], np.append(0, cells.cumsum()), EDGES)
        mean = self._all_equal * self._common_score + (1 - self._all_equal) * cells @ SCORES
        low, high = min(low, mean), max(high, mean)
        # No central interval reaches the scale's end, where one that never fails or never succeeds may lie.
        trials, total = self.tally.trials[checkpoint], self.tally.sums[checkpoint]
        return float(mean), float(low) if total else 0.0, float(high) if total < trials else 1.0
