"""Simulated trials that share each call to their policy: several tables are played in step."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import batched, compress, islice
from math import prod

import numpy as np
import torch

from hardware.control.chunking import NO_REPLY, Driver
from hardware.control.converted import Converted
from hardware.control.policies import Policies
from hardware.control.rollout import Rollout
from hardware.robots.rig import Action, Observation, Rig
from hardware.robots.rigs import open_rig
from hardware.safety.faults import RigError
from pairlab.errors import UserError
from pairlab.evaluation.planned import PlannedTrial
from pairlab.machine import usable_cores
from pairlab.store.folder import Study

MAX_TRIALS = 27
MAX_PIXELS = 2_500_000
"""In one call to the policy."""
MAX_FILMED_BYTES = 500_000_000
"""Of a batch's frames. Two batches are held at once. A longer trial runs alone, and is not held."""
MAX_ENLARGED = 4
"""Trials in a call to a model that brings each image to its own size, however small the rig's is."""


class Script(deque[Action]):
    """A driver that is handed its actions."""

    stalled = 0

    def __call__(self, observation: Observation) -> Action:
        return self.popleft()


class SimulatedTrial:
    """One trial at a table of its own, which moves only as far as it has been given actions."""

    def __init__(self, study: Study, table: Rig, planned: PlannedTrial) -> None:
        table.place(planned.placement, study.scenes.of(planned.placement))
        self.table, self.next_seed, self.stage = table, planned.seed, table.stage()
        self.mistakes: list[str] = []
        self.rollout = Rollout(study, table, planned)
        self.task = study.settings.instruction(planned.placement.condition)
        self.frames: list[Observation] = []
        self._script = script = Script()
        self._ticks = self.rollout.frames(lambda _: script)

    def goes_on_after(self, chunk: np.ndarray) -> bool:
        self._script.extend(chunk)
        self.frames += islice(self._ticks, len(chunk))
        self.next_seed, self.stage = self.next_seed + 1, self.table.stage()
        return not self.rollout.halt and self.stage != "place"

    def end(self) -> None:
        self._ticks.close()
        self.mistakes = self.table.mistakes()


class Batches:
    """While one batch's trials are written, the next is played in the policies' thread."""

    def __init__(self, study: Study, policies: Policies, planned_trials: Sequence[PlannedTrial]) -> None:
        """`planned_trials` are those that may be asked for, in that order."""
        self._study, self._policies, settings = study, policies, study.settings
        self._ticks = round(settings.plan.seconds * settings.rig.fps)
        pixels = sum(map(prod, settings.rig.image_sizes.values()))
        # Where policies take turns, a batch of each waits at once.
        waiting = (
            len({id(planned.checkpoint) for planned in planned_trials}) if settings.policies_take_turns else 1
        )
        filmed = max(3 * pixels * self._ticks * waiting, 1)
        size = min(max(MAX_PIXELS // pixels, 1), MAX_FILMED_BYTES // filmed, MAX_TRIALS)
        by_checkpoint: dict[int, list[PlannedTrial]] = {}
        for planned in planned_trials if size else ():
            by_checkpoint.setdefault(id(planned.checkpoint), []).append(planned)
        self._batches = [batch for own in by_checkpoint.values() for batch in batched(own, size)]
        self._batch_of = {
            planned.id: number for number, batch in enumerate(self._batches) for planned in batch
        }
        self._played: dict[int, Future[dict[str, SimulatedTrial]]] = {}
        self._tables: list[Rig] = []
        self._closed = False

    def take(self, planned: PlannedTrial) -> SimulatedTrial | None:
        """None for a trial that must run alone, with `driver`."""
        if (own := self._batch_of.get(planned.id)) is None or self._playing(own).exception():
            return None
        played = self._played[own].result().pop(planned.id, None)
        if played and own + 1 < len(self._batches):
            self._playing(own + 1)
        return played

    def driver(self, planned: PlannedTrial) -> Driver:
        error = self._played[self._batch_of[planned.id]].exception() if planned.id in self._batch_of else None
        if isinstance(error, UserError):
            raise error
        if error:
            raise RigError(NO_REPLY) from error
        return self._policies.driver(planned)

    def close(self) -> None:
        self._closed = True

    def _playing(self, number: int) -> Future[dict[str, SimulatedTrial]]:
        if number not in self._played:
            batch = self._batches[number]
            self._played[number] = self._policies.with_policy(batch[0].checkpoint, partial(self._try, batch))
        return self._played[number]

    def _try(self, planned_trials: Sequence[PlannedTrial], policy: Converted) -> dict[str, SimulatedTrial]:
        with suppress(torch.OutOfMemoryError):  # each alone may still fit
            return self._play(planned_trials, policy)
        return {}

    def _play(self, planned_trials: Sequence[PlannedTrial], policy: Converted) -> dict[str, SimulatedTrial]:
        """Nothing for a policy that is served, or that remembers what it saw."""
        if not (policy.loaded and policy.loaded.plays_chunks):
            return {}
        settings = self._study.settings
        self._tables += [open_rig(settings.rig) for _ in planned_trials[len(self._tables) :]]
        trials = {
            one.id: SimulatedTrial(self._study, table, one)
            for one, table in zip(planned_trials, self._tables, strict=False)
        }
        going, ticks_left = list(trials.values()), self._ticks
        at_once = MAX_ENLARGED if policy.loaded.resizes_images else len(planned_trials)
        with ThreadPoolExecutor(usable_cores()) as cores:  # MuJoCo lets other threads run
            while going and ticks_left > 0 and not self._closed:
                seen, seeds = [one.table.observe() for one in going], [one.next_seed for one in going]
                tasks = [one.task for one in going]
                calls = zip(*(batched(each, at_once) for each in (seen, tasks, seeds)), strict=True)
                chunks = np.concatenate([policy.chunks(*call) for call in calls])
                going = list(compress(going, list(cores.map(SimulatedTrial.goes_on_after, going, chunks))))
                ticks_left -= chunks.shape[1]
        for trial in trials.values():
            trial.end()
        return trials
