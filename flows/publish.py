"""Publish the study on the Hub."""

from pathlib import Path

from prefect import flow

from pairlab.hub.studies import why_no_results
from pairlab.store.folder import working_on
from tasks.aggregate import choose_best, write_report
from tasks.publish import check_hub, push_study


@flow(name="publish")
def publish_flow(folder: Path) -> None:
    """Push whatever is ready of the dataset, the checkpoints, the trials and the report.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        check_hub(study)
        if not why_no_results(study):
            choose_best(study)
            write_report(study)
        push_study(study)
