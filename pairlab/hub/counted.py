"""A dataset's files without the episodes that do not count, for those who train on all that a repo holds."""

import json
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairlab.store.datasets.layout import INFO, STATS, TASKS, episode_tables, read_info
from pairlab.store.datasets.metadata import files_of, read_episodes


def counted_files(root: Path, counted: Sequence[int]) -> dict[str, Path | bytes]:
    """Those episodes, in rising order, numbered from 0. Videos stay as they are, if any of them is in one."""
    if not counted:
        return {}
    info, wanted, metadata, statistics = read_info(root), pa.array(counted), {}, []
    numbers, shifts = np.zeros((2, info["total_episodes"]), int)
    numbers[list(counted)] = np.arange(len(counted))
    frames, episodes = 0, []
    for path in episode_tables(root):
        table = pq.ParquetFile(path).read()
        if rows := table.filter(pc.is_in(table["episode_index"], wanted)).to_pylist():
            own = {row["episode_index"] for row in rows}
            episodes += [one for one in read_episodes(str(root), root, path, info) if one.index in own]
            for row in rows:
                shifts[index := row["episode_index"]] = frames - row["dataset_from_index"]
                _renumber(row, int(numbers[index]), int(shifts[index]))
                statistics.append(_statistics(row))
                frames += row["length"]
            metadata[path.relative_to(root).as_posix()] = _parquet([pa.Table.from_pylist(rows, table.schema)])
    files: dict[str, Path | bytes] = {name: root / name for name in files_of(episodes)}
    for name in {one.data for one in episodes}:
        table, groups = pq.ParquetFile(root / name).read(), []
        for index in np.intersect1d(table["episode_index"], counted):
            own_rows = table.filter(pc.equal(table["episode_index"], index))
            for column, shift in (("episode_index", numbers[index] - index), ("index", shifts[index])):
                place = own_rows.column_names.index(column)
                own_rows = own_rows.set_column(place, own_rows.field(place), pc.add(own_rows[column], shift))
            groups.append(own_rows)
        files[name] = _parquet(groups)
    totals = {
        "total_episodes": len(counted),
        "total_frames": frames,
        "splits": {"train": f"0:{len(counted)}"},
    }
    return (
        files
        | metadata
        | {
            TASKS.as_posix(): root / TASKS,
            STATS.as_posix(): _aggregated(statistics),
            INFO.as_posix(): json.dumps(info | totals, indent=4).encode(),
        }
    )


def _renumber(row: dict[str, Any], number: int, shift: int) -> None:
    for column, change in (("episode_index", number - row["episode_index"]), ("index", shift)):
        for key in row:
            if key.startswith(f"stats/{column}/") and not key.endswith(("/std", "/count")):
                row[key] = [value + change for value in row[key]]
    row["episode_index"] = number
    row["dataset_from_index"] += shift
    row["dataset_to_index"] += shift


def _statistics(row: dict[str, Any]) -> dict[str, dict[str, np.ndarray]]:
    found: dict[str, dict[str, np.ndarray]] = {}
    for key, value in row.items():
        if key.startswith("stats/"):
            _, feature, name = key.split("/")
            found.setdefault(feature, {})[name] = np.array(value)
    return found


def _aggregated(statistics: list[dict[str, dict[str, np.ndarray]]]) -> bytes:
    from lerobot.datasets.compute_stats import aggregate_stats  # takes seconds, and few studies come here

    return json.dumps(
        aggregate_stats(statistics), default=np.ndarray.tolist, indent=4, sort_keys=True
    ).encode()


def _parquet(groups: Sequence[pa.Table]) -> bytes:
    with pq.ParquetWriter(content := BytesIO(), groups[0].schema) as writer:
        for group in groups:
            writer.write_table(group)
    return content.getvalue()
