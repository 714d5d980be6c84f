"""What -100 to 100 means on a study's arm: its follower's calibrated ranges, or the simulator's."""

import numpy as np

from hardware.robots.so101.calibration import read_calibration
from hardware.robots.so101.links import LOWER, UPPER
from pairlab.joints import ARM, JOINTS, Scale
from pairlab.store.folder import Study


def percent_scale(study: Study) -> Scale:
    rig = study.settings.rig
    if rig.simulated:
        return Scale.of_percent(np.degrees(UPPER - LOWER)[ARM], np.degrees(UPPER + LOWER)[ARM] / 2)
    calibration = read_calibration("follower", rig, study.folder, rig.follower.port or "PORT")
    inverted = {joint for joint, motor in calibration.motors.items() if motor.drive_mode}
    return Scale.of_percent([calibration.travel(j) * (-1 if j in inverted else 1) for j in JOINTS[ARM]])
