"""Figures of a matrix of two factors: what was demonstrated, and how each pair scored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from typing import Any

import pandas as pd
from matplotlib.patches import Patch

from pairlab.analysis.breakdowns import by_condition
from pairlab.analysis.entries import Entry
from pairlab.analysis.factors import columns_of, conditions_in
from pairlab.analysis.facts import DesignFacts, Facts
from pairlab.analysis.training_sets import distinct_training_sets
from pairlab.analysis.trials import NEW_LEVEL, SEEN
from pairlab.design.matrix import MAX_LEVELS, Condition, Matrix
from pairlab.report.clips import cell_name
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    INK,
    SCORE_COLOURS,
    Cell,
    Chart,
    file_name,
    ink_on,
    score_bar,
)
from pairlab.report.figures.grid import Grid
from pairlab.wording import counted


def matrix_to_draw(entries: Sequence[Entry]) -> Matrix | None:
    """The entries' matrix, where it has two factors and neither has too many levels."""
    shape = entries[0].matrix.shape if entries else ()
    return entries[0].matrix if len(shape) == 2 and max(shape) <= MAX_LEVELS else None


def heat_maps(entries: Sequence[Entry], matrix: Matrix) -> Iterator[Chart]:
    for number, entry in enumerate(entries, 1):
        table = by_condition(entry)
        if len(table := table[(table[columns_of(matrix)] != "").all(axis=1)]):
            trials = counted(table["trials"].sum(), "trial")
            caption = f"The mean score in percent on {counted(len(table), 'pair')}, from {trials} in all."
            name, title = file_name("heat-map", number, entry.name), f"Scores of {entry.name} by pair"
            grid = _heat_map(table, matrix)
            yield Chart(name, title, caption, grid.figure, partial(_cells, entry, grid))


def _cells(entry: Entry, grid: Grid) -> list[Cell]:
    pairs = sorted(_pairs_of(entry.scored, entry.matrix))
    return [
        Cell(cell_name(entry.policy, entry.design, pair), str(pair), box)
        for pair, box in zip(pairs, grid.boxes(pairs), strict=True)
    ]


def _heat_map(table: pd.DataFrame, matrix: Matrix) -> Grid:
    scores = dict(zip(conditions_in(table, matrix), table["score"], strict=True))
    grid = Grid(matrix)
    grid.fill(scores, facecolor=SCORE_COLOURS(list(scores.values())))
    grid.number({pair: (f"{100 * score:.0f}", ink_on(score)) for pair, score in scores.items()})
    key = {}
    for split, label, dashes in ((SEEN, "seen", "solid"), ("mixed", "seen by some seeds", (0, (1, 1)))):
        if marked := list(compress(scores, table["split"] == split)):
            key[label] = grid.outline(marked, dashes)
    if new := list(compress(scores, table["split"] == NEW_LEVEL)):
        key[NEW_LEVEL] = grid.outline(new, (0, (3, 1.5)), INK)
    if len(scores) < len(matrix.pairs):
        key["not tested"] = Patch(facecolor=BLANK)
    score_bar(grid.figure, grid.axes)
    grid.explain(key)
    return grid


def design_matrices(entries: Sequence[Entry], facts: Facts, matrix: Matrix) -> Iterator[Chart]:
    """One for each training set. Without any, the pairs that the trials call seen stand in."""
    tested = {pair for entry in entries for pair in _pairs_of(entry.scored, entry.matrix)}
    designs = distinct_training_sets(facts) if matrix is facts.matrix else {}
    for number, (name, draws) in enumerate(designs.items(), 1):
        yield _design_matrix(file_name("design", number, name), f"Design: {name}", draws, tested, matrix)
    seen = {pair for entry in entries for pair in _pairs_of(entry.scored[entry.scored["seen"]], matrix)}
    if seen and not designs:
        title = "The pairs that were tested"
        grid = Grid(matrix)
        grid.fill(seen, facecolor=COLOURS[4])
        grid.explain({"seen": Patch(facecolor=COLOURS[4]), "tested": grid.dot(tested)})
        yield Chart(
            "design",
            title,
            "The design is not known: pairs that were not tested may be seen ones too.",
            grid.figure,
        )


def _design_matrix(
    name: str, title: str, draws: Sequence[DesignFacts], tested: set[Condition], matrix: Matrix
) -> Chart:
    grid = Grid(matrix)
    drawn = set(matrix.pairs)  # a checkpoint that was trained elsewhere may know other levels too
    shown = [{pair: n for pair, n in draw.demonstrations.items() if n and pair in drawn} for draw in draws]
    if len(draws) == 1:
        counts = shown[0]
        total = counted(sum(counts.values()), "demonstration")
        caption = f"{total} on {len(counts):,} of {counted(len(matrix.pairs), 'pair')}."
    else:
        counts = Counter(pair for draw in shown for pair in draw)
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


def _pairs_of(rows: pd.DataFrame, matrix: Matrix) -> set[Condition]:
    return set(filter(all, conditions_in(rows.drop_duplicates("unit"), matrix)))
