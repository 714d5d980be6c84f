"""Record demonstrations."""

from prefect import task

from hardware.rigs import open_rig
from pairlab.study.episodes import missing_demonstrations
from pairlab.study.folder import Study
from tasks.options import UNCACHED
from tasks.progress import progress


@task(name="record demonstrations", **UNCACHED)
def record_missing(study: Study) -> None:
    if not (placements := missing_demonstrations(study)):
        return
    rig = open_rig(study.settings.rig)
    from hardware.recording import record  # loads LeRobot, which a finished stage has no need of

    with progress("Recording", total=len(placements)) as meter:
        record(study, rig, placements, meter.advance)
