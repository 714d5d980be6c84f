"""Results, for the terminal."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from pairlab.report.opening import explained_findings, main_tables, reading

MAX_NAME_WIDTH = 24


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_results(summary: dict[str, Any], page: Path) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 160
    # Text is left to the terminal to wrap, so that a sentence stays on one line in a file.
    say = partial(console.print, soft_wrap=True)
    if sentences := reading(summary):
        say("\n".join(sentences), end="\n\n")
    say("\n".join(summary["answer"]), style="bold", end="\n\n")
    for sentence, terms in explained_findings(summary):
        say(f"- {sentence}")
        for term in terms:
            say(f"    {term}", style="dim")
    for shown in main_tables(summary):
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
        for place, heading in enumerate(shown.rows[0]):
            name_width = min(max(len(row[heading]) for row in shown.rows), MAX_NAME_WIDTH)
            table.add_column(heading, overflow="fold", width=None if place else max(name_width, len(heading)))
        for row in shown.rows:
            table.add_row(*row.values())
        console.print(table)
        say(shown.caption, style="dim", end="\n\n")
    print(f"Report: {page}")
