"""Where an episode lies in a dataset's videos."""

from dataclasses import dataclass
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


def clips(store: DatasetStore) -> dict[int, dict[str, Clip]]:
    """By episode, and then by camera."""
    if not (info := store.info()):
        return {}
    keys = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
    found: dict[int, dict[str, Clip]] = {}
    for path in store.root.glob("meta/episodes/*/*.parquet"):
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
