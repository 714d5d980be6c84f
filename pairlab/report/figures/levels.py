"""Figures of scores by level, for studies that no single heat map can show."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pairlab.design.matrix import Matrix
from pairlab.report.figures.canvas import (
    BLANK,
    COLOURS,
    DOUBLE_WIDTH,
    LETTER,
    SCORE_COLOURS,
    SMALLEST_TEXT,
    TEXT,
    WIDTH,
    Chart,
    canvas,
    file_name,
    ink_on,
    legend_below,
    look,
    score_axis,
    score_bar,
    shortened,
)
from pairlab.report.figures.rows import intervals, labelled_rows
from pairlab.wording import Json, level

MAX_MARKS = 120
"""Levels times policies, in a factor's figure. Its table has any number."""
MAX_NARROW_CELLS = 18
"""Across a figure of the usual width. With more it is twice as wide."""
MAX_CELLS_ACROSS = 70
"""Past that, a level's name has no room."""


def by_level(summary: Json, matrix: Matrix) -> Iterator[Chart]:
    """One for each factor."""
    for number, (key, factor) in enumerate(matrix.factors.items() if len(matrix.factors) != 2 else (), 1):
        scores = {
            index: {one["level"]: one for one in policy["by_factor"][key]}
            for index, policy in enumerate(summary["policies"])
            if policy["by_factor"].get(key)
        }
        levels = [name for name in factor.levels if any(name in own for own in scores.values())]
        if not 0 < len(levels) * len(scores) <= MAX_MARKS:
            continue
        title = f"Score by {factor.name}"
        figure, axes = labelled_rows(levels, "task score", max(0.26, 0.05 + 0.08 * len(scores)))
        offsets = 0.75 * (np.arange(len(scores)) - (len(scores) - 1) / 2) / len(scores)
        handles = [
            intervals(axes, [own.get(name) for name in levels], "score", offset, look(index))
            for (index, own), offset in zip(scores.items(), offsets, strict=True)
        ]
        score_axis(axes.xaxis)
        legend_below(figure, handles, [summary["policies"][index]["name"] for index in scores])
        caption = f"Mean scores with their {level(summary['alpha'])} intervals."
        yield Chart(file_name("by-level", number, factor.name), title, caption, figure)


def by_factor_pair(summary: Json, matrix: Matrix) -> Iterator[Chart]:
    """One for each policy: a triangle of small heat maps, one for each pair of factors."""
    for number, policy in enumerate(summary["policies"], 1):
        cells = [(*pair["factors"], cell) for pair in policy["by_factor_pair"] for cell in pair["cells"]]
        if not cells:
            continue
        keys = list(policy["by_factor"])
        across, down = _Side(matrix, keys[:-1]), _Side(matrix, keys[1:])
        scores = np.full((down.size, across.size), np.nan)
        blocks = np.full_like(scores, np.nan)
        for pair in policy["by_factor_pair"]:
            blocks[down.block(pair["factors"][1]), across.block(pair["factors"][0])] = 0
        at = np.array([(across.at[a, one["levels"][0]], down.at[b, one["levels"][1]]) for a, b, one in cells])
        scores[at[:, 1], at[:, 0]] = [cell["score"] for _, _, cell in cells]

        inches = WIDTH if across.size <= MAX_NARROW_CELLS else DOUBLE_WIDTH
        width = (inches - 0.6 - down.margin(0.12)) / across.size
        height = min(max(width, 0.09), 0.22, 6 / down.size)
        figure, axes = canvas(height * down.size + 0.2 + across.margin(width), inches)
        axes.pcolormesh(
            *_edges(blocks), blocks, cmap=SCORE_COLOURS.with_extremes(under=BLANK), vmin=1, vmax=2
        )
        axes.pcolormesh(*_edges(scores), scores, cmap=SCORE_COLOURS, vmin=0, vmax=1)
        axes.set(xlim=(-0.5, across.size - 0.5), ylim=(down.size - 0.5, -0.5))
        across.label(axes, "x", width)
        down.label(axes, "y", height)
        numbered = width > 0.14 and height > 0.11
        for x, y in at if numbered else ():
            ink, text = ink_on(scores[y, x]), f"{100 * scores[y, x]:.0f}"
            axes.text(
                x, y, text, color=ink, size=SMALLEST_TEXT, ha="center", va="center_baseline", in_layout=False
            )
        key: dict[str, Artist] = {}
        if len(apart := at[[cell["demonstrated"] is False for _, _, cell in cells]]):
            dot: dict[str, Any] = {"color": COLOURS[5], "markeredgecolor": "white", "markeredgewidth": 0.4}
            axes.plot(*(apart + 0.34 * numbered).T, "o", markersize=min(3, 20 * min(width, height)), **dot)
            key["never demonstrated together"] = Line2D([], [], linestyle="", marker="o", **dot)
        if len(cells) < np.isfinite(blocks).sum():
            key["not tested"] = Patch(facecolor=BLANK)
        score_bar(figure, axes)
        if key:
            legend_below(figure, list(key.values()), list(key))
        caption = "Each cell is the mean score, in percent, of the trials that hold both its levels."
        title = f"Scores of {policy['name']} by pair of factors"
        yield Chart(file_name("by-factor-pair", number, policy["name"]), title, caption, figure)


def _edges(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(cells.shape[1] + 1) - 0.5, np.arange(cells.shape[0] + 1) - 0.5


class _Side:
    """The levels of several factors along one axis, with an empty cell between factors."""

    def __init__(self, matrix: Matrix, keys: Sequence[str]) -> None:
        self._factors = {key: matrix.factors[key] for key in keys}
        *starts, end = accumulate((len(one.levels) + 1 for one in self._factors.values()), initial=0)
        self._starts, self.size = dict(zip(keys, starts, strict=True)), end - 1
        self.at: Mapping[tuple[str, str], int] = {
            (key, name): self._starts[key] + index
            for key, factor in self._factors.items()
            for index, name in enumerate(factor.levels)
        }
        self._labels = {
            at: shortened(name, 11) for (_, name), at in self.at.items() if self.size <= MAX_CELLS_ACROSS
        }

    def block(self, key: str) -> slice:
        return slice(self._starts[key], self._starts[key] + len(self._factors[key].levels))

    def margin(self, cell: float) -> float:
        """Inches, for the levels' and the factors' names."""
        return 0.2 + LETTER * _text_size(cell) / TEXT * max(map(len, self._labels.values()), default=0)

    def label(self, axes: Axes, name: str, cell: float) -> None:
        """Levels by the cells, and each factor's name beyond them. `cell` is in inches."""
        axis = getattr(axes, f"{name}axis")
        axis.set_ticks(list(self._labels), list(self._labels.values()), size=_text_size(cell))
        axis.set_tick_params(length=0, pad=2, labelrotation=90 if name == "x" else 0)
        names = {
            self._starts[key] + (len(one.levels) - 1) / 2: shortened(
                one.name, max(3, int((len(one.levels) + 1) * cell / (0.9 * LETTER)))
            )
            for key, one in self._factors.items()
        }
        axis.remove_overlapping_locs = False
        axis.set_ticks(list(names), list(names.values()), minor=True)
        pad, turn = 72 * (self.margin(cell) - 0.15), 90 if name == "y" else 0
        axis.set_tick_params(which="minor", length=0, pad=pad, labelsize=7, labelrotation=turn)
        for text in axis.get_minorticklabels() if turn else ():
            text.set_verticalalignment("center")
        axes.spines[:].set_visible(False)


def _text_size(cell: float) -> float:
    return float(np.clip(66 * cell, SMALLEST_TEXT, 6.5))
