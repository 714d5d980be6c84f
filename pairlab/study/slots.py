"""What the plan asks to be tested: each current checkpoint on each placement."""

import json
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
    members: tuple[str, ...]
    """Those checkpoints, each with its camera map."""


def planned_slots(study: Study) -> list[Slot]:
    """Block by block, the policies taking turns in an order drawn for each."""
    checkpoints, settings = [*current_checkpoints(study), *comparators(study)], study.settings
    tested = [digest(one.manifest.id, settings.policies[one.policy].cameras) for one in checkpoints]
    members = tuple(sorted(set(tested)))
    together = _round_of(study, members)
    # The simulator gives the same result whenever it is asked. A real table drifts between rounds.
    conditions = digest(
        recording_conditions(study),
        settings.plan.seconds,
        settings.scorer,
        None if settings.rig.simulated else together,
    )
    slots = []
    for block, placement in enumerate(study.draws.plan.placements):
        for checkpoint, member in zip(checkpoints, tested, strict=True):
            name = digest(conditions, placement.id, member)
            slots.append(Slot(name, block, placement, checkpoint, together, members))
    return sorted(slots, key=lambda slot: (slot.block, slot.id))


def _round_of(study: Study, members: tuple[str, ...]) -> str:
    """Only a new or changed checkpoint opens a round. Taking one away leaves the others in theirs."""
    rounds = study.ledger.read("SELECT checkpoints, members FROM rounds ORDER BY number DESC")
    holding_all = [row["checkpoints"] for row in rounds if set(json.loads(row["members"])) >= set(members)]
    own = digest(members)
    return own if own in holding_all else next(iter(holding_all), own)
