"""A synthetic SO-101 dataset, written by LeRobot with its default video settings."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from lerobot.datasets import LeRobotDataset
from PIL import Image

JOINTS = 6
TASK = "Pick up the cube and put it in the cup"


def write_dataset(
    root: Path, *, episodes: int, frames: int, size: tuple[int, int], cameras: Sequence[str]
) -> None:
    """`frames` is an episode's length and `size` is height by width. Images pan over a smooth texture."""
    joints = {"dtype": "float32", "shape": (JOINTS,), "names": [f"joint{i}.pos" for i in range(JOINTS)]}
    video = {"dtype": "video", "shape": (*size, 3), "names": ["height", "width", "channels"]}
    features = {"action": joints, "observation.state": joints}
    features |= {f"observation.images.{camera}": dict(video) for camera in cameras}
    dataset = LeRobotDataset.create(
        "pairlab/benchmark", 30, features, root=root, streaming_encoding=True, encoder_drop_on_full=False
    )
    random = np.random.default_rng(0)
    for _ in range(episodes):
        scenes = {camera: _texture(random, size[0], size[1] + frames) for camera in cameras}
        motion = 60 * np.sin(np.linspace(0, 3, frames + 1)[:, None] + random.uniform(0, 6, JOINTS))
        for t, (state, action) in enumerate(pairwise(motion.astype(np.float32))):
            images = {
                f"observation.images.{c}": scene[:, t : t + size[1]].copy() for c, scene in scenes.items()
            }
            dataset.add_frame({"action": action, "observation.state": state, "task": TASK, **images})
        dataset.save_episode()
    dataset.finalize()


def _texture(random: np.random.Generator, height: int, width: int) -> np.ndarray:
    coarse = random.integers(0, 256, (height // 16 + 1, width // 16 + 1, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))
