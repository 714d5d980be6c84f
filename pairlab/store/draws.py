"""The matrix, designs and plan that a study's settings stand for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from pairlab.config.study import StudySettings
from pairlab.design.demonstrations import demonstration_placements
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.placement import PLACEMENT, Placement
from pairlab.design.plan import Plan, make_plan
from pairlab.design.reserve import reserve_pairs
from pairlab.design.settings import DesignSettings
from pairlab.design.strategies import Design, design_of, draw_pairs
from pairlab.errors import UserError
from pairlab.naming import digest
from pairlab.store.draw_history import History, Version, likely_predecessors
from pairlab.store.ledger import Ledger

DesignKey = tuple[str, int | None]
"""A design's name, and the training seed that it was drawn for if it is redrawn."""

_SEARCHING = ("random", "optimal", "complete")
_PAIRS, _DESIGN = TypeAdapter(list[Condition]), TypeAdapter(Design)
_PLACEMENTS = TypeAdapter(tuple[Placement, ...])


class Draws:
    """Each is drawn once for its inputs and then read from the ledger, since people's hours hang on it.

    When the inputs change, a design keeps the conditions that were recorded for it and fills in around them.
    """

    def __init__(
        self,
        settings: StudySettings,
        ledger: Ledger | None = None,
        *,
        named: Callable[[Condition], Condition] = lambda same: same,
    ) -> None:
        """`named` gives a recorded episode's condition under the names that `settings` has for its levels."""
        self.settings = settings
        self._ledger, self._named = ledger, named
        self._new: dict[str, str] = {}
        self._latest: list[tuple[History, Version]] = []

    @cached_property
    def matrix(self) -> Matrix:
        settings, pairs = self.settings, self.settings.pairs
        matrix = settings.matrix
        matrix.check_size()
        matrix.check_levels(pairs.forbidden + pairs.reserved)
        if not pairs.reserve:
            return matrix
        # A design that is a shape or a list keeps its pairs; one that searches works around the reserved.
        shapes = [name for name, one in settings.designs.items() if one.strategy not in _SEARCHING]
        taken = sorted({pair for name in shapes for pair in self._design("shape", matrix, name, None).pairs})
        history = History(self._ledger, "reserved", pairs.seed)

        def draw() -> list[Condition]:
            recorded = self._recorded
            earlier = [pair for last in history.versions()[-1:] for pair in last.pairs] if recorded else []
            return sorted(
                reserve_pairs(
                    matrix, pairs.reserve, pairs.seed, outside=taken, earlier=earlier, recorded=recorded
                )
            )

        inputs = ["reserved", _identity(matrix), pairs.reserve, pairs.seed, taken]
        chosen = self._once(_PAIRS, draw, inputs)
        self._latest.append((history, Version(digest(inputs), tuple(chosen))))
        return replace(matrix, reserved=matrix.reserved.union(chosen))

    @cached_property
    def designs(self) -> dict[DesignKey, Design]:
        return {
            (name, seed): self._design("design", self.matrix, name, seed)
            for name, design in self.settings.designs.items()
            for seed in (self.settings.training.seeds if design.redraw else [None])
        }

    def design_key(self, name: str, training_seed: int | None) -> DesignKey:
        return name, training_seed if self.settings.designs[name].redraw else None

    def was_drawn_before(self, name: str) -> bool:
        """Whether the ledger holds this design for its present settings."""
        inputs = _design_inputs("design", self.matrix, self.settings.designs[name], None)
        return bool(self._ledger and self._ledger.draws.get(digest(inputs)))

    @cached_property
    def demonstrations(self) -> dict[DesignKey, tuple[Placement, ...]]:
        return {key: self._demonstrations(design) for key, design in self.designs.items()}

    @cached_property
    def plan(self) -> Plan:
        settings = self.settings.plan.model_copy(update={"scorer": self.settings.scorer})
        designs = list(self.designs.values())
        choices = {"pairs", "trials", "repeats", "shift", "yaw", "seed", "sequential"}
        if settings.budget:  # left out otherwise, so that earlier draws are still found
            choices.add("aim")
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
        for history, version in self._latest:
            self._new |= history.rows_for(version)
        if self._new:
            self._ledger.draws.add(self._new)
            self._new.clear()

    @cached_property
    def _recorded(self) -> set[Condition]:
        rows = self._ledger.episodes.all() if self._ledger else []
        conditions = {PLACEMENT.validate_json(row.placement).condition for row in rows if not row.rejected}
        return set(map(self._named, conditions))

    def _design(self, purpose: str, matrix: Matrix, name: str, seed: int | None) -> Design:
        """A "shape" is drawn only to see what `reserve` must leave alone."""
        settings = self.settings.designs[name]
        history = History(self._ledger, name, settings.strategy, settings.seed, settings.base, seed)
        choices = digest(_identity(matrix), settings.pairs, settings.diagonal)
        versions = history.versions()
        # Where a version has the same choices, only the demonstrations of its conditions differ.
        pairs = next((one.pairs for one in versions if one.inputs == choices), None)

        def draw() -> Design:
            nonlocal pairs
            if pairs is None:
                earlier = {pair for one in versions for pair in one.pairs}
                if not versions and purpose == "design":
                    earlier = self._before_history(matrix, settings, seed)
                pairs = tuple(draw_pairs(matrix, settings, seed, sorted(earlier & self._recorded)))
            return design_of(matrix, settings, pairs)

        try:
            design = self._once(_DESIGN, draw, _design_inputs(purpose, matrix, settings, seed))
        except UserError as mistake:
            raise UserError(f"Design {name!r}: {mistake}") from None
        if purpose == "design":
            self._latest.append((history, Version(choices, pairs or design.pairs)))
        return design

    def _before_history(self, matrix: Matrix, settings: DesignSettings, seed: int | None) -> set[Condition]:
        """The conditions of a study's only design, as a ledger of format 1 kept them."""
        if not self._ledger or len(self.settings.designs) > 1 or not self._recorded:
            return set()
        keys = (
            digest(_design_inputs("design", *before, seed))
            for before in likely_predecessors(matrix, settings, self._recorded)
        )
        designs = map(_DESIGN.validate_json, filter(None, map(self._ledger.draws.get, keys)))
        return {pair for design in designs for pair in design.pairs}

    def _demonstrations(self, design: Design) -> tuple[Placement, ...]:
        options = self.settings.recording.model_dump(include={"shift", "yaw", "seed"})
        # Or a policy could tell from the shift, without the instruction, which one a demonstration takes.
        if alike := self.settings.rig.decoy_factors:
            options["alike"] = alike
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


def _design_inputs(purpose: str, matrix: Matrix, settings: DesignSettings, seed: int | None) -> list[Any]:
    return [purpose, _identity(matrix), settings.model_dump(mode="json", exclude_defaults=True), seed]


def _identity(matrix: Matrix) -> list[Any]:
    """What a draw reads of the matrix. A target and a goal with no level held out are the default."""
    factors = [(factor.levels, factor.positions) for factor in matrix.factors.values()]
    held_out = [(key, sorted(factor.held_out)) for key, factor in matrix.factors.items()]
    further = [] if held_out == [("target", []), ("goal", [])] else [held_out]
    return [factors, sorted(matrix.forbidden), sorted(matrix.reserved), *further]
