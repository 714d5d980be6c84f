"""Each episode's columns as arrays, checked against what its dataset says of it."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pairlab.damage import DamageError, reading
from pairlab.store.datasets.metadata import Source, SourceEpisode

Columns = dict[str, np.ndarray]
"""A row for each frame."""


def read_columns(source: Source, keys: Iterable[str]) -> list[Columns]:
    """In the order of the episodes. A key that the source lacks, or that names a video, is skipped."""
    wanted = [key for key in keys if key in source.features and source.features[key]["dtype"] != "video"]
    source.fetch(sorted({episode.data for episode in source.episodes}))
    found = []
    for file, episodes in groupby(source.episodes, key=lambda episode: episode.data):
        with reading(source.name, file), pq.ParquetFile(source.root / file) as stored:
            table = stored.read([*wanted, "episode_index", "timestamp"])
            table = table.sort_by([("episode_index", "ascending"), ("timestamp", "ascending")])
            arrays = {key: _array(table[key]) for key in (*wanted, "episode_index", "timestamp")}
        for episode in episodes:
            rows = slice(*np.searchsorted(arrays["episode_index"], [episode.index, episode.index + 1]))
            found.append({key: array[rows] for key, array in arrays.items()})
    return found


def check_columns(source: Source, episode: SourceEpisode, columns: Columns) -> None:
    times, problem = columns["timestamp"], None
    if len(times) != episode.frames or not len(times):
        problem = f"has {len(times):,} rows in {episode.data}, where meta/episodes says {episode.frames:,}"
    elif not (np.abs(times - np.arange(len(times)) / source.fps) < 0.5 / source.fps).all():
        problem = f"has timestamps that do not keep the dataset's {source.fps:g} frames a second"
    for key, values in columns.items():
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            problem = f"has a value of {key} that is not finite in {episode.data}"
    if problem:
        raise bad_episode(source, episode, problem)


def bad_episode(source: Source, episode: SourceEpisode, problem: str) -> DamageError:
    return DamageError(
        f"Episode {episode.index} of {source.name} {problem}.",
        "Get a sound copy, or make one without that episode with "
        "`lerobot-edit-dataset --operation.type=delete_episodes --new_root=COPY`.",
    )


def _array(column: pa.ChunkedArray) -> np.ndarray:
    values = column.combine_chunks()
    if not pa.types.is_nested(values.type):
        return np.asarray(values.to_numpy(zero_copy_only=False))
    return np.asarray(values.flatten().to_numpy(zero_copy_only=False).reshape(len(values), -1), np.float32)
