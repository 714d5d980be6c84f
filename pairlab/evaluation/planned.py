"""What the plan asks to be tested: each current checkpoint on each placement."""

from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from pairlab.config.recipes import reads_text
from pairlab.dataset.demonstrations import recording_conditions
from pairlab.design.placement import Placement
from pairlab.evaluation.best import comparators
from pairlab.evaluation.scores import check_stages_in_use
from pairlab.naming import digest, digests, seed_from
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint, current_checkpoints


@dataclass(frozen=True, slots=True)
class PlannedTrial:
    id: str
    """Changes with anything that could change the outcome, so that a trial is reused only where it holds."""
    block: int
    placement: Placement
    checkpoint: Checkpoint
    round: str
    """Names the checkpoints that are tested together."""
    members: tuple[str, ...]
    """Those checkpoints, each with its camera map and its unit."""

    @property
    def seed(self) -> int:
        """For the policy's own random numbers."""
        return seed_from(self.placement.id)


class Lineup:
    """The checkpoints that are tested together, and the ids of their planned trials."""

    def __init__(self, study: Study) -> None:
        self._study, self.checkpoints = study, [*current_checkpoints(study), *comparators(study)]
        wording = _wording(study)
        self._tested = [
            one.tested_as(study) + (wording if reads_text(one.manifest.policy_type) else "")
            for one in self.checkpoints
        ]
        self.members = tuple(sorted(set(self._tested)))
        self.round = _round_of(study, self.members)

    @cached_property
    def names(self) -> list[list[str]]:
        """By block, and then by checkpoint."""
        study, settings = self._study, self._study.settings
        # The simulator gives the same result whenever it is asked. A real table drifts between rounds.
        conditions = digest(
            recording_conditions(study)
            | study.scenes.trial_conditions
            | {"task": study.identities.to_first.task or settings.task},
            settings.plan.seconds,
            settings.scorer,
            None if settings.rig.simulated else self.round,
        )
        names = [digests(conditions, one.id, self._tested) for one in study.draws.plan.placements]
        check_stages_in_use(study, (name for block in names for name in block))
        return names


def plan_trials(study: Study) -> list[PlannedTrial]:
    """Block by block, the policies taking turns in an order drawn for each."""
    lineup = Lineup(study)
    return [
        PlannedTrial(name, block, placement, checkpoint, lineup.round, lineup.members)
        for block, (placement, names) in enumerate(
            zip(study.draws.plan.placements, lineup.names, strict=True)
        )
        for name, checkpoint in sorted(zip(names, lineup.checkpoints, strict=True), key=itemgetter(0))
    ]


def planned_names(study: Study) -> set[str]:
    """The ids of `plan_trials`, for a tenth of the time."""
    return set().union(*Lineup(study).names)


def _wording(study: Study) -> str:
    """Empty unless an edit has changed the instruction of a planned trial."""
    to_first, settings = study.identities.to_first, study.settings
    if not to_first:
        return ""
    matrix, named = settings.matrix, settings.task_factors
    tested = {
        level for one in study.draws.plan.placements for level in matrix.levels_of(one.condition).items()
    }
    renamed = sorted(
        (*level, first) for level, first in to_first.names.items() if level in tested and level[0] in named
    )
    return f"-{digest(settings.task, renamed)}" if to_first.task or renamed else ""


def _round_of(study: Study, members: tuple[str, ...]) -> str:
    """Only a new or changed checkpoint opens a round. Taking one away leaves the others in theirs."""
    holding_all = [
        name for name, row in study.ledger.rounds.all().items() if set(row.members) >= set(members)
    ]
    own = digest(members)
    return own if own in holding_all else next(iter(holding_all), own)
