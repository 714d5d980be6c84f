"""Checks of a dataset that pairlab wrote and that has no digests yet, by reading its files."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from pairlab.damage import COPY_AGAIN, DamageError, reading
from pairlab.store.datasets.columns import Columns, check_columns, read_columns
from pairlab.store.datasets.layout import INFO, STATS, TASKS, episode_tables, lerobot_files, read_info
from pairlab.store.datasets.metadata import (
    MAX_FILES_NAMED,
    Source,
    SourceEpisode,
    files_of,
    read_episodes,
)
from pairlab.store.datasets.videos import find_cuts
from pairlab.store.tables.episodes import EpisodeRow
from pairlab.wording import some


def _check_metadata(root: Path) -> list[list[SourceEpisode]]:
    """Raise DamageError unless `meta/` is whole and accounts for every data and video file."""
    info = read_info(root)
    with reading(root, TASKS.as_posix()), pq.ParquetFile(root / TASKS) as tasks:
        if any(b"\0" in key + text for key, text in tasks.metadata.metadata.items()):
            raise ValueError("a part of it is zeroed")
        names = tasks.read().to_pandas().index  # as LeRobot reads them
        if "task_index" not in tasks.schema_arrow.names or len(names) < info["total_tasks"]:
            raise ValueError("a task is missing")
    tables = []
    for path in episode_tables(root):
        with reading(root, path.relative_to(root).as_posix()), pq.ParquetFile(path) as table:
            table.read()  # its statistics too
        tables.append(read_episodes(str(root), root, path, info))
    episodes = [one for table in tables for one in table]
    if len(episodes) < info["total_episodes"]:  # each commit adds one of each, under the same number
        for data in lerobot_files(root):
            if data.startswith("data/"):
                with reading(root, name := data.replace("data/", "meta/episodes/")):
                    (root / name).stat()
    if sorted(one.index for one in episodes) != list(range(count := info["total_episodes"])):
        listed = some([path.relative_to(root).as_posix() for path in episode_tables(root)], MAX_FILES_NAMED)
        raise DamageError(
            f"{root} counts {count:,} episodes in {INFO.as_posix()}, which are not those in {listed}."
        )
    if (frames := sum(one.frames for one in episodes)) != info["total_frames"]:
        problem = (
            f"counts {info['total_frames']:,} frames in {INFO.as_posix()}, but its episodes have {frames:,}"
        )
        raise DamageError(f"{root} {problem}.", COPY_AGAIN)
    named = set(files_of(episodes))
    for name in lerobot_files(root):
        if name not in named and not name.startswith("meta/"):
            raise DamageError(f"{root} holds {name}, which its meta/ is too old to know of.", COPY_AGAIN)
    with reading(root, STATS.as_posix()):
        statistics = json.loads((root / STATS).read_bytes())
        if not statistics.keys() & info["features"].keys():
            raise ValueError("it describes no feature")
        if "index" in statistics and statistics["index"]["count"] != [info["total_frames"]]:
            raise ValueError(f"it counts other frames than {INFO.as_posix()}")
    return tables


def verify_episodes(root: Path, rows: Sequence[EpisodeRow] | None = None) -> None:
    """Read every row and every video packet, as for an adoption. `rows` say what each episode should be."""
    tables, info = _check_metadata(root), read_info(root)
    if rows is not None and len(rows) < info["total_episodes"]:
        raise DamageError(f"{root} has {info['total_episodes']} episodes, and the ledger knows {len(rows)}.")
    for episodes in tables:
        source = Source(str(root), root, info["fps"], None, info["features"], episodes, fetch=lambda _: None)
        columns = read_columns(source, source.features.keys() - {"episode_index", "timestamp"})
        for episode, own in zip(episodes, columns, strict=True):
            check_columns(source, episode, own)
            if rows and not _is_labelled_as(rows[episode.index], own):
                raise DamageError(
                    f"Episode {episode.index} in {root / episode.data} is not the one that the ledger knows.",
                    file=root / episode.data,
                )
        for key, feature in source.features.items():
            if feature["dtype"] == "video":
                list(find_cuts(source, episodes, key, tuple(feature["shape"][:2])))


def _is_labelled_as(row: EpisodeRow, columns: Columns) -> bool:
    """By its length and, where the row has format 1's fields, by its pair and shifts."""
    placement = json.loads(row.placement)
    if len(columns["timestamp"]) != row.frames:
        return False
    if "pair" not in placement or "placement.shift" not in columns:
        return True
    shifts = [*placement["target_shift"], *placement["goal_shift"], placement["target_yaw"]]
    return np.allclose(columns["placement.shift"][0], shifts, atol=1e-5) and placement["pair"] == [
        columns[f"placement.{key}"][0] for key in ("target", "goal")
    ]
