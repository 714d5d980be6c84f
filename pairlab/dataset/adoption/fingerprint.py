"""What tells that the study has an episode already."""

import hashlib

import numpy as np

from pairlab.joints import ACTION, STATE
from pairlab.store.datasets.columns import Columns


def fingerprint(columns: Columns) -> str:
    """The same for an episode however its dataset is renamed, renumbered, merged or encoded."""
    return hashlib.sha256(
        np.stack([columns[ACTION], columns[STATE]]).astype(np.float32).tobytes()
    ).hexdigest()
