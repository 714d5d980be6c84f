"""Sort a table of trials into entries: one for each policy, or each policy and design."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pairlab.analysis.contenders import Contenders
from pairlab.analysis.factors import columns_of, matrix_of
from pairlab.analysis.facts import Facts
from pairlab.analysis.trials import NEW_LEVEL, NOVEL, ROLES, SEEN, complete
from pairlab.analysis.verdicts import Rules, rules_of
from pairlab.design.matrix import Matrix
from pairlab.design.settings import MAX_ENTRIES
from pairlab.errors import UserError
from pairlab.stages import DEFAULT_SCORES
from pairlab.wording import short_names

SPLITS = {"seen": SEEN, "novel": NOVEL, "new_level": NEW_LEVEL}
"""The column that marks each split, which is also its key in a summary."""
KEPT = ("seed", "step", "stage", "void", "sitting", "seconds")


@dataclass(frozen=True)
class Entry:
    """One row of the report's table. Its tables have the columns that `_prepare` gives."""

    name: str
    policy: str
    design: str | None
    history: pd.DataFrame
    """The trials of every checkpoint."""
    matrix: Matrix
    """The factors of all entries' trials."""
    stages: tuple[str, ...]
    """In order; none where that is unknown."""
    rules: Rules

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Of each run's last checkpoint, void and unscored ones too. Of the leading one, to pick the best."""
        if self.rules.picks_best:
            return self.history[self.history["leads"]]
        step = self.history["step"].fillna(-1)
        return self.history[step == step.groupby(self.history["run"]).transform("max")]

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.trials[self.trials["score"].notna()]

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """The levels of each scored condition, by its unit."""
        units, first = np.unique(self.scored["unit"].to_numpy(), return_index=True)
        named = self.scored["labelled"].to_numpy()[first]
        return self.scored[columns_of(self.matrix)].take(first[named]).set_axis(units[named])

    @cached_property
    def condition_of_trial(self) -> np.ndarray:
        """Each scored trial's row in `conditions`, or -1."""
        return self.conditions.index.get_indexer(self.scored["unit"])


def split_into_entries(trials: pd.DataFrame, facts: Facts) -> list[Entry]:
    """In the order of their first trials."""
    trials = complete(trials).reset_index(drop=True)
    matrix, stages = matrix_of(trials, facts.matrix), _stages_of(trials, facts)
    rules = rules_of(facts, trials)
    prepared = _prepare(trials, matrix, stages, rules)
    groups = prepared.groupby(["policy", "design"], sort=False)
    if groups.ngroups > MAX_ENTRIES:
        raise UserError(
            f"The trials name {groups.ngroups} policies, and a report holds at most {MAX_ENTRIES}. "
            "Check which column is read as the policy, or analyse fewer at once."
        )
    names = short_names(prepared["policy"].unique().tolist()) | dict(facts.display_names)
    several_designs = len(set(prepared["design"].unique()) - {""}) > 1
    return [
        Entry(
            names[policy] + (f" ({design})" if several_designs and design not in ("", policy) else ""),
            policy,
            design or None,
            rows.drop(columns=["policy", "design"]),
            matrix,
            stages,
            rules,
        )
        for (policy, design), rows in groups
    ]


def by_split(rows: pd.DataFrame, splits: Iterable[str] = SPLITS) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each split, with its key."""
    return ((split, rows[rows[split].to_numpy()]) for split in splits)


def not_novel_to_all(entries: Sequence[Entry]) -> np.ndarray:
    """The units that some design or seed demonstrated, and those that hold a new level for all of them."""
    entries = [entry for entry in entries if entry.design]

    def units(split: str) -> np.ndarray:
        marked = [entry.history["unit"].to_numpy()[entry.history[split].to_numpy()] for entry in entries]
        return np.unique(np.concatenate([np.empty(0, int), *marked]))

    return np.union1d(units("seen"), np.setdiff1d(units("new_level"), units("novel")))


def _stages_of(trials: pd.DataFrame, facts: Facts) -> tuple[str, ...]:
    """The plan's, or else the default ones, unless the trials were plainly scored by another rubric."""
    if facts.plan or facts.stages:
        return tuple(facts.plan.rubric if facts.plan else facts.stages)
    stages = tuple(DEFAULT_SCORES)
    best = trials.groupby("stage")["score"].max()
    ends_earlier = stages[-1] not in best.index and (best >= 1).any()
    return () if ends_earlier or not best.index.isin(stages).all() else stages


def _prepare(trials: pd.DataFrame, matrix: Matrix, stages: Sequence[str], rules: Rules) -> pd.DataFrame:
    """Add whole-number keys, which the statistics group by far faster than by text.

    `unit` is the condition; without a factor, the placement; and where neither is named, the trial itself.
    `scene` is shared by the trials that may be paired: one round, and one placement or else one condition.
    `run` stands for the training seed.
    """
    factors = columns_of(matrix)
    levels, units = list(dict.fromkeys([*ROLES, *factors])), factors or ["placement"]
    rows = trials.fillna(dict.fromkeys(["design", *levels, *units], ""))
    labelled = np.any([(rows[column] != "").to_numpy(bool) for column in units], axis=0)
    rows["condition"] = _number(rows, units)
    in_order = ["block"] if rules.sequential else []
    staged = rows["stage"].isin(stages).to_numpy(bool)
    return rows[["policy", "design", *levels, *KEPT]].assign(
        score=rows["score"].mask(rows["void"]),
        completed=np.where(staged, rows["stage"].isin(stages[-1:]).to_numpy(bool), rows["score"] >= 1),
        **{key: rows["split"].isin([name]).to_numpy(bool) for key, name in SPLITS.items()},
        labelled=labelled,
        unit=np.where(labelled, rows["condition"], len(rows) + rows.index),
        scene=_number(rows, ["round", *in_order, "placement", "condition"]),
        run=_number(rows, ["seed"]),
        leads=rules.picks_best and Contenders(trials).of_leaders(),
        weight=1.0,
        look=rows["look"].fillna(1).to_numpy(np.int64),
    )


def _number(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """In sorted order, so that the order of the rows changes nothing."""
    return rows.groupby(columns, dropna=False).ngroup().to_numpy(np.int64)
