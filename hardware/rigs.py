"""From the `[rig]` table to a rig."""

from pathlib import Path

from hardware.rig import Rig
from pairlab.study.rig_settings import RigSettings


def open_rig(settings: RigSettings, folder: Path = Path()) -> Rig:
    """Moves nothing. `folder` is the study's, and the caller must `close` the rig."""
    if settings.simulated:
        from hardware.sim.rig import SimRig  # loads LeRobot and MuJoCo

        return SimRig(fps=settings.fps, cameras=settings.picture_sizes)
    from hardware.so101.rig import RealRig  # loads LeRobot

    return RealRig(settings, folder)
