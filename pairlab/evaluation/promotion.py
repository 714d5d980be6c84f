"""Whether a new checkpoint has shown itself better than the best so far."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pairlab.analysis.promotion import strongest_candidate
from pairlab.evaluation.best import comparators, folder_of, record_best, unjudged_candidates
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.plans import plan_facts
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.results import trial_table
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint
from pairlab.wording import Json

_FIGURES = ("estimate", "low", "high", "p_adjusted", "least_p", "differing", "alpha", "family")


def judge_candidates(study: Study) -> None:
    """Decide once for each policy that has new checkpoints, and only when the plan has run to its end."""
    if not (unjudged := unjudged_candidates(study)) or due_trials(study, lineup := plan_trials(study)):
        return
    planned_trials = [replace(one, checkpoint=replace(one.checkpoint, comparator=False)) for one in lineup]
    trials = trial_table(study, planned_trials).drop_duplicates("trial")
    by_checkpoint = trials.assign(policy=trials["checkpoint"]).drop(
        columns=["design", "seed", "step", "split"]
    )
    incumbents = {checkpoint.policy: checkpoint for checkpoint in comparators(study)}
    for policy, new in unjudged.items():
        best, decision = _choose(study, by_checkpoint, new, incumbents.get(policy))
        record_best(study, best, among=new, decision=decision)


def _choose(
    study: Study, trials: pd.DataFrame, new: Sequence[Checkpoint], incumbent: Checkpoint | None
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
    retraining = study.ledger.best.count(incumbent.policy)
    top = strongest_candidate(trials, plan_facts(study), others, incumbent.manifest.id, retraining)
    candidate, wins = by_id[top["a"]], top["verdict"] == "higher"
    return candidate if wins else incumbent, {
        "outcome": "promoted" if wins else "kept",
        "trials": top["trials"],
        "candidate": described(candidate),
        "incumbent": described(incumbent),
        "difference": {key: top[key] for key in _FIGURES} | {"retraining": retraining},
    }
