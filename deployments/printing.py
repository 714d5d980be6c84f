"""Results, for the terminal."""

import json
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from pairlab.report.tables import headline_table


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_results(summary: dict[str, Any], page: Path) -> None:
    rows = headline_table(summary)
    table = Table(*rows[0], box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*row.values())
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    for finding in summary["findings"]:
        console.print(finding)
    console.print(table)
    print(f"Report: {page}")
