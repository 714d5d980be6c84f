"""A sheet's trials held against the design that their policy was trained on."""

from collections.abc import Collection

import pandas as pd

from pairlab.analysis.factors import columns_of, conditions_in, factor_columns
from pairlab.analysis.sheet.spelling import fold, heading
from pairlab.analysis.sheet.table import first_true
from pairlab.analysis.trials import FACTOR_PREFIX, NEW_LEVEL, NOVEL, ROLES, column_of, complete
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.design.training_set import splitter
from pairlab.errors import UserError, suggest


def apply_design(trials: pd.DataFrame, seen_pairs: Collection[Condition], matrix: Matrix) -> pd.DataFrame:
    """`trials` from `read_sheet`, with levels spelt as in `matrix` and each split as the design has it."""
    trials, columns = _with_factors_of(trials, matrix), columns_of(matrix)
    levels = {column_of(key): _levels(trials[column_of(key)], one) for key, one in matrix.factors.items()}
    trials = trials.assign(**levels)
    split = pd.Series(
        list(map(splitter(set(seen_pairs)), conditions_in(trials, matrix))), trials.index, "string"
    )
    # Sheets commonly call all that was not seen novel.
    stated = trials["split"].mask(split.isin([NEW_LEVEL]) & trials["split"].isin([NOVEL]), NEW_LEVEL)
    if (at := first_true(stated != split)) is not None:
        raise UserError(
            f"Row {trials.index[at]} calls {Condition(*trials[columns].iloc[at])} "
            f"{trials['split'].iloc[at]}, and in the design it is {split.iloc[at]}. Fix the row, or name "
            "the design that the policy was trained on."
        )
    return trials.assign(split=split)


def _with_factors_of(trials: pd.DataFrame, matrix: Matrix) -> pd.DataFrame:
    """`trials` with each factor's column named as in `matrix`, whose factors must be the sheet's."""
    present = {heading(column.removeprefix(FACTOR_PREFIX)): column for column in factor_columns(trials)}
    found = {key: present.pop(heading(key), None) for key in matrix.factors}
    found = {key: found[key] or present.pop(heading(one.name), None) for key, one in matrix.factors.items()}
    if missing := [key for key, column in found.items() if column is None]:
        lacks = f"no {matrix.noun}s" if len(missing) == len(found) else f"no {' or '.join(missing)}"
        options = " ".join(f"--column {column_of(key)}=NAME" for key in missing)
        raise UserError(
            f"The sheet names {lacks}, so the design does not apply to it. Leave out --design, or name its "
            f"columns with {options}."
        )
    for column in present.values():
        raise UserError(
            f"The sheet has the factor {column.removeprefix(FACTOR_PREFIX)}, and the design does not. "
            "Leave out --design, or that factor's column."
        )
    levels = {column_of(key): trials[column] for key, column in found.items()}
    return complete(
        trials.drop(columns=trials.filter(like=FACTOR_PREFIX).columns.union(ROLES)).assign(**levels)
    )


def _levels(names: pd.Series, factor: Factor) -> pd.Series:
    known = {fold(level): level for level in factor.levels}
    levels = names.map({name: known.get(fold(name)) for name in names.unique()}).astype("string")
    if (at := first_true(levels.isna())) is not None:
        raise UserError(
            f"Row {names.index[at]} names {names.iloc[at]!r}, which is no level of {factor.name} in the "
            f"design. {suggest(names.iloc[at], factor.levels)}"
        )
    return levels
