"""The whole study."""

from pathlib import Path

from prefect import flow

from flows.aggregate import aggregate_flow
from flows.design import design_flow
from flows.evaluate import evaluate_flow
from flows.publish import publish_flow
from flows.record import record_flow
from flows.train import train_flow
from pairlab.store.folder import Study, working_on
from tasks.publish import check_hub, push_dataset


@flow(name="study")
def study_flow(folder: Path) -> None:
    """From the design to the report. Each stage does only what is left, so this can be stopped and run again.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder):
        # Each stage may take hours, so what may leave this computer is read afresh each time.
        if (study := Study(folder)).settings.hub:
            check_hub(study)
        design_flow(folder)
        record_flow(folder)
        if (study := Study(folder)).settings.hub and study.dataset.episode_count():
            push_dataset(study)
        train_flow(folder)
        evaluate_flow(folder)
        aggregate_flow(folder)
        if Study(folder).settings.hub:
            publish_flow(folder)
