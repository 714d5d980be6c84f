"""Record demonstrations."""

from contextlib import closing
from functools import lru_cache

from prefect import task

from hardware.robots.rigs import open_rig
from pairlab.dataset.demonstrations import missing_demonstrations, wanted_demonstrations
from pairlab.policies.known_options import refuse_unknown
from pairlab.store.folder import Study
from pairlab.study.checking import verify_for_recording
from tasks.edits import following_edits
from tasks.options import UNCACHED
from tasks.ui.progress import progress
from tasks.ui.sitting import attend


@task(name="record demonstrations", **UNCACHED)
def record_missing(study: Study) -> None:
    following_edits(study, _record)


def _record(study: Study) -> None:
    if missing_demonstrations(study):
        verify_for_recording(study)
        refuse_unknown(study.settings.policies)
        (_simulate if study.settings.rig.simulated else _guide)(study)


def _simulate(study: Study) -> None:
    from hardware.control.recording import record  # loads LeRobot, which a finished stage has no need of

    placements = missing_demonstrations(study)
    with (
        closing(open_rig(study.settings.rig, study.folder)) as rig,
        progress("Recording", total=len(placements)) as meter,
    ):
        record(study, rig, placements, meter.advance)


def _guide(study: Study) -> None:
    total = len(wanted_demonstrations(study))

    @lru_cache(1)
    def count(_episodes: int, _rejected: frozenset[int]) -> tuple[int, int]:
        return total - len(missing_demonstrations(study)), total

    def look() -> tuple[int, int]:
        return count(study.dataset.episode_count(), study.ledger.episodes.rejected())

    attend(study, "record", title="Recording", look=look)
