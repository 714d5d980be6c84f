"""The cells of a CSV, TSV, XLSX or Parquet file, before any meaning is given to them."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from pairlab.errors import UserError

MOST_BYTES = 200_000_000
MOST_ROWS = 1_000_000
MOST_TITLE_ROWS = 50
DELIMITERS = ",;\t|"

Row = Sequence[Any]
_GUARDED = re.compile(r"'[=+\-@']")


class Fit(NamedTuple):
    """How well a row would serve as the header: more is better."""

    core_roles: int = 0
    roles: int = 0
    filled_cells: int = 0


HeaderFit = Callable[[Row], Fit]


class Cells(NamedTuple):
    header: Row
    body: list[Row]
    first_row: int
    """The number of `body[0]`, as a spreadsheet shows it."""
    is_text: bool = False

    def text(self, cell: object) -> str:
        """A cell as typed, less outer spaces and the apostrophe that keeps it from being a formula."""
        if cell is None or cell != cell:  # NaN
            return ""
        text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
        return text[1:] if self.is_text and _GUARDED.match(text) else text


def read_cells(path: Path, fit: HeaderFit) -> Cells:
    """The table in `path`. `fit` picks its delimiter, its worksheet and its header."""
    suffix = path.suffix.casefold()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise UserError(f"{suffix} files cannot be read. Save the sheet as XLSX or CSV.")
    try:
        _check_size(path.stat().st_size)
        if suffix in (".xlsx", ".xlsm"):
            return _workbook(path, fit)
        return _parquet(path) if suffix in (".parquet", ".pq") else _delimited(path, fit)
    except OSError as error:
        raise UserError(f"{error.strerror or error}. Give a CSV, TSV, XLSX or Parquet file.") from None


def _check_size(size: int = 0, rows: int = 0) -> None:
    if size > MOST_BYTES or rows > MOST_ROWS + MOST_TITLE_ROWS:
        raise UserError(f"It is past the limit of {MOST_ROWS:,} rows or {MOST_BYTES // 10**6} MB. Split it.")


def _split_at_header(rows: list[Row], fit: HeaderFit, *, is_text: bool = False) -> Cells:
    if not rows:
        raise UserError("It is empty. Give it a header, and a row for each trial.")
    header = max(range(len(rows[:MOST_TITLE_ROWS])), key=lambda index: fit(rows[index]))
    return Cells(rows[header], rows[header + 1 :], header + 2, is_text)


def _delimited(path: Path, fit: HeaderFit) -> Cells:
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError('It is not UTF-8 text. Save it as "CSV UTF-8" or as XLSX.') from None

    def reader(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def delimiter_fit(delimiter: str) -> Fit:
        top = reader(text[: csv.field_size_limit()], delimiter, strict=False)
        return max(map(fit, islice(top, MOST_TITLE_ROWS)), default=Fit())

    rows: list[Row] = []
    try:
        for row in reader(text, max(DELIMITERS, key=delimiter_fit), strict=True):
            rows.append(row)
            _check_size(rows=len(rows))
    except csv.Error as error:
        raise UserError(
            f"Row {len(rows) + 1} has a stray quotation mark or an overlong cell ({error}). Mend that cell."
        ) from None
    return _split_at_header(rows, fit, is_text=True)


def _workbook(path: Path, fit: HeaderFit) -> Cells:
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and drop-down lists, which go unread
            closing(load_workbook(path, read_only=True)) as book,
        ):
            sheet = _worksheet_with_trials(book, fit)
            rows = [list(row) for row in sheet.iter_rows(values_only=True)]
            if any(map(_is_formula, (cell for row in rows for cell in row))):
                with closing(load_workbook(path, read_only=True, data_only=True)) as computed:
                    _put_results(rows, computed[sheet.title])
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise UserError("It is not an XLSX workbook, or has a password. Save it again as XLSX.") from None
    return _split_at_header(list(rows), fit)


def _worksheet_with_trials(book: Any, fit: HeaderFit) -> Any:
    fits = {}
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs state them wrongly
        fits[sheet] = max(map(fit, sheet.iter_rows(max_row=MOST_TITLE_ROWS, values_only=True)), default=Fit())
    best = max(fits, key=fits.__getitem__)
    rivals = [repr(sheet.title) for sheet in fits if fits[sheet].core_roles == fits[best].core_roles > 0]
    if len(rivals) > 1:
        raise UserError(f"The worksheets {' and '.join(rivals)} look alike. Put all trials on one worksheet.")
    return best


def _is_formula(cell: object) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")


def _put_results(rows: list[list[Any]], computed: Any) -> None:
    """A formula that was never calculated stays text, so that it cannot pass for an empty cell."""
    computed.reset_dimensions()
    for row, results in zip(rows, computed.iter_rows(), strict=True):
        for index, result in enumerate(results):
            if result.value is not None or result.data_type == "str":
                row[index] = result.value


def _parquet(path: Path) -> Cells:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    with suppress(pa.ArrowException), path.open("rb") as stream:
        file = ParquetFile(stream)
        _check_size(rows=file.metadata.num_rows)
        table = file.read([field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)])
        columns = (column.to_pylist() for column in table.columns)
        return Cells(table.column_names, list(zip(*columns, strict=True)), first_row=1)
    raise UserError("It is not a Parquet file, or was cut short. Export it again.")
