"""The matrix, designs and plan that a study's settings stand for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from pairlab.config.study import StudySettings
from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.placement import Placement
from pairlab.design.plan import Plan, make_plan
from pairlab.design.reserve import reserve_pairs
from pairlab.design.strategies import Design, draw_design
from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.store.ledger import Ledger

DesignKey = tuple[str, int | None]
"""A design's name, and the training seed that it was drawn for if it is redrawn."""

_SEARCHING = ("random", "optimal", "complete")
_PAIRS, _DESIGN = TypeAdapter(list[Condition]), TypeAdapter(Design)
_PLACEMENTS = TypeAdapter(tuple[Placement, ...])


class Draws:
    """Each is drawn once for its inputs and then read from the ledger, since people's hours hang on it."""

    def __init__(self, settings: StudySettings, ledger: Ledger | None = None) -> None:
        self.settings = settings
        self._ledger = ledger
        self._new: dict[str, str] = {}

    @cached_property
    def matrix(self) -> Matrix:
        settings, pairs = self.settings, self.settings.pairs
        matrix = settings.matrix
        matrix.check_size()
        matrix.check_levels(pairs.forbidden + pairs.reserved)
        if not pairs.reserve:
            return matrix
        # A design that is a shape or a list keeps its pairs; one that searches works around the reserved.
        shapes = [one for one in settings.designs.values() if one.strategy not in _SEARCHING]
        taken = sorted({pair for shape in shapes for pair in draw_design(matrix, shape).pairs})
        chosen = self._once(
            _PAIRS,
            lambda: sorted(reserve_pairs(matrix, pairs.reserve, pairs.seed, outside=taken)),
            ["reserved", _identity(matrix), pairs.reserve, pairs.seed, taken],
        )
        return replace(matrix, reserved=matrix.reserved.union(chosen))

    @cached_property
    def designs(self) -> dict[DesignKey, Design]:
        return {
            (name, seed): self._design(name, seed)
            for name, design in self.settings.designs.items()
            for seed in (self.settings.training.seeds if design.redraw else [None])
        }

    def design_key(self, name: str, training_seed: int | None) -> DesignKey:
        return name, training_seed if self.settings.designs[name].redraw else None

    @cached_property
    def demonstrations(self) -> dict[DesignKey, tuple[Placement, ...]]:
        return {key: self._demonstrations(design) for key, design in self.designs.items()}

    @cached_property
    def plan(self) -> Plan:
        settings = self.settings.plan.model_copy(update={"scorer": self.settings.scorer})
        designs = list(self.designs.values())
        choices = {"pairs", "trials", "repeats", "shift", "yaw", "seed", "sequential"}
        inputs = settings.model_dump(mode="json", include=choices), sorted({d.pairs for d in designs})
        slow = [key for key, factor in self.matrix.factors.items() if factor.slow]
        placements = self._once(
            _PLACEMENTS,
            lambda: make_plan(self.matrix, designs, settings).placements,
            ["plan", _identity(self.matrix), inputs, *slow],
        )
        return Plan(placements, settings)

    def keep(self) -> None:
        """Draw whatever is not drawn yet, and write it to the ledger."""
        assert self._ledger is not None
        _ = self.demonstrations, self.plan
        if self._new:
            self._ledger.draws.add(self._new)
            self._new.clear()

    def _design(self, name: str, seed: int | None) -> Design:
        settings, matrix = self.settings.designs[name], self.matrix
        inputs = settings.model_dump(mode="json", exclude_defaults=True)
        try:
            return self._once(
                _DESIGN,
                lambda: draw_design(matrix, settings, seed),
                ["design", _identity(matrix), inputs, seed],
            )
        except UserError as mistake:
            raise UserError(f"Design {name!r}: {mistake}") from None

    def _demonstrations(self, design: Design) -> tuple[Placement, ...]:
        options = self.settings.recording.model_dump(include={"shift", "yaw", "seed"})
        inputs = ["demonstrations", _identity(self.matrix), design.pairs, design.demonstrations, options]
        return self._once(
            _PLACEMENTS,
            lambda: tuple(demonstration_placements(self.matrix, design, **options)),
            [*inputs, *(["scatter"] if design.scatter else []), *design.own_counts],
        )

    def _once[T](self, kind: TypeAdapter[T], draw: Callable[[], T], inputs: list[Any]) -> T:
        key = digest(inputs)
        if self._ledger and (kept := self._ledger.draws.get(key)):
            return kind.validate_json(kept)
        value = draw()
        self._new[key] = kind.dump_json(value).decode()
        return value


def _identity(matrix: Matrix) -> list[Any]:
    """What a draw reads of the matrix. A target and a goal with no level held out are the default."""
    factors = [(factor.levels, factor.positions) for factor in matrix.factors.values()]
    held_out = [(key, sorted(factor.held_out)) for key, factor in matrix.factors.items()]
    further = [] if held_out == [("target", []), ("goal", [])] else [held_out]
    return [factors, sorted(matrix.forbidden), sorted(matrix.reserved), *further]
