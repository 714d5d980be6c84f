"""From the `[rig]` table to a rig."""

from pathlib import Path

from hardware.robots.rig import Rig
from pairlab.config.rig import RigSettings


def open_rig(settings: RigSettings, folder: Path | None = None, *, cameras: bool = True) -> Rig:
    """Moves nothing. A real rig needs the study's `folder`, and the caller must `close` it.

    Without `cameras`, a real rig watches, parks and releases its arm, and makes no other motion.
    """
    if settings.simulated:
        from hardware.robots.sim.rig import SimRig  # loads LeRobot and MuJoCo

        return SimRig(fps=settings.fps, cameras=settings.image_sizes)
    from hardware.robots.so101.rig import RealRig  # loads LeRobot

    assert folder, "what a real rig is taught lies in the study's folder"
    return RealRig(settings, folder, cameras=cameras)
