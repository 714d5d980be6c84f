"""Run and score the plan's trials."""

from pathlib import Path

from prefect import flow

from pairlab.evaluation.units import check_units_of_due_trials
from pairlab.store.folder import working_on
from tasks.evaluate import run_open_trials


@flow(name="evaluate")
def evaluate_flow(folder: Path) -> None:
    """Run each planned trial that has no score. Where an operator scores, pause after each.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        check_units_of_due_trials(study)
        run_open_trials(study)
