"""The names by which flows and workers find each other."""

from pairlab.errors import UserError

STUDY_POOL = "pairlab-studies"
"""A queue for each computer that holds study folders."""
GPU_POOL = "pairlab-gpus"
"""A queue for each size of memory. A worker takes runs from all that fit in its own."""
TRAINING_DEPLOYMENT = "train-on-worker/pairlab"
MEMORY_SIZES_GB = (2, 4, 6, 8, 12, 16, 24, 32, 40, 48, 80, 140)
QUEUES = {size: f"{size}-gb" for size in MEMORY_SIZES_GB}


def memory_size(needed_gb: float) -> int:
    """The smallest size that has a queue and holds this much."""
    if needed_gb > MEMORY_SIZES_GB[-1]:
        raise UserError(
            f"No queue holds {needed_gb:g} GB. Lower `memory_gb` to {MEMORY_SIZES_GB[-1]} or less."
        )
    return min(size for size in MEMORY_SIZES_GB if size >= needed_gb)
