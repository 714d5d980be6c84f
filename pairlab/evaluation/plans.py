"""The plan is locked at the first trial, and each later change is kept as an amendment."""

import json
import sqlite3
from itertools import pairwise

from pairlab.analysis.facts import Amendment, PlanFacts
from pairlab.design.amendments import changes
from pairlab.store.folder import Study
from pairlab.store.ledger import insert, now


def lock_plan(study: Study, ledger: sqlite3.Connection) -> int:
    """The ledger's number for the plan as it now stands."""
    last = ledger.execute(
        "SELECT number, json_extract(record, '$.id') AS id FROM plans ORDER BY number DESC"
    ).fetchone()
    if last and last["id"] == study.draws.plan.id:
        return int(last["number"])
    [trials] = ledger.execute("SELECT count(*) FROM trials").fetchone()
    record = json.dumps(study.draws.plan.record())
    return insert(ledger, "plans", record=record, after_trials=trials, locked_at=now())


def note_amendment(study: Study) -> None:
    """A change that needs no new trial, such as another rubric, is an amendment all the same."""
    if study.ledger.read("SELECT 1 FROM plans LIMIT 1"):
        with study.ledger.transaction() as ledger:
            lock_plan(study, ledger)


def plan_facts(study: Study) -> PlanFacts:
    plan, rows = study.draws.plan, study.ledger.read("SELECT * FROM plans ORDER BY number")
    return PlanFacts(
        id=plan.id,
        locked_at=rows[0]["locked_at"] if rows else None,
        planned_trials=len(plan.placements),
        rubric={str(stage): score for stage, score in plan.settings.scores.items()},
        comparisons=plan.settings.comparisons,
        margin=plan.settings.margin,
        alpha=plan.settings.alpha,
        sequential=plan.settings.sequential,
        amendments=[
            Amendment(
                new["locked_at"],
                new["after_trials"],
                changes(json.loads(old["record"]), json.loads(new["record"])),
            )
            for old, new in pairwise(rows)
        ],
    )
