"""The model by which designs are measured, as a covariance of effects. See docs/designs.md.

Its size grows with the levels, and not with the conditions that they span.
"""

from itertools import accumulate, combinations_with_replacement

import numpy as np

from pairlab.design.graph import all_but
from pairlab.design.matrix import Factor, Matrix

LENGTH_IN_GRID_STEPS = 1.5
INTERACTION = 0.5
NOISE = 0.05
# So wide a prior on each label's effect that variance, in units of the noise, is that of least squares.
LABEL_VARIANCE = 1e4 * NOISE
MAX_PAIRS_MODELLED = 1_600
"""Of a target and a goal with positions, since each such pair has an effect of its own."""


class Model:
    """A condition's score is the sum of its levels' effects, and with positions that of its pair."""

    def __init__(self, matrix: Matrix, *, positions: bool = True) -> None:
        """Without `positions`, every level counts as a label."""
        blocks = [
            similarity(factor) if positions and factor.positions else LABEL_VARIANCE * np.eye(size)
            for factor, size in zip(matrix.factors.values(), matrix.shape, strict=True)
        ]
        self._goals = len(blocks[1]) if positions and matrix.has_positions else 0
        if self._goals:
            blocks.append(INTERACTION * np.kron(blocks[0], blocks[1]))
        self._starts = np.array([0, *accumulate(map(len, blocks))])
        self.prior = np.zeros((self._starts[-1],) * 2)
        for start, end, block in zip(self._starts, self._starts[1:], blocks, strict=False):
            self.prior[start:end, start:end] = block
        tested = self.effects(np.argwhere(all_but(matrix, matrix.forbidden)))
        self.weights = self.together(tested) / len(tested)
        """How often two effects meet, in the conditions that are not forbidden."""

    def effects(self, levels: np.ndarray) -> np.ndarray:
        """Which effects add up to each condition. The last axis of `levels` has one number a factor."""
        if self._goals:
            levels = np.concatenate([levels, levels[..., :1] * self._goals + levels[..., 1:2]], axis=-1)
        numbers: np.ndarray = levels + self._starts[:-1]
        return numbers

    def posterior(self, shown: np.ndarray) -> np.ndarray:
        """The covariance of the effects, once the conditions with these levels are demonstrated."""
        gained = self.prior @ self.together(self.effects(shown)) / NOISE
        covariance = np.linalg.solve(np.eye(len(gained)) + gained, self.prior)
        return (covariance + covariance.T) / 2

    def mean_variance(self, covariance: np.ndarray) -> float:
        return float(np.vdot(covariance, self.weights))

    def together(self, effects: np.ndarray) -> np.ndarray:
        """In how many of these conditions each two effects meet."""
        size, columns = len(self.prior), np.ascontiguousarray(effects.T)
        counts = np.zeros(size * size)
        for one, other in combinations_with_replacement(columns, 2):
            counts += np.bincount(one * size + other, minlength=len(counts))
        upper = counts.reshape(size, size)
        return upper + np.triu(upper, 1).T


def can_be_modelled(matrix: Matrix) -> bool:
    return not matrix.has_positions or matrix.shape[0] * matrix.shape[1] <= MAX_PAIRS_MODELLED


def similarity(factor: Factor) -> np.ndarray:
    """A squared exponential of the distance between each two levels."""
    points = np.array([factor.positions[level] for level in factor.levels])
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    grid_step = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    return np.exp(-0.5 * (distances / (LENGTH_IN_GRID_STEPS * grid_step)) ** 2)


def signed_noise(size: int) -> np.ndarray:
    """For a move that drops conditions and adds as many: negative noise undoes an observation."""
    return np.diag(np.repeat([-NOISE, NOISE], size // 2))
