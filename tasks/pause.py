"""Pause the flow run until an operator scores a trial in the Prefect UI."""

from typing import Any, Literal
from uuid import UUID

from prefect import pause_flow_run
from prefect.input import RunInput, read_flow_run_input
from prefect.runtime import flow_run
from pydantic import Field, create_model

from pairlab.report.tables import markdown_text
from pairlab.stages import Stage
from pairlab.study.folder import Study
from pairlab.study.slots import Slot
from pairlab.study.trials import Score, questions, record_question
from tasks.pictures import data_url
from tasks.progress import terminal

SECONDS_TO_WAIT = 365 * 24 * 3600
"""Prefect's own hour would fail the run over lunch."""
SECONDS_BETWEEN_POLLS = 0.2


class TrialScore(RunInput):
    reached: Literal[Stage, "void"] = Field(description="The last stage reached, or void to run it again.")
    note: str = Field(default="", max_length=2000)


def ask_for_score(study: Study, trial: int, slot: Slot) -> Score:
    key = f"trial-{trial}"
    record_question(study, trial, flow_run=str(flow_run.id), key=key)
    terminal.print(f"Trial {trial} waits for your score. Choose Resume in the ⋮ menu at {flow_run.ui_url}")
    answer = pause_flow_run(
        wait_for_input=_form(trial, _description(study, trial, slot)),
        key=key,
        timeout=SECONDS_TO_WAIT,
        poll_interval=SECONDS_BETWEEN_POLLS,  # type: ignore[call-overload]
    )
    return _score(answer.model_dump())


def earlier_answer(study: Study, trial: int) -> Score | None:
    """What the server accepted for this trial while no flow was alive to take it."""
    for run, key in questions(study, trial):
        if answer := read_flow_run_input(f"paused-{key}-response", flow_run_id=UUID(run)):
            return _score(dict(answer))
    return None


def _form(trial: int, description: str) -> type[TrialScore]:
    # The UI fills in `trial` and the server demands it, so a form left open cannot score the next trial.
    this_trial = Field(json_schema_extra={"default": str(trial)})
    form = create_model("TrialScore", __base__=TrialScore, trial=(Literal[str(trial)], this_trial))
    form._description = description
    return form


def _description(study: Study, trial: int, slot: Slot) -> str:
    settings, pair = study.settings, slot.placement.pair
    where = f"{settings.targets.name} {pair.target}, {settings.goals.name} {pair.goal}"
    rubric = ", ".join(f"{stage} {score:g}" for stage, score in settings.plan.scores.items())
    picture = data_url(study.last_frame(slot.id))
    return f"**Trial {trial}:** {markdown_text(where)}\n\n![How it ended]({picture})\n\nScores: {rubric}."


def _score(answer: dict[str, Any]) -> Score:
    void = answer["reached"] == "void"
    stage = None if void else answer["reached"]
    return Score(scorer="operator", stage=stage, void=void, note=answer.get("note") or None)
