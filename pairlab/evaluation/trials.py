"""Trials in the ledger."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from pairlab.dataset.demonstrations import PLACEMENT
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.plans import lock_plan
from pairlab.evaluation.scores import Answer, Source, add_score
from pairlab.store.folder import Study
from pairlab.store.ledger import insert, now


@dataclass
class Sitting:
    """One unbroken stretch of trials. It enters the ledger with its first."""

    study: Study
    _numbers: dict[str, int] | None = None

    def record_trial(
        self, planned: PlannedTrial, scored: tuple[Answer, Source] | None, **measured: object
    ) -> int:
        """Return the trial's number. Unless `scored`, it waits. `measured` are columns, such as `seconds`."""
        with self.study.ledger.transaction() as ledger:
            numbers = self._numbers or self._begin(ledger, planned)
            trial = insert(
                ledger,
                "trials",
                slot=planned.id,
                checkpoint=planned.checkpoint.manifest.id,
                placement=PLACEMENT.dump_json(planned.placement).decode(),
                ran_at=now(),
                **numbers | measured,
            )
            if scored:
                add_score(ledger, trial, *scored)
        self._numbers = numbers
        return trial

    def _begin(self, ledger: sqlite3.Connection, planned: PlannedTrial) -> dict[str, int]:
        sitting = insert(ledger, "sittings", started_at=now())
        return {
            "plan": lock_plan(self.study, ledger),
            "round": open_round(ledger, planned),
            "sitting": sitting,
        }


def open_round(ledger: sqlite3.Connection, planned: PlannedTrial) -> int:
    query = "INSERT OR IGNORE INTO rounds (checkpoints, members, opened_at) VALUES (?, ?, ?)"
    ledger.execute(query, (planned.round, json.dumps(planned.members), now()))
    return int(
        ledger.execute("SELECT number FROM rounds WHERE checkpoints = ?", (planned.round,)).fetchone()[0]
    )


def next_trial(study: Study) -> int:
    """The number that `record_trial` will give."""
    return int(study.ledger.read("SELECT coalesce(max(trial), 0) + 1 FROM trials")[0][0])


def trials_by_planned_id(study: Study) -> dict[str, list[dict[str, Any]]]:
    """Oldest first, each with its last score. `void` is None on one that waits for its score."""
    planned_trials: dict[str, list[dict[str, Any]]] = {}
    for row in study.ledger.read("SELECT * FROM scored_trials ORDER BY trial"):
        trial = dict(zip(row.keys(), row, strict=True))  # dict(row) searches the names for each column
        planned_trials.setdefault(trial["slot"], []).append(trial)
    return planned_trials


def planned_ids_with(study: Study, *, void: bool) -> list[str]:
    """The planned id of each trial whose last score is void, or of each whose last score counts."""
    # One string, and not the view `scored_trials`: either would take half a second on 100,000 trials.
    query = """
        SELECT group_concat(slot) FROM scores AS last JOIN trials USING (trial) WHERE void = ?
        AND NOT EXISTS (SELECT 1 FROM scores WHERE trial = last.trial AND number > last.number)
    """
    return [
        planned for (joined,) in study.ledger.read(query, void) if joined for planned in joined.split(",")
    ]


def changes_so_far(study: Study) -> int:
    """Grows with each trial and each score."""
    return int(
        study.ledger.read("SELECT (SELECT count(*) FROM scores) + (SELECT count(*) FROM trials)")[0][0]
    )
