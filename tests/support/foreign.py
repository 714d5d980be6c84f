"""Datasets as stock LeRobot records them on an SO-101, with no label, and a study that they fit."""

import json

import numpy as np

from pairlab.joints import JOINTS
from tests.support.studies import TINY

FPS, SIZE = 10, (32, 48)
REAL = TINY.replace('kind = "sim"', 'kind = "so101"').replace("act-positions", "act")
RANGES = [(742, 3410), (868, 3203), (901, 3112), (833, 3150), (0, 4095), (2030, 3480)]
"""Each motor's calibration, in its steps."""


def brightness(episode, frame):
    return 20 + 20 * (episode % 10) + frame


def joints(episode, *, percent=False):
    """What LeRobot's bus reads, in degrees or in its earlier unit. Episodes differ in length."""
    low, high = np.array(RANGES).T
    steps = np.random.default_rng(episode).choice(np.arange(-300, 300, 1), (24 + episode % 3, 6))
    steps[:2] = [[0], [1]]
    ticks = (low + high) // 2 + steps
    share = (ticks - low) / (high - low)
    values = share * 200 - 100 if percent else (ticks - (low + high) / 2) * 360 / 4095
    values[:, -1] = share[:, -1] * 100
    return values.astype(np.float32)


def write_calibration(path, ranges=RANGES):
    motors = {
        name: {"id": number, "drive_mode": 0, "homing_offset": 0, "range_min": low, "range_max": high}
        for number, (name, (low, high)) in enumerate(zip(JOINTS, ranges, strict=True), 1)
    }
    path.write_text(json.dumps(motors))
    return path


def record_foreign(root, episodes, *, percent=False, encoder=None):
    """Record these episodes, after any that `root` holds."""
    from lerobot.datasets import LeRobotDataset

    options = {"root": root, "video_backend": "pyav", "streaming_encoding": True, "rgb_encoder": encoder}
    options["encoder_drop_on_full"] = False
    if root.exists():
        dataset = LeRobotDataset.resume("someone/cubes", **options)
    else:
        motors = {"dtype": "float32", "shape": (6,), "names": [f"{joint}.pos" for joint in JOINTS]}
        camera = {"dtype": "video", "shape": (*SIZE, 3), "names": ["height", "width", "channels"]}
        features = {"action": motors, "observation.state": motors, "observation.images.front": camera}
        dataset = LeRobotDataset.create(
            "someone/cubes", FPS, features, robot_type="so101_follower", **options
        )
    for episode in episodes:
        for frame, state in enumerate(joints(episode, percent=percent)):
            image = np.full((*SIZE, 3), brightness(episode, frame), np.uint8)
            values = {"action": state, "observation.state": state, "observation.images.front": image}
            dataset.add_frame(values | {"task": "Grab the cube"})
        dataset.save_episode()
    dataset.finalize()
    return root


def write_sheet(path, pairs, *, first=0):
    rows = [f"{index},{pair.replace('-', ',')}\n" for index, pair in enumerate(pairs, first) if pair]
    path.write_text("episode,target,goal\n" + "".join(rows))
    return path
