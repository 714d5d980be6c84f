"""Fan runs out over the GPU workers, and bring their checkpoints back."""

import time
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

import httpx
from prefect import get_client, get_run_logger, task
from prefect.client.orchestration import SyncPrefectClient
from prefect.runtime import flow_run

from pairlab.config.hub import Pinned
from pairlab.errors import UserError
from pairlab.hub.access import hub_of
from pairlab.hub.orders import order_for
from pairlab.hub.runs import fetch_run, has_step, pushed_run
from pairlab.store.folder import Study
from pairlab.training.runs import Run, record_run, untrained_runs
from tasks.options import UNCACHED
from tasks.remote.run import RemoteRun
from tasks.ui.progress import progress, terminal

SECONDS_BETWEEN_LOOKS = 1.0


@task(name="train on workers", **UNCACHED)
def train_on_workers(study: Study, runs: Sequence[Run], dataset: Pinned) -> dict[str, UserError]:
    """Give the runs that failed, by title. Each of the others is in the ledger."""
    hub, silence = hub_of(study), study.settings.training.worker_timeout
    for run in runs:
        if has_step(hub, run.id, run.recipe.kept_steps()[-1]):  # it ended while no train flow was watching
            _collect(study, run)
    runs, root = untrained_runs(study), UUID(flow_run.root_flow_run_id)
    with get_client(sync_client=True) as client:
        live = [(run, RemoteRun(client, order_for(study, run, hub, dataset), silence)) for run in runs]
        try:
            return _watch(study, live)
        except BaseException as ending:
            # After any other ending the runs go on, and the next train flow finds them.
            with suppress(httpx.HTTPError):
                if isinstance(ending, KeyboardInterrupt) or _is_cancelled(client, root):
                    for _, remote in live:
                        remote.cancel()
            raise


def _watch(study: Study, live: list[tuple[Run, RemoteRun]]) -> dict[str, UserError]:
    """Takes each run out of `live` as it ends."""
    failures, total = {}, _steps_left(live)
    with progress("Training on workers", total=total) as meter:
        while live:
            for run, remote in list(live):
                try:
                    if not _look(remote):
                        continue
                    _collect(study, run)
                except UserError as failure:
                    failures[str(run)] = failure
                live.remove((run, remote))
            meter.reach(total - _steps_left(live), of=total, detail=f"{len(live)} runs left")
            time.sleep(SECONDS_BETWEEN_LOOKS)
    return failures


def _look(remote: RemoteRun) -> bool:
    before = remote.doing
    try:
        finished = remote.is_finished()
    except httpx.HTTPError as error:
        status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
        if status and httpx.codes.is_client_error(status) and status != httpx.codes.TOO_MANY_REQUESTS:
            raise UserError(
                f"The Prefect server refused it ({status}). Check its password, and run `pairlab deploy`."
            ) from None
        remote.forgive_silence()  # no beat can arrive while the server is away
        finished, remote.doing = False, "waits for the Prefect server"
    if remote.doing != before:
        terminal.print(news := f"{remote.order.title} {remote.doing}.")
        get_run_logger().info("%s", news)
    return finished


def _collect(study: Study, run: Run) -> None:
    if (pushed := pushed_run(hub_of(study), run.id)) is None:
        raise UserError("Its checkpoints are no longer on the Hub. Run the command again.")
    manifests = fetch_run(pushed, study.runs / run.id)
    record_run(study, run, [manifest for manifest in manifests if manifest.step in run.recipe.kept_steps()])


def _steps_left(live: list[tuple[Run, RemoteRun]]) -> int:
    return sum(run.recipe.resolved().steps - remote.step for run, remote in live)


def _is_cancelled(client: SyncPrefectClient, run: UUID) -> bool:
    state = client.read_flow_run(run).state
    return state is not None and (state.is_cancelling() or state.is_cancelled())
