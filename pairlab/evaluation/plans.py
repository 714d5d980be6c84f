"""The plan is locked at the first trial, and each later change is kept as an amendment."""

import json
from collections.abc import Iterator
from itertools import pairwise, takewhile
from operator import itemgetter

from pairlab.analysis.facts import Amendment, PlanFacts
from pairlab.design.amendments import changes
from pairlab.store.folder import Study


def lock_plan(study: Study) -> int:
    """The ledger's number for the plan as it now stands."""
    ledger, plan = study.ledger, study.draws.plan
    with ledger.transaction():
        number, name = ledger.plans.latest() or (0, None)
        if name == plan.id:
            return number
        if name and _operator_has_seen_all(study):
            ledger.looks.add(ledger.trials.next_number() - 1)
        return ledger.plans.add(plan.record() | {"seen_to": max(ledger.looks.last_trials(), default=0)})


def _operator_has_seen_all(study: Study) -> bool:
    """Who has scored a whole plan knows its results, report or not."""
    last = json.loads(study.ledger.plans.all()[-1].record)
    tried = study.ledger.trials.placements_in_last_round()
    return bool(last["scorer"] == "operator" and tried >= len(last["placements"]))


def seen_before_plan(study: Study) -> int:
    """The last trial whose results had been seen when the plan was last changed, or 0."""
    return max((json.loads(row.record).get("seen_to", 0) for row in study.ledger.plans.all()), default=0)


def note_amendment(study: Study) -> None:
    """A change that needs no new trial, such as another rubric, is an amendment all the same."""
    if study.ledger.plans.latest():
        lock_plan(study)


def last_shown_as_fixed(study: Study) -> int:
    """The last trial that a look showed before the plan became sequential, or 0."""
    records = [json.loads(row.record) for row in study.ledger.plans.all()]
    since = list(takewhile(itemgetter("sequential"), reversed(records)))
    return int(since[-1].get("seen_to", 0)) if since else max(study.ledger.looks.last_trials(), default=0)


def plan_amendments(study: Study, first_trial: int) -> Iterator[Amendment]:
    """`first_trial` is the first of those that are reported."""
    rows = study.ledger.plans.all()
    for (old, new), row in zip(pairwise(json.loads(row.record) for row in rows), rows[1:], strict=True):
        after_results = new.get("seen_to", 0) >= first_trial
        yield Amendment(row.locked_at, row.after_trials, changes(old, new), after_results)


def plan_facts(study: Study) -> PlanFacts:
    """Its rules. `conduct.conducted` adds how it was carried out."""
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
        scorer=study.settings.scorer,
        picks_best=plan.settings.aim == "best",
        budget=plan.settings.budget,
    )
