"""The steps that only a scheduled tick takes."""

from datetime import UTC, datetime

from prefect import get_client, get_run_logger, task
from prefect.client.schemas.filters import FlowRunFilter
from prefect.runtime import deployment
from prefect.states import Cancelled

from pairlab.store.folder import Study
from pairlab.study.hand_edits import refuse_unexplained_corrections
from tasks.options import UNCACHED


@task(name="drop overdue ticks", **UNCACHED)
def drop_overdue_ticks() -> None:
    """Those that piled up while no worker ran would find nothing that this one does not."""
    if deployment.id is None:
        return
    overdue = {
        "deployment_id": {"any_": [deployment.id]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    with get_client(sync_client=True) as client:
        while ticks := client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(overdue)):
            for tick in ticks:
                client.set_flow_run_state(
                    tick.id, Cancelled(message="Another tick did its work."), force=True
                )


@task(name="adopt new episodes", **UNCACHED)
def adopt_new_episodes(study: Study) -> None:
    if study.settings.follow:
        # These load pandas and the video decoder.
        from pairlab.dataset.adoption.adopt import follow
        from pairlab.dataset.adoption.summary import summarize_adoption

        refuse_unexplained_corrections(study)
        for sentence in summarize_adoption(study, follow(study)):
            get_run_logger().info("%s", sentence)
