"""Scores in the ledger. Wherever one is given, it ends in `record_score`."""

import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from pairlab.dataset.demonstrations import PLACEMENT
from pairlab.design.placement import Placement
from pairlab.stages import STAGES, Stage
from pairlab.store.folder import Study
from pairlab.store.ledger import insert, now

Source = Literal["console", "prefect", "review", "simulator", "rig"]
Reached = Literal[Stage, "0", "0.5", "1", "void"]
MAX_NOTE = 2000
NO_REASON = "No reason was given."
_REVISION = "SELECT count(*) FROM scores WHERE trial = ?"


class Remarks(BaseModel):
    note: str = Field(default="", max_length=MAX_NOTE, description="For a void trial, the reason.")
    tags: str = Field(default="", max_length=200, description="With commas between, such as: recovered")
    scorer: str = Field(default="", max_length=100, description="Your name.")


class _Choice(BaseModel):
    reached: Reached = Field(description="The furthest stage reached, a score, or void to run it again.")


class Answer(Remarks, _Choice):
    """In this order of bases, a form asks for the choice first."""


@dataclass(frozen=True)
class Question:
    """A trial that waits for its score."""

    trial: int
    revision: int
    """How many rows of scores it has. An answer names this, so that a stale or second one is known."""
    placement: Placement
    remark: str | None


def record_score(study: Study, trial: int, revision: int, answer: Answer | None, source: Source) -> bool:
    """Whether it counted, which only the first on a revision does. None takes the last score back.

    A void trial that was run again stays void, or one planned trial would count twice.
    """
    with study.ledger.transaction() as ledger:
        row = ledger.execute("SELECT * FROM scored_trials WHERE trial = ?", (trial,)).fetchone()
        counts = bool(row) and row["revision"] == revision and not (row["void"] and rerun_of(study, row))
        if counts:
            add_score(ledger, trial, answer, source)
        return counts


def rerun_of(study: Study, trial: sqlite3.Row) -> int | None:
    """The number of the trial that ran it again, if there is one."""
    query = "SELECT min(trial) FROM trials WHERE trial > ? AND slot = ?"
    rerun: int | None = study.ledger.read(query, trial["trial"], trial["slot"])[0][0]
    return rerun


def revision_of(study: Study, trial: int) -> int:
    return int(study.ledger.read(_REVISION, trial)[0][0])


def open_question(study: Study, planned_trials: Collection[str]) -> Question | None:
    """Among the planned trials with these ids."""
    for row in study.ledger.read("SELECT * FROM scored_trials WHERE void IS NULL"):
        if row["slot"] in planned_trials:
            placement = PLACEMENT.validate_json(row["placement"])
            return Question(row["trial"], row["revision"], placement, row["remark"])
    return None


def add_score(ledger: sqlite3.Connection, trial: int, answer: Answer | None, source: Source) -> None:
    values: dict[str, object] = {"scorer": "operator"}
    if answer:
        reached, void = answer.reached, answer.reached == "void"
        values = {
            "stage": reached if reached in STAGES else None,
            "score": None if reached in STAGES or void else float(reached),
            "void": void,
            "note": answer.note.strip() or (NO_REASON if void else None),
            "tags": ", ".join(filter(None, map(str.strip, answer.tags.split(",")))) or None,
            "scorer": answer.scorer.strip() or "operator",
        }
    insert(ledger, "scores", trial=trial, scored_in=source, scored_at=now(), **values)


def in_a_word(trial: sqlite3.Row) -> str | None:
    """A row of `scored_trials` or `scores` as the `reached` that it was given, or None while it waits."""
    if trial["void"] is None:
        return None
    return "void" if trial["void"] else trial["stage"] or f"{trial['score']:g}"
