"""Whether a new checkpoint has shown itself better than the best so far."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.analysis.summary import summarize
from pairlab.evaluation.best import comparators, record_best, unjudged_candidates
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.plans import plan_facts
from pairlab.evaluation.queue import due_trials
from pairlab.evaluation.results import trial_table
from pairlab.report.tables import difference_cell
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint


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
        best, reason = _choose(study, by_checkpoint, new, incumbents.get(policy))
        record_best(study, best, among=new, reason=reason)


def _choose(
    study: Study, trials: pd.DataFrame, new: Sequence[Checkpoint], incumbent: Checkpoint | None
) -> tuple[Checkpoint, str]:
    by_id = {checkpoint.manifest.id: checkpoint for checkpoint in new}
    if incumbent is None:
        scores = trials.groupby("policy")["score"].mean()
        first = max(by_id, key=lambda name: scores[name])
        return by_id[first], f"{first} is the first best, with a score of {scores[first]:.1%}."
    old = incumbent.manifest.id
    if not (comparisons := [(name, old) for name in by_id if name != old]):
        return incumbent, f"{old} stays best: there is no other candidate."
    facts = Facts(plan=replace(plan_facts(study), comparisons=comparisons))
    comparisons = summarize(trials[trials["policy"].isin([old, *by_id])], facts)["comparisons"]
    top = max(comparisons, key=lambda each: (each["verdict"] == "higher", each["estimate"]))
    name, difference = top["a"], f"{difference_cell(top)} points"
    if top["verdict"] == "higher":
        return by_id[name], f"{name} replaces {old} as best: it differs by {difference}."
    return incumbent, f"{old} stays best: {name} differs by {difference}, which does not show it better."
