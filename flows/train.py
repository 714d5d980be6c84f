"""Train every policy on every design with every seed."""

from pathlib import Path

from prefect import flow

from flows.train_run import train_run_flow
from pairlab.errors import UserError
from pairlab.study.folder import working_on
from pairlab.study.runs import record_run, run_spec, untrained_runs
from tasks.dispatch import train_on_workers
from tasks.publish import push_dataset
from tasks.train import check_recipes


@flow(name="train")
def train_flow(folder: Path) -> None:
    """Train each run that has no checkpoint yet. One that fails does not stop the others.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        runs, failures = untrained_runs(study), {}
        check_recipes(study, [run.policy for run in runs])
        if runs and study.settings.training.workers:
            failures = train_on_workers(study, runs, push_dataset(study))
        else:
            for run in runs:
                try:
                    record_run(study, run, train_run_flow(run_spec(study, run), title=str(run)))
                except UserError as failure:
                    failures[str(run)] = failure
        if failures:
            raise UserError("\n".join(f"Training {run} failed. {why}" for run, why in failures.items()))
