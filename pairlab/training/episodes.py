"""A run's own episodes: what the policy may see of them, their statistics, and their clips."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset
from huggingface_hub.errors import OfflineModeIsEnabled
from lerobot.configs.train import TrainPipelineConfig
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.compute_stats import aggregate_stats, compute_relative_action_stats
from lerobot.datasets.io_utils import load_info
from lerobot.utils.constants import ACTION, IMAGENET_STATS, OBS_ENV_STATE, OBS_STATE

from pairlab.dataset.starts import start_of
from pairlab.dataset.statistics import describe
from pairlab.errors import UserError
from pairlab.policies.manifest import Start
from pairlab.sources import offline
from pairlab.training.video import Clip

LABELS = "placement."

Statistics = dict[str, dict[str, np.ndarray]]


def open_locally(open_datasets: Callable[[], Any], root: Path, episodes: Collection[int]) -> Any:
    """LeRobot would look on the Hub for a missing file, and skip an episode that is not there."""
    try:
        with offline():
            if absent := set(episodes) - set(range(load_info(root).total_episodes)):
                raise UserError(
                    f"The dataset in {root} has no episode {min(absent)}. Restore it from a copy."
                )
            return open_datasets()
    except (OfflineModeIsEnabled, FileNotFoundError, pa.ArrowInvalid):
        raise UserError(
            f"A file of the dataset in {root} is missing or damaged. Restore it from a copy."
        ) from None


def hidden_features(dataset: LeRobotDataset, cameras: Collection[str], sees_positions: bool) -> set[str]:
    """Stock LeRobot would hand the true positions to a policy that is meant to find them in its images."""
    if sees_positions and OBS_ENV_STATE not in dataset.features:
        raise UserError("This recipe needs true positions, which only the simulator records. Remove it.")
    hidden = {key for key in dataset.features if key.startswith(LABELS)}
    hidden |= set(dataset.meta.camera_keys) - set(cameras)
    return hidden if sees_positions else hidden | {OBS_ENV_STATE} & dataset.features.keys()


def column(dataset: LeRobotDataset, key: str) -> np.ndarray:
    """One row a frame, in the shape that the dataset declares; a single number has no axis of its own."""
    values = dataset.hf_dataset.data.column(key).combine_chunks()
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    while pa.types.is_nested(values.type):
        values = values.flatten()
    shape = tuple(dataset.features[key]["shape"])
    return values.to_numpy(zero_copy_only=False).reshape(-1, *(() if shape == (1,) else shape))


def start(dataset: LeRobotDataset) -> Start:
    return start_of(column(dataset, OBS_STATE)[column(dataset, "frame_index") == 0])


def numeric_keys(dataset: LeRobotDataset) -> list[str]:
    return [
        key
        for key, feature in dataset.features.items()
        if key.startswith((ACTION, "observation.", "next.")) and feature["dtype"].startswith(("float", "int"))
    ]


def own_statistics(dataset: LeRobotDataset, cfg: TrainPipelineConfig) -> Statistics:
    """From the selected episodes alone, with true quantiles. LeRobot's stored ones cover every episode."""
    statistics = {key: _describe(key, column(dataset, key)) for key in numeric_keys(dataset)}
    statistics |= _image_statistics(dataset)
    if cfg.dataset.use_imagenet_stats:
        for key in set(dataset.meta.camera_keys) - set(dataset.meta.depth_keys):
            statistics[key] |= {name: np.array(values) for name, values in IMAGENET_STATS.items()}
    if getattr(cfg.policy, "use_relative_actions", False):
        statistics[ACTION] = compute_relative_action_stats(
            dataset.hf_dataset, dataset.features, cfg.policy.chunk_size, cfg.policy.relative_exclude_joints
        )
    return statistics


def _describe(key: str, values: np.ndarray) -> dict[str, np.ndarray]:
    if not np.isfinite(values).all():
        raise UserError(f"The dataset's {key} holds a value that is not finite. Record that episode again.")
    return describe(values[:, None] if values.ndim == 1 else values)


def _image_statistics(dataset: LeRobotDataset) -> Statistics:
    names = ("mean", "std", "min", "max", "count")
    cameras = dataset.meta.camera_keys
    episodes = pyarrow.dataset.dataset(dataset.root / "meta" / "episodes").to_table(
        columns=[f"stats/{key}/{name}" for key in cameras for name in names],
        filter=pyarrow.dataset.field("episode_index").isin(dataset.episodes),
    )
    return aggregate_stats(
        [
            {key: {name: np.array(episode[f"stats/{key}/{name}"]) for name in names} for key in cameras}
            for episode in episodes.to_pylist()
        ]
    )


def clips(dataset: LeRobotDataset, camera: str) -> dict[int, Clip]:
    episode_of_row, times = column(dataset, "episode_index"), column(dataset, "timestamp").astype(np.float64)
    episodes, starts = np.unique(episode_of_row, return_index=True)
    result = {}
    for episode, own_times in zip(episodes.tolist(), np.split(times, starts[1:]), strict=True):
        about: dict[str, Any] = dataset.meta.episodes[episode]
        path = dataset.root / dataset.meta.get_video_file_path(episode, camera)
        result[episode] = Clip(
            path, about[f"videos/{camera}/from_timestamp"] + own_times, dataset.tolerance_s
        )
    return result
