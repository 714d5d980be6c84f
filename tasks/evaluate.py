"""Run trials, and have them scored by the simulator or by an operator."""

from contextlib import closing
from functools import lru_cache

from prefect import task

from hardware.rigs import open_rig
from hardware.table.client import dismiss_table
from pairlab.study.agenda import agenda, count_scored, due_slots
from pairlab.study.folder import Study
from pairlab.study.limits import check_size
from pairlab.study.scores import Question, open_question
from pairlab.study.slots import planned_names, planned_slots
from pairlab.study.trials import changes_so_far
from tasks.options import UNCACHED
from tasks.pause import Pauses
from tasks.progress import progress
from tasks.sitting import attend


@task(name="run and score trials", **UNCACHED)
def run_open_trials(study: Study) -> None:
    check_size(study.draws)
    if next(agenda(study), None):
        (_simulate if study.settings.scorer == "simulator" else _wait_on_operator)(study)


def _simulate(study: Study) -> None:
    from pairlab.training.startup import load_lerobot  # only now: a finished stage has no need of it

    load_lerobot()
    from hardware.evaluation import evaluate_unattended

    dismiss_table(study)
    done, total = count_scored(study, planned_names(study))
    with (
        closing(open_rig(study.settings.rig, study.folder)) as rig,
        progress("Evaluating", total=total - done) as meter,
    ):
        evaluate_unattended(study, rig, meter.advance)


def _wait_on_operator(study: Study) -> None:
    slots, pauses = planned_slots(study), Pauses(study)
    names = {slot.id for slot in slots}

    @lru_cache(1)
    def standing(_changes: int) -> tuple[Question | None, bool, tuple[int, int]]:
        return open_question(study, names), not due_slots(study, slots), count_scored(study, names)

    def look() -> tuple[int, int]:
        question, ended, (done, total) = standing(changes_so_far(study))
        pauses.follow(question)
        return done, done if ended else total

    attend(study, "evaluate", title="Evaluating", look=look, inputs=sorted(names))
