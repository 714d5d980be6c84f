"""From scores to the report."""

from pathlib import Path

from prefect import flow

from pairlab.store.folder import working_on
from tasks.aggregate import choose_best, write_report


@flow(name="aggregate")
def aggregate_flow(folder: Path) -> None:
    """Write `report/`, and attach its table and figures to this run.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        choose_best(study)
        write_report(study)
