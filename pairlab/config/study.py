"""`study.toml`, typed."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, StringConstraints, field_validator, model_validator

from pairlab.config.follow import FollowSettings
from pairlab.config.hub import HubSettings
from pairlab.config.recipe import Recipe
from pairlab.config.retraining import RetrainingSettings
from pairlab.config.rig import RigSettings
from pairlab.design.instructions import instruction, named_factors
from pairlab.design.matrix import MAX_FACTORS, Condition, Factor, Matrix, Position
from pairlab.design.settings import LARGEST_SHIFT, MAX_ENTRIES, DesignSettings, PlanSettings
from pairlab.errors import suggest
from pairlab.settings import Settings
from pairlab.stages import STAGES

MAX_SEEDS = 100
FARTHEST_POSITION = 2.0
Port = Annotated[StrictInt, Field(ge=1024, le=65535)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
FactorName = Annotated[str, StringConstraints(pattern=r"^[^\W\d]\w*$", max_length=40)]
RESERVED_NAMES = ("target", "goal", "shift", "episode")
"""Columns of a dataset or a sheet of labels have these."""


class FactorSettings(Settings):
    levels: tuple[Name, ...] = ()
    """The levels' names. Absent: those of `positions`."""
    positions: dict[Name, Position] = Field(default={})
    """Each level's [x, y] in metres from the arm's base, x ahead and y to its left. Absent: labels only."""
    slow: bool = False
    """It is costly to change, so demonstrations and trials are grouped by it."""
    held_out: tuple[Name, ...] = ()
    """Levels that are never demonstrated. A plan can test them, and they are reported as new levels."""

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        if not self.levels and not self.positions:
            raise ValueError("give `levels`, `positions` or both.")
        for level, times in Counter(self.levels).items():
            if times > 1:
                raise ValueError(f"the level {level!r} is listed {times} times. List it once.")
        if self.levels and self.positions:
            for level in sorted(self.positions.keys() - set(self.levels)):
                raise ValueError(f"{level!r} has a position but is no level. {suggest(level, self.levels)}")
            if lacking := [level for level in self.levels if level not in self.positions]:
                raise ValueError(f"no position for {', '.join(lacking)}. Give every level one, or none.")
        for level in sorted(set(self.held_out) - {*self.levels, *self.positions}):
            hint = suggest(level, self.levels or tuple(self.positions))
            raise ValueError(f"{level!r} is held out but is no level. {hint}")
        if set(self.held_out) == {*self.levels, *self.positions}:
            raise ValueError("every level is held out. Leave one to demonstrate.")
        for level, position in self.positions.items():
            if max(map(abs, position)) > FARTHEST_POSITION:
                raise ValueError(
                    f"{level} lies at {list(position)}, off any table. Give metres, such as 0.25."
                )
        return self

    def factor(self, name: str) -> Factor:
        return Factor(name, self.levels or tuple(self.positions), self.positions, self.slow, self.held_out)


class RoleSettings(FactorSettings):
    name: Name
    """What varies, such as "cube"."""


class PairSettings(Settings):
    forbidden: tuple[Condition, ...] = ()
    """Pairs that are neither demonstrated nor tested, such as [["T3", "G1"]]."""
    reserved: tuple[Condition, ...] = ()
    """Pairs that no design may demonstrate, so that they can be tested as novel."""
    reserve: StrictInt = Field(default=0, ge=0)
    """How many more to reserve, spread over transport distance and direction."""
    seed: StrictInt = 0
    """Another seed reserves other pairs."""


class RecordingSettings(Settings):
    shift: float = Field(default=0.015, ge=0, le=LARGEST_SHIFT)
    """Metres by which a pair's shifted demonstrations move the target, the goal or both."""
    yaw: float = Field(default=10.0, ge=0, le=180)
    """Degrees by which the target may be turned either way."""
    seconds: float = Field(default=30.0, gt=0, le=600)
    """The time limit of a demonstration."""
    seconds_an_episode: float = Field(default=30.0, gt=0)
    """What one demonstration takes with its reset, for the estimate of recording time."""
    seed: StrictInt = 0
    """Another seed gives other shifts."""


class TrainingSettings(Settings):
    seeds: tuple[Annotated[StrictInt, Field(ge=0, lt=2**32)], ...] = Field(
        default=(0,), min_length=1, max_length=MAX_SEEDS
    )
    """Each policy is trained on each design once for each of these."""
    cache_gb: float = Field(default=100.0, ge=0)
    """The most disk that decoded frames and frozen features may take."""
    workers: bool = False
    """Send runs to the machines that run `pairlab worker`, by way of the Hub. Otherwise they train here."""
    worker_timeout: float = Field(default=120.0, ge=10)
    """Seconds of silence after which a worker counts as dead, and its run goes to another."""

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: tuple[int, ...]) -> tuple[int, ...]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice. List each once.")
        return seeds


class ConsoleSettings(Settings):
    network: bool = False
    """Let other devices of your network reach the console, such as a phone. They still need its secret."""
    port: Port | None = None
    """Absent: a free one, kept from sitting to sitting."""


class InferenceSettings(Settings):
    servers: tuple[Port, ...] = ()
    """Ports of this computer at which a tunnel leads to `pairlab serve-policy`. Each says what it serves."""


class StudySettings(Settings):
    title: Name
    """The report's heading."""
    task: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """The instruction stored with each episode and given to language models. A field such as {object} stands
    for that factor's level. Name only what the policy should be told, and not what it should see."""
    rig: RigSettings
    targets: RoleSettings | None = None
    """Where the object is picked up."""
    goals: RoleSettings | None = None
    """Where it is put down."""
    factors: dict[FactorName, FactorSettings] = Field(default={})
    """Whatever else varies, such as the object or the light. A study has up to eight factors in all."""
    pairs: PairSettings = PairSettings()
    designs: dict[Name, DesignSettings] = Field(default={})
    """A study that only evaluates existing checkpoints needs none. With no factor it may be left out too, and
    the task then gets 50 demonstrations."""
    recording: RecordingSettings = RecordingSettings()
    policies: dict[Name, Recipe] = Field(default={})
    training: TrainingSettings = TrainingSettings()
    plan: PlanSettings = PlanSettings()
    retraining: RetrainingSettings | None = None
    """Present: new checkpoints are candidates, which must beat the best so far."""
    console: ConsoleSettings = ConsoleSettings()
    inference: InferenceSettings = InferenceSettings()
    follow: FollowSettings | None = None
    hub: HubSettings | None = None
    _task_is_literal: bool = False

    def with_literal_task(self) -> Self:
        """For a study whose work was done with the task's braces as plain text."""
        literal = self.model_copy()
        literal._task_is_literal = True
        return literal

    @property
    def task_factors(self) -> list[str]:
        """The keys of the factors that `task` names."""
        return [] if self._task_is_literal else named_factors(self.task, self.matrix)

    def instruction(self, condition: Condition) -> str:
        return self.task if self._task_is_literal else instruction(self.task, self.matrix, condition)

    @property
    def matrix(self) -> Matrix:
        """With the reserved conditions that are listed. `Draws.matrix` adds those that are drawn."""
        targets, goals = (role.factor(role.name) if role else None for role in (self.targets, self.goals))
        others = tuple(factor.factor(name) for name, factor in self.factors.items())
        return Matrix(targets, goals, frozenset(self.pairs.forbidden), frozenset(self.pairs.reserved), others)

    @property
    def scorer(self) -> Literal["simulator", "operator"]:
        return self.plan.scorer or ("simulator" if self.rig.simulated else "operator")

    @property
    def policies_take_turns(self) -> bool:
        """Otherwise nothing drifts or stops early, and one policy at a time need be in memory."""
        return self.scorer == "operator" or self.plan.may_stop_early

    @model_validator(mode="before")
    @classmethod
    def _default_design(cls, table: Any) -> Any:
        if isinstance(table, dict) and not any(map(table.get, ("targets", "goals", "factors", "designs"))):
            return table | {"designs": {"complete": {"strategy": "complete", "demonstrations": 50}}}
        return table

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        """Here, so that no design of such a study is ever drawn."""
        designs = len(self.designs)
        rows = max(designs, sum(1 if one.checkpoint else designs for one in self.policies.values()))
        if rows > MAX_ENTRIES:
            raise ValueError(
                f"the policies and designs make {rows:,} rows of a report, which holds at most "
                f"{MAX_ENTRIES}. Take some out, or split the study."
            )
        return self

    @model_validator(mode="after")
    def _check_across_tables(self) -> Self:
        for name in (name for name in self.factors if name.casefold() in RESERVED_NAMES):
            raise ValueError(f"a factor cannot be named {name!r}. Give [factors.{name}] another name.")
        if (count := len(self.matrix.factors)) > MAX_FACTORS:
            raise ValueError(f"there are {count} factors, and the limit is {MAX_FACTORS}. Take some out.")
        for name, camera in self.rig.cameras.items():
            if camera.moved_by and camera.moved_by not in self.matrix.factors:
                hint = suggest(camera.moved_by, self.matrix.factors) if self.matrix.factors else ""
                raise ValueError(
                    f"{camera.moved_by!r}, which moves the camera {name!r}, is no factor. {hint}"
                )
        roles = [self.targets, self.goals] if self.goals else [self.targets]
        if self.rig.simulated and not all(role and role.positions for role in roles):
            raise ValueError(
                "the simulator needs [targets.positions], and [goals.positions] if there are goals."
            )
        if self.scorer == "simulator" and not self.rig.simulated:
            raise ValueError('only an operator can score a real arm. Set scorer = "operator" in [plan].')
        if self.scorer == "simulator" and tuple(self.plan.rubric) != STAGES:
            raise ValueError(
                f"the simulator judges only the stages {', '.join(STAGES)}. Remove `stages` from [plan], or "
                'set scorer = "operator" there.'
            )
        if self.plan.sequential and len(self.training.seeds) > 1:
            raise ValueError(
                "a sequential plan cannot allow for variation between seeds, and would call false winners. "
                "Train one seed, or remove `sequential` from [plan]."
            )
        if self.plan.aim == "best" and self.retraining:
            raise ValueError(
                "[retraining] judges each candidate against the best so far on a whole plan, and "
                'aim = "best" runs only a part of one. Remove one of the two.'
            )
        if self.training.workers and self.hub is None:
            raise ValueError(
                "workers share no folder with the study, so data must reach them through the Hub. "
                "Add a [hub] table, or remove `workers` from [training]."
            )
        for name, times in Counter(one.display_name or key for key, one in self.policies.items()).items():
            if times > 1:
                raise ValueError(f"{times} policies would be shown as {name!r}. Change a `display_name`.")
        for name in (name for names in self.plan.comparisons for name in names):
            if name not in self.policies:
                raise ValueError(
                    f"[plan] compares {name!r}, which is no policy. {suggest(name, self.policies)}"
                )
        if self.follow and self.hub and self.follow.dataset.partition("@")[0] == self.hub.repo:
            raise ValueError("publishing would overwrite the dataset in [follow]. Give [hub] another repo.")
        if not self.designs and not (self.policies and all(one.checkpoint for one in self.policies.values())):
            raise ValueError(
                "there is no design to record and train on. Add one, such as [designs.all] with strategy = "
                '"complete", or give every policy a `checkpoint`.'
            )
        for name, recipe in self.policies.items():
            if isinstance(design := recipe.trained_on, str):
                claim = f"the policy {name!r} is `trained_on` {design!r}, which is"
                if design not in self.designs:
                    hint = (
                        suggest(design, self.designs) if self.designs else "Add it, or list the conditions."
                    )
                    raise ValueError(f"{claim} no design. {hint}")
                if self.designs[design].redraw:
                    raise ValueError(f"{claim} drawn again for each seed. List the conditions instead.")
        return self
