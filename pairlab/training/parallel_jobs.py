"""How many runs train side by side on this computer."""

from collections.abc import Sequence
from typing import NamedTuple

from pairlab.config.recipe import Recipe
from pairlab.machine import usable_bytes, usable_cores, visible_gpus

SMALL_GB = 2
"""A recipe that needs no more is too small to keep several cores busy."""


class ParallelJobs(NamedTuple):
    number: int = 1
    threads: int | None = None
    """For each run. None leaves it to torch."""


ALONE = ParallelJobs()


def parallel_jobs_for(recipes: Sequence[Recipe]) -> ParallelJobs:
    """Give it all the study's runs, trained or not: rounding depends on the threads, and must not change."""
    if visible_gpus() or any(recipe.resolved().memory_gb > SMALL_GB for recipe in recipes):
        return ALONE
    in_half_the_memory = int(usable_bytes() / 2e9 // SMALL_GB)
    count = min(len(recipes), usable_cores(), in_half_the_memory)
    return ParallelJobs(count, usable_cores() // count) if count > 1 else ALONE
