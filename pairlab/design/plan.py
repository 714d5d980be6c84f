"""The evaluation plan: which trials are run, in what order, and how they are judged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

from pairlab.design.chance import shuffled, uniform, within
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.order import grouped_by_slow_levels
from pairlab.design.placement import Placement, place
from pairlab.design.rubric import DEFAULT_STAGES
from pairlab.design.selection import DEFAULT_PAIRS, select_pairs
from pairlab.design.settings import CHECKPOINTS_A_PLACEMENT, MAX_TRIALS, PlanSettings
from pairlab.design.strategies import Design
from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.wording import counted

DEFAULT_SEQUENTIAL_TRIALS = 100
_RULES = {"seconds", "comparisons", "margin", "alpha", "sequential", "scorer"}


@dataclass(frozen=True)
class Plan:
    placements: tuple[Placement, ...]
    """The blocks, in order. Every checkpoint gets one trial in each, or two of them do to pick the best."""
    settings: PlanSettings

    @cached_property
    def id(self) -> str:
        """Changes with the placements, their order, or any rule by which trials are judged."""
        return digest([placement.id for placement in self.placements], self._rules())

    def record(self) -> dict[str, Any]:
        """All that the id stands for, as plain JSON values."""
        placements = [
            {"id": placement.id}
            | {
                key: list(value) if isinstance(value, tuple) else value
                for key, value in placement.fields.items()
            }
            for placement in self.placements
        ]
        drawn_with = self.settings.model_dump(include={"shift", "yaw", "seed"})
        return {"id": self.id, **self._rules(), **drawn_with, "placements": placements}

    def _rules(self) -> dict[str, Any]:
        rubric = self.settings.rubric
        rules = self.settings.model_dump(mode="json", include=_RULES)
        if self.settings.budget:
            rules |= {"aim": self.settings.aim, "budget": self.settings.budget}
        rules["scores"] = {name: stage.score for name, stage in rubric.items()}
        stages = [
            stage.model_dump(mode="json", exclude={"score"}, exclude_defaults=True)
            for stage in rubric.values()
        ]
        return rules if stages == DEFAULT_STAGES else rules | {"stages": stages}


def make_plan(matrix: Matrix, designs: Sequence[Design], settings: PlanSettings) -> Plan:
    """The same plan for the same inputs. `designs` holds every draw of every design in the study."""
    matrix.check_size()
    pairs = select_pairs(matrix, designs, settings)
    blocks = (
        _drawn_blocks(pairs, settings) if settings.may_stop_early else _fixed_blocks(matrix, pairs, settings)
    )
    placements = [_placement(matrix, pair, repeat, settings) for pair, repeat in blocks]
    # Where a plan may stop at any block, a long run of one level would decide for that level alone.
    if not settings.may_stop_early:
        placements = grouped_by_slow_levels(matrix, placements, "trials", settings.seed)
    return Plan(tuple(placements), settings)


def _fixed_blocks(
    matrix: Matrix, pairs: Sequence[Condition], settings: PlanSettings
) -> list[tuple[Condition, int]]:
    """Passes over all the conditions, each in an order of its own, so that drift falls on all alike."""
    repeats = settings.repeats or 1
    if len(matrix.factors) != 2 and not (settings.pairs or settings.trials or settings.repeats):
        repeats = ceil(DEFAULT_PAIRS / len(pairs))
    needed = len(pairs) * repeats
    asked = f"{counted(len(pairs), matrix.noun)} x {repeats:,} make {needed:,} trials"
    if needed > MAX_TRIALS:
        raise UserError(f"The plan's {asked}, and the limit is {MAX_TRIALS:,}. Test fewer.")
    if settings.trials and needed > settings.trials:
        raise UserError(
            f"The plan's {asked}, over its budget of {settings.trials}. Raise or remove 'trials'."
        )
    total = needed if settings.repeats else settings.trials or needed
    if not isinstance(settings.pairs, int | None):
        pairs = shuffled(pairs, "last pass", settings.seed)  # a part of a pass must not favour the top rows
    return [
        (pair, repeat)
        for repeat, done in enumerate(range(0, total, len(pairs)))
        for pair in shuffled(pairs[: total - done], "order", settings.seed, repeat)
    ]


def _drawn_blocks(pairs: Sequence[Condition], settings: PlanSettings) -> list[tuple[Condition, int]]:
    """Draws with replacement, as the sequential test assumes."""
    pool = sorted(pairs)
    repeats: Counter[Condition] = Counter()
    blocks = []
    count = settings.trials or DEFAULT_SEQUENTIAL_TRIALS
    for block in range(ceil(settings.budget / CHECKPOINTS_A_PLACEMENT) if settings.budget else count):
        pair = pool[int(len(pool) * uniform("block", settings.seed, block))]
        blocks.append((pair, repeats[pair]))
        repeats[pair] += 1
    return blocks


def _placement(matrix: Matrix, pair: Condition, repeat: int, settings: PlanSettings) -> Placement:
    key = "trial", settings.seed, pair, repeat
    target_x, target_y, goal_x, goal_y = (within(settings.shift, *key, axis) for axis in range(4))
    yaw = within(settings.yaw, *key, "yaw")
    return place(
        matrix, pair, repeat, target_shift=(target_x, target_y), goal_shift=(goal_x, goal_y), yaw=yaw
    )
