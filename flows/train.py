"""Train every policy on every design with every seed."""

from pathlib import Path

from prefect import flow

from flows.train_run import train_run_flow
from pairlab.errors import UserError
from pairlab.study.folder import working_on
from pairlab.study.runs import record_run, run_spec, untrained_runs
from tasks.train import check_recipes


@flow(name="train")
def train_flow(folder: Path) -> None:
    """Train each run that has no checkpoint yet. One that fails does not stop the others."""
    with working_on(folder) as study:
        runs = untrained_runs(study)
        check_recipes(study, [run.policy for run in runs])
        failures = []
        for run in runs:
            try:
                record_run(study, run, train_run_flow(run_spec(study, run), title=str(run)))
            except UserError as failure:
                failures.append(f"Training {run} failed. {failure}")
        if failures:
            raise UserError("\n".join(failures))
