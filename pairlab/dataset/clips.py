"""Where an episode lies in a dataset's videos."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

import pyarrow.parquet as pq

from pairlab.damage import reading, with_fix
from pairlab.store.datasets.store import DatasetStore


@dataclass(frozen=True)
class Clip:
    video: Path
    start: float
    end: float
    """The times of its first and last frame, in seconds into the video, which may hold other episodes too."""
    fps: float

    def link(self, base: Path) -> str:
        """A relative address for the player in `pairlab/report/templates/episode-clip.js`."""
        # Mid-frame, since a frame's own time may be rounded down into the episode before.
        first, last = (time + 0.5 / self.fps for time in (self.start, self.end))
        path = quote(self.video.relative_to(base, walk_up=True).as_posix())
        return f"{path}#t={first:.4f},{last:.4f}&fps={self.fps:g}"


def clips(store: DatasetStore, among: Iterable[int] | None = None) -> dict[int, dict[str, Clip]]:
    """By episode, and then by camera. With `among`, only the files that hold those episodes are read."""
    with with_fix(store.fix), reading(store.root, "meta/episodes"):
        return _clips(store, among)


def _clips(store: DatasetStore, among: Iterable[int] | None) -> dict[int, dict[str, Clip]]:
    if not (info := store.info()):
        return {}
    keys = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
    fps = info["fps"]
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
                cameras[key.rpartition(".")[2]] = Clip(store.root / video, start, end - 1 / fps, fps)
    return found


def _columns(keys: list[str]) -> list[str]:
    parts = "chunk_index", "file_index", "from_timestamp", "to_timestamp"
    return [f"videos/{key}/{part}" for key in keys for part in parts]
