"""What the report holds, in order. A table, figure or section without data is left out."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import pandas as pd

from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.design.matrix import Matrix
from pairlab.report import details, level_tables, rater_tables, tables
from pairlab.report.figures import curves, levels, matrices, rows
from pairlab.report.figures.canvas import WIDTH, Cell, Chart, house_style, render
from pairlab.report.figures.table_top import table_top
from pairlab.report.opening import decision_tables
from pairlab.report.tables import Table
from pairlab.wording import Json


class RenderedChart(NamedTuple):
    name: str
    title: str
    caption: str
    files: dict[str, bytes]
    """By suffix."""
    cells: list[Cell]
    wide: bool


class Section(NamedTuple):
    heading: str
    tables: list[Table]
    images: list[RenderedChart]


def build_sections(trials: pd.DataFrame, facts: Facts, summary: Json) -> list[Section]:
    entries = split_into_entries(trials, facts)
    matrix = matrices.matrix_to_draw(entries)
    grids = (
        chain(matrices.heat_maps(entries, matrix), matrices.design_matrices(entries, facts, matrix))
        if matrix
        else []
    )
    factors = entries[0].matrix if entries else Matrix()
    paired_by = [name for name in ("placement", "round") if trials[name].nunique() > 1]
    with house_style():
        sections = [
            _section("Which checkpoint to use", decision_tables(summary)),
            _section(
                "Results",
                [tables.results(summary), tables.voids_as_zero(summary), *level_tables.new_levels(summary)],
                rows.seen_against_novel(summary),
                rows.gaps(summary),
            ),
            _section(
                "Comparisons", [tables.comparisons(summary, paired_by)], curves.demonstrations(summary, facts)
            ),
            _section("Other causes", [details.exposure(summary)]),
            _section(
                "Pair by pair" if len(factors.factors) == 2 else "Level by level",
                list(level_tables.by_level(summary)),
                grids,
                levels.by_level(summary, factors),
                table_top(entries, facts),
                linked=bool(facts.clips),
            ),
            _section(
                "Levels together",
                [*level_tables.by_unseen_pairs(summary), *level_tables.by_factor_pair(summary)],
                levels.by_factor_pair(summary, factors),
                curves.unseen_pairs(summary),
            ),
            _section(
                "Where trials fail",
                [details.weak_spots(summary)],
                curves.funnel(summary),
                curves.geometry(summary),
            ),
            _section("Time", [details.ticks(trials, summary)], rows.times(summary), curves.drift(summary)),
            _section(
                "Training",
                [details.seeds(summary), details.checkpoints(facts, summary)],
                rows.seeds(summary),
                curves.steps(summary),
                curves.losses(summary, facts),
            ),
            _section("Raters", rater_tables.tables(summary)),
            _section("Notes and tags", [details.tags(trials, summary), details.notes(trials, summary)]),
            _section("Changes to the plan", [details.amendments(summary)]),
        ]
    return [section for section in sections if section.tables or section.images]


def _section(heading: str, held: list[Table], *charts: Iterable[Chart], linked: bool = False) -> Section:
    """Each figure is rendered as soon as it is drawn, so that only one is in memory."""
    images = [
        RenderedChart(
            chart.name,
            chart.title,
            chart.caption,
            render(chart.figure, chart.title),
            chart.cells() if linked else [],
            chart.figure.get_figwidth() > WIDTH,
        )
        for chart in chain(*charts)
    ]
    return Section(heading, [table.without_paths() for table in held if table.rows], images)
