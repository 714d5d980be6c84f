"""An entry's trials by stage, seed, step, sitting, condition and level. These describe, and test nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pairlab.analysis.entries import SPLITS, Entry, by_split
from pairlab.analysis.factors import columns_of
from pairlab.analysis.scores import score_of, scores_of
from pairlab.analysis.trials import ROLES
from pairlab.wording import Json

WEAK_BY = 0.2
"""How far below the entry's own mean a condition or a level must score to be listed as weak."""
MAX_WEAK = 5
MAX_FAILED = 10
MAX_POINTS = 40
"""On a curve over steps or sittings; a longer one is thinned, or pooled."""


def funnel(scored: pd.DataFrame, stages: Sequence[str]) -> Json | None:
    """The share of the trials with a stage that got at least as far as each."""
    staged = scored[scored["stage"].isin(stages)]
    if staged.empty:
        return None
    counts = staged["stage"].value_counts().reindex(stages, fill_value=0)
    reached = counts[::-1].cumsum()[::-1] / len(staged)
    return {"trials": len(staged), "reached": reached.iloc[1:].to_dict()}


def time_to_success(scored: pd.DataFrame) -> Json | None:
    seconds = scored.loc[scored["completed"], "seconds"].dropna()
    if seconds.empty:
        return None
    names = ("shortest", "lower_quartile", "median", "upper_quartile", "longest")
    return {"trials": len(seconds)} | dict(
        zip(names, np.quantile(seconds, np.linspace(0, 1, 5)).tolist(), strict=True)
    )


def by_seed(scored: pd.DataFrame) -> list[Json]:
    """Plain means, for each training seed that is known."""
    return [
        {"seed": int(seed), "trials": len(rows), "overall": float(rows["score"].mean())}
        | {split: None if part.empty else float(part["score"].mean()) for split, part in by_split(rows)}
        for seed, rows in scored[["seed", "score", *SPLITS]].groupby("seed")
    ]


def by_step(history: pd.DataFrame, alpha: float) -> list[Json]:
    scored = history[history["score"].notna()]
    steps = np.unique(scored["step"].dropna())
    shown = steps[np.unique(np.linspace(0, len(steps) - 1, min(len(steps), MAX_POINTS)).round().astype(int))]
    groups = scored[scored["step"].isin(shown)].groupby("step")
    return [{"step": int(step)} | scores_of(rows, alpha) for step, rows in groups]


def by_sitting(scored: pd.DataFrame, alpha: float) -> list[Json]:
    """Where there are very many sittings, neighbours are pooled under the number of the first."""
    scored = scored[scored["sitting"].notna()]
    sittings, index = np.unique(scored["sitting"].to_numpy(int), return_inverse=True)
    pooled = max(-(-len(sittings) // MAX_POINTS), 1)
    groups = scored.groupby(sittings[index // pooled * pooled])
    return [{"sitting": int(sitting)} | (score_of(rows, alpha) or {}) for sitting, rows in groups]


def by_condition(entry: Entry) -> pd.DataFrame:
    """Levels, split, trials and score. The split is "mixed" where only some seeds saw the condition."""
    row = entry.condition_of_trial
    named, count = row >= 0, len(entry.conditions)
    trials = np.bincount(row[named], minlength=count)
    points, *marks = (
        np.bincount(row[named], entry.scored[column].to_numpy()[named], count)
        for column in ("score", *SPLITS)
    )
    seen, *others = (mark > 0 for mark in marks)
    split = np.select([seen & np.any(others, axis=0), seen, *others], ["mixed", *SPLITS.values()], "")
    return entry.conditions.assign(split=split, trials=trials, score=points / trials)


def weak_spots(entry: Entry) -> Json:
    """The levels and conditions that score furthest below the entry's mean, in more than one trial.

    A level that was tested in one condition alone would only repeat that condition, and is left out.
    """
    factors, ceiling = columns_of(entry.matrix), entry.scored["score"].mean() - WEAK_BY
    weak: Json = {"targets": [], "goals": [], "pairs": []}
    if not factors:
        return weak

    def weakest(columns: dict[str, np.ndarray], named: list[str]) -> list[Json]:
        trials, score = columns["trials"], columns["score"]
        whole = np.all([columns[name] != "" for name in named], axis=0)
        low = np.flatnonzero(whole & (score <= ceiling) & (trials > 1))
        worst = low[np.lexsort((-trials[low], score[low]))][:MAX_WEAK]
        return [{name: column.item(index) for name, column in columns.items()} for index in worst]

    conditions = {str(name): column.to_numpy() for name, column in by_condition(entry).items()}
    for column in factors:
        codes, levels = pd.factorize(conditions[column], sort=True)
        trials = np.bincount(codes, conditions["trials"]).astype(int)
        score = np.bincount(codes, conditions["score"] * conditions["trials"]) / trials
        own = np.bincount(codes) > (len(factors) > 1)
        spots = weakest({column: levels[own], "trials": trials[own], "score": score[own]}, [column])
        weak[f"{column}s" if column in ROLES else column] = spots
    return weak | {"pairs": weakest(conditions, factors)}


def always_failed(entry: Entry) -> Json | None:
    """How many of the tested conditions scored 0 in every trial, and the most often tried of those."""
    if not entry.matrix.factors or (tested := by_condition(entry)).empty:
        return None
    failed = tested[tested["score"] == 0].sort_values("trials", ascending=False, kind="stable")
    named = failed.drop(columns="score").head(MAX_FAILED).to_dict("records")
    return {"count": len(failed), "tested": len(tested), "pairs": named}
