"""The test's end of the emulator."""

import os
import pickle
import subprocess
import sys
import tomllib
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np

from hardware.robots.sim import arm
from hardware.robots.sim.camera import VIEWS
from hardware.robots.so101.taught import TaughtFile, TaughtPoses
from pairlab.config.rig import RigSettings
from tests.hardware.emulator.cameras import project

ROLL_ZERO = -92.0
ERROR = np.array([2.0, -2.0, 5.0, 3.0, ROLL_ZERO, 0.0])
"""What each joint reports beyond its true angle. Every pose here is as the bus reports it."""
HOME = (arm.to_motor_units(arm.HOME) + ERROR).astype(np.float32)
"""In the air, where the scripted demonstration starts. REST can be taught as home too."""
REST = np.array([-0.7, -104.2, 96.5, 71.9, -89.5, 8.8])
"""Folded, as a real arm reports it. The jaws lie on the table, and by these figures 10 mm under it."""
TOUCHING = np.array([0.0, 11.571, 15.0, 60.0, 0.0, 5.0]) + ERROR
"""The tip of the jaws on the table."""
UPRIGHT = np.array([0.0, -30.0, 30.0, 0.0, 2.8, 5.0]) + ERROR
"""The gripper is level, with its moving jaw on top."""
SHOWN = {"wrist": UPRIGHT, "floor": TOUCHING, "home": HOME, "rest": REST}
"""A pose that teaches each of `POSES`."""


def taught(**poses):
    """What showing SHOWN teaches, with `poses` in place of those that they name."""
    draft = TaughtPoses()
    for name, pose in (SHOWN | poses).items():
        draft = draft.with_pose(name, pose)
    return draft


def view_of(camera):
    """A camera named for none of the simulator's views, such as `wrist`, stands in front."""
    return camera if camera in VIEWS else "front"


class EmulatedTable:
    """Both arms start with their torque off at REST. All else that it can do is in `world.World`."""

    def __init__(self, folder, cameras=None):
        """`cameras` gives each one's height and width in pixels."""
        self.folder = Path(folder) / "emulator"
        self.folder.mkdir(parents=True)
        self.sizes = cameras or {"top": (96, 128)}
        self._calling = Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.hardware.emulator.world"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[3],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
        self._camera_port = self._exchange((self.folder, self.sizes))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def __getattr__(self, name):
        return partial(self._call, name)

    def rig_toml(self, fps=30, **guards):
        """The whole `[rig]` table of a study.toml. A busy machine must not pass for a dead camera."""
        lines = ["[rig]", 'kind = "so101"', f"fps = {fps}", "[rig.guards]"]
        lines += [f"{key} = {value}" for key, value in ({"stale_after": 2.0} | guards).items()]
        for name in ("follower", "leader"):
            path = self.folder / name
            lines += [f"[rig.{name}]", f'port = "{path}"', f'calibration = "{path}.json"']
        for name, (height, width) in self.sizes.items():
            lines += [f"[rig.cameras.{name}]", f'source = "http://127.0.0.1:{self._camera_port}/{name}"']
            lines += [f"height = {height}", f"width = {width}", f"on_arm = {str(name == 'wrist').lower()}"]
        return "\n".join(lines) + "\n"

    def settings(self, **options):
        return RigSettings.model_validate(tomllib.loads(self.rig_toml(**options))["rig"])

    def teach(self, study_folder, **poses):
        """Leave in the study what teaching would, but for the reference images."""
        TaughtFile(Path(study_folder), self.folder / "follower.json").write(taught(**poses))

    def pixel_of(self, camera, x, y):
        """The (column, row) at which `camera` sees the table's point (x, y)."""
        return project(view_of(camera), self.sizes[camera], (x, y, 0.0))

    def goals(self):
        """Each goal that went to all six motors, a row each."""
        rows = [list(write.values.values()) for write in self.log() if write.register == "goal"]
        return np.array([row for row in rows if len(row) == 6]).reshape(-1, 6)

    def _call(self, name, *arguments, **options):
        return self._exchange((name, arguments, options))

    def _exchange(self, message):
        with self._calling:
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
