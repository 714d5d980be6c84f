"""How uncertain a prediction for each pair stays after some are demonstrated. See docs/designs.md."""

from collections.abc import Sequence

import numpy as np

from pairlab.design.graph import indices
from pairlab.design.matrix import Condition, Factor, Matrix

LENGTH_IN_GRID_STEPS = 1.5
INTERACTION = 0.5
NOISE = 0.05
# So wide a prior on each label's effect that variance, in units of the noise, is effective resistance.
LABEL_VARIANCE = 1e4 * NOISE


def prior_covariance(matrix: Matrix, these: Sequence[Condition], those: Sequence[Condition]) -> np.ndarray:
    """One row for each of `these`, one column for each of `those`."""
    (rows, columns), (other_rows, other_columns) = indices(matrix, these), indices(matrix, those)
    if not matrix.has_positions:
        shared = np.equal.outer(rows, other_rows).astype(float) + np.equal.outer(columns, other_columns)
        return LABEL_VARIANCE * shared
    targets = _similarity(matrix.targets)[rows][:, other_rows]
    goals = _similarity(matrix.goals)[columns][:, other_columns]
    return targets + goals + INTERACTION * targets * goals


def mean_posterior_variance(matrix: Matrix, shown: Sequence[Condition]) -> float:
    """Over all pairs that are not forbidden. Needs positions."""
    among_shown = prior_covariance(matrix, shown, shown) + NOISE * np.eye(len(shown))
    with_all = prior_covariance(matrix, shown, matrix.testable)
    explained = np.sum(with_all * np.linalg.solve(among_shown, with_all), axis=0)
    return float(2 + INTERACTION - explained.mean())


def mean_effective_resistance(matrix: Matrix, shown: Sequence[Condition]) -> float | None:
    """Over the novel pairs that are not forbidden; None if there are none. Needs a connected design."""
    novel = sorted(set(matrix.testable).difference(shown))
    if not novel:
        return None
    first_goal = len(matrix.targets.levels)
    adjacency = np.zeros((first_goal + len(matrix.goals.levels),) * 2)
    rows, columns = indices(matrix, shown)
    adjacency[rows, first_goal + columns] = adjacency[first_goal + columns, rows] = 1
    inverse = np.linalg.pinv(np.diag(adjacency.sum(axis=0)) - adjacency, rtol=1e-9, hermitian=True)
    rows, columns = indices(matrix, novel)
    columns += first_goal
    return float(np.mean(inverse[rows, rows] + inverse[columns, columns] - 2 * inverse[rows, columns]))


def _similarity(factor: Factor) -> np.ndarray:
    points = np.array([factor.positions[level] for level in factor.levels])
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    grid_step = np.median(np.where(distances > 0, distances, np.inf).min(axis=1))
    return np.exp(-0.5 * (distances / (LENGTH_IN_GRID_STEPS * grid_step)) ** 2)
