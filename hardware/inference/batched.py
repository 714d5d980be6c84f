"""Simulated trials that share each call to their policy.

Several tables are played in step, and drawn only when the policy looks. Each trial then runs as any other,
with the actions that this gave. The simulator repeats itself exactly, so they are the ones that it would get.
"""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import batched
from math import prod

import numpy as np
import torch
from lerobot.utils.constants import OBS_STATE

from hardware.faults import HaltError, RigError
from hardware.inference.ahead import NO_REPLY, ChunkPolicy, Driver
from hardware.inference.policies import Policies
from hardware.rig import Action, Observation, Rig
from hardware.rigs import open_rig
from pairlab.errors import UserError
from pairlab.study.folder import Study
from pairlab.study.slots import Slot
from pairlab.training.policy import LoadedPolicy

MOST_TRIALS = 27
MOST_PIXELS = 2_500_000
MOST_ENLARGED = 4
"""Trials in a call to a model that brings each picture to its own size, however small the rig's is."""


class Replay:
    stalled = 0

    def __init__(self) -> None:
        self.chunks: deque[tuple[np.ndarray, np.ndarray]] = deque()
        """Each with the joints from which it was worked out."""
        self._queue: deque[Action] = deque()

    def __call__(self, observation: Observation) -> Action:
        if not self._queue:
            joints, chunk = self.chunks.popleft()
            assert np.array_equal(joints, observation[OBS_STATE]), "the simulator did not repeat itself"
            self._queue.extend(chunk)
        return self._queue.popleft()


class Batches:
    """While one batch's trials are filmed, the next is played in the policies' thread."""

    def __init__(self, study: Study, policies: Policies, slots: Sequence[Slot]) -> None:
        """`slots` are those that may be asked for, each checkpoint's in that order."""
        self._settings, self._policies = study.settings, policies
        pixels = sum(map(prod, study.settings.rig.picture_sizes.values()))
        size = min(max(MOST_PIXELS // pixels, 1), MOST_TRIALS)
        by_checkpoint: dict[int, list[Slot]] = {}
        for slot in slots:
            by_checkpoint.setdefault(id(slot.checkpoint), []).append(slot)
        self._batches = [batch for own in by_checkpoint.values() for batch in batched(own, size)]
        self._batch_of = {slot.id: number for number, batch in enumerate(self._batches) for slot in batch}
        self._played: dict[int, Future[dict[str, Replay]]] = {}
        self._tables: list[Rig] = []
        self._closed = False

    def driver(self, slot: Slot) -> Driver:
        own = self._batch_of[slot.id]
        if isinstance(error := self._playing(own).exception(), torch.OutOfMemoryError):
            return self._policies.driver(slot)
        if error and not isinstance(error, UserError):
            raise RigError(NO_REPLY) from error
        if (replay := self._played[own].result().pop(slot.id, None)) is None:
            return self._policies.driver(slot)
        if own + 1 < len(self._batches):
            self._playing(own + 1)
        return replay

    def close(self) -> None:
        self._closed = True

    def _playing(self, number: int) -> Future[dict[str, Replay]]:
        if number not in self._played:
            batch = self._batches[number]
            self._played[number] = self._policies.with_policy(batch[0].checkpoint, partial(self._play, batch))
        return self._played[number]

    def _play(self, slots: Sequence[Slot], policy: ChunkPolicy) -> dict[str, Replay]:
        """Nothing for a policy that is served, or that remembers what it saw."""
        if not (isinstance(policy, LoadedPolicy) and policy.plays_chunks):
            return {}
        settings, replays = self._settings, {slot.id: Replay() for slot in slots}
        self._tables += [open_rig(settings.rig) for _ in slots[len(self._tables) :]]
        going = list(zip(slots, self._tables, strict=False))
        for slot, table in going:
            table.place(slot.placement)
        at_once = MOST_ENLARGED if policy.resizes_pictures else len(slots)
        ticks_left = round(settings.plan.seconds * settings.rig.fps)
        while going and ticks_left > 0 and not self._closed:
            seen = [table.observe() for _, table in going]
            seeds = [slot.seed + len(replays[slot.id].chunks) for slot, _ in going]
            calls = zip(batched(seen, at_once), batched(seeds, at_once), strict=True)
            chunks = np.concatenate([policy.chunks(some, settings.task, own) for some, own in calls])
            for (slot, _), observation, chunk in zip(going, seen, chunks, strict=True):
                replays[slot.id].chunks.append((observation[OBS_STATE], chunk))
            going = [one for one, chunk in zip(going, chunks, strict=True) if _goes_on(one[1], chunk)]
            ticks_left -= chunks.shape[1]
        return replays


def _goes_on(table: Rig, chunk: np.ndarray) -> bool:
    with suppress(HaltError):
        for action in chunk:
            table.send(action)
        return table.stage() != "place"
    return False
