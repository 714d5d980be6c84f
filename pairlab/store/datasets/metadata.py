"""What a LeRobot dataset's metadata says, read without LeRobot, which would fetch what is missing."""

import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from pairlab.damage import DamageError, reading
from pairlab.errors import UserError
from pairlab.files import stays_inside
from pairlab.store.datasets.layout import INFO, episode_tables
from pairlab.wording import some

MAX_EPISODES = 50_000
MAX_FILES_NAMED = 3
_PATH_TEMPLATE = re.compile(r"([^{}]|\{(video_key|chunk_index|file_index)(:0?\d?d)?\})+")
_CONVERTER = "python -m lerobot.scripts.convert_dataset_v21_to_v30 --push-to-hub=false"


@dataclass(frozen=True)
class Footage:
    video: str
    start: float
    end: float
    """Seconds into the video, which may hold other episodes too."""


@dataclass(frozen=True)
class SourceEpisode:
    index: int
    frames: int
    tasks: tuple[str, ...]
    data: str
    footage: dict[str, Footage]
    """By feature key. Like `data`, its paths are relative to the dataset."""


@dataclass(frozen=True)
class Source:
    name: str
    """The folder's own name, or the repo with its commit. Never a path, as it gets published."""
    root: Path
    fps: float
    robot_type: str | None
    features: dict[str, dict[str, Any]]
    episodes: list[SourceEpisode]
    fetch: Callable[[list[str]], object]
    """Makes sure that these files lie in `root`."""


def read_source(
    name: str, root: Path, *, holds: Callable[[str], bool], fetch: Callable[[list[str]], object]
) -> Source:
    with reading(name, INFO.as_posix()):
        info = json.loads((root / INFO).read_bytes())
        _check_format(name, info["codebase_version"])
        count, frames, fps = int(info["total_episodes"]), int(info["total_frames"]), float(info["fps"])
        for key in ("data_path", "video_path"):
            if info.get(key) and not _PATH_TEMPLATE.fullmatch(info[key]):
                raise ValueError(f"{key} is no plain path")
        features = {
            key: {"shape": list(each["shape"]), "dtype": each["dtype"]} | each
            for key, each in info["features"].items()
        }
    if not 1 <= count <= MAX_EPISODES:
        raise UserError(f"{name} has {count:,} episodes. Give a dataset of 1 to {MAX_EPISODES:,}.")
    episodes = [one for path in episode_tables(root) for one in read_episodes(name, root, path, info)]
    episodes.sort(key=lambda episode: episode.index)
    check_numbering(name, [episode.index for episode in episodes], count)
    for file in files_of(episodes):
        _check_inside(name, root, file)
    if missing := [file for file in files_of(episodes) if not holds(file)]:
        raise UserError(
            f"{name} describes {count:,} episodes and {frames:,} frames, but their data or video files are "
            f"missing: {some(missing, MAX_FILES_NAMED)}. Get the whole dataset, with data/ and "
            "videos/ beside meta/."
        )
    return Source(name, root, fps, info.get("robot_type"), features, episodes, fetch)


def read_episodes(name: str, root: Path, table: Path, info: dict[str, Any]) -> list[SourceEpisode]:
    """Those that one file of meta/episodes describes."""
    with reading(name, table.relative_to(root).as_posix()), pq.ParquetFile(table) as file:
        rows = file.read([column for column in file.schema_arrow.names if "stats/" not in column])
        return [_episode(row, info) for row in rows.to_pylist()]


def check_numbering(name: str, indices: list[int], count: int) -> None:
    if len(indices) != count or sorted(indices) != list(range(count)):
        raise DamageError(
            f"{name} counts {count:,} episodes in {INFO.as_posix()}, but its meta/episodes describes "
            f"{len(indices):,}, or not each once.",
            "Its recording or its copying was cut short: get a whole copy.",
        )


def files_of(episodes: list[SourceEpisode]) -> list[str]:
    videos = {footage.video for episode in episodes for footage in episode.footage.values()}
    return sorted({episode.data for episode in episodes} | videos)


def _check_inside(name: str, root: Path, file: str) -> None:
    if not stays_inside(file):
        raise DamageError(f"{name} names the file {file:.200}, which lies outside it.", "Get a sound copy.")
    target = Path(os.path.realpath(root / file))
    in_hub_cache = root.parent.name == "snapshots" and re.fullmatch("[0-9a-f]{40,}", target.name)
    if not (in_hub_cache or target.is_relative_to(root.resolve())):
        raise DamageError(
            f"In {name}, {file} is a link to {target}, outside the dataset.",
            "If that file belongs to the dataset, put a copy in the link's place.",
        )


def _check_format(name: str, version: str) -> None:
    if version.startswith("v3."):
        return
    if version != "v2.1":
        raise UserError(
            f"{name} has LeRobot's format {version:.20}, and pairlab reads v3. Convert a copy with the "
            "LeRobot that recorded it: format v2.1 can be converted from there."
        )
    repo, _, commit = name.partition("@")
    if commit and "/" in repo:
        fix = f"Convert a copy with `{_CONVERTER} --repo-id={shlex.quote(repo)} --root=COPY`"
    else:
        fix = f"Copy the folder to COPY, convert that with `{_CONVERTER} --repo-id=local/copy --root=COPY`"
    raise UserError(f"{name} has LeRobot's older format v2.1. {fix}, and adopt COPY.")


def _episode(row: dict[str, Any], info: dict[str, Any]) -> SourceEpisode:
    def numbers(kind: str) -> dict[str, int]:
        return {part: int(row[f"{kind}/{part}"]) for part in ("chunk_index", "file_index")}

    footage = {
        key: Footage(
            info["video_path"].format(video_key=key, **numbers(f"videos/{key}")),
            *(float(row[f"videos/{key}/{end}_timestamp"]) for end in ("from", "to")),
        )
        for key, feature in info["features"].items()
        if feature["dtype"] == "video"
    }
    data = info["data_path"].format(**numbers("data"))
    return SourceEpisode(int(row["episode_index"]), int(row["length"]), tuple(row["tasks"]), data, footage)
