"""What a schedule starts."""

from pathlib import Path
from typing import Any

from prefect import flow
from prefect.states import Completed, State

from flows.aggregate import aggregate_flow
from flows.evaluate import evaluate_flow
from flows.publish import publish_flow
from flows.train import train_flow
from pairlab.store.folder import Study, StudyBusyError, working_on
from pairlab.study.status import next_stage, operator_is_in_a_round
from tasks.publish import check_hub
from tasks.retrain import adopt_new_episodes, drop_overdue_ticks


@flow(name="retrain")
def retrain_flow(folder: Path) -> State[Any]:
    """Train what new episodes affect, and test it where the simulator can. It never moves a real arm.

    Args:
        folder: The study folder, on the robot's computer.
    """
    drop_overdue_ticks()
    try:
        with working_on(folder) as study:
            if study.settings.retraining is None:
                return Completed(name="Skipped", message="study.toml has no [retraining] table.")
            if operator_is_in_a_round(study):  # new checkpoints would make them start it again
                return Completed(name="Waiting", message="The study waits for `pairlab evaluate`.")
            adopt_new_episodes(study)
            stage, unattended = next_stage(study), study.settings.scorer == "simulator"
            if stage is None:
                return Completed(name="Unchanged", message="Nothing is new.")
            if stage == "record" or (stage == "evaluate" and not unattended):
                return Completed(name="Waiting", message=f"The study waits for `pairlab {stage}`.")
            if study.settings.hub:
                check_hub(study)
            train_flow(folder)
            if unattended:
                evaluate_flow(folder)
            if next_stage(study) != "evaluate":
                aggregate_flow(folder)
            if Study(folder).settings.hub:
                publish_flow(folder)
            return Completed()
    except StudyBusyError as busy:
        return Completed(name="Skipped", message=str(busy))
