"""Which factors a table of trials has, and their levels."""

import re
from collections.abc import Collection, Iterator

import pandas as pd

from pairlab.analysis.trials import FACTOR_PREFIX, ROLES, column_of
from pairlab.design.matrix import MAX_LEVELS, Condition, Factor, Matrix


def factor_columns(trials: pd.DataFrame) -> list[str]:
    """The factors' columns in which some trial names a level."""
    named = [name for name in map(str, trials) if name in ROLES or name.startswith(FACTOR_PREFIX)]
    return [name for name in named if trials[name].notna().any()]


def columns_of(matrix: Matrix) -> list[str]:
    """In a condition's order."""
    return [column_of(key) for key in matrix.factors]


def conditions_in(rows: pd.DataFrame, matrix: Matrix) -> Iterator[Condition]:
    """One for each row."""
    return (Condition(*levels) for levels in rows[columns_of(matrix)].to_numpy(object).tolist())


def matrix_of(trials: pd.DataFrame, stated: Matrix | None) -> Matrix:
    """The `stated` matrix where it holds the trials, or else their own factors, levels in natural order."""
    tested = {
        column.removeprefix(FACTOR_PREFIX): set(trials[column].dropna().unique().tolist()) - {""}
        for column in factor_columns(trials)
    }
    tested = {key: levels for key, levels in tested.items() if levels}
    if stated and (trials.empty or _holds(stated, tested)):
        return stated
    factors = {key: Factor(key, _in_order(levels)) for key, levels in tested.items()}
    targets, goals = (factors.pop(role, None) for role in ROLES)
    return Matrix(targets, goals, others=tuple(factors.values()))


def _holds(matrix: Matrix, tested: dict[str, set[str]]) -> bool:
    return tested.keys() == matrix.factors.keys() and all(
        tested[key] <= set(factor.levels) for key, factor in matrix.factors.items()
    )


def _in_order(levels: Collection[str]) -> tuple[str, ...]:
    """T2 before T10, where they are few enough to be shown."""

    def padded(level: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), level), level

    return tuple(sorted(levels, key=padded if len(levels) <= MAX_LEVELS else None))
