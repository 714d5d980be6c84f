"""Tables as CSV, Parquet, Markdown and LaTeX. In each, a name stays text."""

import pandas as pd

from pairlab.report.latex import latex_table
from pairlab.report.tables import Table, markdown_table


def table_files(table: Table) -> dict[str, bytes]:
    """Each format's bytes, by its suffix."""
    frame = pd.json_normalize(table.records, sep="_").dropna(axis="columns", how="all").convert_dtypes()
    return {
        "csv": spreadsheet(frame),
        "parquet": frame.to_parquet(index=False),
        "md": markdown_table(table.rows).encode(),
        "tex": latex_table(table.rows).encode(),
    }


def spreadsheet(frame: pd.DataFrame) -> bytes:
    """CSV in which an apostrophe guards text that a spreadsheet would run, or that starts with one itself."""
    guarded = {
        name: column.mask(column.str.startswith(tuple("=+-@'"), na=False), "'" + column)
        for name, column in frame.select_dtypes("string").items()
    }
    return frame.assign(**guarded).to_csv(index=False, lineterminator="\r\n").encode()
