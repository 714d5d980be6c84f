"""Train several runs at once on this computer."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context

from pairlab.errors import UserError
from pairlab.training.run import stop_trainers
from pairlab.training.runs import Run

SECONDS_BETWEEN_STARTS = 2.0
"""So that runs reach the cache in their order, and a later one can build on what an earlier one stored."""


def train_in_parallel(train: Callable[[Run], None], runs: Sequence[Run], jobs: int) -> dict[str, UserError]:
    """Give the runs that failed, by title."""
    failures: dict[str, UserError] = {}

    def attempt(run: Run) -> None:
        try:
            train(run)
        except UserError as failure:
            failures[str(run)] = failure

    if jobs == 1:  # in this thread, where Prefect sees Ctrl-C and ends the run's flow as such
        for run in runs:
            attempt(run)
        return failures
    attempts: list[Future[None]] = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            for run in runs:
                attempts.append(pool.submit(copy_context().run, attempt, run))
                wait(attempts[-1:], SECONDS_BETWEEN_STARTS if len(attempts) < jobs else 0)
            for each in attempts:
                each.result()
        finally:
            while left := [each for each in attempts if not (each.cancel() or each.done())]:
                stop_trainers()
                wait(left, 0.2)
    return failures
