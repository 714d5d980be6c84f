"""From the `[rig]` table to a rig."""

from pathlib import Path

from hardware.rig import Rig
from pairlab.errors import UserError
from pairlab.study.rig_settings import RigSettings


def open_rig(settings: RigSettings, folder: Path = Path()) -> Rig:
    if not settings.simulated:
        raise UserError(
            'This version of pairlab does not drive a real arm. Set kind = "sim" in [rig], '
            "or score trials elsewhere and give the sheet to `pairlab analyze`."
        )
    from hardware.sim.rig import SimRig  # loads LeRobot and MuJoCo

    return SimRig(fps=settings.fps, cameras=settings.picture_sizes)
