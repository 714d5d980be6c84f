"""Run trials, and have them scored by the simulator or by an operator."""

from contextlib import closing
from functools import lru_cache

from prefect import task

from hardware.operator.client import dismiss_table
from hardware.robots.rigs import open_rig
from pairlab.evaluation.limits import check_size
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.evaluation.queue import count_scored, due_trials
from pairlab.evaluation.scores import Question, open_question
from pairlab.store.folder import Study
from pairlab.study.checking import verify_for_trials
from tasks.edits import following_edits
from tasks.options import UNCACHED
from tasks.ui.pause import Pauses
from tasks.ui.progress import progress
from tasks.ui.sitting import attend


@task(name="run and score trials", **UNCACHED)
def run_open_trials(study: Study) -> None:
    following_edits(study, _evaluate)


def _evaluate(study: Study) -> None:
    check_size(study.draws)
    if due_trials(study, planned_trials := plan_trials(study)):
        verify_for_trials(study)
        (_simulate if study.settings.scorer == "simulator" else _wait_on_operator)(study, planned_trials)


def _simulate(study: Study, planned_trials: list[PlannedTrial]) -> None:
    from hardware.control.evaluation import (
        evaluate_unattended,  # loads LeRobot, which a finished stage spares
    )

    dismiss_table(study)
    done, total = count_scored(study, {planned.id for planned in planned_trials})
    with (
        closing(open_rig(study.settings.rig, study.folder)) as rig,
        progress("Evaluating", total=total - done) as meter,
    ):
        evaluate_unattended(study, rig, planned_trials, meter.advance)
        meter.end()


def _wait_on_operator(study: Study, planned_trials: list[PlannedTrial]) -> None:
    names, pauses = {planned.id for planned in planned_trials}, Pauses(study)

    @lru_cache(1)
    def standing(_changes: int) -> tuple[Question | None, bool, tuple[int, int]]:
        return open_question(study, names), not due_trials(study, planned_trials), count_scored(study, names)

    def look() -> tuple[int, int]:
        question, ended, (done, total) = standing(study.ledger.trials.changes())
        pauses.follow(question)
        return done, done if ended else total

    attend(study, "evaluate", title="Evaluating", look=look, inputs=sorted(names))
