"""A round's policies, made ready so that no wait tells the operator which one is up."""

import gc
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import psutil
import torch

from hardware.control.chunking import ChunkedController, ChunkPolicy
from hardware.control.converted import Converted
from hardware.robots.ranges import percent_scale
from hardware.robots.rig import Rig
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.evaluation.units import check_units
from pairlab.policies.policy import load_policy
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint

if TYPE_CHECKING:
    from pairlab.policies.remote import RemotePolicy

MARGIN = 1.5
"""Each wait is padded to this many times the slowest that was measured."""
MEMORY_FOR_WEIGHTS = 0.5
"""The share of free memory that all weights together may take. The rest is for inference."""


class Policies:
    """One thread does all loading and inference, so a reset comes after the last trial's last call."""

    def __init__(self, study: Study, rig: Rig, checkpoints: Iterable[Checkpoint]) -> None:
        self._study, self._rig = study, rig
        distinct = {id(checkpoint): checkpoint for checkpoint in checkpoints}.values()
        check_units(study, distinct)
        self._checkpoints = {self._key(checkpoint): checkpoint for checkpoint in distinct}
        self._percent = percent_scale(study) if any(one.unit == "percent" for one in distinct) else None
        self._thread = ThreadPoolExecutor(1)
        self._served = self._connect()
        self._loaded: dict[str, ChunkPolicy] = {}
        self._latencies: dict[str, float] = {}
        local = [one for key, one in self._checkpoints.items() if key not in self._served]
        self._swapping = len(local) > 1 and not (study.settings.policies_take_turns and _fit(local))
        self._slowest_load = 0.0

    def rehearse(self) -> Iterator[Future[None]]:
        """Load and time each policy in turn. Wait for each before taking the next."""
        return (self._thread.submit(self._rehearse, key) for key in self._checkpoints)

    def fetch(self, checkpoint: Checkpoint) -> Future[None]:
        """Done after the same time, whichever it is. Every server must answer, so an outage tells nothing."""

        def padded() -> None:
            with _lasting(MARGIN * self._slowest_load if self._swapping else 0):
                for server in self._served.values():
                    server.reset(0)
                self._policy(self._key(checkpoint))

        return self._thread.submit(padded)

    def with_policy[T](self, checkpoint: Checkpoint, work: Callable[[Converted], T]) -> Future[T]:
        return self._thread.submit(lambda: work(self._policy(self._key(checkpoint))))

    def driver(self, planned: PlannedTrial) -> ChunkedController:
        task = self._study.settings.instruction(planned.placement.condition)
        return self.controller(planned.checkpoint, planned.seed, task)

    def controller(self, checkpoint: Checkpoint, seed: int, task: str) -> ChunkedController:
        """With the trial's first chunk, from what the rig sees now; after the same time, whichever it is."""
        key, rig = self._key(checkpoint), self._rig
        policy = self._thread.submit(self._policy, key).result()
        latency = None if self._study.settings.rig.simulated else self._latencies[key]
        ahead = ChunkedController(policy, self._thread, task=task, fps=rig.fps, latency=latency)
        with rig.motion(), _lasting(MARGIN * max(self._latencies.values(), default=0)):
            ahead.begin(rig.observe(), seed)
        return ahead

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        for server in self._served.values():
            server.close()

    def _rehearse(self, key: str) -> None:
        start = time.monotonic()
        try:
            policy = self._policy(key)
            loaded = time.monotonic()
            self._try_out(policy)
        except UserError as mistake:
            raise UserError(f"Policy {self._checkpoints[key].policy!r}: {mistake}") from None
        self._latencies[key] = time.monotonic() - loaded
        self._slowest_load = max(self._slowest_load, loaded - start)

    def _policy(self, key: str) -> Converted:
        policy = self._served.get(key) or self._load(key)
        return Converted(policy, self._percent if self._checkpoints[key].unit == "percent" else None)

    def _load(self, key: str) -> ChunkPolicy:
        if key not in self._loaded:
            if self._swapping:
                self._loaded.clear()
                gc.collect()
                torch.cuda.empty_cache()
            checkpoint = self._checkpoints[key]
            self._loaded[key] = load_policy(checkpoint.folder, self._cameras(checkpoint))
            self._try_out(self._loaded[key])  # a first call is slower than the rest
        return self._loaded[key]

    def _try_out(self, policy: ChunkPolicy) -> None:
        blank = {
            name: np.zeros(feature["shape"], np.uint8 if feature["dtype"] == "video" else np.float32)
            for name, feature in self._rig.features.items()
            if name != "action"
        }
        policy.reset(0)
        policy.chunk(blank, self._study.settings.task)

    def _connect(self) -> dict[str, "RemotePolicy"]:
        served = {}
        for port in self._study.settings.inference.servers:
            from pairlab.policies.remote import RemotePolicy  # needs the `remote` extra

            server = RemotePolicy(port)
            keys = [key for key, one in self._checkpoints.items() if one.manifest.id in server.checkpoint_ids]
            if len(keys) != 1:
                server.close()
                raise UserError(
                    f"Port {port} serves a checkpoint that is not one of this round's. "
                    "Serve the study's own copy, or take the port out of [inference]."
                )
            server.cameras = self._cameras(self._checkpoints[keys[0]])
            served[keys[0]] = server
        return served

    def _cameras(self, checkpoint: Checkpoint) -> dict[str, str]:
        return self._study.settings.policies[checkpoint.policy].cameras

    def _key(self, checkpoint: Checkpoint) -> str:
        return checkpoint.tested_as(self._study)


@contextmanager
def _lasting(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    yield
    time.sleep(max(0, end - time.monotonic()))


def _fit(checkpoints: Sequence[Checkpoint]) -> bool:
    free = torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else psutil.virtual_memory().available
    weights = sum(path.stat().st_size for one in checkpoints for path in one.folder.glob("*.safetensors"))
    return bool(weights < MEMORY_FOR_WEIGHTS * free)
