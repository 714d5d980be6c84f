"""Labelled episodes, written into the store's draft in LeRobot's format, with LeRobot's own metadata."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from lerobot.datasets import LeRobotDatasetMetadata
from lerobot.datasets.compute_stats import compute_episode_stats
from lerobot.datasets.feature_utils import get_hf_features_from_features
from lerobot.datasets.io_utils import write_info
from lerobot.datasets.utils import update_chunk_file_indices
from lerobot.datasets.video_utils import concatenate_video_files

from pairlab.dataset.encoding import ENCODER, Encoder
from pairlab.dataset.episode import POSITIONS, SEEN_POSITIONS, TAKEN_AT, Episode, with_positions_as
from pairlab.dataset.statistics import describe
from pairlab.design.matrix import Matrix
from pairlab.design.placement import Placement
from pairlab.machine import plain_path
from pairlab.store.datasets.columns import Columns
from pairlab.store.datasets.store import DatasetStore

REPO_ID = "local/demonstrations"
MIN_FRAMES = 2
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


class Filmed(NamedTuple):
    """An episode in the latest file of one camera."""

    start: float
    """Seconds."""
    sample: Sequence[np.ndarray]
    """Some of its images, for the statistics."""


class DraftWriter:
    """Nothing that it adds is in the dataset until `finish` and then the store's `commit_draft`.

    The episodes of one writer are either all recorded, by `add`, or all copied, by `add_columns`.
    """

    def __init__(
        self,
        store: DatasetStore,
        matrix: Matrix,
        *,
        fps: int,
        features: dict[str, Any],
        robot_type: str | None,
    ) -> None:
        """`features` and `robot_type` are for a dataset that has no episode yet."""
        av.logging.set_libav_level(av.logging.ERROR)  # or each episode prints a page about its encoding
        datasets.disable_progress_bars()
        store.open_draft()
        store.draft.parent.mkdir(parents=True, exist_ok=True)
        draft = plain_path(store.draft.parent) / store.draft.name
        if store.episode_count():
            meta = LeRobotDatasetMetadata(REPO_ID, root=draft)
        else:
            features = features | label_features(matrix)
            meta = LeRobotDatasetMetadata.create(REPO_ID, fps, features, robot_type, root=draft)
        self._meta, self._matrix, self._is_new = meta, matrix, not meta.total_episodes
        self._files: dict[str, Any] = {} if self._is_new else dict(meta.episodes[-1])
        self._schema = get_hf_features_from_features(meta.features).arrow_schema
        self._positions = POSITIONS if POSITIONS in meta.features else SEEN_POSITIONS
        self._rows: list[pa.Table] = []
        self._parts: dict[str, list[Path]] = {key: [] for key in meta.video_keys}
        self._frames = 0

    def add(self, frames: Iterable[dict[str, np.ndarray]], placement: Placement, *, task: str) -> Episode:
        meta, content, rows = self._meta, hashlib.sha256(f"{placement.id} {task}".encode()), []
        with ExitStack() as encoding:
            encoders = {key: encoding.enter_context(self._encoder(key)) for key in meta.video_keys}
            for frame in frames:
                for key in sorted(frame):
                    content.update(np.ascontiguousarray(frame[key]).data)
                for key, encoder in encoders.items():
                    encoder.add(frame[key])
                stored = with_positions_as(self._positions, frame)
                rows.append({key: stored[key] for key in stored if key in self._schema.names})
        columns = {key: np.stack([row[key] for row in rows]) for key in rows[0]}
        columns |= {key: one[:, 0] for key, one in columns.items() if one.shape[1:] == (1,)}
        filmed = {key: Filmed(self._frames / meta.fps, one.sample) for key, one in encoders.items()}
        index = self.add_columns(columns, len(rows), filmed, placement, task=task)
        return Episode(index, placement, len(rows), content.hexdigest()[:12])

    def add_if_moving(
        self, frames: Iterator[dict[str, np.ndarray]], placement: Placement, *, task: str
    ) -> Episode | None:
        """A motion that ended at once makes no video."""
        opening = list(islice(frames, MIN_FRAMES))
        return self.add(chain(opening, frames), placement, task=task) if opening[MIN_FRAMES - 1 :] else None

    def next_video(self, key: str) -> Path:
        """Begin another file of this camera, for the caller to write."""
        self._next_file(f"videos/{key}")
        return self._video(key)

    def add_columns(
        self, given: Columns, frames: int, filmed: Mapping[str, Filmed], placement: Placement, *, task: str
    ) -> int:
        """Return the episode's index."""
        meta, index = self._meta, self._meta.total_episodes
        meta.save_episode_tasks([task])
        given = with_positions_as(self._positions, given)
        if not self._rows:
            self._next_file("data")
        numbers = np.arange(frames)
        times = (numbers / meta.fps).astype(np.float32)
        labels = labels_of(self._matrix, placement)
        constants = labels | {"episode_index": index, "task_index": meta.get_task_index(task)}
        columns = (
            {TAKEN_AT: times} | given | {key: np.array([one] * frames) for key, one in constants.items()}
        )
        columns |= {"timestamp": times, "frame_index": numbers, "index": meta.total_frames + numbers}
        columns = {key: columns[key] for key in self._schema.names}
        self._rows.append(pa.table({key: one.tolist() for key, one in columns.items()}, self._schema))
        statistics = compute_episode_stats(columns, meta.features)
        place = {f"data/{part}": number for part, number in self._numbers("data").items()}
        for key, (start, sample) in sorted(filmed.items()):
            statistics[key] = _image_statistics(sample)
            span = {"from_timestamp": start, "to_timestamp": start + frames / meta.fps}
            place |= {
                f"videos/{key}/{part}": one for part, one in (self._numbers(f"videos/{key}") | span).items()
            }
        meta.save_episode(index, frames, [task], statistics, place)
        self._frames += frames
        return int(index)

    def finish(self) -> None:
        meta = self._meta
        meta.finalize()
        if not self._rows:
            return
        data = meta.root / meta.data_path.format(**self._numbers("data"))
        data.parent.mkdir(parents=True, exist_ok=True)
        with pq.ParquetWriter(data, self._schema) as writer:
            for rows in self._rows:  # a row group for each episode
                writer.write_table(rows)
        for key, parts in self._parts.items():
            if parts:
                _join(parts, self._video(key))
                if self._is_new:
                    meta.update_video_info(key, ENCODER)
                    write_info(meta.info, meta.root)

    def _encoder(self, key: str) -> Encoder:
        """Each episode is encoded alone, so that its images do not depend on its company."""
        parts = self._parts[key]
        video = self._video(key) if parts else self.next_video(key)
        parts.append(video.with_name(f"part-{len(parts)}.mp4"))
        return Encoder(parts[-1], tuple(self._meta.features[key]["shape"]), self._meta.fps)

    def _video(self, key: str) -> Path:
        name = self._meta.video_path.format(video_key=key, **self._numbers(f"videos/{key}"))
        return Path(self._meta.root, name)

    def _next_file(self, kind: str) -> None:
        begun = f"{kind}/file_index" in self._files
        numbers = (
            update_chunk_file_indices(*self._numbers(kind).values(), self._meta.chunks_size)
            if begun
            else (0, 0)
        )
        self._files[f"{kind}/chunk_index"], self._files[f"{kind}/file_index"] = numbers

    def _numbers(self, kind: str) -> dict[str, Any]:
        return {part: self._files[f"{kind}/{part}"] for part in ("chunk_index", "file_index")}


def _join(parts: Sequence[Path], video: Path) -> None:
    if len(parts) == 1:
        parts[0].rename(video)
        return
    concatenate_video_files(parts, video)
    shutil.copymode(parts[0], video)  # it comes by way of a temporary file, which only its owner may read
    for part in parts:
        part.unlink()


def _image_statistics(sample: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    found = describe(np.reshape(sample, (-1, 3)) / 255)
    return {name: one.reshape(3, 1, 1) for name, one in found.items() if name != "count"} | {
        "count": np.array([len(sample)])
    }
