"""Studies that name a place on the Hub."""

from pairlab.study.folder import working_on
from pairlab.study.reporting import write_study_report
from pairlab.study.slots import planned_slots
from pairlab.study.trials import Score, Sitting
from tests.support.studies import edit_study


def on_hub(folder, table='repo = "lab/cubes"'):
    edit_study(folder, "[plan]", f"[hub]\n{table}\n\n[plan]")
    return folder


def score(folder, *, trials=None, report=True):
    """Made-up scores, for all trials or for the first few, and their report."""
    with working_on(folder) as study:
        sitting = Sitting(study)
        for number, slot in enumerate(planned_slots(study)[:trials]):
            given = Score(scorer=study.settings.scorer, stage=("place", "grasp", "none")[number % 3])
            sitting.record_trial(slot, seconds=1.0 + number, remark=None, score=given)
        return write_study_report(study).summary if report else None


def commit_count(hub):
    return sum(len(repo.commits) for repo in hub.repos.values())
