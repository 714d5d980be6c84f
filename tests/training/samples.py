"""A tiny dataset in the simulator's shape, and ways to run a session on it in this process."""

from contextlib import suppress

import numpy as np

from pairlab.config.recipe import Recipe
from pairlab.training.run import RunSpec

CAMERAS = ("wrist", "front")
SIZE = (64, 96)
LENGTHS = (11, 9, 10, 10)
OWN_EPISODES = [0, 2, 3]
HELD_OUT_OFFSET = 1000  # added to the joints of episode 1


def record(root, lengths=LENGTHS, size=SIZE, seed=0):
    """Write a dataset, or add episodes to one."""
    from lerobot.configs import RGBEncoderConfig
    from lerobot.datasets import LeRobotDataset

    def vector(length):
        return {"dtype": "float32", "shape": (length,), "names": [f"v{i}" for i in range(length)]}

    video = {"dtype": "video", "shape": (*size, 3), "names": ["height", "width", "channels"]}
    features = {
        "action": vector(6),
        "observation.state": vector(6),
        "observation.environment_state": vector(5),
    }
    features |= {f"observation.images.{camera}": dict(video) for camera in CAMERAS}
    features["placement.target"] = {"dtype": "string", "shape": (1,), "names": None}
    writing = {"root": root, "rgb_encoder": RGBEncoderConfig(vcodec="h264", preset="ultrafast")}
    writing |= {"streaming_encoding": True, "encoder_drop_on_full": False}
    if root.exists():
        dataset = LeRobotDataset.resume("test/tiny", **writing)
    else:
        dataset = LeRobotDataset.create("test/tiny", 10, features, **writing)
    random = np.random.default_rng(seed)
    for length in lengths:
        held_out = dataset.meta.total_episodes == 1
        task = "Put the cube in the cup" + " now" * (dataset.meta.total_episodes % 3)
        for t in range(length):
            joints = 30 * np.sin(t / 3 + np.arange(6)) + random.normal(size=6) + held_out * HELD_OUT_OFFSET
            frame = observation(random, size) | {"observation.state": joints.astype(np.float32)}
            if held_out:
                frame["observation.images.front"][:] = 255
            dataset.add_frame(
                {**frame, "action": joints.astype(np.float32) + 1, "placement.target": "T1", "task": task}
            )
        dataset.save_episode()
    dataset.finalize()
    return root


def observation(random, size=SIZE):
    def image():
        return random.integers(0, 200, (size[0] // 8, size[1] // 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)

    return {
        "observation.state": random.uniform(-30, 30, 6).astype(np.float32),
        "observation.environment_state": random.uniform(-0.2, 0.2, 5).astype(np.float32),
        **{f"observation.images.{camera}": image() for camera in CAMERAS},
    }


def changed(table, **changes):
    """A policy's table with other keys, and with further `options`."""
    return table | changes | {"options": table.get("options", {}) | changes.get("options", {})}


def run_spec(table, dataset, folder, **changes):
    fields = {"episodes": OWN_EPISODES, "seed": 2**40, "cache": folder / "cache", "cache_gb": 1}
    fields |= {"dataset": dataset, "dataset_revision": "r1", "output": folder / "run"}
    return RunSpec(recipe=Recipe(**table), **fields | changes)


def train_here(spec, session_class=None):
    """As the trainer's process does, without its ten seconds of imports. Gives the finished session."""
    from accelerate.state import AcceleratorState

    from pairlab.training.session import Session

    AcceleratorState._reset_state(reset_partial_state=True)  # or a process keeps its first precision
    spec.output.mkdir(parents=True, exist_ok=True)
    session = (session_class or Session)(spec, lambda progress: None)
    with suppress(Stop):
        session.train()
    return session


class Stop(Exception):
    pass


def prepared(spec):
    """A session stopped before its first step, with pairlab's `loader`."""
    from pairlab.training.session import Session

    class Stopping(Session):
        def loaders(self, *arguments):
            self.loader, _ = super().loaders(*arguments)
            raise Stop

    return train_here(spec, Stopping)
