"""The plan is locked at the first trial, and each later change is kept as an amendment."""

import json
from itertools import pairwise

from pairlab.analysis.facts import Amendment, PlanFacts
from pairlab.design.amendments import changes
from pairlab.store.folder import Study


def lock_plan(study: Study) -> int:
    """The ledger's number for the plan as it now stands."""
    with study.ledger.transaction():
        number, name = study.ledger.plans.latest() or (0, None)
        return number if name == study.draws.plan.id else study.ledger.plans.add(study.draws.plan.record())


def note_amendment(study: Study) -> None:
    """A change that needs no new trial, such as another rubric, is an amendment all the same."""
    if study.ledger.plans.latest():
        lock_plan(study)


def plan_facts(study: Study) -> PlanFacts:
    plan, rows = study.draws.plan, study.ledger.plans.all()
    return PlanFacts(
        id=plan.id,
        locked_at=rows[0].locked_at if rows else None,
        planned_trials=len(plan.placements),
        rubric={name: stage.score for name, stage in plan.settings.rubric.items()},
        comparisons=plan.settings.comparisons,
        margin=plan.settings.margin,
        alpha=plan.settings.alpha,
        sequential=plan.settings.sequential,
        picks_best=plan.settings.aim == "best",
        amendments=[
            Amendment(
                new.locked_at,
                new.after_trials,
                changes(json.loads(old.record), json.loads(new.record)),
            )
            for old, new in pairwise(rows)
        ],
    )
