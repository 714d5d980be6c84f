"""Tables as CSV, Parquet, Markdown and LaTeX. In each, a name stays text."""

from collections.abc import Sequence

import pandas as pd

from pairlab.report.tables import Row, Table, markdown_table

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "π": r"$\pi$",
    }
)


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


def latex_table(rows: Sequence[Row]) -> str:
    """A `tabular` that needs no package."""
    header, *body = (
        " & ".join(" ".join(cell.split()).translate(LATEX_ESCAPES) for cell in line) + r" \\"
        for line in [rows[0], *(row.values() for row in rows)]
    )
    opening = rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}"
    return "\n".join([opening, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
