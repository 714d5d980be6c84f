"""Every reach into names that LeRobot does not promise to keep."""

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any
from unittest import mock

import numpy as np
import torch
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_reader import DatasetReader
from lerobot.policies import PreTrainedPolicy, pretrained

if TYPE_CHECKING:
    from pairlab.training.images import CameraImages

SEAMS = {
    "datasets": "make_train_eval_datasets",
    "policy": "make_policy",
    "processors": "make_pre_post_processors",
    "optimizer": "make_optimizer_and_scheduler",
    "loaders": "make_dataloaders",
    "preprocess": "_preprocess_dataset_batch",
    "update": "update_policy",
    "should_save": "should_save_checkpoint",
    "save": "save_checkpoint",
    "progress_bar": "tqdm",
    "link_last": "update_last_checkpoint",
}
"""The functions that LeRobot's training loop calls, by the names of the hooks that may wrap them."""


def run_lerobot_train(arguments: Sequence[str], hooks: object) -> None:
    """Run `lerobot-train`. A method of `hooks` named in SEAMS gets the stock function, then its arguments."""
    from lerobot.scripts import lerobot_train

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(sys, "argv", ["lerobot-train", *arguments]))
        for hook, name in SEAMS.items():
            if hasattr(hooks, hook):
                wrapper = partial(getattr(hooks, hook), getattr(lerobot_train, name))
                patches.enter_context(mock.patch.object(lerobot_train, name, wrapper))
        lerobot_train.main()


def hide_features(dataset: LeRobotDataset, keys: Collection[str]) -> None:
    """Take features out of an open dataset; its files stay as they are."""
    reader = dataset.reader
    reader.hf_dataset = reader.hf_dataset.remove_columns(
        [k for k in reader.hf_dataset.column_names if k in keys]
    )
    for key in keys:
        del dataset.meta.features[key]
        (reader.delta_indices or {}).pop(key, None)


def rename_feature(dataset: LeRobotDataset, old: str, new: str) -> None:
    """In an open dataset, if it has that feature; its files stay as they are."""
    if old in dataset.meta.features:
        dataset.reader.hf_dataset = dataset.reader.hf_dataset.rename_column(old, new)
        dataset.meta.features[new] = dataset.meta.features.pop(old)


class _CachedReader(DatasetReader):
    cameras: Mapping[str, "CameraImages"]

    def _query_videos(self, query_timestamps: dict[str, list[float]], ep_idx: int) -> dict[str, torch.Tensor]:
        others = {key: times for key, times in query_timestamps.items() if key not in self.cameras}
        item = super()._query_videos(others, ep_idx) if others else {}
        for key, camera in self.cameras.items():
            frames = np.rint(np.array(query_timestamps[key]) * self._meta.fps).astype(int).tolist()
            item[key] = (
                camera.read([ep_idx] * len(frames), frames).permute(0, 3, 1, 2).contiguous().squeeze(0)
            )
        return item


def read_frames_from(dataset: LeRobotDataset, cameras: Mapping[str, "CameraImages"]) -> None:
    """Make LeRobot's own reader take these cameras' frames from the cache."""
    dataset.reader.__class__ = _CachedReader
    dataset.reader.cameras = cameras


@contextmanager
def watching_loads(on_load: Callable[[Collection[str], Collection[str]], None]) -> Iterator[list[Exception]]:
    """Report the keys that each load of a policy's weights filled and left over; collect what it raised."""
    errors: list[Exception] = []

    def load_state_dict(policy: PreTrainedPolicy, tensors: Mapping[str, Any], strict: bool = True) -> Any:
        try:
            result = torch.nn.Module.load_state_dict(policy, tensors, strict=False)
        except Exception as error:
            errors.append(error)
            raise
        on_load(policy.state_dict().keys() - set(result.missing_keys), result.unexpected_keys)
        return result

    with mock.patch.object(PreTrainedPolicy, "load_state_dict", load_state_dict):
        yield errors


def unfilled_keys(policy: torch.nn.Module, filled: set[str]) -> list[str]:
    """Those that neither were filled nor share their memory with one that was."""
    return pretrained._missing_keys(policy, filled)


def pi05_images(policy: PreTrainedPolicy, key: str, images: torch.Tensor) -> torch.Tensor:
    """Resized and scaled for the vision tower."""
    return policy._preprocess_images({key: images})[0][0]
