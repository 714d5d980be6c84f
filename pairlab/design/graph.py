"""Conditions as arrays, and whether they link the levels that they show."""

from collections.abc import Sequence

import numpy as np

from pairlab.design.matrix import Condition, Matrix


def indices(matrix: Matrix, pairs: Sequence[Condition]) -> np.ndarray:
    """The number of each condition's level, with one row for each factor."""
    found = np.empty((len(matrix.factors), len(pairs)), int)
    for side, factor in enumerate(matrix.factors.values()):
        number = {level: index for index, level in enumerate(factor.levels)}
        found[side] = [number[pair[side]] for pair in pairs]
    return found


def all_but(matrix: Matrix, pairs: frozenset[Condition]) -> np.ndarray:
    """A mask of the whole matrix, with one axis for each factor."""
    mask = np.ones(matrix.shape, bool)
    if pairs:
        mask[tuple(indices(matrix, list(pairs)))] = False
    return mask


def is_one_piece(matrix: Matrix, pairs: Sequence[Condition]) -> bool:
    """Whether `pairs` tell apart the effects of all the levels that they show.

    With two factors, that is whether a chain of pairs links any two of those levels.
    """
    if len(matrix.factors) < 2:
        return True
    shown = np.hstack([np.equal.outer(row, np.unique(row)) for row in indices(matrix, pairs)]).astype(float)
    rank = np.linalg.matrix_rank(shown.T @ shown, hermitian=True)
    return bool(rank == shown.shape[1] - len(matrix.factors) + 1)
