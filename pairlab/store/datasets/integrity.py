"""Checks of a dataset that pairlab wrote, by reading its files."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from pairlab.damage import COPY_AGAIN, DamageError, reading
from pairlab.store.datasets.columns import check_columns, read_columns
from pairlab.store.datasets.layout import INFO, STATS, TASKS, episode_tables, lerobot_files, read_info
from pairlab.store.datasets.metadata import Source, SourceEpisode, check_numbering, files_of, read_episodes
from pairlab.store.datasets.videos import find_cuts


class _Table(NamedTuple):
    """What one file of meta/episodes describes."""

    path: str
    episodes: list[SourceEpisode]
    frames: int
    files: list[str]


def check_metadata(root: Path) -> list[_Table]:
    """Raise DamageError unless `meta/` is whole and accounts for every data and video file."""
    info = read_info(root)
    with reading(root, STATS.as_posix()):
        if not json.loads((root / STATS).read_bytes()).keys() & info["features"].keys():
            raise ValueError("it describes no feature")
    with reading(root, TASKS.as_posix()), pq.ParquetFile(root / TASKS) as tasks:
        if len(tasks.read()) < info["total_tasks"]:
            raise ValueError("a task is missing")
    paths = json.dumps({key: info.get(key) for key in ("features", "data_path", "video_path")})
    names = [path.relative_to(root).as_posix() for path in episode_tables(root)]
    tables = [_table(root, name, _stamp(root, name), paths) for name in names]
    check_numbering(
        str(root), [one.index for table in tables for one in table.episodes], info["total_episodes"]
    )
    if (frames := sum(table.frames for table in tables)) != info["total_frames"]:
        problem = (
            f"counts {info['total_frames']:,} frames in {INFO.as_posix()}, but its episodes have {frames:,}"
        )
        raise DamageError(f"{root} {problem}.", COPY_AGAIN)
    named = {file for table in tables for file in table.files}
    for name in lerobot_files(root):
        if name not in named and not name.startswith("meta/"):
            raise DamageError(f"{root} holds {name}, which its meta/ is too old to know of.", COPY_AGAIN)
    return tables


def verify_episodes(root: Path) -> list[int]:
    """Also read every row and every video packet, as for an adoption. Return each episode's length."""
    tables, info = check_metadata(root), json.dumps(read_info(root))
    for table in tables:
        _verify(root, table.path, tuple(_stamp(root, name) for name in (table.path, *table.files)), info)
    return [one.frames for table in tables for one in table.episodes]


def _stamp(root: Path, name: str) -> tuple[int, int]:
    with reading(root, name):
        status = (root / name).stat()
    return status.st_size, status.st_ctime_ns


@cache  # each new episode is preceded by a check, which must not read all the earlier ones again
def _table(root: Path, path: str, _stamp: tuple[int, int], info: str) -> _Table:
    episodes = read_episodes(str(root), root, root / path, json.loads(info))
    return _Table(path, episodes, sum(one.frames for one in episodes), files_of(episodes))


@cache  # one flow pushes the dataset several times
def _verify(root: Path, path: str, _stamps: object, info_text: str) -> None:
    info = json.loads(info_text)
    episodes = read_episodes(str(root), root, root / path, info)
    source = Source(str(root), root, info["fps"], None, info["features"], episodes, fetch=lambda _: None)
    columns = read_columns(source, source.features.keys() - {"episode_index", "timestamp"})
    for episode, own in zip(episodes, columns, strict=True):
        check_columns(source, episode, own)
    for key, feature in source.features.items():
        if feature["dtype"] == "video":
            list(find_cuts(source, episodes, key, tuple(feature["shape"][:2])))
