"""A set of pairs as a graph: the levels are its nodes, and the pairs its edges."""

from collections.abc import Sequence

import numpy as np

from pairlab.design.matrix import Condition, Matrix


def indices(matrix: Matrix, pairs: Sequence[Condition]) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each pair."""
    row = {level: index for index, level in enumerate(matrix.targets.levels)}
    column = {level: index for index, level in enumerate(matrix.goals.levels)}
    return np.array([row[pair.target] for pair in pairs]), np.array([column[pair.goal] for pair in pairs])


def is_one_piece(pairs: Sequence[Condition]) -> bool:
    """Whether a chain of `pairs` links any two levels that they show."""
    targets, reached = {pairs[0].target}, 0
    while len(targets) > reached:
        reached = len(targets)
        goals = {pair.goal for pair in pairs if pair.target in targets}
        targets = {pair.target for pair in pairs if pair.goal in goals}
    return all(pair.target in targets for pair in pairs)
