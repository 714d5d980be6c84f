"""From scores to the report."""

from pathlib import Path

from prefect import flow

from pairlab.study.folder import working_on
from tasks.aggregate import write_report


@flow(name="aggregate")
def aggregate_flow(folder: Path) -> None:
    """Write `report/`, and attach its table and figures to this run."""
    with working_on(folder) as study:
        write_report(study)
