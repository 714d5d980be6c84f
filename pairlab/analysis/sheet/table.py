"""A sheet's texts with their roles, and the sentences that say how they were read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from pairlab.analysis.sheet.cells import Cells
from pairlab.analysis.sheet.header import REPEATABLE, Roles
from pairlab.analysis.sheet.spelling import code, heading, option, quoted
from pairlab.errors import UserError, suggest
from pairlab.wording import counted

Where = Mapping[str, object | Sequence[object]]
"""For a column's name, the value that a row must have, or several of which it must have one."""
MAX_CELLS = 50_000_000
_OF_A_STUDY = ("policy", "score", "checkpoint", "trial", "void", "block", "scored_in")


class Table:
    """Columns are known by their index in the header, and rows by their number in the sheet."""

    def __init__(self, cells: Cells, roles: Roles) -> None:
        self.names = list(map(cells.text, cells.header))
        self.given, self.same_trials = roles.given, roles.same_trials
        self.roles = roles.locate(cells.header)
        self.selected_by: set[int] = set()
        self.reading: list[str] = []
        if len(cells.header) * len(cells.body) > MAX_CELLS:
            raise UserError(
                f"It is past the limit of {MAX_CELLS:,} cells. Delete the columns that are not needed."
            )
        if cells.is_text:
            _check_widths(cells, self.roles.get("score", []))
        self.texts = _texts(cells)
        cells_of, named = self.texts.to_numpy(), np.flatnonzero(self.names)
        headings = (cells_of[:, named] == np.array(self.names, object)[named]).sum(axis=1)
        # A repeated header names two columns or more: the one heading "success" is also a value.
        self.texts = self.texts[(cells_of != "").any(axis=1) & (headings <= max(len(named) / 2, 1))]
        if self.texts.empty:
            raise UserError("It has a header and no trials. Add a row for each trial.")
        self.is_study = all(self.has_own_name(role) for role in _OF_A_STUDY)
        """Whether this is a study's own trials.csv, in which no column needs a second look."""
        self.forget(role for role in self.roles if role not in (*self.given, "score") and self.is_empty(role))

    def __getitem__(self, role: str) -> pd.Series:
        return self.texts[self.roles[role][0]]

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    def name(self, role: str) -> str:
        return self.names[self.roles[role][0]]

    def is_empty(self, role: str) -> bool:
        return not any(self[role].to_numpy())

    def is_guess(self, role: str) -> bool:
        """Whether only its heading gave a column this role."""
        return role in self and role not in self.given and not self.is_study

    def has_own_name(self, role: str) -> bool:
        return role in self and heading(self.name(role)) == role

    def forget(self, roles: Iterable[str]) -> None:
        for role in list(roles):
            self.roles.pop(role, None)

    def unread(self) -> list[int]:
        """The columns that hold something and have no role."""
        read = {column for columns in self.roles.values() for column in columns}
        return [n for n in range(len(self.names)) if n not in read and any(self.texts[n].to_numpy())]

    def values(self, texts: pd.Series, role: str, read: Callable[[str], object], kind: str) -> pd.Series:
        """Each filled cell of a column as `read` gives it. Its ValueError ends a sentence about the cell."""
        codes, distinct = pd.factorize(texts)
        values = []
        for index, text in enumerate(distinct.tolist()):
            try:
                values.append(read(text) if text else None)
            except ValueError as error:
                row = texts.index[np.argmax(codes == index)]
                raise self.mistake(row, role, texts.name, error) from None
        return pd.Series(pd.array(values, dtype=kind).take(codes), texts.index)

    def mistake(self, row: int, role: str, column: int, error: ValueError) -> UserError:
        under = f" under {self.names[column]!r}" if len(self.roles.get(role, ())) > 1 else ""
        optional = role not in ("policy", "target", "goal", "split", *REPEATABLE)
        skip = f" To leave the column unread, add {option(role, '')}" if optional else ""
        return UserError(f"In row {row}, the {role} {self.texts[column][row][:60]!r}{under} {error}{skip}")

    def select(self, where: Where) -> None:
        """Keep the rows that `--where` asks for."""
        total = len(self.texts)
        asked: list[str] = []
        for name, wanted in where.items():
            values = list(map(str, wanted if isinstance(wanted, list | tuple | set) else [wanted]))
            column = self._column(name)
            texts = self.texts[column]
            present = {text: code(text) for text in texts.unique()}
            for value in values:
                if code(value) not in present.values():
                    hint = suggest(value, filter(None, present))
                    rows = "None of the rows selected" if asked else "No row"
                    raise UserError(f"{rows} has {value!r} under {name!r}. {hint}")
            codes = set(map(code, values))
            self.texts = self.texts[texts.isin([text for text in present if present[text] in codes])]
            self.selected_by.add(column)
            empty = int((texts == "").sum()) * ("" not in codes)
            asked.append(
                f"{self.names[column]!r} is {' or '.join(map(repr, values))}"
                + (f" (it is empty in {counted(empty, 'row')})" if empty else "")
            )
        if asked:
            self.reading.append(f"Kept {len(self.texts):,} of {total:,} rows, where {' and '.join(asked)}.")

    def _column(self, name: str) -> int:
        found = [n for n, typed in enumerate(self.names) if heading(typed) == heading(name)]
        if len(found := found or self.roles.get(heading(name), [])) > 1:
            raise UserError(f"--where {name}= could mean {quoted(self.names[n] for n in found)}. Name one.")
        if not found:
            raise UserError(
                f"It has no column {name!r} for --where. {suggest(name, filter(None, self.names))}"
            )
        return found[0]


def first_true(wrong: pd.Series) -> int | None:
    """The position of the first row where `wrong` is true, and not merely unknown."""
    return next(iter(np.flatnonzero(wrong.to_numpy(bool, na_value=False)).tolist()), None)


def _texts(cells: Cells) -> pd.DataFrame:
    rows = pd.RangeIndex(cells.first_row, cells.first_row + len(cells.body))
    columns = {}
    for index, column in enumerate(islice(zip_longest(cells.header, *cells.body), len(cells.header))):
        codes, distinct = pd.factorize(np.fromiter(column, object)[1:], use_na_sentinel=False)
        columns[index] = pd.Series(np.array(list(map(cells.text, distinct)), object)[codes], rows, object)
    return pd.DataFrame(columns)


def _check_widths(cells: Cells, scores: Sequence[int]) -> None:
    """A separator inside a cell, above all a decimal comma, pushes the rest of its row to the right."""
    width = len(cells.header)
    for row, values in enumerate(cells.body, start=cells.first_row):
        if len(values) > width:
            cut_score = any(values[score] == "0" and values[score + 1].isdigit() for score in scores)
            if cut_score or any(map(cells.text, values[width:])):
                raise UserError(
                    f"Row {row} has {len(values)} cells, and the header {width}. Put a cell that holds the "
                    'separator in quotation marks, as in "0,5", or name the extra column.'
                )
