"""Where an episode lies in a dataset's videos."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq

from pairlab.dataset.store import DatasetStore


@dataclass(frozen=True)
class Clip:
    video: Path
    start: float
    end: float
    """Seconds into the video, which may hold other episodes too."""

    def link(self, base: Path) -> str:
        """A relative address that a browser plays from start to end."""
        return f"{self.video.relative_to(base, walk_up=True).as_posix()}#t={self.start:.3f},{self.end:.3f}"


def clips(store: DatasetStore, among: Iterable[int] | None = None) -> dict[int, dict[str, Clip]]:
    """By episode, and then by camera. With `among`, only the files that hold those episodes are read."""
    if not (info := store.info()):
        return {}
    keys = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
    found: dict[int, dict[str, Clip]] = {}
    paths = sorted(store.root.glob("meta/episodes/*/*.parquet"))
    if among is not None:
        first_episode = cache(lambda path: pq.ParquetFile(path).read(["episode_index"])[0][0].as_py())
        paths = list({paths[bisect(paths, episode, key=first_episode) - 1] for episode in among})
    for path in paths:
        for row in pq.ParquetFile(path).read(["episode_index", *_columns(keys)]).to_pylist():
            found[row["episode_index"]] = cameras = {}
            for key in keys:
                chunk, file, start, end = (row[column] for column in _columns([key]))
                video = info["video_path"].format(video_key=key, chunk_index=chunk, file_index=file)
                cameras[key.rpartition(".")[2]] = Clip(store.root / video, start, end - 1 / info["fps"])
    return found


def _columns(keys: list[str]) -> list[str]:
    parts = "chunk_index", "file_index", "from_timestamp", "to_timestamp"
    return [f"videos/{key}/{part}" for key in keys for part in parts]
