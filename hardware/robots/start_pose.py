"""The demonstrated start pose, in the degrees of the study's own arm."""

from hardware.robots.ranges import percent_scale
from pairlab.evaluation import start_pose
from pairlab.evaluation.start_pose import StartPose
from pairlab.store.folder import Study


def demonstrated_start(study: Study) -> StartPose | None:
    return start_pose.demonstrated_start(study, lambda: percent_scale(study))
