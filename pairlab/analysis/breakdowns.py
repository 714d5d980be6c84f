"""An entry's trials cut by stage, seed, step, sitting, pair and level. These describe; they test nothing."""

import numpy as np
import pandas as pd

from pairlab.analysis.entries import by_split
from pairlab.analysis.scores import completed, score_of, scores_of
from pairlab.stages import STAGES
from pairlab.wording import Json

WEAK_BY = 0.2
"""How far below the entry's own mean a pair or a level must score to be listed as weak."""
MAX_WEAK = 5
MAX_POINTS = 40
"""On a curve over steps or sittings; a longer one is thinned, or pooled."""


def funnel(scored: pd.DataFrame) -> Json | None:
    """The share of the trials with a stage that got at least as far as each."""
    staged = scored[scored["stage"].isin(STAGES)]
    if staged.empty:
        return None
    counts = staged["stage"].value_counts().reindex(STAGES, fill_value=0)
    reached = counts[::-1].cumsum()[::-1] / len(staged)
    return {"trials": len(staged), "reached": reached.drop("none").to_dict()}


def time_to_success(scored: pd.DataFrame) -> Json | None:
    seconds = scored.loc[completed(scored), "seconds"].dropna()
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
        for seed, rows in scored[["seed", "score", "seen", "novel"]].groupby("seed")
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


def by_pair(scored: pd.DataFrame) -> pd.DataFrame:
    """Target, goal, split, trials and score. The split is "mixed" where only some seeds saw the pair."""
    named = scored[(scored["target"] != "") & (scored["goal"] != "")]
    groups = named.groupby(["target", "goal"])
    pairs = groups[["score", "seen", "novel"]].mean().assign(trials=groups.size())
    seen, novel = pairs["seen"] > 0, pairs["novel"] > 0
    split = np.select([seen & novel, seen, novel], ["mixed", "seen", "novel"], "")
    return pairs.assign(split=split).reset_index()[["target", "goal", "split", "trials", "score"]]


def weak_spots(scored: pd.DataFrame) -> Json:
    """The targets, goals and pairs that score furthest below the entry's mean, in more than one trial."""
    tables = {
        f"{role}s": scored[scored[role] != ""]
        .groupby(role)["score"]
        .agg(trials="size", score="mean")
        .reset_index()
        for role in ("target", "goal")
    } | {"pairs": by_pair(scored)}
    ceiling = scored["score"].mean() - WEAK_BY
    return {
        name: table[(table["score"] <= ceiling) & (table["trials"] > 1)]
        .sort_values(["score", "trials"], ascending=[True, False])
        .head(MAX_WEAK)
        .to_dict("records")
        for name, table in tables.items()
    }
