"""Run trials, and have them scored by the simulator or by an operator."""

from typing import TYPE_CHECKING

from prefect import task

from hardware.rigs import open_rig
from pairlab.study.agenda import agenda, open_slots
from pairlab.study.folder import Study
from pairlab.study.slots import Slot, planned_slots
from pairlab.study.trials import record_score, trials_by_slot
from tasks.options import UNCACHED
from tasks.pause import ask_for_score, earlier_answer
from tasks.progress import progress

if TYPE_CHECKING:
    from hardware.evaluation import Evaluator


@task(name="run and score trials", **UNCACHED)
def run_open_trials(study: Study) -> None:
    if next(agenda(study), None) is None:
        return
    rig = open_rig(study.settings.rig)
    from hardware.evaluation import Evaluator  # loads LeRobot, which a finished stage has no need of

    evaluator = Evaluator(study, rig)
    with progress("Evaluating", total=len(open_slots(study, planned_slots(study)))) as meter:
        for slot in agenda(study):
            if study.settings.scorer == "simulator":
                evaluator.run_trial(slot)
            else:
                _run_for_operator(study, evaluator, slot)
            meter.advance()


def _run_for_operator(study: Study, evaluator: "Evaluator", slot: Slot) -> None:
    unscored = [row["trial"] for row in trials_by_slot(study).get(slot.id, ()) if row["void"] is None]
    trial = unscored[0] if unscored else evaluator.run_trial(slot)
    record_score(study, trial, earlier_answer(study, trial) or ask_for_score(study, trial, slot))
