"""Figures of the matrix: what was demonstrated, and how each pair scored."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, groupby
from typing import Any

import pandas as pd
from matplotlib.patches import Patch

from pairlab.analysis.breakdowns import by_pair
from pairlab.analysis.entries import Entry
from pairlab.analysis.facts import DesignFacts, Facts
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.report.clips import cell_name
from pairlab.report.figures.canvas import BLANK, COLOURS, INK, SCORE_COLOURS, Cell, Chart, ink_on, score_bar
from pairlab.report.figures.grid import Grid
from pairlab.wording import counted

MAX_LEVELS = 100
"""Of a factor that is still drawn."""


def matrix_to_draw(entries: Sequence[Entry], facts: Facts) -> Matrix | None:
    """The study's matrix where it holds every tested level, or else the tested levels in natural order."""
    tested = [
        {level for entry in entries for level in entry.scored[role].unique()} - {""}
        for role in ("target", "goal")
    ]
    matrix = facts.matrix
    if not (matrix and tested[0] <= set(matrix.targets.levels) and tested[1] <= set(matrix.goals.levels)):
        matrix = Matrix(Factor("target", _in_order(tested[0])), Factor("goal", _in_order(tested[1])))
    sizes = len(matrix.targets.levels), len(matrix.goals.levels)
    return matrix if min(sizes) > 0 and max(sizes) <= MAX_LEVELS else None


def heat_maps(entries: Sequence[Entry], matrix: Matrix) -> Iterator[Chart]:
    for number, entry in enumerate(entries, 1):
        if len(table := by_pair(entry.scored)):
            trials = counted(table["trials"].sum(), "trial")
            caption = f"The mean score on each of {counted(len(table), 'pair')}, from {trials} in all."
            name, title = _file_name("heat-map", number, entry.name), f"Scores of {entry.name} by pair"
            grid = _heat_map(entry.name, table, matrix)
            yield Chart(name, title, caption, grid.figure, partial(_cells, entry, grid))


def _cells(entry: Entry, grid: Grid) -> list[Cell]:
    pairs = sorted(_pairs_of(entry.scored))
    return [
        Cell(cell_name(entry.policy, entry.design, pair), str(pair), box)
        for pair, box in zip(pairs, grid.boxes(pairs), strict=True)
    ]


def _heat_map(title: str, table: pd.DataFrame, matrix: Matrix) -> Grid:
    scores = {Condition(row.target, row.goal): row.score for row in table.itertuples()}
    grid = Grid(title, matrix)
    grid.fill(scores, facecolor=SCORE_COLOURS(list(scores.values())))
    grid.number({pair: (f"{100 * score:.0f}", ink_on(score)) for pair, score in scores.items()})
    key = {}
    for split, label, dashes in (("seen", "seen", "solid"), ("mixed", "seen by some seeds", (0, (1, 1)))):
        if marked := list(compress(scores, table["split"] == split)):
            key[label] = grid.outline(marked, dashes)
    if len(scores) < len(matrix.pairs):
        key["not tested"] = Patch(facecolor=BLANK)
    score_bar(grid.figure, grid.axes)
    grid.explain(key)
    return grid


def design_matrices(entries: Sequence[Entry], facts: Facts, matrix: Matrix) -> Iterator[Chart]:
    """One for each design. Without any, the pairs that the trials call seen stand in."""
    tested = {pair for entry in entries for pair in _pairs_of(entry.scored)}
    designs = sorted(facts.designs, key=lambda design: design.name) if matrix is facts.matrix else []
    for number, (name, draws) in enumerate(groupby(designs, lambda design: design.name), 1):
        yield _design_matrix(_file_name("design", number, name), list(draws), tested, matrix)
    seen = {pair for entry in entries for pair in _pairs_of(entry.scored[entry.scored["seen"]])}
    if seen and not designs:
        title = "The pairs that were tested"
        grid = Grid(title, matrix)
        grid.fill(seen, facecolor=COLOURS[4])
        grid.explain({"seen": Patch(facecolor=COLOURS[4]), "tested": grid.dot(tested)})
        yield Chart(
            "design",
            title,
            "The design is not known: pairs that were not tested may be seen ones too.",
            grid.figure,
        )


def _design_matrix(name: str, draws: Sequence[DesignFacts], tested: set[Condition], matrix: Matrix) -> Chart:
    title = f"Design: {draws[0].name}"
    grid = Grid(title, matrix)
    if len(draws) == 1:
        counts = {pair: count for pair, count in draws[0].demonstrations.items() if count}
        caption = (
            f"{sum(counts.values()):,} demonstrations on {len(counts):,} of {len(matrix.pairs):,} pairs."
        )
    else:
        counts = Counter(pair for draw in draws for pair, count in draw.demonstrations.items() if count)
        caption = (
            f"Drawn anew for each of {len(draws)} seeds. Shades and numbers count the seeds that saw a pair."
        )
    most = max(counts.values(), default=1)
    grid.fill(counts, facecolor=[(COLOURS[4], 0.3 + 0.7 * count / most) for count in counts.values()])
    grid.number({pair: (str(count), INK) for pair, count in counts.items()})
    key: dict[str, Any] = {"demonstrated": Patch(facecolor=COLOURS[4])}
    for label, pairs, colour in (
        ("reserved", matrix.reserved, "#f6d9a0"),
        ("forbidden", matrix.forbidden, "#555b66"),
    ):
        if pairs:
            grid.fill(pairs, facecolor=colour)
            key[label] = Patch(facecolor=colour)
    if len(tested) == len(matrix.pairs):
        caption += " Every pair was tested."
    elif tested:
        key["tested"] = grid.dot(tested)
    grid.explain(key)
    return Chart(name, title, caption, grid.figure)


def _pairs_of(rows: pd.DataFrame) -> set[Condition]:
    named = rows.drop_duplicates("unit")
    return {Condition(*pair) for pair in zip(named["target"], named["goal"], strict=True) if all(pair)}


def _in_order(levels: Iterable[str]) -> tuple[str, ...]:
    """T2 before T10."""
    return tuple(
        sorted(levels, key=lambda level: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), level), level))
    )


def _file_name(kind: str, number: int, name: str) -> str:
    """The number keeps apart names that differ only in what a file's name cannot hold."""
    return "-".join([kind, str(number), *re.findall(r"[a-z0-9]+", name.lower()[:40])])
