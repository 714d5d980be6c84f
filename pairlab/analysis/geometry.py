"""Scores against where things stand: transport distance and direction, and the nearest demonstration."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pairlab.analysis.exposure import places
from pairlab.analysis.scores import score_of
from pairlab.analysis.trials import ROLES
from pairlab.design.matrix import Matrix, Position
from pairlab.wording import Json

BANDS = 4


def by_transport(scored: pd.DataFrame, matrix: Matrix | None, alpha: float) -> Json:
    """Distance in metres; direction in degrees, from straight away from the arm towards its left."""
    if matrix is None or not matrix.has_positions:
        return {"by_distance": [], "by_direction": []}
    at = places(scored, matrix, ROLES)
    carry = (at[:, 2] - at[:, 0]) + 1j * (at[:, 3] - at[:, 1])
    # Angles are measured from the usual carry, so that no band is cut in two at 180 degrees.
    start, end = (_centre(matrix.factors[role].positions.values()) for role in ROLES)
    usual = end - start or 1
    direction = np.degrees(np.angle(carry / usual) + np.angle(usual))
    return {
        "by_distance": _bands(scored, np.abs(carry), alpha),
        "by_direction": _bands(scored, direction, alpha),
    }


def by_nearest(exposed: pd.DataFrame | None, alpha: float) -> list[Json]:
    """Against the distance in metres to the nearest demonstrated condition: seen ones first, at zero."""
    if exposed is None:
        return []
    parts = exposed[exposed["seen"]], exposed[exposed["novel"] | exposed["new_level"]]
    return [band for rows in parts for band in _bands(rows, rows["nearest"].to_numpy(), alpha)]


def _centre(positions: Iterable[Position]) -> complex:
    return complex(*np.mean(list(positions), axis=0))


def _bands(rows: pd.DataFrame, values: np.ndarray, alpha: float) -> list[Json]:
    """Up to four, with about as many trials each. Equal values share a band."""
    known = np.isfinite(values)
    rows, values = rows[known], values[known].round(4)
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / max(len(values), 1)
    band = (middles * BANDS).astype(int)[index]
    return [
        {
            "at": float(values[inside].mean()),
            "from": float(values[inside].min()),
            "to": float(values[inside].max()),
        }
        | (score_of(rows[inside], alpha) or {})
        for inside in (band == number for number in np.unique(band))
    ]
