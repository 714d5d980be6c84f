"""Where the files of a dataset that pairlab writes lie."""

import json
import re
from pathlib import Path
from typing import Any

from pairlab.damage import reading

INFO, STATS, TASKS = Path("meta/info.json"), Path("meta/stats.json"), Path("meta/tasks.parquet")
TOTALS = (INFO, STATS, TASKS)
"""Each commit replaces these. Every other file is written once."""

_FILE = r"chunk-\d+/file-\d+"
DATASET_FILES = re.compile(
    rf"data/{_FILE}\.parquet|videos/[\w.-]+/{_FILE}\.mp4"
    rf"|meta/(episodes/{_FILE}\.parquet|tasks\.parquet|stats\.json|info\.json)"
)

_COUNTS = ("total_episodes", "total_frames", "total_tasks", "fps", "chunks_size")
_NUMBERED = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_FIXED: dict[str, list[str | None]] = {
    "codebase_version": ["v3.0"],
    "data_path": [f"data/{_NUMBERED}.parquet"],
    "video_path": [f"videos/{{video_key}}/{_NUMBERED}.mp4", None],
    "storage_format": [None],
}


def is_written_once(name: str) -> bool:
    return bool(DATASET_FILES.fullmatch(name)) and Path(name) not in TOTALS


def lerobot_files(root: Path) -> dict[str, Path]:
    """Those of LeRobot's format and no stray one, with `meta/` after the files that it names."""
    names = filter(DATASET_FILES.fullmatch, (path.relative_to(root).as_posix() for path in root.rglob("*")))
    return {name: root / name for name in sorted(names, key=lambda name: (name.startswith("meta/"), name))}


def episode_tables(root: Path) -> list[Path]:
    """The files that describe the episodes, in order."""
    return sorted(root.glob("meta/episodes/chunk-*/file-*.parquet"))


def read_info(root: Path) -> dict[str, Any]:
    """LeRobot reads and writes wherever this file says, so it may say only what pairlab would."""
    with reading(root, INFO.as_posix()):
        info: dict[str, Any] = json.loads((root / INFO).read_bytes())
        for key in _COUNTS:
            if not isinstance(info[key], int) or info[key] < 1:
                raise ValueError(f"{key} is {info[key]!r}")
        for key, allowed in _FIXED.items():
            if info.get(key) not in allowed:
                raise ValueError(f"{key} is {info.get(key)!r}")
        for key, feature in info["features"].items():
            # A key names a folder of videos, and an image's cell may name any file.
            if not re.fullmatch(r"\w[\w.-]*", key) or feature["dtype"] == "image" or not feature["shape"]:
                raise ValueError(f"pairlab writes no feature like {key!r}")
    return info
