"""Prefect's form for a trial's score: its fields, and what it shows above them."""

from html import escape
from typing import Any, Literal

from prefect.input import RunInput
from pydantic import Field, create_model

from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import Answer, Question, choices
from pairlab.report.animation import MAX_SECONDS, animation
from pairlab.store.folder import Study
from tasks.ui.images import data_url


class TrialScore(Answer, RunInput):
    pass


def score_form(study: Study, trial: int) -> type[TrialScore]:
    # The UI fills in `trial` and the server demands it, so a form left open cannot score the next trial.
    # A refusal quotes the rule that failed, as "'3' does not match '...'", so that rule is a sentence.
    refusal = (
        f"trial {trial}, which waits now. This form is out of date, and your answer was not saved. "
        "Reload the page."
    )
    rules: Any = {"default": str(trial), "if": {"const": str(trial)}, "else": {"pattern": refusal}}
    advice = "If this is not the trial above, the form is out of date. Reload the page."
    this_trial: Any = str, Field(description=advice, json_schema_extra=rules)
    offered: Any = tuple(choices(study.settings.plan))
    reached: Any = Literal[offered], Answer.model_fields["reached"]
    return create_model("TrialScore", __base__=TrialScore, reached=reached, trial=this_trial)


def first_description(study: Study, question: Question) -> str:
    """With the last frame alone, since the video is stored a moment after the trial ends."""
    frame = study.last_frame(question.trial)
    image = _image("How it ended", frame.read_bytes(), "jpeg") if frame.exists() else ""
    return _description(study, question, image, "No video so far. Open this form again to look for it.")


def animated_description(study: Study, question: Question) -> str | None:
    """None while the trial has no video."""
    cameras = trial_clips(study, [question.trial]).get(question.trial, {})
    if not (clip := cameras.get(study.settings.rig.table_camera)):
        return None
    image = _image("The whole trial", animation(clip, study.last_frame(question.trial)), "webp")
    seconds = clip.end - clip.start
    caption = f"All {seconds:.1f} s of it{', sped up' if seconds > MAX_SECONDS else ''}."
    return _description(study, question, image, caption)


def _image(label: str, content: bytes, kind: str) -> str:
    # Any wider, or above the text, and it would push the score field out of a laptop's view.
    return f'<img alt="{label}" align="right" width="55%" src="{data_url(content, kind)}">'


def _description(study: Study, question: Question, image: str, caption: str) -> str:
    """One block of HTML, in which Markdown is not read."""
    levels = question.levels(study.draws.matrix)
    about = escape(" ".join(f"{levels and f'{levels}.'} {question.remark or ''}".split()))
    stages = "".join(
        f"<div><b>{escape(name)}</b> ({stage.score:g}){escape(stage.meaning and f': {stage.meaning}')}</div>"
        for name, stage in study.settings.plan.rubric.items()
    )
    return (
        f"{image}\n<div><b>Trial {question.trial}:</b> {about}</div><div>{caption}</div>"
        f"<details><summary>What the stages mean</summary>{stages}</details>"
        '<br clear="all">'
    )
