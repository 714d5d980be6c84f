"""Labelled episodes, written by LeRobot's own writer into the store's draft."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any
from unittest import mock
from uuid import uuid4

import av
import datasets
import numpy as np
from lerobot.configs import RGBEncoderConfig
from lerobot.datasets import LeRobotDataset, compute_stats, dataset_writer

from pairlab.dataset.episode import Episode
from pairlab.dataset.statistics import Collected
from pairlab.design.matrix import Matrix
from pairlab.design.placement import Placement
from pairlab.store.datasets.store import DatasetStore

REPO_ID = "local/demonstrations"
MIN_FRAMES = 2
PIXELS_SAMPLED_ACROSS = 32
SHIFT = {
    "dtype": "float32",
    "shape": (5,),
    "names": ["target_dx", "target_dy", "goal_dx", "goal_dy", "target_yaw"],
}


def label_features(matrix: Matrix) -> dict[str, dict[str, Any]]:
    """Columns rather than a side file, so that labels survive LeRobot's tools for splitting and merging."""
    level = {"dtype": "string", "shape": (1,), "names": None}
    return {f"placement.{key}": dict(level) for key in matrix.factors} | {"placement.shift": dict(SHIFT)}


def labels_of(matrix: Matrix, placement: Placement) -> dict[str, Any]:
    """The values of `label_features` in each of its frames."""
    values = *placement.condition, np.array(placement.shifts, np.float32)
    return dict(zip(label_features(matrix), values, strict=True))


class DraftWriter:
    """Nothing that it adds is in the dataset until `finish` and then the store's `commit_draft`."""

    def __init__(
        self, store: DatasetStore, matrix: Matrix, *, fps: int, features: dict[str, Any], robot_type: str
    ) -> None:
        av.logging.set_libav_level(av.logging.ERROR)  # or each episode prints a page about its encoding
        store.open_draft()
        self._matrix = matrix
        options = {
            "root": store.draft,
            "rgb_encoder": RGBEncoderConfig(vcodec="h264", crf=18, preset="veryfast"),
            "streaming_encoding": True,
            "encoder_drop_on_full": False,  # LeRobot would drop the image and keep its row
            "video_backend": "pyav",
        }
        if store.episode_count():
            self._dataset = LeRobotDataset.resume(REPO_ID, **options)
        else:
            features = features | label_features(matrix)
            self._dataset = LeRobotDataset.create(REPO_ID, fps, features, robot_type=robot_type, **options)
        datasets.disable_progress_bars()  # resuming turns them on

    def add(self, frames: Iterable[dict[str, np.ndarray]], placement: Placement, *, task: str) -> Episode:
        labels = labels_of(self._matrix, placement)
        content = hashlib.sha256(f"{placement.id} {task}".encode())
        meta = self._dataset.meta
        index, first_frame = meta.total_episodes, meta.total_frames
        with _without_needless_work(has_stills=bool(meta.image_keys)):
            for frame in frames:
                for key in sorted(frame):
                    content.update(np.ascontiguousarray(frame[key]).data)
                # A dataset adopted from elsewhere may lack our columns.
                columns = {key: value for key, value in (frame | labels).items() if key in meta.features}
                self._dataset.add_frame(columns | {"task": task})
            self._dataset.save_episode()
        return Episode(index, placement, meta.total_frames - first_frame, content.hexdigest()[:12])

    def add_if_moving(
        self, frames: Iterator[dict[str, np.ndarray]], placement: Placement, *, task: str
    ) -> Episode | None:
        """A motion that ended at once makes no video."""
        opening = list(islice(frames, MIN_FRAMES))
        return self.add(chain(opening, frames), placement, task=task) if opening[MIN_FRAMES - 1 :] else None

    def finish(self) -> None:
        self._dataset.finalize()


@contextmanager
def _without_needless_work(*, has_stills: bool) -> Iterator[None]:
    """LeRobot searches rows for stills, hashes them for a cache that it never reads, and bins pixels."""

    def sample(image: np.ndarray) -> np.ndarray:
        step = max(1, image.shape[2] // PIXELS_SAMPLED_ACROSS)
        return image[:, step // 2 :: step, step // 2 :: step]

    embed = dataset_writer.embed_images if has_stills else lambda rows: rows
    with (
        mock.patch.object(dataset_writer, "embed_images", embed),
        mock.patch.object(compute_stats, "auto_downsample_height_width", sample),
        mock.patch.object(compute_stats, "RunningQuantileStats", Collected),
        mock.patch.object(datasets.arrow_dataset, "generate_fingerprint", lambda _rows: uuid4().hex),
    ):
        yield
