"""Checks of a dataset that pairlab wrote, by reading its files."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from pairlab.damage import COPY_AGAIN, DamageError, reading
from pairlab.dataset.layout import INFO, STATS, TASKS, episode_tables, lerobot_files, read_info
from pairlab.dataset.source import check_numbering, files_of, read_episodes


class _Table(NamedTuple):
    """What one file of meta/episodes describes."""

    indices: list[int]
    frames: int
    files: list[str]


def check_metadata(root: Path) -> None:
    """Raise DamageError unless `meta/` is whole and accounts for every data and video file."""
    info = read_info(root)
    with reading(root, STATS.as_posix()):
        if not json.loads((root / STATS).read_bytes()).keys() & info["features"].keys():
            raise ValueError("it describes no feature")
    with reading(root, TASKS.as_posix()), pq.ParquetFile(root / TASKS) as tasks:
        if len(tasks.read()) < info["total_tasks"]:
            raise ValueError("a task is missing")
    paths = {key: info.get(key) for key in ("features", "data_path", "video_path")}
    tables = [_table(root, path, _stamp(path), json.dumps(paths)) for path in episode_tables(root)]
    check_numbering(str(root), [index for table in tables for index in table.indices], info["total_episodes"])
    if (frames := sum(table.frames for table in tables)) != info["total_frames"]:
        problem = (
            f"counts {info['total_frames']:,} frames in {INFO.as_posix()}, but its episodes have {frames:,}"
        )
        raise DamageError(f"{root} {problem}.", COPY_AGAIN)
    named = {file for table in tables for file in table.files}
    for name in lerobot_files(root):
        if name not in named and not name.startswith("meta/"):
            raise DamageError(f"{root} holds {name}, which its meta/ is too old to know of.", COPY_AGAIN)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


@cache  # each new episode is preceded by a check, which must not read all the earlier ones again
def _table(root: Path, path: Path, _stamp: tuple[int, int], info: str) -> _Table:
    episodes = read_episodes(str(root), root, path, json.loads(info))
    return _Table([one.index for one in episodes], sum(one.frames for one in episodes), files_of(episodes))
