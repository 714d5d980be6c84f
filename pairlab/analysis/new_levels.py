"""The tested levels that a policy was never shown, and where they lie among those that it was."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from pairlab.analysis.entries import Entry
from pairlab.analysis.scores import score_of
from pairlab.analysis.trials import column_of
from pairlab.design.matrix import Factor
from pairlab.wording import Json

MAX_OPEN_ANGLE = np.radians(190)
"""Half a turn, and a little for levels in a row whose positions were measured by hand."""
DEMONSTRATED, UNPLACED = "demonstrated", "unplaced"


def standing(level: str, demonstrated: Collection[str], factor: Factor) -> str:
    """DEMONSTRATED; else "between" or "outside" the demonstrated levels, or UNPLACED without positions."""
    if level in demonstrated:
        return DEMONSTRATED
    others = [complex(*factor.positions[one]) for one in demonstrated if one in factor.positions]
    if not others:
        return UNPLACED
    # A point is inside the convex hull of others when they leave no half turn around it open.
    offsets = np.array(others) - complex(*factor.positions[level])
    angles = np.sort(np.angle(offsets))
    widest = np.diff(angles, append=angles[0] + 2 * np.pi).max()
    return "between" if widest <= MAX_OPEN_ANGLE or not offsets.all() else "outside"


def new_levels(entry: Entry, exposed: pd.DataFrame | None, alpha: float) -> list[Json]:
    """Each with the score of the trials that hold it. A trial with two new levels counts for both."""
    if not entry.scored["new_level"].any():
        return []
    rows = _inferred(entry) if exposed is None else exposed[exposed["new_level"]]
    found = []
    for key, factor in entry.matrix.factors.items():
        new = rows[rows[f"standing.{key}"] != DEMONSTRATED]
        order = {level: index for index, level in enumerate(factor.levels)}
        groups = new.groupby([column_of(key), f"standing.{key}"])
        found += [
            {"factor": key, "level": level, "lies": None if lies == UNPLACED else lies}
            | (score_of(part, alpha) or {})
            for (level, lies), part in sorted(groups, key=lambda group: order.get(group[0][0], -1))
        ]
    return found


def _inferred(entry: Entry) -> pd.DataFrame:
    """Without the training set, a level is surely new where the rest of its condition is known not to be."""
    scored = entry.scored
    known, rows = scored[scored["seen"] | scored["novel"]], scored[scored["new_level"]]
    columns = {key: column_of(key) for key in entry.matrix.factors}
    doubtful = {key: ~rows[column].isin(known[column].unique()) for key, column in columns.items()}
    alone = sum(mask.to_numpy(int) for mask in doubtful.values()) == 1
    for key, column in columns.items():
        sure = rows[column].isin(rows.loc[alone & doubtful[key], column].unique())
        rows = rows.assign(**{f"standing.{key}": np.where(sure, UNPLACED, DEMONSTRATED)})
    return rows
