"""How a plan was carried out, for its report."""

from collections.abc import Sequence
from dataclasses import replace

from pairlab.analysis.facts import PlanFacts
from pairlab.evaluation.blinding import round_row, since_first_report
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.plans import note_amendment, plan_amendments, seen_before_plan
from pairlab.evaluation.setups import note_setup, policies_of, setup_amendments
from pairlab.store.folder import Study


def note_changes(study: Study, planned_trials: Sequence[PlannedTrial]) -> None:
    """Put on record what has changed since the last trial."""
    note_amendment(study)
    if row := round_row(study, planned_trials):
        note_setup(study, row.number, policies_of(study))


def conducted(study: Study, plan: PlanFacts, planned_trials: Sequence[PlannedTrial]) -> PlanFacts:
    """The plan, with its amendments and what became of its blinding. Call it once the look is on record."""
    ledger, looks = study.ledger, study.ledger.looks.last_trials()
    names = {planned.id for planned in planned_trials}
    checkpoints = {one.checkpoint.manifest.id for one in planned_trials if not one.checkpoint.comparator}
    trials = ledger.trials.up_to(looks[-1])
    first_trial = min(trial for trial, planned, _ in trials if planned in names)
    # A plan that shrinks adds no trial, and so shares its look with the plan before it.
    seen_to = max([*looks[:-1], seen_before_plan(study)])
    amendments = list(plan_amendments(study, first_trial))
    if row := round_row(study, planned_trials):
        amendments += setup_amendments(study, row.number, first_trial)
    unblinded_after, rescored = since_first_report(study, planned_trials)
    return replace(
        plan,
        amendments=sorted(amendments, key=lambda one: one.after_trials),
        unblinded_after=unblinded_after,
        rescored=rescored,
        uncounted=sum(
            trial <= seen_to and planned not in names and checkpoint in checkpoints
            for trial, planned, checkpoint in trials
        ),
    )
