"""Sort a table of trials into entries: one for each policy, or each policy and design."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.analysis.trials import complete
from pairlab.analysis.verdicts import rules_of
from pairlab.design.settings import MAX_ENTRIES
from pairlab.errors import UserError

SPLITS = ("seen", "novel")
KEPT = ("target", "goal", "seed", "step", "stage", "void", "sitting", "seconds")


@dataclass(frozen=True)
class Entry:
    """One row of the report's table. Its tables have the columns that `_prepare` gives."""

    name: str
    policy: str
    design: str | None
    history: pd.DataFrame
    """The trials of every checkpoint."""

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Of each run's last checkpoint, void and unscored ones too."""
        step = self.history["step"].fillna(-1)
        return self.history[step == step.groupby(self.history["run"]).transform("max")]

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.trials[self.trials["score"].notna()]


def split_into_entries(trials: pd.DataFrame, facts: Facts) -> list[Entry]:
    """In the order of their first trials."""
    prepared = _prepare(trials, facts)
    groups = prepared.groupby(["policy", "design"], sort=False)
    if groups.ngroups > MAX_ENTRIES:
        raise UserError(
            f"The trials name {groups.ngroups} policies, and a report holds at most {MAX_ENTRIES}. "
            "Check which column is read as the policy, or analyse fewer at once."
        )
    several_designs = len(set(prepared["design"].unique()) - {""}) > 1
    return [
        Entry(
            f"{policy} ({design})" if several_designs and design else policy,
            policy,
            design or None,
            rows.drop(columns=["policy", "design"]),
        )
        for (policy, design), rows in groups
    ]


def by_split(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The seen rows and the novel rows, each with its name."""
    return ((split, rows[rows[split].to_numpy()]) for split in SPLITS)


def seen_by_any(entries: Sequence[Entry]) -> np.ndarray:
    """The units that some design or seed demonstrated. The rest are novel to all."""
    seen = [entry.history["unit"].to_numpy()[entry.history["seen"].to_numpy()] for entry in entries]
    return np.unique(np.concatenate([np.empty(0, int), *seen]))


def _prepare(trials: pd.DataFrame, facts: Facts) -> pd.DataFrame:
    """Add whole-number keys, which the statistics group by far faster than by text.

    `unit` is the pair, or the trial itself where no pair is named. `scene` is shared by the trials that may
    be paired: one round, and one placement or else one pair. `run` stands for the training seed.
    """
    rows = complete(trials).reset_index(drop=True)
    rows = rows.fillna({"design": "", "target": "", "goal": ""})
    labelled = ((rows["target"] != "") | (rows["goal"] != "")).to_numpy(bool)
    in_order = ["block"] if rules_of(facts).sequential else []
    return rows[["policy", "design", *KEPT]].assign(
        score=rows["score"].mask(rows["void"]),
        seen=rows["split"].isin(["seen"]).to_numpy(bool),
        novel=rows["split"].isin(["novel"]).to_numpy(bool),
        labelled=labelled,
        unit=np.where(labelled, _number(rows, ["target", "goal"]), len(rows) + rows.index),
        scene=_number(rows, ["round", *in_order, "placement", "target", "goal"]),
        run=_number(rows, ["seed"]),
        weight=1.0,
    )


def _number(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """In sorted order, so that the order of the rows changes nothing."""
    return rows.groupby(columns, dropna=False).ngroup().to_numpy(np.int64)
