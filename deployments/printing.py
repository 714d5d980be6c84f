"""Results and status, for the terminal."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from pairlab.report.tables import headline_table
from pairlab.study.status import StageStatus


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


def print_status(stages: Sequence[StageStatus]) -> None:
    for stage in stages:
        count = "waits" if stage.total is None else f"{stage.done:,} of {stage.total:,} {stage.unit}"
        print(f"{stage.command:<10}{count}")
    unfinished = [stage.command for stage in stages if not stage.finished]
    print(f"Next: pairlab {unfinished[0]}, or pairlab run for all the rest." if unfinished else "Finished.")
