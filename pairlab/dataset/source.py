"""What a LeRobot dataset's metadata says, read without LeRobot, which would fetch what is missing."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pairlab.analysis.wording import some
from pairlab.dataset.store import INFO
from pairlab.errors import UserError

MOST_EPISODES = 50_000
MOST_FILES_NAMED = 3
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


@contextmanager
def reading(source: str, file: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(
            f"{source} has a damaged {file} ({type(error).__name__}: {str(error).strip():.120}). If it is "
            "still being recorded, wait for the end; otherwise copy or download it again."
        ) from None


def read_source(
    name: str, root: Path, *, holds: Callable[[str], bool], fetch: Callable[[list[str]], object]
) -> Source:
    with reading(name, INFO.as_posix()):
        info = json.loads((root / INFO).read_bytes())
        _check_format(name, info["codebase_version"])
        count, frames, fps = int(info["total_episodes"]), int(info["total_frames"]), float(info["fps"])
        features = {
            key: {"shape": list(each["shape"]), "dtype": each["dtype"]} | each
            for key, each in info["features"].items()
        }
    if not 1 <= count <= MOST_EPISODES:
        raise UserError(f"{name} has {count:,} episodes. Give a dataset of 1 to {MOST_EPISODES:,}.")
    with reading(name, "meta/episodes"):
        rows = [row for path in sorted(root.glob("meta/episodes/*/*.parquet")) for row in _rows(path)]
        episodes = sorted((_episode(row, info) for row in rows), key=lambda episode: episode.index)
    if [episode.index for episode in episodes] != list(range(count)):
        raise UserError(
            f"{name} counts {count:,} episodes, but its meta/episodes describes {len(episodes):,}, or not "
            "each once. Its recording or its copying was cut short: get a whole copy."
        )
    if missing := [file for file in files_of(episodes) if ".." in file or file[0] == "/" or not holds(file)]:
        raise UserError(
            f"{name} describes {count:,} episodes and {frames:,} frames, but their data or video files are "
            f"missing: {some(missing, MOST_FILES_NAMED)}. Get the whole dataset, with data/ and "
            "videos/ beside meta/."
        )
    return Source(name, root, fps, info.get("robot_type"), features, episodes, fetch)


def files_of(episodes: list[SourceEpisode]) -> list[str]:
    videos = {footage.video for episode in episodes for footage in episode.footage.values()}
    return sorted({episode.data for episode in episodes} | videos)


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
        mend = f"Convert a copy with `{_CONVERTER} --repo-id={shlex.quote(repo)} --root=COPY`"
    else:
        mend = f"Copy the folder to COPY, convert that with `{_CONVERTER} --repo-id=local/copy --root=COPY`"
    raise UserError(f"{name} has LeRobot's older format v2.1. {mend}, and adopt COPY.")


def _rows(path: Path) -> list[dict[str, Any]]:
    with pq.ParquetFile(path) as file:
        return list(file.read([name for name in file.schema_arrow.names if "stats/" not in name]).to_pylist())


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
