"""The trials behind each cell of a heat map, with their videos."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.design.matrix import Condition
from pairlab.naming import digest

Cells = dict[str, list[dict[Hashable, Any]]]


def cell_name(policy: str, design: str | None, pair: Condition) -> str:
    return f"cell-{digest(policy, design, pair)}"


def clips_by_cell(trials: pd.DataFrame, facts: Facts) -> Cells:
    with_video = [trial for trial, cameras in facts.clips.items() if cameras]
    filmed, cells = trials[trials["trial"].isin(with_video)], Cells()
    for trial in filmed.astype(object).where(filmed.notna(), None).to_dict("records"):
        name = cell_name(trial["policy"], trial["design"], Condition(trial["target"], trial["goal"]))
        cells.setdefault(name, []).append(trial | {"clips": facts.clips[trial["trial"]]})
    return cells
