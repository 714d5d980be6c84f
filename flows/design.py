"""Choose the pairs to demonstrate and the trials to run."""

from pathlib import Path

from prefect import flow

from pairlab.store.folder import working_on
from tasks.design import show_designs


@flow(name="design")
def design_flow(folder: Path) -> None:
    """Draw the designs and the evaluation plan, and keep them in the ledger.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        show_designs(study)
