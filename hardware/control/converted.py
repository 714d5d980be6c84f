"""A policy as the rig sees it: states and actions in degrees, whichever unit it learnt in."""

from collections.abc import Mapping, Sequence

import numpy as np

from hardware.control.chunking import ChunkPolicy
from pairlab.joints import STATE, Scale
from pairlab.policies.policy import LoadedPolicy

Seen = Mapping[str, np.ndarray]


class Converted:
    def __init__(self, policy: ChunkPolicy, percent: Scale | None) -> None:
        """`percent` is None for a policy that learnt in degrees."""
        self._policy, self._percent = policy, percent
        self.loaded = policy if isinstance(policy, LoadedPolicy) else None
        """None for one that is served."""

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def chunk(self, observation: Seen, task: str) -> np.ndarray:
        return self._in_degrees(self._policy.chunk(self._as_learnt(observation), task))

    def chunks(self, observations: Sequence[Seen], tasks: Sequence[str], seeds: Sequence[int]) -> np.ndarray:
        assert self.loaded, "a served policy takes one observation at a time"
        return self._in_degrees(self.loaded.chunks(list(map(self._as_learnt, observations)), tasks, seeds))

    def _as_learnt(self, seen: Seen) -> Seen:
        return {**seen, STATE: self._percent.to_percent(seen[STATE])} if self._percent else seen

    def _in_degrees(self, actions: np.ndarray) -> np.ndarray:
        return self._percent.to_degrees(actions) if self._percent else actions
