"""A finished study, and ways in which its files get damaged."""

import json
import shutil
from pathlib import Path

INFO, EPISODES = "meta/info.json", "meta/episodes/chunk-000/file-000.parquet"
DATA, VIDEO = "data/chunk-000/file-000.parquet", "videos/observation.images.front/chunk-000/file-000.mp4"
FINISHED = Path(__file__).parents[1] / "store/formats/1"
MODEL = "runs/555a124b79f6/checkpoints/000400/pretrained_model"


def finished_study(folder):
    """Six demonstrations, one checkpoint, and four trials with their videos."""
    return shutil.copytree(FINISHED, folder)


def info_text(episodes):
    return json.dumps(json.loads((FINISHED / "dataset" / INFO).read_bytes()) | {"total_episodes": episodes})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def remove(path):
    (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def empty(path):
    path.write_bytes(b"")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero(path):
    """Its third quarter, as a failing disk leaves it."""
    content, quarter = path.read_bytes(), path.stat().st_size // 4
    path.write_bytes(content[: 2 * quarter] + bytes(quarter) + content[3 * quarter :])


def with_keys(**changes):
    return lambda path: path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
