"""Train every policy on every design with every seed."""

from pathlib import Path

from prefect import flow

from flows.train_run import train_run_flow
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.study.checking import verify_sizes
from pairlab.training.parallel_jobs import parallel_jobs_for
from pairlab.training.runs import Run, planned_runs, record_run, run_spec, untrained_runs
from tasks.edits import heed_edits
from tasks.parallel_jobs import train_in_parallel
from tasks.publish import push_dataset
from tasks.remote.dispatch import train_on_workers
from tasks.train import check_recipes


@flow(name="train")
def train_flow(folder: Path) -> None:
    """Train each run that has no checkpoint yet. One that fails does not stop the others.

    Args:
        folder: The study folder, on the robot's computer.
    """
    with working_on(folder) as study:
        heed_edits(study)
        verify_sizes(study)
        if runs := untrained_runs(study):
            study.dataset.verify()
        check_recipes(study, [run.policy for run in runs])
        if runs and study.settings.training.workers:
            failures = train_on_workers(study, runs, push_dataset(study))
        else:
            failures = _train_here(study, runs)
        if failures:
            raise UserError("\n".join(f"Training {run} failed. {why}" for run, why in failures.items()))


def _train_here(study: Study, runs: list[Run]) -> dict[str, UserError]:
    jobs = parallel_jobs_for([run.recipe for run in planned_runs(study)])

    def train(run: Run) -> None:
        record_run(study, run, train_run_flow(run_spec(study, run, jobs), title=str(run)))

    return train_in_parallel(train, runs, jobs.number)
