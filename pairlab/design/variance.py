"""How uncertain a prediction for each condition stays after some are demonstrated. See docs/designs.md."""

from collections.abc import Sequence

import numpy as np

from pairlab.design.graph import indices
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.model import INTERACTION, LABEL_VARIANCE, NOISE, Model, can_be_modelled, similarity

MAX_PAIRS_FOR_VARIANCE = 1_600


def is_table_of_pairs(matrix: Matrix) -> bool:
    """Two factors, but for those where `prior_covariance` would overlook positions that `Model` uses."""
    has_any = any(factor.positions for factor in matrix.factors.values())
    return len(matrix.factors) == 2 and not (matrix.others and has_any)


def prior_covariance(matrix: Matrix, these: Sequence[Condition], those: Sequence[Condition]) -> np.ndarray:
    """For two factors. One row for each of `these`, one column for each of `those`."""
    (rows, columns), (other_rows, other_columns) = indices(matrix, these), indices(matrix, those)
    if not matrix.has_positions:
        shared = np.equal.outer(rows, other_rows).astype(float) + np.equal.outer(columns, other_columns)
        return LABEL_VARIANCE * shared
    of_targets, of_goals = map(similarity, matrix.factors.values())
    targets, goals = of_targets[rows][:, other_rows], of_goals[columns][:, other_columns]
    return targets + goals + INTERACTION * targets * goals


def mean_posterior_variance(matrix: Matrix, shown: Sequence[Condition]) -> float | None:
    """Over all conditions that are not forbidden. None without positions, or where it would take too long."""
    if not is_table_of_pairs(matrix):
        if not any(factor.positions for factor in matrix.factors.values()) or not can_be_modelled(matrix):
            return None
        model = Model(matrix)
        return model.mean_variance(model.posterior(indices(matrix, shown).T))
    if not matrix.has_positions or len(shown) > MAX_PAIRS_FOR_VARIANCE:
        return None
    among_shown = prior_covariance(matrix, shown, shown) + NOISE * np.eye(len(shown))
    with_all = prior_covariance(matrix, shown, matrix.testable)
    explained = np.sum(with_all * np.linalg.solve(among_shown, with_all), axis=0)
    return float(2 + INTERACTION - explained.mean())


def mean_prediction_variance(matrix: Matrix, shown: Sequence[Condition]) -> float:
    """Of an additive least-squares fit, in units of the noise, over all conditions that are not forbidden.

    Needs a connected design.
    """
    model = Model(matrix, positions=False)
    information = model.together(model.effects(indices(matrix, shown).T))
    return model.mean_variance(np.linalg.pinv(information, rtol=1e-9, hermitian=True))


def mean_effective_resistance(matrix: Matrix, shown: Sequence[Condition]) -> float | None:
    """Over the novel pairs that are not forbidden; None if there are none. Needs two connected factors."""
    novel = sorted(set(matrix.testable).difference(shown))
    if not novel:
        return None
    first_goal = matrix.shape[0]
    adjacency = np.zeros((sum(matrix.shape),) * 2)
    rows, columns = indices(matrix, shown)
    adjacency[rows, first_goal + columns] = adjacency[first_goal + columns, rows] = 1
    inverse = np.linalg.pinv(np.diag(adjacency.sum(axis=0)) - adjacency, rtol=1e-9, hermitian=True)
    rows, columns = indices(matrix, novel)
    columns += first_goal
    return float(np.mean(inverse[rows, rows] + inverse[columns, columns] - 2 * inverse[rows, columns]))
