"""Record the demonstrations."""

from pathlib import Path

from prefect import flow

from pairlab.store.folder import working_on
from tasks.record import record_missing


@flow(name="record")
def record_flow(folder: Path) -> None:
    """Record each demonstration that a design asks for and the dataset lacks.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        record_missing(study)
