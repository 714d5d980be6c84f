"""Scores in the ledger. Wherever one is given, it ends in `record_score`."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from pairlab.design.placement import PLACEMENT, Placement
from pairlab.stages import STAGES, Stage
from pairlab.store.database import now
from pairlab.store.folder import Study
from pairlab.store.tables.scores import ScoreRow
from pairlab.store.tables.trials import TrialRow

Source = Literal["console", "prefect", "review", "simulator", "rig"]
Reached = Literal[Stage, "0", "0.5", "1", "void"]
MAX_NOTE = 2000
NO_REASON = "No reason was given."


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
    trials = study.ledger.trials
    with study.ledger.transaction():
        row = trials.get(trial)
        counts = row is not None and row.revision == revision and not (row.void and trials.rerun_of(row))
        if counts:
            add_score(study, trial, answer, source)
        return counts


def open_question(study: Study, planned_ids: Collection[str]) -> Question | None:
    for row in study.ledger.trials.waiting():
        if row.planned in planned_ids:
            return Question(row.trial, row.revision, PLACEMENT.validate_json(row.placement), row.remark)
    return None


def add_score(study: Study, trial: int, answer: Answer | None, source: Source) -> None:
    row = ScoreRow(trial, (answer and answer.scorer.strip()) or "operator", source, now())
    if answer:
        reached, void = answer.reached, answer.reached == "void"
        row = row._replace(
            stage=reached if reached in STAGES else None,
            score=None if reached in STAGES or void else float(reached),
            void=void,
            note=answer.note.strip() or (NO_REASON if void else None),
            tags=", ".join(filter(None, map(str.strip, answer.tags.split(",")))) or None,
        )
    study.ledger.scores.add(row)


def in_a_word(row: TrialRow | ScoreRow) -> str | None:
    """The `reached` that it was given, or None while it waits."""
    if row.void is None:
        return None
    return "void" if row.void else row.stage or f"{row.score:g}"
