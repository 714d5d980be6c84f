"""Poses and bounds for the tests of the guards."""

import numpy as np
from hypothesis import strategies as st

from hardware.guards import Bounds
from hardware.so101.floor import Floor
from hardware.so101.links import LOWER, UPPER, to_motor_units
from tests.hardware.emulator.client import TOUCHING

BOUNDS = Bounds(to_motor_units(LOWER), to_motor_units(UPPER), Floor([TOUCHING]), lowest=-0.004, speed=200)
poses = st.tuples(*map(st.floats, BOUNDS.lower.tolist(), BOUNDS.upper.tolist())).map(np.array)
poses_over_the_table = poses.filter(lambda pose: BOUNDS.floor.clearance(pose) >= 0)
