"""Prefect process workers, each a child that dies with this command and is started again if it dies alone."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import Any

from filelock import FileLock, Timeout

from pairlab.errors import UserError
from pairlab.machine import machine_folder, machine_name, visible_gpus
from pairlab.processes import child_module
from tasks.remote.pools import GPU_POOL, MEMORY_SIZES_GB, QUEUES, STUDY_POOL

STUDY_RUNS_AT_ONCE = 4
SECONDS_BETWEEN_CHECKS = 1.0


@dataclass(frozen=True)
class Slot:
    name: str
    pool: str
    queues: Sequence[str]
    runs_at_once: int = 1
    environment: dict[str, str] = field(default_factory=dict)


def study_slot() -> Slot:
    return Slot("studies", STUDY_POOL, [machine_name()], STUDY_RUNS_AT_ONCE)


def training_slots(memory_gb: float | None = None) -> list[Slot]:
    """One for each GPU. With none, one on the CPU, which by default takes only the smallest runs."""
    devices = {f"gpu{gpu.index}": (gpu.uuid, gpu.memory_gb) for gpu in visible_gpus()}
    if not devices and os.environ.get("CUDA_VISIBLE_DEVICES", "").strip() not in ("", "-1"):
        raise UserError(
            "CUDA_VISIBLE_DEVICES names no whole GPU of this computer. Give its index or its UUID."
        )
    return [
        Slot(name, GPU_POOL, _queues(memory_gb or memory), environment={"CUDA_VISIBLE_DEVICES": uuid})
        for name, (uuid, memory) in (devices or {"cpu": ("", MEMORY_SIZES_GB[0])}).items()
    ]


def keep_working(slots: Sequence[Slot], *, goes_on: Callable[[], bool] = lambda: True) -> None:
    machine_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as everything:
        for slot in slots:
            everything.enter_context(_claim(slot))
        blocks = [everything.enter_context(ExitStack()) for _ in slots]
        workers = [block.enter_context(_start(slot)) for block, slot in zip(blocks, slots, strict=True)]
        while goes_on():
            time.sleep(SECONDS_BETWEEN_CHECKS)
            for index, worker in enumerate(workers):
                if worker.poll() is not None:
                    blocks[index].close()  # ends the runs that it left behind
                    workers[index] = blocks[index].enter_context(_start(slots[index]))


def _queues(memory_gb: float) -> list[str]:
    if memory_gb < MEMORY_SIZES_GB[0]:
        raise UserError(f"No run fits in {memory_gb:g} GB. Give --memory-gb {MEMORY_SIZES_GB[0]} or more.")
    return [queue for size, queue in QUEUES.items() if size <= memory_gb]


def _claim(slot: Slot) -> AbstractContextManager[object]:
    try:
        return FileLock(machine_folder() / f"worker-{slot.name}.lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"The worker {slot.name!r} runs on this computer already. Stop that one first."
        ) from None


def _start(slot: Slot) -> AbstractContextManager[Popen[Any]]:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    # With no prefetch a tick is not taken before its time.
    defaults = {"PREFECT_WORKER_QUERY_SECONDS": "2", "PREFECT_WORKER_PREFETCH_SECONDS": "0"}
    environment = defaults | os.environ | slot.environment | {"PATH": path}
    arguments = f"{machine_name()}-{slot.name}", slot.pool, str(slot.runs_at_once), *slot.queues
    return child_module("deployments.worker_process", *arguments, env=environment, cwd=machine_folder())
