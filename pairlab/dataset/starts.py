"""The poses in which a dataset's episodes begin."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow.dataset

from pairlab.joints import STATE
from pairlab.policies.manifest import Start

SPREADS = 3 * 1.4826
"""Three standard deviations, in median absolute deviations, which a few stray episodes do not widen."""


def first_states(root: Path, episodes: Collection[int] | None = None) -> np.ndarray:
    """One row an episode, of those whose data lies in `root`. Without `episodes`, of all."""
    if not (files := sorted(root.glob("data/*/*.parquet"))):
        return np.empty((0, 0))
    wanted = pyarrow.dataset.field("frame_index") == 0
    if episodes is not None:
        wanted &= pyarrow.dataset.field("episode_index").isin(list(episodes))
    return np.array(pyarrow.dataset.dataset(files).to_table([STATE], filter=wanted)[STATE].to_pylist())


def start_of(states: np.ndarray) -> Start:
    """From each episode's first state."""
    median = np.median(states, axis=0)
    spread = SPREADS * np.median(np.abs(states - median), axis=0)
    low, high = np.clip([median - spread, median + spread], states.min(axis=0), states.max(axis=0))
    return Start(median=median.tolist(), low=low.tolist(), high=high.tolist())
