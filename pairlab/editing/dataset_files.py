"""A dataset's tables, written again with other labels and instructions. No video is touched."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pairlab.store.datasets.layout import INFO, STATS, TASKS, episode_tables, read_info

Files = Iterator[tuple[str, bytes]]
"""Each file that changes, by its path in the dataset."""
Change = Callable[[pa.Table], Mapping[str, Any]]
"""Gives the new values of some columns."""


def with_level_renamed(root: Path, column: str, old: str, new: str) -> Files:
    def rename(table: pa.Table) -> dict[str, Any]:
        if column not in table.column_names:
            return {}
        return {column: pc.if_else(pc.equal(table[column], old), new, table[column])}

    return _changed(root, _data_files(root), rename)


def with_labels(root: Path, labels: Mapping[str, Sequence[str]], instructions: Sequence[str]) -> Files:
    """`labels` has each column's level for every episode, and `instructions` every episode's sentence."""
    tasks = {task: index for index, task in enumerate(dict.fromkeys(instructions))}
    task_index = np.array([tasks[instruction] for instruction in instructions])
    columns = {name: pa.array(values) for name, values in {**labels, "task_index": task_index}.items()}
    lengths = np.zeros(len(instructions), int)

    def of_frames(table: pa.Table) -> dict[str, Any]:
        return {name: values.take(table["episode_index"]) for name, values in columns.items()}

    def of_episodes(table: pa.Table) -> dict[str, Any]:
        episodes = table["episode_index"].to_numpy()
        lengths[episodes] = table["length"].to_numpy()
        changes: dict[str, Any] = {"tasks": [[instructions[episode]] for episode in episodes]}
        earlier = (
            table["stats/task_index/max"].to_pylist() if "stats/task_index/max" in table.column_names else []
        )
        if earlier != (indices := task_index[episodes, None].tolist()):
            for name in table.column_names:
                if name.startswith("stats/task_index/") and not name.endswith(("/std", "/count")):
                    changes[name] = indices
        return changes

    yield from _changed(root, _data_files(root), of_frames)
    yield from _changed(root, episode_tables(root), of_episodes)
    yield from _totals(root, list(tasks), np.repeat(task_index, lengths))


def _totals(root: Path, tasks: list[str], task_of_frames: np.ndarray) -> Files:
    earlier = pq.ParquetFile(root / TASKS).read()
    table = pa.table({"task_index": range(len(tasks)), "task": tasks}, earlier.schema)
    if not table.equals(earlier):
        yield TASKS.as_posix(), _parquet([table])
    if (info := read_info(root))["total_tasks"] != len(tasks):
        yield INFO.as_posix(), json.dumps(info | {"total_tasks": len(tasks)}, indent=4).encode()
    statistics = json.loads((root / STATS).read_bytes())
    if "task_index" in statistics and max(len(tasks), len(earlier)) > 1:
        for name in statistics["task_index"].keys() - {"count"}:
            is_quantile = name.startswith("q")
            value = (
                np.percentile(task_of_frames, int(name[1:]))
                if is_quantile
                else getattr(np, name)(task_of_frames)
            )
            statistics["task_index"][name] = [float(value)]
        yield STATS.as_posix(), json.dumps(statistics, indent=4).encode()


def _data_files(root: Path) -> list[Path]:
    return sorted(root.glob("data/chunk-*/file-*.parquet"))


def _changed(root: Path, paths: Sequence[Path], change: Change) -> Files:
    for path in paths:
        with pq.ParquetFile(path) as file:  # LeRobot keeps a group of rows for each episode
            groups = [file.read_row_group(group) for group in range(file.num_row_groups)]
        changed = [_with_columns(group, change(group)) for group in groups]
        if not all(map(pa.Table.equals, groups, changed)):
            yield path.relative_to(root).as_posix(), _parquet(changed)


def _with_columns(table: pa.Table, columns: Mapping[str, Any]) -> pa.Table:
    for name, values in columns.items():
        field = table.field(name)
        array = pa.array(values) if isinstance(values, list) else values
        table = table.set_column(table.column_names.index(name), field, array.cast(field.type))
    return table


def _parquet(groups: Sequence[pa.Table]) -> bytes:
    with pq.ParquetWriter(content := BytesIO(), groups[0].schema) as writer:
        for group in groups:
            writer.write_table(group)
    return content.getvalue()
