"""What is known about a study besides its trials. A sheet scored elsewhere has little or none of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pairlab.design.matrix import Condition, Matrix
from pairlab.wording import Json


@dataclass(frozen=True)
class DesignFacts:
    name: str
    seed: int | None
    """The training seed that it was drawn for; None where all seeds share it."""
    demonstrations: Mapping[Condition, int]
    strategy: str | None = None


@dataclass(frozen=True)
class CheckpointFacts:
    """Read from the checkpoint's manifest; None where a checkpoint trained elsewhere does not say."""

    id: str
    policy: str
    design: str
    """It may be a name that `Facts.designs` lacks, for a checkpoint with a training set of its own."""
    seed: int | None
    step: int | None
    batch_size: int | None
    samples_seen: int | None
    seconds: float | None
    device: str | None
    episodes: int | None
    dataset_revision: str | None
    base_weights: str | None
    losses: Sequence[tuple[int, float]] = ()
    unit: str = "degrees"
    """The one that its joints were run in."""
    true_unit: str | None = "degrees"
    """The one that it was trained in, as proved or stated. None where `unit` is only assumed."""
    fault: str | None = None
    """Why it should not have driven an arm, as a phrase that follows "its checkpoint"."""
    trained_on: Mapping[Condition, int] | None = None
    """Its demonstrations by condition. None where they are unknown."""
    caveat: str | None = None
    """A sentence on why its split is unknown, or may be wrong."""
    folder: str | None = None
    """Where it lies, with no path of this machine."""


@dataclass(frozen=True)
class RatingFacts:
    blind: bool
    """Given on the rater's page, and not in a sheet."""
    rated: bool
    """False where the clip could not be rated."""
    rescored: bool
    """The trial got a new score afterwards."""
    note: str | None


@dataclass(frozen=True)
class Amendment:
    made_at: str
    after_trials: int
    changes: Sequence[str]
    after_results: bool = False
    """Whether some of the reported trials had been shown by then."""


@dataclass(frozen=True)
class PlanFacts:
    id: str
    locked_at: str | None
    planned_trials: int
    """For each checkpoint."""
    rubric: Mapping[str, float]
    """Each stage's score, in order: the first is no progress, and the last is completion."""
    comparisons: Sequence[tuple[str, str]] = ()
    """Pairs of policy names; empty means every pair."""
    margin: float = 0.15
    alpha: float = 0.05
    sequential: bool = False
    picks_best: bool = False
    scorer: str | None = None
    budget: int | None = None
    """The trials in all, if it picks the best."""
    amendments: Sequence[Amendment] = ()
    unblinded_after: int | None = None
    """How many trials were scored when a report was first shown, if that was before the round's end."""
    rescored: int = 0
    """How many trials got another score after a report had named their policies."""
    uncounted: int = 0
    """How many trials of these checkpoints were shown once, and belong to another round or plan."""
    family: int = 0
    """The most comparisons that the round has had. Taking one out does not ease the others' test."""


@dataclass(frozen=True)
class Facts:
    title: str = "Trials"
    simulated: bool = False
    matrix: Matrix | None = None
    designs: Sequence[DesignFacts] = field(default_factory=tuple)
    checkpoints: Sequence[CheckpointFacts] = field(default_factory=tuple)
    plan: PlanFacts | None = None
    clips: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By trial and camera, each video's address from the report's folder."""
    display_names: Mapping[str, str] = field(default_factory=dict)
    """By policy, for those that have one."""
    reading: Sequence[str] = ()
    """Sentences on how a sheet's columns were read."""
    retraining: Sequence[Json] = ()
    """Each policy's best checkpoint and the last decision, as docs/deploy.md lists their keys."""
    ratings: Mapping[str, Mapping[str, RatingFacts]] = field(default_factory=dict)
    """By rater and trial."""
    stages: Sequence[str] = ()
    """A sheet's own stages, in order: the first is no progress, and the last is completion."""
    undrawn: Sequence[str] = ()
    """The factors whose levels all looked alike in the simulator."""
