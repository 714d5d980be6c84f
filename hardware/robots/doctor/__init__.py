"""Everything that can be checked at the table without moving anything."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from hardware.robots.checks import Check
from pairlab.config.rig import RigSettings
from pairlab.errors import UserError

MIN_DISK_GB, AMPLE_DISK_GB = 1, 10


def examine(settings: RigSettings, folder: Path, *, leader: bool = True) -> list[Check]:
    """Before the rig is opened. `folder` is the study's; a sitting that records nothing needs no `leader`."""
    table = [_simulator(settings)] if settings.simulated else _real_table(settings, folder, leader=leader)
    return [*table, _disk(folder)]


def _real_table(settings: RigSettings, folder: Path, *, leader: bool) -> list[Check]:
    from hardware.robots.doctor.arms import check_arms  # loads LeRobot
    from hardware.robots.doctor.cameras import check_cameras
    from hardware.robots.so101.ports import ArmBusyError

    with ExitStack() as locks:
        try:
            arms = check_arms(settings, folder, locks, leader=leader)
        except ArmBusyError as busy:  # and so are its cameras
            return [Check("table", "failed", str(busy))]
        return arms + check_cameras(settings, folder)


def _simulator(settings: RigSettings) -> Check:
    from hardware.robots.rigs import open_rig

    try:
        open_rig(settings).close()
    except UserError as mistake:
        return Check("simulator", "failed", str(mistake))
    return Check("simulator", "ok", "It starts. This study uses no real arm or camera.")


def _disk(folder: Path) -> Check:
    free = shutil.disk_usage(folder).free / 1e9
    if free >= AMPLE_DISK_GB:
        return Check("disk", "ok", f"{free:.0f} GB free.")
    fix = f"Only {free:.1f} GB is free. Make room for {AMPLE_DISK_GB} GB, or move the study to another disk."
    return Check("disk", "failed" if free < MIN_DISK_GB else "warning", fix)
