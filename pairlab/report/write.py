"""Write a report: its page, its summary, its trials, and each figure and table as files."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.analysis.summary import summarize
from pairlab.analysis.trials import complete
from pairlab.analysis.words import names_of
from pairlab.report.clips import clips_by_cell
from pairlab.report.exports import spreadsheet, table_files
from pairlab.report.folder import replace_report
from pairlab.report.page import render_clips, render_page
from pairlab.report.paper import paper_files
from pairlab.report.sections import build_sections
from pairlab.wording import Json


@dataclass(frozen=True)
class SavedFigure:
    name: str
    """Lower-case letters, digits and dashes."""
    title: str
    png: Path


@dataclass(frozen=True)
class Report:
    summary: Json
    page: Path
    figures: list[SavedFigure]


def write_report(trials: pd.DataFrame, facts: Facts, folder: Path, *, keep: Path | None = None) -> Report:
    """Replace the report in `folder`. It refuses rather than touch `keep`, or a file that is not its own."""
    trials = complete(trials)
    summary = summarize(trials, facts)
    sections = build_sections(trials, facts, summary)
    images = [image for section in sections for image in section.images]
    formats = {f"figures/{image.name}": image.files for image in images} | {
        f"tables/{table.name}": table_files(table) for section in sections for table in section.tables
    }
    files = {
        f"{stem}.{suffix}": content for stem, each in formats.items() for suffix, content in each.items()
    }
    files["trials.csv"] = spreadsheet(trials)
    if cells := clips_by_cell(trials, facts, names_of(summary)):
        files["clips.html"] = render_clips(facts.title, cells, images).encode()
    files |= paper_files(summary, sections)
    files["index.html"] = render_page(summary, sections, filmed=bool(cells)).encode()
    # Last, so that a folder with a summary holds a whole report.
    files["summary.json"] = json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"
    replace_report(folder, files, keep=keep)
    figures = [SavedFigure(each.name, each.title, folder / f"figures/{each.name}.png") for each in images]
    return Report(summary, folder / "index.html", figures)
