"""A worker's side of a run: fetch from the Hub, train, push back."""

import shutil
from concurrent.futures import Future, ThreadPoolExecutor

from prefect import get_run_logger, task

from pairlab.config.hub import Pinned
from pairlab.hub.orders import RunOrder, fetch_inputs
from pairlab.hub.runs import push_run
from pairlab.machine import machine_folder
from pairlab.policies.manifest import Manifest
from pairlab.training.run import Progress, RunSpec
from tasks.options import UNCACHED
from tasks.remote.heartbeat import Heartbeat
from tasks.train import train


@task(name="fetch dataset and checkpoints", **UNCACHED)
def fetch(order: RunOrder) -> RunSpec:
    return fetch_inputs(order, machine_folder())


def train_and_push(order: RunOrder, spec: RunSpec, heart: Heartbeat) -> list[Manifest]:
    """Push each checkpoint as it appears, so that another worker can take over from it."""
    logger, pushed = get_run_logger(), set(spec.output.glob("checkpoints/[0-9]*"))

    def note(upload: Future[Pinned]) -> None:
        if not upload.cancelled() and (error := upload.exception()):
            logger.warning("A checkpoint did not reach the Hub, and training goes on: %s", error)

    def on_progress(progress: Progress) -> None:
        heart.report(progress)
        if new := set(spec.output.glob("checkpoints/[0-9]*")) - pushed:
            pushed.update(new)
            uploads.submit(_push, order, spec, finished=False).add_done_callback(note)

    uploads = ThreadPoolExecutor(1)
    try:
        return train(spec, order.title, on_progress)
    finally:
        uploads.shutdown(cancel_futures=True)


@task(name="push checkpoints", **UNCACHED)
def push_finished(order: RunOrder, spec: RunSpec) -> None:
    get_run_logger().info("The run is at %s.", _push(order, spec, finished=True))
    shutil.rmtree(spec.output)


def _push(order: RunOrder, spec: RunSpec, *, finished: bool) -> Pinned:
    return push_run(order.hub, order.id, spec.output, order.recipe.kept_steps(), finished=finished)
