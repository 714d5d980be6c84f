"""An empty matrix to draw on: the first of two factors down, and the second across."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    INK,
    LETTER,
    SMALLEST_TEXT,
    TEXT,
    canvas,
    legend_below,
    shortened,
)

MAX_LABELS = 30
CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class Grid:
    def __init__(self, matrix: Matrix) -> None:
        first, second = matrix.factors.values()
        self._rows = {level: row for row, level in enumerate(first.levels)}
        self._columns = {level: column for column, level in enumerate(second.levels)}
        rows, columns = len(self._rows), len(self._columns)
        (down, down_labels), (across, across_labels) = _ticks(first), _ticks(second)
        width = (2.55 - LETTER * max(map(len, down_labels))) / columns
        height = np.clip(width, min(0.11, 3 / rows), min(0.8, 3.2 / rows))
        self.cell = float(min(width, height))
        """The shorter side, in inches."""
        self._numbered = width > 0.165 and height > 0.105
        longest = LETTER * max(map(len, across_labels))
        upright = longest > 0.9 * width * columns / len(across)
        self.figure, self.axes = canvas(height * rows + 0.32 + (longest if upright else 0.12))
        size = float(
            np.clip(62 * min(width * columns / len(across), height * rows / len(down)), SMALLEST_TEXT, TEXT)
        )
        self.axes.set_yticks(down, down_labels, size=size)
        self.axes.set_xticks(across, across_labels, size=size, rotation=90 if upright else 0)
        self.axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
        self.axes.set(xlabel=shortened(second.name, 30), ylabel=shortened(first.name, 14))
        self.axes.tick_params(length=0)
        self.axes.spines[:].set_visible(False)
        self.fill(matrix.pairs, facecolor=BLANK)

    def fill(
        self, pairs: Iterable[Condition], inset: float = 0.03, linewidth: float = 0, **style: Any
    ) -> None:
        """Draw a square on each pair, `inset` from the cell's edge as a share of its side."""
        squares = PolyCollection(
            list(self._centres(pairs)[:, None] + (0.5 - inset) * CORNERS), linewidth=linewidth, **style
        )
        self.axes.add_collection(squares, autolim=False)

    def outline(self, pairs: Sequence[Condition], dashes: Any, colour: str = COLOURS[5]) -> Patch:
        """Ring each pair, on white so that it shows on any colour. Returns the ring for a legend."""
        width = min(1.2, 8 * self.cell)
        self.fill(pairs, 0.05, facecolor="none", edgecolor="white", linewidth=1.7 * width)
        ring = {"facecolor": "none", "edgecolor": colour, "linestyle": dashes}
        self.fill(pairs, 0.05, linewidth=width, **ring)
        return Patch(linewidth=1.2, **ring)

    def number(self, texts: Mapping[Condition, tuple[str, str]]) -> None:
        """Write each text in its colour, if the cells have room."""
        if self._numbered:
            for (x, y), (text, colour) in zip(self._centres(texts), texts.values(), strict=True):
                size = float(np.clip(2.7 + 13 * self.cell, SMALLEST_TEXT, TEXT))
                self.axes.text(
                    x, y, text, color=colour, size=size, ha="center", va="center_baseline", in_layout=False
                )

    def dot(self, pairs: Iterable[Condition]) -> Line2D:
        """Mark each pair, clear of its number. Returns the mark for a legend."""
        centres = self._centres(sorted(pairs)) + (0.28 if self._numbered else 0)
        self.axes.plot(*centres.T, "o", color=INK, markersize=min(2.5, 24 * self.cell), markeredgewidth=0)
        return Line2D([], [], linestyle="", marker="o", color=INK, markersize=3)

    def explain(self, key: Mapping[str, Artist]) -> None:
        if key:
            legend_below(self.figure, list(key.values()), list(key))

    def boxes(self, pairs: Iterable[Condition]) -> np.ndarray:
        """Each cell's left, top, width and height, as shares of the figure as it is now laid out."""
        to_figure = (self.axes.transData + self.figure.transFigure.inverted()).transform
        centres = self._centres(pairs)
        first, last = to_figure(centres - 0.5), to_figure(centres + 0.5)
        return np.column_stack([first[:, 0], 1 - first[:, 1], abs(last - first)])

    def _centres(self, pairs: Iterable[Condition]) -> np.ndarray:
        return np.array([(self._columns[across], self._rows[down]) for down, across in pairs]).reshape(-1, 2)


def _ticks(factor: Factor) -> tuple[range, list[str]]:
    shown = range(0, len(factor.levels), -(-len(factor.levels) // MAX_LABELS))
    return shown, [shortened(factor.levels[index], 14) for index in shown]
