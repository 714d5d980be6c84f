"""The trials of each policy on each condition, with their videos."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from pairlab.analysis.factors import columns_of, matrix_of
from pairlab.analysis.facts import Facts
from pairlab.design.matrix import Condition
from pairlab.naming import digest

Cells = dict[str, list[dict[Hashable, Any]]]


def cell_name(policy: str, design: str | None, condition: Condition) -> str:
    return f"cell-{digest(policy, design, condition)}"


def clips_by_cell(trials: pd.DataFrame, facts: Facts, names: Mapping[tuple[str, str | None], str]) -> Cells:
    """`names` has each entry's, by its policy and design."""
    if not (with_video := [trial for trial, cameras in facts.clips.items() if cameras]):
        return {}
    filmed, cells = trials[trials["trial"].isin(with_video)], Cells()
    columns = columns_of(matrix_of(trials, facts.matrix))
    for trial in filmed.astype(object).where(filmed.notna(), None).to_dict("records"):
        condition = Condition(*(trial[column] or "" for column in columns))
        name = cell_name(trial["policy"], trial["design"], condition)
        cells.setdefault(name, []).append(
            trial
            | {
                "name": names[trial["policy"], trial["design"] or None],
                "condition": condition,
                "clips": facts.clips[trial["trial"]],
            }
        )
    return cells
