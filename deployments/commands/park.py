"""`pairlab park`: the console, only to put the arm away. It needs no server, no camera and no leader."""

import sys
import time
from pathlib import Path

from hardware.operator.address import invitation
from hardware.operator.client import PARKING, Table, at_the_table, study_for_parking
from pairlab.errors import UserError
from pairlab.store.folder import Study

SECONDS_BETWEEN_LOOKS = 0.25


def park(folder: Path) -> None:
    study = study_for_parking(folder)
    if study.settings.rig.simulated:
        return print("This study's arm is simulated, so there is nothing to park.")
    table = Table(study)
    if (status := table.status()) and (status["arm"] or status["working"]):  # its sitting goes on
        table.call_for_parking()
        if _wait_for_torque_off(study, table):
            return None
    with at_the_table(study, PARKING) as table:  # also to see how a table that has just closed left the arm
        if not _wait_for_torque_off(study, table):
            raise UserError("The console has closed. If the arm still has torque, run the command again.")
        return table.dismiss()


def _wait_for_torque_off(study: Study, table: Table) -> bool:
    """False if the table closes first."""
    print(invitation(study), file=sys.stderr)
    while (status := table.status()).get("arm") != "off":
        if status.get("ended") and not status["arm"]:
            raise UserError(status["failure"] or "The arm cannot be reached. Check its cable.")
        if not table.alive:
            return False
        table.ring(status)
        time.sleep(SECONDS_BETWEEN_LOOKS)
    print("The arm's torque is off.")
    return True
