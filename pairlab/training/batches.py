"""Training batches, gathered whole from arrays and the cache, in the order of LeRobot's own sampler."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from lerobot.datasets import EpisodeAwareSampler, LeRobotDataset
from lerobot.utils.constants import ACTION

from pairlab.training.episodes import column, numeric_keys
from pairlab.training.images import CameraImages

CAMERA_IMAGES = "images"
"""A batch's key for the rows of each camera, in the model's order."""


class Batches:
    """Stands in for the data loader of a policy that sees one moment and predicts a chunk of actions."""

    def __init__(
        self,
        dataset: LeRobotDataset,
        cameras: Mapping[str, CameraImages],
        sampler: EpisodeAwareSampler,
        *,
        batch_size: int,
        chunk_size: int,
        pinned: bool = False,
    ) -> None:
        self.cameras, self.sampler, self.batch_size, self.pinned = cameras, sampler, batch_size, pinned
        self.columns = {key: column(dataset, key) for key in numeric_keys(dataset)}
        self.episode, self.task = column(dataset, "episode_index"), column(dataset, "task_index")
        self.tasks = [str(task) for task in dataset.meta.tasks.index]
        self.first_row = np.searchsorted(self.episode, self.episode, side="left")
        self.last_row = np.searchsorted(self.episode, self.episode, side="right") - 1
        self.ahead = np.arange(chunk_size)

    def set_epoch(self, epoch: int) -> None:
        self.sampler.set_epoch(epoch)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.gather, batched(self.sampler, self.batch_size))

    def gather(self, indices: Sequence[int]) -> dict[str, Any]:
        rows = np.array(indices)
        future, last = rows[:, None] + self.ahead, self.last_row[rows, None]
        arrays = {key: values[rows] for key, values in self.columns.items()}
        arrays[ACTION] = self.columns[ACTION][np.minimum(future, last)]
        arrays["action_is_pad"] = future > last
        episodes, frames = self.episode[rows].tolist(), (rows - self.first_row[rows]).tolist()
        return {
            **{key: torch.from_numpy(values) for key, values in arrays.items()},
            "task": [self.tasks[task] for task in self.task[rows]],
            CAMERA_IMAGES: [
                camera.read(episodes, frames, pinned=self.pinned) for camera in self.cameras.values()
            ],
        }
