"""Trials and their scores in the ledger."""

import sqlite3
from dataclasses import asdict, dataclass

from pairlab.stages import Stage
from pairlab.study.episodes import PLACEMENT
from pairlab.study.folder import Study
from pairlab.study.ledger import insert, now
from pairlab.study.plans import lock_plan
from pairlab.study.slots import Slot

_WITH_LAST_SCORE = """
    SELECT trials.*, stage, score, void, note, scorer, scored_at FROM trials
    LEFT JOIN scores ON scores.number = (SELECT max(number) FROM scores WHERE scores.trial = trials.trial)
    ORDER BY trials.trial
"""


@dataclass(frozen=True, kw_only=True)
class Score:
    """A stage, which the rubric turns into a score; or a score given directly; or void."""

    scorer: str
    stage: Stage | None = None
    score: float | None = None
    void: bool = False
    note: str | None = None


@dataclass
class Sitting:
    """One unbroken stretch of trials. It enters the ledger with its first."""

    study: Study
    _numbers: dict[str, int] | None = None

    def record_trial(self, slot: Slot, *, seconds: float, remark: str | None, score: Score | None) -> int:
        """Return the trial's number. Without `score` it waits for `record_score`."""
        with self.study.ledger.transaction() as ledger:
            numbers = self._numbers or self._begin(ledger, slot)
            trial = insert(
                ledger,
                "trials",
                slot=slot.id,
                checkpoint=slot.checkpoint.manifest.id,
                placement=PLACEMENT.dump_json(slot.placement).decode(),
                seconds=seconds,
                remark=remark,
                ran_at=now(),
                **numbers,
            )
            if score:
                _add_score(ledger, trial, score)
        self._numbers = numbers
        return trial

    def _begin(self, ledger: sqlite3.Connection, slot: Slot) -> dict[str, int]:
        ledger.execute("INSERT OR IGNORE INTO rounds VALUES (NULL, ?, ?)", (slot.round, now()))
        [number] = ledger.execute("SELECT number FROM rounds WHERE checkpoints = ?", (slot.round,)).fetchone()
        sitting = insert(ledger, "sittings", started_at=now())
        return {"plan": lock_plan(self.study, ledger), "round": number, "sitting": sitting}


def record_score(study: Study, trial: int, score: Score) -> None:
    with study.ledger.transaction() as ledger:
        _add_score(ledger, trial, score)


def trials_by_slot(study: Study) -> dict[str, list[sqlite3.Row]]:
    """Oldest first, each with its last score. `void` is None on one that waits for its score."""
    slots: dict[str, list[sqlite3.Row]] = {}
    for row in study.ledger.read(_WITH_LAST_SCORE):
        slots.setdefault(row["slot"], []).append(row)
    return slots


def record_question(study: Study, trial: int, *, flow_run: str, key: str) -> None:
    with study.ledger.transaction() as ledger:
        insert(ledger, "questions", trial=trial, flow_run=flow_run, key=key)


def questions(study: Study, trial: int) -> list[tuple[str, str]]:
    rows = study.ledger.read("SELECT flow_run, key FROM questions WHERE trial = ?", trial)
    return [(row["flow_run"], row["key"]) for row in rows]


def _add_score(ledger: sqlite3.Connection, trial: int, score: Score) -> None:
    insert(ledger, "scores", trial=trial, scored_at=now(), **asdict(score))
