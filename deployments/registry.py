"""Pools, deployments and schedules on a Prefect server."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from flows.aggregate import aggregate_flow
from flows.design import design_flow
from flows.evaluate import evaluate_flow
from flows.publish import publish_flow
from flows.record import record_flow
from flows.retrain import retrain_flow
from flows.study import study_flow
from flows.train import train_flow
from flows.train_on_worker import train_on_worker_flow
from pairlab.machine import machine_name
from pairlab.naming import digest, slug
from pairlab.store.folder import Study
from tasks.remote.pools import GPU_POOL, QUEUES, STUDY_POOL, TRAINING_DEPLOYMENT

STUDY_FLOWS = (study_flow, design_flow, record_flow, train_flow, evaluate_flow, aggregate_flow, publish_flow)
# With a command of its own, a process worker keeps each run in its process group, so that they die together.
COMMAND = "python -P -m prefect.engine"


def register(studies: Iterable[Study]) -> list[str]:
    """Create or update all that these studies need, and give the name of each one's deployments."""
    with get_client(sync_client=True) as client:
        _create_pool(client, STUDY_POOL, [machine_name()])
        _create_pool(client, GPU_POOL, reversed(QUEUES.values()))  # a large GPU takes large runs first
    _deploy(train_on_worker_flow, TRAINING_DEPLOYMENT.partition("/")[2], work_pool_name=GPU_POOL)
    return [_register_study(study) for study in studies]


def _register_study(study: Study) -> str:
    name = f"{slug(study.folder.name)}-{digest(machine_name(), str(study.folder))[:4]}"
    where = {"work_pool_name": STUDY_POOL, "work_queue_name": machine_name()}
    parameters = {"folder": str(study.folder)}
    for flow in STUDY_FLOWS:
        _deploy(flow, name, parameters=parameters, **where)
    clock = study.settings.retraining
    schedules = [Cron(clock.cron, timezone=clock.timezone)] if clock and clock.cron else []
    _deploy(retrain_flow, name, parameters=parameters, schedules=schedules, **where)
    return name


def _create_pool(client: SyncPrefectClient, name: str, queues: Iterable[str]) -> None:
    """One that exists is left as it is, so it may be of any of Prefect's types."""
    template = ProcessWorker.get_default_base_job_template()
    template["variables"]["properties"]["command"]["default"] = COMMAND
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(WorkPoolCreate(name=name, type="process", base_job_template=template))
    path: Any = f"/work_pools/{name}/queues"
    present = {queue["name"] for queue in client.request("POST", f"{path}/filter").json()}  # type: ignore[arg-type]
    for queue in queues:
        if queue not in present:
            client.request("POST", path, json={"name": queue})


def _deploy(flow: Flow[..., Any], name: str, **options: Any) -> None:
    deployment: Any = flow.to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)
    deployment.apply()
