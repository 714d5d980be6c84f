"""The demonstrated start pose, in the degrees of the study's own arm."""

from hardware.ranges import percent_scale
from pairlab.study import start_pose
from pairlab.study.folder import Study
from pairlab.study.start_pose import StartPose


def demonstrated_start(study: Study) -> StartPose | None:
    return start_pose.demonstrated_start(study, lambda: percent_scale(study))
