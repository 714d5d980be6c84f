"""What the plan asks to be tested: each current checkpoint on each placement."""

from dataclasses import dataclass

from pairlab.design.placement import Placement
from pairlab.naming import digest
from pairlab.study.best import comparators
from pairlab.study.episodes import recording_conditions
from pairlab.study.folder import Study
from pairlab.study.runs import Checkpoint, current_checkpoints


@dataclass(frozen=True)
class Slot:
    id: str
    """Changes with anything that could change the outcome, so that a trial is reused only where it holds."""
    block: int
    placement: Placement
    checkpoint: Checkpoint
    round: str
    """Names the checkpoints that are tested together."""


def planned_slots(study: Study) -> list[Slot]:
    """Block by block, the policies taking turns in an order drawn for each."""
    checkpoints, settings = [*current_checkpoints(study), *comparators(study)], study.settings
    together = digest(sorted({checkpoint.manifest.id for checkpoint in checkpoints}))
    # The simulator gives the same result whenever it is asked. A real table drifts between rounds.
    conditions = digest(
        recording_conditions(study),
        settings.plan.seconds,
        settings.scorer,
        None if settings.rig.simulated else together,
    )
    slots = []
    for block, placement in enumerate(study.draws.plan.placements):
        for checkpoint in checkpoints:
            cameras = settings.policies[checkpoint.policy].cameras
            name = digest(conditions, placement.id, checkpoint.manifest.id, cameras)
            slots.append(Slot(name, block, placement, checkpoint, together))
    return sorted(slots, key=lambda slot: (slot.block, slot.id))
