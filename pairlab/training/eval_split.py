"""LeRobot's `dataset.eval_split`, which keeps some of a run's episodes out of its training."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from math import ceil


def without_eval_split[T](episodes: Sequence[T], share: object, task: Callable[[T], Hashable]) -> list[T]:
    """It holds out the last episodes of each task, which can be all that a condition has."""
    if not share:
        return list(episodes)
    by_task = defaultdict(list)
    for episode in episodes:
        by_task[task(episode)].append(episode)
    held_out = float(str(share))
    return [one for own in by_task.values() for one in own[: len(own) - ceil(len(own) * held_out)]]
