"""Whether a new checkpoint has shown itself better than the best so far."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pairlab.analysis.promotion import strongest_candidate
from pairlab.analysis.trials import column_of
from pairlab.design.placement import PLACEMENT
from pairlab.evaluation.best import (
    candidates,
    evidence_of,
    folder_of,
    incumbent_of,
    record_best,
    unjudged_candidates,
)
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.plans import plan_facts
from pairlab.evaluation.queue import due_trials
from pairlab.naming import digest
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint
from pairlab.wording import Json

_FIGURES = ("estimate", "low", "high", "p_adjusted", "least_p", "differing", "alpha", "family")


def judge_candidates(study: Study) -> None:
    """Decide on each policy's new checkpoints once the plan has ended, and again after a rescore."""
    unjudged = unjudged_candidates(study)
    planned_trials = plan_trials(study) if unjudged else []
    has_ended = bool(unjudged) and not due_trials(study, planned_trials)
    for policy, new in candidates(study).items():
        if policy not in unjudged:
            evidence = evidence_of(study, policy)
        elif has_ended:
            blocks = {one.id: one.block for one in planned_trials if one.checkpoint.policy == policy}
            evidence = {"blocks": blocks, "scores": None}
        else:
            continue
        if not evidence:  # decided before format 3
            continue
        trials, (incumbent, retraining) = _trials(study, evidence["blocks"]), incumbent_of(study, new)
        scores = digest(trials["score"].tolist())
        tested = len({one.manifest.id for one in (*new, incumbent) if one})
        can_compare = trials.groupby("block").size().max() == tested  # voids may have left too little
        if can_compare and scores != evidence["scores"]:
            best, decision = _choose(study, trials, new, incumbent, retraining)
            record_best(study, best, among=new, decision=decision, evidence=evidence | {"scores": scores})


def _trials(study: Study, blocks: Mapping[str, int]) -> pd.DataFrame:
    """The scored trials of these planned ones, with each checkpoint as a policy."""
    columns = [column_of(key) for key in study.draws.matrix.factors]
    stages = study.settings.plan.stage_by_any_name
    rows = [
        (
            row.checkpoint,
            blocks[row.planned],
            stages[row.stage].score if row.stage else row.score,
            *PLACEMENT.validate_json(row.placement).condition,
        )
        for row in study.ledger.trials.all()
        if row.planned in blocks and row.void == 0 and (row.stage is None or row.stage in stages)
    ]
    trials = pd.DataFrame(rows, columns=["policy", "block", "score", *columns])
    return trials.assign(placement=trials["block"])


def _choose(
    study: Study,
    trials: pd.DataFrame,
    new: Sequence[Checkpoint],
    incumbent: Checkpoint | None,
    retraining: int,
) -> tuple[Checkpoint, Json]:
    by_id, scores = {one.manifest.id: one for one in new}, trials.groupby("policy")["score"]
    means, counts = scores.mean(), scores.count()

    def described(one: Checkpoint) -> Json:
        return {"folder": folder_of(study, one), "score": float(means[one.manifest.id])}

    others = [name for name in by_id if incumbent and name != incumbent.manifest.id]
    if incumbent is None or not others:
        best = incumbent or by_id[max(by_id, key=lambda name: means[name])]
        alone = {"outcome": "unchanged" if incumbent else "first", "trials": int(counts[best.manifest.id])}
        return best, alone | {"candidate": described(best), "incumbent": None, "difference": None}
    top = strongest_candidate(trials, plan_facts(study), others, incumbent.manifest.id, retraining)
    candidate, wins = by_id[top["a"]], top["verdict"] == "higher"
    return candidate if wins else incumbent, {
        "outcome": "promoted" if wins else "kept",
        "trials": top["trials"],
        "candidate": described(candidate),
        "incumbent": described(incumbent),
        "difference": {key: top[key] for key in _FIGURES} | {"retraining": retraining},
    }
