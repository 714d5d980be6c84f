"""The study's side of one run on a worker: start it, watch it, and start it again if its worker dies."""

import re
import time
from dataclasses import dataclass, field
from typing import cast
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelling, Crashed

from pairlab.errors import UserError
from pairlab.hub.orders import RunOrder
from tasks.remote.heartbeat import BEAT, STEP
from tasks.remote.pools import GPU_POOL, QUEUES, TRAINING_DEPLOYMENT, memory_size

MAX_ATTEMPTS = 3


@dataclass
class RemoteRun:
    client: SyncPrefectClient
    order: RunOrder
    seconds_of_silence: float
    """After which its worker counts as dead."""
    step: int = 0
    doing: str = ""
    _id: UUID | None = None
    _attempts: int = 0
    _beat: object = None
    _heard_at: float = field(default_factory=time.monotonic)

    def is_finished(self) -> bool:
        """Look once, and act on what is seen. Raises UserError when the run has failed for good."""
        run = self._read() if self._id else self._start()
        state = run.state
        assert state is not None
        self.step = int(run.labels.get(STEP) or 0)
        if state.is_scheduled() or run.labels.get(BEAT) != self._beat:
            self._beat = run.labels.get(BEAT)
            self.forgive_silence()
        self.doing = self._waiting_for() if state.is_scheduled() else "is with a worker"
        if state.is_failed():
            raise UserError(
                re.sub("^Flow run encountered an exception: (UserError: )?", "", state.message or "")
            )
        if state.is_cancelled() or state.is_cancelling():
            raise UserError("It was cancelled.")
        if state.is_crashed() or (not state.is_final() and self._is_silent()):
            self._give_up_attempt(run)
        return bool(state.is_completed())

    def forgive_silence(self) -> None:
        self._heard_at = time.monotonic()

    def cancel(self) -> None:
        if self._id:
            self.client.set_flow_run_state(self._id, Cancelling())

    def _start(self) -> FlowRun:
        """Or find it under way, where the flow that started it was killed."""
        tag, live = f"run-{self.order.id}", {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}
        wanted = FlowRunFilter.model_validate({"tags": {"all_": [tag, self.order.hub.repo]}, "state": live})
        run = next(iter(self.client.read_flow_runs(flow_run_filter=wanted)), None) or self._submit(tag)
        self._id, self._attempts = run.id, self._attempts + 1
        self.forgive_silence()
        return run

    def _submit(self, tag: str) -> FlowRun:
        try:
            run = run_deployment(
                TRAINING_DEPLOYMENT,
                parameters={"order": self.order.model_dump(mode="json", exclude_none=True)},
                flow_run_name=self.order.title,
                work_queue_name=QUEUES[self._memory_gb],
                tags=[tag, self.order.hub.repo],
                timeout=0,
            )
        except ObjectNotFound:
            raise UserError(
                "This Prefect server has no GPU pool. Run `pairlab up` or `pairlab deploy`."
            ) from None
        return cast(FlowRun, run)

    def _read(self) -> FlowRun:
        try:
            return self.client.read_flow_run(cast(UUID, self._id))
        except ObjectNotFound:
            raise UserError("It was deleted in Prefect.") from None

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_at > self.seconds_of_silence

    def _give_up_attempt(self, run: FlowRun) -> None:
        if run.state and not run.state.is_final():
            self.client.set_flow_run_state(run.id, Crashed(message="Its worker fell silent."), force=True)
        if self._attempts == MAX_ATTEMPTS:
            raise UserError(f"Its worker died {MAX_ATTEMPTS} times. Look at that worker's output.")
        self._id, self.doing = None, "lost its worker, and starts again from its last checkpoint"

    def _waiting_for(self) -> str:
        path = f"/work_pools/{GPU_POOL}/queues/{QUEUES[self._memory_gb]}"
        if self.client.request("GET", path).json()["status"] == "READY":  # type: ignore[arg-type]
            return "waits for a worker to be free"
        return f"waits for a worker with {self._memory_gb} GB or more: start one with `pairlab worker`"

    @property
    def _memory_gb(self) -> int:
        return memory_size(self.order.recipe.resolved().memory_gb)
