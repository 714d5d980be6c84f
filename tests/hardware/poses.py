"""Poses and bounds for the tests of the guards."""

import numpy as np
from hypothesis import strategies as st

from hardware.safety.guards import Bounds
from pairlab.config.rig import GuardSettings
from tests.hardware.emulator.client import taught
from tests.hardware.emulator.servos import HIGHEST, LOWEST

BOUNDS = Bounds(LOWEST, HIGHEST, taught().surface(), lowest=-0.004, speed=GuardSettings().speed)
poses = st.tuples(*map(st.floats, BOUNDS.lower.tolist(), BOUNDS.upper.tolist())).map(np.array)
poses_over_the_table = poses.filter(lambda pose: BOUNDS.floor.clearance(pose) >= 0)
