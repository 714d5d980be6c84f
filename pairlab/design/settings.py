"""The `[designs.NAME]` and `[plan]` tables of `study.toml`."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PlainSerializer, StrictInt, field_validator, model_validator

from pairlab.design.matrix import Condition
from pairlab.design.rubric import StageSettings, check_stages
from pairlab.errors import suggest
from pairlab.settings import Settings
from pairlab.stages import DEFAULT_SCORES, STAGE_MEANINGS, STAGES, Stage

MAX_DEMONSTRATIONS_A_PAIR = 1_000
MAX_TRIALS = 20_000
MAX_ENTRIES = 64
"""Policies in a report, counting each design apart."""
LARGEST_SHIFT = 0.2
DEFAULT_BUDGET, CHECKPOINTS_A_PLACEMENT, MIN_TRIALS_A_CONTENDER = 200, 2, 2
"""Of a plan that picks the best."""

Strategy = Literal["l", "diagonal", "l+diagonal", "stair", "random", "complete", "optimal", "manual"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
STRATEGY_KEYS: dict[Strategy, tuple[str, ...]] = {
    "l": ("base",),
    "diagonal": ("diagonal", "seed", "redraw"),
    "l+diagonal": ("base", "diagonal", "seed", "redraw"),
    "stair": (),
    "random": ("pairs", "seed", "redraw"),
    "complete": (),
    "optimal": ("pairs", "seed", "redraw"),
    "manual": ("pairs",),
}
"""What each strategy reads, besides `demonstrations`, `counts` and `scatter`."""
_NOT_FOR_THE_BEST = {
    "sequential": "stops by itself once it is sure",
    "repeats": "draws each placement's condition at random",
    "comparisons": "weighs all checkpoints at once",
}


def _two_names(value: Any, example: str) -> tuple[str, str]:
    if not (isinstance(value, list | tuple) and len(value) == 2 and all(isinstance(n, str) for n in value)):
        raise ValueError(f"{value!r} is not two names in quotes, such as {example}.")
    return value[0], value[1]


def _pair(value: Any) -> Condition:
    if not (isinstance(value, list | tuple) and all(isinstance(level, str) for level in value)):
        raise ValueError(f'{value!r} is not one level of each factor in quotes, such as ["T1", "G8"].')
    return Condition(*value)


def _pair_list(value: Any) -> tuple[Condition, ...]:
    if not isinstance(value, list | tuple) or not value or isinstance(value[0], str):
        raise ValueError('give a list of pairs, such as [["T1", "G8"], ["T2", "G7"]].')
    pairs = tuple(map(_pair, value))
    [(commonest, times)] = Counter(pairs).most_common(1)
    if times > 1:
        raise ValueError(f"{commonest} is listed {times} times. List each pair once.")
    return pairs


def _count_or_pair_list(value: Any) -> int | tuple[Condition, ...] | None:
    if isinstance(value, list | tuple):
        return _pair_list(value)
    if value is not None and (type(value) is not int or value < 1):
        raise ValueError(f"{value!r} is neither a whole number from 1 up nor a list of pairs.")
    return value


def _counts(value: Any) -> tuple[tuple[Condition, int], ...]:
    example = 'such as [["T1", "G8", 6]]'
    if not isinstance(value, list | tuple) or not all(isinstance(row, list | tuple) and row for row in value):
        raise ValueError(
            f"give a list in which each condition's levels are followed by its count, {example}."
        )
    for *_, count in value:
        if type(count) is not int or not 1 <= count <= MAX_DEMONSTRATIONS_A_PAIR:
            raise ValueError(
                f"{count!r} is no count from 1 to {MAX_DEMONSTRATIONS_A_PAIR:,}. End each so, {example}."
            )
    pairs = _pair_list([levels for *levels, _ in value]) if value else ()
    return tuple(zip(pairs, (row[-1] for row in value), strict=True))


def _count_rows(counts: tuple[tuple[Condition, int], ...]) -> list[list[str | int]]:
    return [[*pair, count] for pair, count in counts]


def _choice(value: Any, choices: tuple[str, ...], kind: str) -> str:
    if (folded := str(value).strip().casefold()) not in choices:
        raise ValueError(f"there is no {kind} {value!r}. {suggest(folded, choices)}")
    return folded


class DesignSettings(Settings):
    """Which conditions to demonstrate, and how often."""

    strategy: Strategy
    """One of l, diagonal, l+diagonal, stair, random, complete, optimal and manual."""
    pairs: Annotated[int | tuple[Condition, ...] | None, BeforeValidator(_count_or_pair_list)] = None
    """For random and optimal, how many conditions (absent: as many as l+diagonal). For manual, a list."""
    demonstrations: StrictInt = Field(default=4, ge=1, le=MAX_DEMONSTRATIONS_A_PAIR)
    """Demonstrations a condition."""
    counts: Annotated[
        tuple[tuple[Condition, int], ...], BeforeValidator(_counts), PlainSerializer(_count_rows)
    ] = ()
    """Conditions with their own number of demonstrations, such as [["T1", "G8", 6]]. One that the strategy
    does not choose is added."""
    scatter: bool = False
    """Put target and goal anywhere within the recording's `shift` from the first demonstration on."""
    base: Annotated[Condition, BeforeValidator(_pair)] | None = None
    """The condition where the arms of the L cross, as one level of each factor. Absent: the most central."""
    diagonal: Annotated[tuple[Condition, ...], BeforeValidator(_pair_list)] | None = None
    """The diagonal as a list of conditions that shows every level. Absent: drawn from the seed."""
    seed: StrictInt = 0
    """Another seed gives another draw."""
    redraw: bool = False
    """Draw the design again for each training seed."""

    @field_validator("strategy", mode="before")
    @classmethod
    def _known_strategy(cls, value: Any) -> str:
        return _choice(str(value).replace(" ", ""), STRATEGIES, "strategy")

    @model_validator(mode="after")
    def _refuse_ignored_keys(self) -> Self:
        for key in ("pairs", "base", "diagonal", "seed", "redraw"):
            if getattr(self, key) and key not in STRATEGY_KEYS[self.strategy]:
                users = ", ".join(name for name, keys in STRATEGY_KEYS.items() if key in keys)
                raise ValueError(
                    f"strategy {self.strategy} has no use for {key!r}. Remove it, or use {users}."
                )
        if self.diagonal and (self.seed or self.redraw):
            raise ValueError("a typed-in diagonal leaves nothing to draw. Remove 'seed' and 'redraw'.")
        if self.diagonal and self.base and self.base not in self.diagonal:
            raise ValueError(f"the L and the diagonal share the base pair. Put {self.base} on the diagonal.")
        if self.strategy == "manual" and not isinstance(self.pairs, tuple):
            raise ValueError('strategy manual needs a list, such as pairs = [["T1", "G8"], ["T2", "G7"]].')
        if self.strategy != "manual" and isinstance(self.pairs, tuple):
            raise ValueError(f"strategy {self.strategy} takes a number of pairs. For a list, use manual.")
        return self


class PlanSettings(Settings):
    """The trials that every checkpoint gets, and how they will be judged."""

    pairs: Literal["all", "reserved"] | int | tuple[Condition, ...] | None = None
    """What to test: "all", "reserved", a list of conditions, or how many to choose, in equal shares of
    seen, novel and held out. Absent: as many as `trials` allows."""
    trials: StrictInt | None = Field(default=None, ge=1, le=MAX_TRIALS)
    """The budget of trials for each checkpoint. Without it and `pairs`: 30 conditions. Sequential: 100.
    With aim = "best", it is the budget of all checkpoints together, and 200 if absent."""
    repeats: StrictInt | None = Field(default=None, ge=1, le=MAX_TRIALS)
    """Trials a condition. Absent: one, or as many as fill `trials` once the conditions run out."""
    shift: float = Field(default=0.015, ge=0)
    """Metres by which target and goal may each lie off their positions, in x and in y."""
    yaw: float = Field(default=10.0, ge=0, le=180)
    """Degrees by which the target may be turned either way."""
    seconds: float = Field(default=30.0, gt=0, le=3600)
    """The time limit of a trial."""
    seed: StrictInt = 0
    """Another seed gives other pairs, shifts and order."""
    scores: dict[Stage, Annotated[float, Field(ge=0, le=1)]] = DEFAULT_SCORES
    """The score for the last of the default stages reached. One that is left out keeps its score."""
    stages: tuple[StageSettings, ...] = ()
    """Your own stages in place of `scores`, in order from no progress to completion."""
    comparisons: tuple[tuple[str, str], ...] = ()
    """Pairs of policy names to compare. Absent: every policy with every other."""
    margin: float = Field(default=0.15, gt=0, lt=1)
    """A difference in score below this counts as none."""
    alpha: float = Field(default=0.05, gt=0, lt=0.5)
    """The accepted chance of a false finding; 0.05 gives 95% intervals."""
    sequential: bool = False
    """Stop once the comparisons are decided. Each block's pair is then drawn at random, up to `trials`."""
    aim: Literal["compare", "best"] = "compare"
    """With "best", the plan spends its trials on finding which checkpoint to use, and stops once it is sure.
    A `checkpoint` that names a training run's folder then stands for every checkpoint in it."""
    scorer: Literal["simulator", "operator"] | None = None
    """Who judges a trial. Absent: the simulator in simulation, the operator on a real arm."""

    @property
    def budget(self) -> int | None:
        """The trials of all checkpoints together, for a plan that picks the best."""
        return (self.trials or DEFAULT_BUDGET) if self.aim == "best" else None

    @property
    def may_stop_early(self) -> bool:
        """Such a plan draws each block's condition at random."""
        return self.sequential or self.aim == "best"

    @property
    def rubric(self) -> dict[str, StageSettings]:
        """The stages by name, in order, whether they are the study's own or the default ones."""
        stages = self.stages or [StageSettings(name=name, score=self.scores[name]) for name in STAGES]
        if tuple(stage.name for stage in stages) == STAGES:
            stages = [
                stage.model_copy(update={"meaning": stage.meaning or meaning})
                for stage, meaning in zip(stages, STAGE_MEANINGS.values(), strict=True)
            ]
        return {stage.name: stage for stage in stages}

    @property
    def stage_by_any_name(self) -> dict[str, StageSettings]:
        """Also by the earlier names that the ledger may hold."""
        return {name: stage for stage in self.rubric.values() for name in (stage.name, *stage.was)}

    @field_validator("stages")
    @classmethod
    def _usable_stages(cls, stages: tuple[StageSettings, ...]) -> tuple[StageSettings, ...]:
        if stages:
            check_stages(stages)
        return stages

    @field_validator("pairs", mode="before")
    @classmethod
    def _known_pairs(cls, value: Any) -> object:
        if isinstance(value, str) and not value.isdigit():
            return _choice(value, ("all", "reserved"), "set of pairs")
        return _count_or_pair_list(value)

    @field_validator("aim", mode="before")
    @classmethod
    def _known_aim(cls, value: Any) -> str:
        return _choice(value, ("compare", "best"), "aim")

    @field_validator("shift")
    @classmethod
    def _in_metres(cls, shift: float) -> float:
        if shift > LARGEST_SHIFT:
            raise ValueError(f"{shift:g} is over {LARGEST_SHIFT}. Give it in metres: 15 mm is 0.015.")
        return shift

    @field_validator("scores", mode="before")
    @classmethod
    def _every_stage(cls, value: Any) -> object:
        if not isinstance(value, dict):
            return value
        try:
            return DEFAULT_SCORES | {_choice(stage, STAGES, "stage"): score for stage, score in value.items()}
        except ValueError as mistake:
            raise ValueError(f"{mistake} For stages of your own, use `stages`.") from None

    @field_validator("comparisons", mode="before")
    @classmethod
    def _distinct_comparisons(cls, value: Any) -> object:
        if not isinstance(value, list | tuple) or any(isinstance(names, str) for names in value):
            raise ValueError('give a list of pairs of policies, such as [["pi05", "act"]].')
        comparisons = [_two_names(names, '["pi05", "act"]') for names in value]
        earlier: set[frozenset[str]] = set()
        for a, b in comparisons:
            if a == b:
                raise ValueError(f"{a!r} is compared with itself. Name two policies.")
            if {a, b} in earlier:
                raise ValueError(f"{a!r} and {b!r} are compared twice. List them once.")
            earlier.add(frozenset((a, b)))
        return comparisons

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        for key, reason in _NOT_FOR_THE_BEST.items():
            if self.aim == "best" and getattr(self, key):
                raise ValueError(f'a plan with aim = "best" {reason}. Remove {key!r}.')
        if self.sequential and self.repeats:
            raise ValueError("a sequential plan draws each block's pair at random. Remove 'repeats'.")
        if self.trials and self.repeats and self.repeats > self.trials:
            raise ValueError(f"{self.repeats} repeats do not fit in {self.trials} trials. Raise 'trials'.")
        if self.stages and self.scores != DEFAULT_SCORES:
            raise ValueError("each of `stages` has its own score. Remove `scores`.")
        for earlier, later in pairwise(self.rubric.values()):
            if later.score < earlier.score:
                raise ValueError(
                    f"{later.name} scores {later.score:g}, less than {earlier.name} before it "
                    f"({earlier.score:g}). Give each stage at least the score of the one before."
                )
        return self
