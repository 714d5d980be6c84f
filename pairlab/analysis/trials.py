"""The table of trials that the ledger and sheets both give, and that the analysis reads."""

import pandas as pd

ROLES = ("target", "goal")
FACTOR_PREFIX = "factor."
"""Each factor without a role has a column of text, `factor.NAME`, besides those below."""
RATING_PREFIX = "rating."
"""Each further rater has a column of scores, `rating.NAME`, which is NaN where they gave none."""
SEEN, NOVEL, NEW_LEVEL = "seen", "novel", "new level"
FIXED, SEQUENTIAL, BEST = "fixed", "sequential", "best"

COLUMNS: dict[str, str] = {
    "policy": "string",  # the only column, with `score`, that must be filled
    "design": "string",
    "seed": "Int64",  # of the training run
    "step": "Int64",  # of the checkpoint
    "target": "string",
    "goal": "string",
    "split": "string",  # SEEN, NOVEL or NEW_LEVEL, for the trial's checkpoint; empty where unknown
    "score": "float64",  # 0 to 1; NaN where the trial is void or not scored yet
    "stage": "string",  # a key of `PlanFacts.rubric`; without a plan, one of the default stages
    "void": "bool",
    "placement": "string",  # equal for trials that began from the same scene
    "block": "Int64",  # the placement's position in the plan, from 0
    "round": "Int64",  # policies are paired only within one
    "sitting": "Int64",
    "seconds": "float64",  # from the start of the motion to success, or to the trial's end
    "target_dx": "float64",  # shifts, in metres
    "target_dy": "float64",
    "goal_dx": "float64",
    "goal_dy": "float64",
    "note": "string",  # the operator's; for a void trial, the reason
    "tags": "string",  # the operator's, with commas between
    "clamped_ticks": "Int64",  # at which a guard changed the action
    "late_ticks": "Int64",  # that missed their time by over 5 ms
    "stalled_ticks": "Int64",  # at which the policy had no action ready
    "scorer": "string",
    "scored_in": "string",  # console, prefect, review, simulator or rig
    "scored_at": "string",  # ISO 8601
    "checkpoint": "string",
    "trial": "string",
    "look": "Int64",  # the first look at the results that showed it, from 1; empty counts as 1
    "plan_kind": "string",  # FIXED, SEQUENTIAL or BEST; empty counts as FIXED
}


def column_of(key: str) -> str:
    """The column of the factor that has this key in `Matrix.factors`."""
    return key if key in ROLES else FACTOR_PREFIX + key


def complete(trials: pd.DataFrame) -> pd.DataFrame:
    """`trials` with the columns and types above, empty where it lacks them, and its factors and ratings."""
    others = [name for name in trials if str(name).startswith(FACTOR_PREFIX)]
    ratings = [name for name in trials if str(name).startswith(RATING_PREFIX)]
    names, after_goal = [*COLUMNS, *ratings], list(COLUMNS).index("goal") + 1
    names[after_goal:after_goal] = others
    types = (
        COLUMNS | dict.fromkeys(others, "string") | dict.fromkeys(ratings, "float64") | {"void": "boolean"}
    )
    return trials.reindex(columns=names).astype(types).fillna({"void": False}).astype({"void": "bool"})
