"""The table of trials that the ledger and sheets both give, and that the analysis reads."""

import pandas as pd

COLUMNS: dict[str, str] = {
    "policy": "string",  # the only column, with `score`, that must be filled
    "design": "string",
    "seed": "Int64",  # of the training run
    "step": "Int64",  # of the checkpoint
    "target": "string",
    "goal": "string",
    "split": "string",  # "seen" or "novel", for this policy, design and seed
    "score": "float64",  # 0 to 1; NaN where the trial is void or not scored yet
    "stage": "string",  # one of pairlab.stages.STAGES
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
}


def complete(trials: pd.DataFrame) -> pd.DataFrame:
    """`trials` with exactly the columns and types above, those that it lacks left empty."""
    typed = trials.reindex(columns=list(COLUMNS)).astype(COLUMNS | {"void": "boolean"})
    return typed.fillna({"void": False}).astype({"void": "bool"})
