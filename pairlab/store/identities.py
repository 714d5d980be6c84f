"""What each level and the task were first known as.

Draws and ids are made from these first names and positions, so no later correction changes one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, cast

from pydantic import BaseModel

from pairlab.config.study import FactorSettings, StudySettings
from pairlab.design.matrix import Condition, Factor, Matrix, Position
from pairlab.design.placement import Placement, rounded
from pairlab.design.settings import DesignSettings
from pairlab.design.training_set import TrainingSet
from pairlab.store.tables.edits import Edit, Move, Rename, Reword

Level = tuple[str, str]
"""A factor's key, and a level's name."""
_ROLES = {"target": "targets", "goal": "goals"}


@dataclass(frozen=True)
class Restatement:
    """Other names and positions for the same levels, and other words for the same task."""

    factors: tuple[str, ...]
    names: Mapping[Level, str] = field(default_factory=dict)
    positions: Mapping[Level, tuple[Position, Position]] = field(default_factory=dict)
    """From where to where, by the name before. A level that stands anywhere else stays there."""
    task: str | None = None

    def __bool__(self) -> bool:
        return bool(self.names or self.positions or self.task)

    def __call__[T](self, value: T) -> T:
        """Restate settings, a draw, or anything else that holds conditions. A placement keeps its id."""
        return cast("T", self._restated(value)) if self else value

    def _restated(self, value: Any) -> Any:
        match value:
            case Condition() if len(value) == len(self.factors):
                return Condition(*map(self._name, self.factors, value))
            case Condition():
                return value
            case Placement():
                return self._placement(value)
            case StudySettings():
                return self._settings(value)
            case Matrix():
                return self._matrix(value)
            case TrainingSet():
                return replace(self, factors=tuple(value.factors))._training_set(value)
            case DesignSettings(counts=counts) if counts:
                rows = tuple((*self._restated(Condition(*map(str, row[:-1]))), row[-1]) for row in counts)
                return value.model_copy(update=self._parts(value, value.model_fields_set) | {"counts": rows})
            case BaseModel():
                return value.model_copy(update=self._parts(value, value.model_fields_set))
            case dict():
                return {self._restated(key): self._restated(one) for key, one in value.items()}
            case tuple() if hasattr(value, "_make"):
                return value._make(map(self._restated, value))
            case tuple() | list() | set() | frozenset():
                return type(value)(map(self._restated, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **self._parts(value, (one.name for one in fields(value))))
        return value

    def _parts(self, value: object, names: Iterable[str]) -> dict[str, Any]:
        return {name: self._restated(getattr(value, name)) for name in names}

    def _name(self, factor: str, level: str) -> str:
        return self.names.get((factor, level), level)

    def _position(self, factor: str, level: str, position: Position) -> Position:
        old, new = self.positions.get((factor, level), (position, position))
        return new if rounded(old) == rounded(position) else position

    def _placement(self, placement: Placement) -> Placement:
        if len(placement.condition) != len(self.factors):
            return placement
        levels = dict(zip(self.factors, placement.condition, strict=True))
        target_at, goal_at = (
            rounded(self._position(key, levels[key], at)) if at and key in levels else at
            for key, at in (("target", placement.target_at), ("goal", placement.goal_at))
        )
        return placement.corrected(self._restated(placement.condition), target_at, goal_at)

    def _levels(self, key: str, factor: Factor | FactorSettings) -> dict[str, Any]:
        levels = {
            "levels": tuple(self._name(key, level) for level in factor.levels),
            "held_out": tuple(self._name(key, level) for level in factor.held_out),
            "positions": self._places(key, factor.positions),
        }
        return {name: value for name, value in levels.items() if value}

    def _training_set(self, record: TrainingSet) -> TrainingSet:
        positions = {key: self._places(key, places) for key, places in record.positions.items()}
        return record.model_copy(update={"episodes": self._restated(record.episodes), "positions": positions})

    def _places(self, key: str, places: Mapping[str, Position]) -> dict[str, Position]:
        return {self._name(key, level): self._position(key, level, at) for level, at in places.items()}

    def _matrix(self, matrix: Matrix) -> Matrix:
        parts = self._parts(matrix, (one.name for one in fields(matrix)))
        factors = {key: replace(one, **self._levels(key, one)) for key, one in matrix.factors.items()}
        parts |= {role: factors.pop(key, None) for key, role in _ROLES.items()}
        parts["others"] = tuple(factors.values())
        return Matrix(**parts)

    def _settings(self, settings: StudySettings) -> StudySettings:
        def restated(key: str, factor: FactorSettings) -> FactorSettings:
            return factor.model_copy(update=self._levels(key, factor))

        parts = self._parts(settings, settings.model_fields_set)
        parts["task"] = self.task or settings.task
        parts |= {role: restated(key, one) for key, role in _ROLES.items() if (one := parts.get(role))}
        if settings.factors:
            parts["factors"] = {key: restated(key, one) for key, one in settings.factors.items()}
        return settings.model_copy(update=parts)


def restatement(edit: Edit, settings: StudySettings) -> Restatement:
    """What one edit does."""
    factors = tuple(settings.matrix.factors)
    match edit:
        case Rename():
            return Restatement(factors, names={(edit.factor, edit.old): edit.new})
        case Move():
            return Restatement(factors, positions={(edit.factor, edit.level): (edit.old, edit.new)})
        case Reword():
            return Restatement(factors, task=edit.new)
    return Restatement(factors)


class Identities:
    """The way from the names, positions and task in `settings` to the first ones, and back."""

    def __init__(self, settings: StudySettings, edits: Iterable[Edit]) -> None:
        self._names: dict[str, dict[str, str]] = defaultdict(dict)
        places: dict[Level, dict[Position, Position]] = defaultdict(dict)
        tasks: dict[str, str] = {}
        given_up: dict[Level, str] = {}
        for edit in edits:
            match edit:
                case Rename():
                    first = given_up[edit.factor, edit.old] = self._first_name(edit.factor, edit.old)
                    self._names[edit.factor][edit.new] = first
                    self._names[edit.factor].pop(edit.old, None)
                case Move():
                    moves = places[edit.factor, self._first_name(edit.factor, edit.level)]
                    moves[rounded(edit.new)] = moves.pop(rounded(edit.old), edit.old)
                case Reword():
                    tasks[edit.new] = tasks.pop(edit.old, edit.old)

        factors = settings.matrix.factors
        names, names_back, positions, positions_back = {}, {}, {}, {}
        for key, factor in factors.items():
            for level in dict.fromkeys((*factor.levels, *self._names[key])):
                if (first := self._first_name(key, level)) != level:
                    names[key, level], names_back[key, first] = first, level
                at = factor.positions.get(level)
                if at and (first_at := places[key, first].get(rounded(at), at)) != at:
                    positions[key, level], positions_back[key, first] = (at, first_at), (first_at, at)
        task = tasks.get(settings.task, settings.task)
        self.to_first = Restatement(tuple(factors), names, positions, None if task == settings.task else task)
        self.to_present = Restatement(tuple(factors), names_back, positions_back)
        former = {
            (key, level): names_back.get((key, first), first)
            for (key, level), first in given_up.items()
            if key in factors and level not in factors[key].levels
        }
        moved = {
            (key, names_back.get((key, first), first)): move for (key, first), move in positions_back.items()
        }
        moved |= {(key, old): moved[key, new] for (key, old), new in former.items() if (key, new) in moved}
        self.from_former = Restatement(tuple(factors), former, moved)
        """For files from outside the study, which may have a name or a position that has been corrected."""

    def _first_name(self, factor: str, level: str) -> str:
        names = self._names[factor]
        if level in names:
            return names[level]
        while level in names.values():  # a new level has taken the name that another gave up
            level += "'"
        return level
