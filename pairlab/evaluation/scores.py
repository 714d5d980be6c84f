"""Scores in the ledger. Wherever one is given, it ends in `record_score`."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from pairlab.design.matrix import Matrix
from pairlab.design.placement import PLACEMENT, Placement
from pairlab.design.settings import PlanSettings
from pairlab.errors import UserError, suggest
from pairlab.store.database import now
from pairlab.store.folder import Study
from pairlab.store.tables.scores import ScoreRow
from pairlab.store.tables.trials import TrialRow
from pairlab.wording import counted, listed

Source = Literal["console", "prefect", "review", "simulator", "rig"]
DIRECT_SCORES = ("0", "0.5", "1")
MAX_NOTE = 2000
NO_REASON = "No reason was given."


class Remarks(BaseModel):
    note: str = Field(default="", max_length=MAX_NOTE, description="For a void trial, the reason.")
    tags: str = Field(default="", max_length=200, description="With commas between, such as: recovered")
    scorer: str = Field(default="", max_length=100, description="Your name.")


class _Choice(BaseModel):
    reached: str = Field(description="The furthest stage reached, a score, or void to run it again.")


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

    def levels(self, matrix: Matrix) -> str:
        """Such as "cube T1, cup G8, light lamp". Empty with no factor."""
        named = zip(matrix.factors.values(), self.placement.condition, strict=True)
        return ", ".join(f"{factor.name} {level}" for factor, level in named)


def choices(plan: PlanSettings) -> list[str]:
    """What an answer's `reached` may be."""
    return [*plan.rubric, *DIRECT_SCORES, "void"]


def check_stages_in_use(study: Study, planned_ids: Iterable[str]) -> None:
    """Refuse a rubric that has no score for one of these trials."""
    if unknown := study.ledger.trials.at_other_stages(study.settings.plan.stage_by_any_name):
        wanted = set(planned_ids)
        if lost := [stage for planned, stage in unknown if planned in wanted]:
            names = list(dict.fromkeys(lost))
            raise UserError(
                f"[plan] has no stage {listed([repr(name) for name in names])}, which is the score of "
                f"{counted(len(lost), 'trial')}. Put it back in `stages`, or add "
                f"was = {json.dumps(names[:1], ensure_ascii=False)} to the stage that it now counts as."
            )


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
        if reached not in (offered := choices(study.settings.plan)):
            raise UserError(
                f"{reached!r:.40} is no stage or score of this study. {suggest(reached, offered)}"
            )
        row = row._replace(
            stage=None if void or reached in DIRECT_SCORES else reached,
            score=float(reached) if reached in DIRECT_SCORES else None,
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
