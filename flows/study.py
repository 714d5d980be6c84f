"""The whole study."""

from pathlib import Path

from prefect import flow

from flows.aggregate import aggregate_flow
from flows.design import design_flow
from flows.evaluate import evaluate_flow
from flows.record import record_flow
from flows.train import train_flow
from pairlab.study.folder import working_on


@flow(name="study")
def study_flow(folder: Path) -> None:
    """Each stage does only what the ledger says is left, so this can be stopped and run again."""
    with working_on(folder):
        design_flow(folder)
        record_flow(folder)
        train_flow(folder)
        evaluate_flow(folder)
        aggregate_flow(folder)
