"""Run trials, and have them scored by the simulator or by an operator."""

from contextlib import closing
from functools import lru_cache

from prefect import task

from hardware.operator.client import dismiss_table
from hardware.robots.rigs import open_rig
from pairlab.evaluation.limits import check_size
from pairlab.evaluation.planned import Slot, planned_slots
from pairlab.evaluation.queue import count_scored, due_slots
from pairlab.evaluation.scores import Question, open_question
from pairlab.evaluation.trials import changes_so_far
from pairlab.store.folder import Study
from tasks.options import UNCACHED
from tasks.ui.pause import Pauses
from tasks.ui.progress import progress
from tasks.ui.sitting import attend, following_edits


@task(name="run and score trials", **UNCACHED)
def run_open_trials(study: Study) -> None:
    following_edits(study, _evaluate)


def _evaluate(study: Study) -> None:
    check_size(study.draws)
    if due_slots(study, slots := planned_slots(study)):
        (_simulate if study.settings.scorer == "simulator" else _wait_on_operator)(study, slots)


def _simulate(study: Study, slots: list[Slot]) -> None:
    from pairlab.policies.startup import load_lerobot  # only now: a finished stage has no need of it

    load_lerobot()
    from hardware.control.evaluation import evaluate_unattended

    dismiss_table(study)
    done, total = count_scored(study, {slot.id for slot in slots})
    with (
        closing(open_rig(study.settings.rig, study.folder)) as rig,
        progress("Evaluating", total=total - done) as meter,
    ):
        evaluate_unattended(study, rig, slots, meter.advance)


def _wait_on_operator(study: Study, slots: list[Slot]) -> None:
    names, pauses = {slot.id for slot in slots}, Pauses(study)

    @lru_cache(1)
    def standing(_changes: int) -> tuple[Question | None, bool, tuple[int, int]]:
        return open_question(study, names), not due_slots(study, slots), count_scored(study, names)

    def look() -> tuple[int, int]:
        question, ended, (done, total) = standing(changes_so_far(study))
        pauses.follow(question)
        return done, done if ended else total

    attend(study, "evaluate", title="Evaluating", look=look, inputs=sorted(names))
