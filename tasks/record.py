"""Record demonstrations."""

import time
from contextlib import closing

from prefect import task

from hardware.rigs import open_rig
from pairlab.study.episodes import missing_demonstrations, wanted_demonstrations
from pairlab.study.folder import Study
from tasks.options import UNCACHED
from tasks.progress import progress
from tasks.sitting import sitting


@task(name="record demonstrations", **UNCACHED)
def record_missing(study: Study) -> None:
    if missing_demonstrations(study):
        (_simulate if study.settings.rig.simulated else _guide)(study)


def _simulate(study: Study) -> None:
    from hardware.recording import record  # loads LeRobot, which a finished stage has no need of

    placements = missing_demonstrations(study)
    with (
        closing(open_rig(study.settings.rig, study.folder)) as rig,
        progress("Recording", total=len(placements)) as meter,
    ):
        record(study, rig, placements, meter.advance)


def _guide(study: Study) -> None:
    total = len(wanted_demonstrations(study))
    with sitting(study, "record") as table, progress("Recording", total=total) as meter:
        while missing := missing_demonstrations(study):
            meter.reach(total - len(missing), of=total, detail="")
            table.keep_up()
            time.sleep(1)
        meter.reach(total, of=total, detail="")
