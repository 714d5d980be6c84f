"""The cells of a file or a DataFrame, before any meaning is given to them."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from pairlab.analysis.sheet.eval_info import eval_info_table
from pairlab.analysis.sheet.markdown import markdown_tables
from pairlab.analysis.sheet.spelling import is_outcome
from pairlab.errors import UserError
from pairlab.wording import listed

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_TITLE_ROWS = 50
DELIMITERS = ",;\t|"

Row = Sequence[Any]
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_GUARDED = {"'" + first for first in "=+-@'"}


class Fit(NamedTuple):
    """How well a row would serve as the header: more is better."""

    core_roles: int = 0
    roles: int = 0
    names: int = 0


HeaderFit = Callable[[Row], Fit]


class Cells(NamedTuple):
    header: Row
    body: list[Row]
    first_row: int
    """The number of `body[0]`, as a spreadsheet shows it."""
    is_text: bool = False

    def text(self, cell: object) -> str:
        """A cell as typed, less outer spaces and the apostrophe that keeps it from being a formula."""
        if self.is_text and isinstance(cell, str):
            text = cell.strip()
            return text[1:] if text[:2] in _GUARDED else text
        if cell is None or cell != cell:  # NaN
            return ""
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def read_cells(path: Path, fit: HeaderFit) -> Cells:
    """The table in `path`. `fit` picks its delimiter, its worksheet and its header."""
    suffix = path.suffix.casefold()
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise UserError(f"{suffix} files cannot be read. Save the sheet as XLSX or CSV.")
    try:
        _check_size(path.stat().st_size)
        if suffix in (".xlsx", ".xlsm"):
            return _workbook(path, fit)
        if suffix in (".parquet", ".pq"):
            return _parquet(path)
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError('It is not UTF-8 text. Save it as "CSV UTF-8" or as XLSX.') from None
    except OSError as error:
        raise UserError(f"{error.strerror or error}. Give a CSV, TSV, XLSX or Parquet file.") from None
    if suffix == ".json":
        return Cells(*eval_info_table(text), first_row=1)
    return _markdown(text, fit) if suffix in (".md", ".markdown") else _delimited(text, fit)


def frame_cells(frame: "pd.DataFrame") -> Cells:
    """An index that has names, or holds text, counts as columns."""
    _check_size(rows=len(frame))
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame), allow_duplicates=True)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame]
    columns = (_series_cells(column) for _, column in frame.items())
    return Cells(names, list(zip(*columns, strict=True)), first_row=1)


def _series_cells(column: "pd.Series") -> list[Any]:
    cells = column.astype(object).where(column.notna(), None).tolist()
    return [cell if isinstance(cell, str | float | None) else str(cell) for cell in cells]


def _check_size(size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS + MAX_TITLE_ROWS:
        raise UserError(f"It is past the limit of {MAX_ROWS:,} rows or {MAX_BYTES // 10**6} MB. Split it.")


def _split_at_header(rows: list[Row], fit: HeaderFit, *, is_text: bool = False) -> Cells:
    if not rows:
        raise UserError("It is empty. Give it a header, and a row for each trial.")
    header = max(range(len(rows[:MAX_TITLE_ROWS])), key=lambda index: fit(rows[index]))
    return Cells(rows[header], rows[header + 1 :], header + 2, is_text)


def _only_table(tables: Mapping[str, Cells], fit: HeaderFit, noun: str) -> Cells:
    """The table of trials among others, such as summaries."""

    def rank(table: Cells) -> tuple[int, bool]:
        """Where no heading tells, as with a column for each policy, the cells do."""
        top = (table.text(cell) for row in table.body[:MAX_TITLE_ROWS] for cell in row)
        core_roles = fit(table.header).core_roles
        return core_roles, core_roles > 0 or any(map(is_outcome, top))

    best = max(tables.values(), key=lambda table: (rank(table), fit(table.header)))
    _, could_be = most = rank(best)
    if could_be and len(rivals := [name for name, table in tables.items() if rank(table) == most]) > 1:
        raise UserError(f"The {noun}s {listed(rivals)} look alike. Put all trials in one {noun}.")
    return best


def _markdown(text: str, fit: HeaderFit) -> Cells:
    _check_size(rows=text.count("\n"))
    tables = {
        f"at line {line}": Cells(header, list(body), line + 2, is_text=True)
        for line, header, body in markdown_tables(text)
    }
    if not tables:
        raise UserError("It holds no table. A Markdown table has a line such as | --- | under its header.")
    return _only_table(tables, fit, "table")


def _delimited(text: str, fit: HeaderFit) -> Cells:
    def reader(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def delimiter_fit(delimiter: str) -> tuple[int, int, bool, int]:
        top = reader(text[: csv.field_size_limit()], delimiter, strict=False)
        header = max(islice(top, MAX_TITLE_ROWS), key=fit, default=[])
        core_roles, roles, names = fit(header)
        return core_roles, roles, len(header) > 1, names

    rows: list[Row] = []
    try:
        lines = reader(text, max(DELIMITERS, key=delimiter_fit), strict=True)
        rows.extend(islice(lines, MAX_ROWS + MAX_TITLE_ROWS + 1))
    except csv.Error as error:
        raise UserError(
            f"Row {len(rows) + 1} has a stray quotation mark or an overlong cell ({error}). Fix that cell."
        ) from None
    _check_size(rows=len(rows))
    return _split_at_header(rows, fit, is_text=True)


def _workbook(path: Path, fit: HeaderFit) -> Cells:
    try:
        with ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            _check_calculated(archive)
        with CalamineWorkbook.from_path(path) as book:
            tables = {
                repr(sheet.name): _split_at_header(rows, fit)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible and (rows := _worksheet(book, sheet.name))
            }
    except (BadZipFile, zlib.error, CalamineError) as error:
        raise UserError(
            f"It cannot be read as a workbook ({error}). Save it as XLSX, with no password."
        ) from None
    return _only_table(tables, fit, "worksheet") if tables else _split_at_header([], fit)


def _worksheet(book: CalamineWorkbook, name: str) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    _check_size(rows=sheet.height)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows]


def _check_calculated(archive: ZipFile) -> None:
    """A script can write a formula without its result, which would then pass for an empty cell."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (match := _UNCALCULATED.search(archive.read(name))):
            raise UserError(
                f"Cell {match[1].decode()} holds a formula that was never calculated. Open the workbook in a "
                "spreadsheet program and save it, or store the cell as text."
            )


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
