"""What must be true of the writes that reached the emulated follower."""

import numpy as np

from hardware.robots.so101.kinematics import extremities, is_folded
from pairlab.config.rig import GuardSettings
from pairlab.joints import JOINTS
from tests.hardware.emulator.client import REST, ROLL_ZERO, TOUCHING
from tests.hardware.emulator.servos import HIGHEST

TICK = 0.1
"""Degrees: a little over one step of the encoder."""
GUARDS = GuardSettings()
REACH = HIGHEST
STEP = GUARDS.speed / 30 * np.array([1, 1, 1, 1, 1, 2])


def height(pose):
    """Of the arm's lowest part over the taught table, by the angles that the bus carries."""
    return extremities(pose, ROLL_ZERO)[:, 2].min() - extremities(TOUCHING, ROLL_ZERO)[:, 2].min()


def assert_safe(table):
    """Since the log was cleared: no torque cut, and no goal out of range, under the table or a leap away."""
    last = None
    for write in table.log():
        assert write.register == "goal" or (write.register == "torque" and all(write.values.values())), write
        if write.register == "goal":
            goal = np.array([write.values.get(j, at) for j, at in zip(JOINTS, write.position, strict=True)])
            assert (abs(goal) <= REACH + TICK).all(), write
            floor = height(REST) - 0.008 if is_folded(goal) else 0
            assert height(goal) > floor - GUARDS.floor_slack - 0.002, write
            starts = [write.position] if last is None else [write.position, last]
            assert any((abs(goal - start) <= STEP + 2 * TICK).all() for start in starts) or write.echo, write
            last = goal


def assert_held(table, joints=JOINTS):
    """The last write gave these motors the very positions that they had just reported."""
    last = table.log()[-1]
    assert last.register == "goal" and tuple(last.values) == tuple(joints) and last.echo, last
    assert all(table.torque())
    assert_safe(table)
