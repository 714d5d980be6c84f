"""Trials from a sheet as people keep it. See docs/sheets.md."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from pairlab.analysis.factors import columns_of, conditions_in, factor_columns
from pairlab.analysis.sheet.cells import Cells, read_cells
from pairlab.analysis.sheet.header import Roles, fold, heading
from pairlab.analysis.sheet.values import Reader, readers
from pairlab.analysis.trials import COLUMNS, FACTOR_PREFIX, NEW_LEVEL, NOVEL, ROLES, column_of, complete
from pairlab.design.matrix import MAX_FACTORS, Condition, Factor, Matrix
from pairlab.design.training_set import splitter
from pairlab.errors import UserError, suggest
from pairlab.stages import DEFAULT_SCORES

_ESSENTIALS = ("policy", "target", "goal", "split", "score", "stage")


def read_sheet(
    path: Path | str, *, columns: Mapping[str, str] = {}, score_map: Mapping[str, float] = {}
) -> pd.DataFrame:
    """The trials in the form of `trials.complete`, indexed by their row numbers in the sheet.

    `columns` maps a role to the name of its column, or to "" to leave that role unread. A further
    factor's role is `factor.NAME`. `score_map` gives the scores of the codes in the score column.
    """
    roles = Roles(columns)
    try:
        cells = read_cells(Path(path), roles.fit)
        texts = _texts(cells, roles.locate(cells.header))
        read = readers(score_map)
        if {"score", "checkpoint", "trial"} <= set(texts) and (texts[["score", "trial"]] != "").any().all():
            read["stage"] = str  # a study's own trials.csv, whose stages may be its own too
        values = {role: _values(texts[role], role, read.get(role, str)) for role in texts}
        trials = complete(pd.DataFrame(values))
        for role in ("policy", "design", *factor_columns(trials)):
            trials[role] = _spelt_alike(trials[role])
        _check_filled(trials)
        if "score" not in texts or (texts["score"] == "").all():
            trials["score"] = trials["stage"].map(DEFAULT_SCORES).astype(float)
        return trials.assign(score=trials["score"].mask(trials["void"]), split=_one_split_a_condition(trials))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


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
    if (row := _first(stated != split)) is not None:
        raise UserError(
            f"Row {row} calls {Condition(*trials.loc[row, columns])} {trials['split'][row]}, and in the "
            f"design it is {split[row]}. Fix the row, or name the design that the policy was trained on."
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


def _texts(cells: Cells, roles: Mapping[str, int]) -> pd.DataFrame:
    """The text in each role's column, without empty rows and repeats of the header."""
    if cells.is_text:
        _check_widths(cells, roles.get("score"))
    texts = pd.DataFrame(index=pd.RangeIndex(cells.first_row, cells.first_row + len(cells.body)))
    for role, column in roles.items():
        raw = np.array([row[column] if column < len(row) else None for row in cells.body], object)
        codes, distinct = pd.factorize(raw, use_na_sentinel=False)
        texts[role] = pd.Series(np.array(list(map(cells.text, distinct)), object)[codes], texts.index, object)
    essentials = texts.filter(_ESSENTIALS)
    header = [cells.text(cells.header[roles[role]]) for role in essentials]
    texts = texts[(essentials != "").any(axis=1) & (essentials != header).any(axis=1)]
    if texts.empty:
        raise UserError("It has a header and no trials. Add a row for each trial.")
    return texts


def _check_widths(cells: Cells, score: int | None) -> None:
    """A separator inside a cell, above all a decimal comma, pushes the rest of its row to the right."""
    width = len(cells.header)
    for row, values in enumerate(cells.body, start=cells.first_row):
        if len(values) > width:
            cut_score = score is not None and values[score] == "0" and values[score + 1].isdigit()
            if cut_score or any(map(cells.text, values[width:])):
                raise UserError(
                    f"Row {row} has {len(values)} cells, and the header {width}. Put a cell that holds the "
                    'separator in quotation marks, as in "0,5", or name the extra column.'
                )


def _values(texts: pd.Series, role: str, read: Reader) -> pd.Series:
    codes, distinct = pd.factorize(texts)
    values = []
    for code, text in enumerate(distinct.tolist()):
        try:
            values.append(read(text) if text else None)
        except ValueError as error:
            row = texts.index[np.argmax(codes == code)]
            skip = "" if role in _ESSENTIALS else f" To leave the column unread, add --column {role}="
            raise UserError(f"In row {row}, the {role} {text[:60]!r} {error}{skip}") from None
    kind = COLUMNS.get(role, "string").replace("bool", "boolean")
    return pd.Series(pd.array(values, dtype=kind).take(codes), texts.index)


def _spelt_alike(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case or spacing all take their commonest spelling."""
    commonest: dict[str, str] = {}
    spellings = {name: commonest.setdefault(fold(name), name) for name in names.value_counts().index}
    return names if len(commonest) == len(spellings) else names.map(spellings).astype("string")


def _check_filled(trials: pd.DataFrame) -> None:
    if len(factors := factor_columns(trials)) > MAX_FACTORS:
        raise UserError(f"It has {len(factors)} factors, and the limit is {MAX_FACTORS}. Leave some out.")
    for role in ("policy", *factors):
        if (row := _first(trials[role].isna())) is not None:
            raise UserError(f"Row {row} has no {role}. Fill it in, or delete the row if it is not a trial.")


def _one_split_a_condition(trials: pd.DataFrame) -> pd.Series:
    """The splits, an empty one taken from another trial of its condition."""
    if not (factors := factor_columns(trials)):
        return trials["split"]
    pair = trials.groupby(["policy", "design", "seed", *factors], dropna=False).ngroup()
    split = trials["split"].groupby(pair).transform("first")
    if (row := _first(trials["split"] != split)) is not None:
        earlier = _first((pair == pair[row]) & trials["split"].notna())
        trial = trials.loc[row]
        raise UserError(
            f"Row {row} calls {Condition(*trial[factors])} {trial['split']} "
            f"for {trial['policy']}, "
            f"and row {earlier} calls it {split[row]}. It cannot be both: fix one."
        )
    return split


def _levels(names: pd.Series, factor: Factor) -> pd.Series:
    known = {fold(level): level for level in factor.levels}
    levels = names.map({name: known.get(fold(name)) for name in names.unique()}).astype("string")
    if (row := _first(levels.isna())) is not None:
        raise UserError(
            f"Row {row} names {names[row]!r}, which is no level of {factor.name} in the design. "
            + suggest(names[row], factor.levels)
        )
    return levels


def _first(wrong: pd.Series) -> int | None:
    """The number of the first row where `wrong` is true, and not merely unknown."""
    return next(iter(wrong.index[wrong.to_numpy(bool, na_value=False)]), None)
