"""The pose from which a study's demonstrations start, and from which its trials must start too."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyarrow import ArrowException

from pairlab.dataset.demonstrations import counted_episodes
from pairlab.dataset.episode import BEGAN_ELSEWHERE
from pairlab.dataset.starts import first_states, start_of
from pairlab.errors import UserError
from pairlab.joints import ARM, JOINTS, NEAR_HOME, Scale
from pairlab.policies.manifest import Start, training_dataset
from pairlab.sources import offline
from pairlab.store.folder import Study
from pairlab.training.runs import Checkpoint, named_checkpoint


@dataclass(frozen=True)
class Evidence:
    """Where one body of data starts, in degrees."""

    source: str
    low: np.ndarray
    high: np.ndarray
    median: np.ndarray | None = None
    """None where only the bounds of all its states are known."""

    def objection(self, home: np.ndarray) -> str | None:
        beyond = np.maximum(self.low - home, home - self.high)[ARM]
        if beyond.max() <= NEAR_HOME:
            return None
        joint = int(beyond.argmax())
        found = f"{JOINTS[joint]} is at {home[joint]:.0f}°"
        if self.median is None:
            return (
                f"{found}, {beyond[joint]:.0f}° outside all that {self.source} saw in training "
                f"({self.low[joint]:.0f}° to {self.high[joint]:.0f}°)."
            )
        usual = self.median[joint]
        return f"{found}, {abs(home[joint] - usual):.0f}° from the start of {self.source} ({usual:.0f}°)."


@dataclass(frozen=True)
class StartPose:
    """Its words name no policy, as the operator of a blind round reads them."""

    pose: np.ndarray | None
    """The median first frame: five joints in degrees, and the gripper from 0 to 100. None if unknown."""
    source: str
    """A phrase, such as "the 50 adopted episodes"."""
    evidence: Sequence[Evidence]

    def objection(self, home: Sequence[float] | np.ndarray) -> str | None:
        """A sentence on the joint that is farthest off, if `home` is far from any of the data's starts."""
        objections = (one.objection(np.asarray(home)) for one in self.evidence)
        if (objection := next(filter(None, objections), None)) is None:
            return None
        lows, highs = zip(*((one.low, one.high) for one in self.evidence), strict=True)
        if (np.max(lows, axis=0) - np.min(highs, axis=0))[ARM].max() > 2 * NEAR_HOME:
            objection += " No one pose suits all of this study's data, so give each checkpoint its own study."
        return f"At home, {objection}"


def demonstrated_start(study: Study, percent: Callable[[], Scale]) -> StartPose | None:
    """None while no data says. `percent` gives the follower's ranges, if a checkpoint needs them."""
    evidence = [*_of_episodes(study), *_of_checkpoints(study, percent)]
    if not evidence:
        return None

    def objections(proposer: Evidence) -> float:
        pose = proposer.median
        return np.inf if pose is None else sum(bool(one.objection(pose)) for one in evidence)

    best = min(evidence, key=objections)
    return StartPose(best.median, best.source, evidence)


def _of_episodes(study: Study) -> Iterator[Evidence]:
    if not (episodes := [one for one in counted_episodes(study) if BEGAN_ELSEWHERE not in one.flags]):
        return
    try:
        states = first_states(study.dataset.root, [episode.index for episode in episodes])
    except (ArrowException, OSError):
        raise UserError(f"A data file in {study.dataset.root} is damaged. Restore it from a copy.") from None
    if len(states):
        kinds = " and ".join(sorted({"adopted" if episode.origin else "recorded" for episode in episodes}))
        source = f"the {len(states):,} {kinds} episodes" if len(states) > 1 else f"the {kinds} episode"
        start = start_of(states)
        yield Evidence(source, *np.array([start.low, start.high, start.median]))


def _of_checkpoints(study: Study, percent: Callable[[], Scale]) -> Iterator[Evidence]:
    policies = [name for name, recipe in study.settings.policies.items() if recipe.checkpoint]
    whose = "the named checkpoint" if len(policies) == 1 else "one of the named checkpoints"
    for checkpoint in _at_hand(study, policies):
        assert checkpoint.joints
        if checkpoint.joints.fault or not (
            checkpoint.joints.unit or study.settings.policies[checkpoint.policy].unit
        ):
            continue
        start = checkpoint.manifest.start or _start_in_dataset(checkpoint.folder)
        if start and len(start.median) == len(start.low) == len(start.high) == len(JOINTS):
            source, rows = (
                f"the episodes that trained {whose}",
                np.array([start.low, start.high, start.median]),
            )
        elif checkpoint.joints.states is not None:
            source, rows = whose, checkpoint.joints.states
        else:
            continue
        if checkpoint.unit == "percent":
            rows = percent().to_degrees(rows)
        yield Evidence(source, *np.sort(rows[:2], axis=0), *rows[2:])  # an inverted joint swaps its ends


def _at_hand(study: Study, policies: list[str]) -> list[Checkpoint]:
    """Recording need not wait for a checkpoint that is not here yet. Evaluation has fetched them all."""
    found = []
    for policy in policies:
        with offline(), suppress(UserError):
            found.append(named_checkpoint(study, policy))
    return found


def _start_in_dataset(checkpoint: Path) -> Start | None:
    with suppress(ArrowException, OSError, ValueError, TypeError, UserError):  # it is no part of the study
        dataset = training_dataset(checkpoint)
        if dataset and len(states := first_states(*dataset)) and np.isfinite(states).all():
            return start_of(states)
    return None
