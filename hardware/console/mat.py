"""A mat at true scale, cut into sheets that fit both A4 and Letter paper."""

from math import ceil

import numpy as np

from hardware.console.calibration import calibration_marks, placed_levels
from hardware.console.serving import render
from pairlab.design.matrix import Matrix, Position
from pairlab.errors import UserError

SHEET = np.array([250, 175])
"""Millimetres, across and down."""
MARGIN = 40


def render_mat(matrix: Matrix) -> str:
    if not placed_levels(matrix):
        raise UserError("A mat needs levels with `positions` in study.toml.")
    levels = [(level, *_on_paper(position)) for level, position in placed_levels(matrix)]
    marks = [_on_paper(mark) for mark in calibration_marks(matrix)]
    corner = np.minimum(np.min(marks, axis=0) - MARGIN, -10)
    columns, rows = map(ceil, (np.maximum(np.max(marks, axis=0) + MARGIN, 10) - corner) / SHEET)
    sheets = [
        (row + 1, column + 1, *(corner + SHEET * (column, row)))
        for row in range(rows)
        for column in range(columns)
    ]
    return render("mat.html", levels=levels, marks=marks, sheets=sheets, size=SHEET, live=True)


def _on_paper(position: Position) -> tuple[float, float]:
    """Millimetres right and down from the arm's base, which faces up the page."""
    return round(-1000 * position[1], 2), round(-1000 * position[0], 2)
