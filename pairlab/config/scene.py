"""What the simulator can show, and which of it each placement of a study asks for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from math import dist
from typing import Any, NamedTuple

from pairlab.config.rig import DECOY_ROLES
from pairlab.config.study import StudySettings
from pairlab.design.chance import shuffled
from pairlab.design.matrix import Condition, Factor, Matrix, Position
from pairlab.design.placement import Placement
from pairlab.errors import UserError

COLOURS = ("red", "green", "blue", "yellow", "orange", "purple", "white", "black")
SHAPES = {"object": ("cube", "cylinder", "ball", "bar"), "container": ("cup", "bowl", "box")}
LEVELS = {
    "distractors": ("none", "one", "two", "three"),
    "table": ("grey", "white", "black", "brown", "green", "blue", "red"),
    "light": ("day", "lamp", "dim", "dusk"),
    "camera": ("centre", "left", "right", "high", "low", "near", "far"),
}
_SPELLINGS = {"gray": "grey", "center": "centre", "0": "none", "1": "one", "2": "two", "3": "three"}
MIN_SPACING = {"object": 0.07, "container": 0.1}
"""Metres between two that stand on the table at once: room for the open jaws, and for two bowls."""


class Look(NamedTuple):
    colour: str
    shape: str


PLAIN_LOOKS = {"object": Look("red", "cube"), "container": Look("blue", "cup")}


class Decoy(NamedTuple):
    """An object or a container that the task does not name."""

    look: Look
    at: Position
    """Before the shift, which it shares with the named one."""


@dataclass(frozen=True)
class Scene:
    """All that a placement's positions leave open."""

    object: Look = PLAIN_LOOKS["object"]
    container: Look = PLAIN_LOOKS["container"]
    other_object: Decoy | None = None
    other_container: Decoy | None = None
    distractors: int = 0
    table: str = "grey"
    light: str = "day"
    poses: Mapping[str, str] = field(default_factory=dict)
    """By name, for the cameras that a factor moves."""


PLAIN = Scene()


class Scenes:
    """A study's scenes. Making one refuses whatever the simulator cannot show."""

    def __init__(self, settings: StudySettings, *, first: Matrix | None = None, drawing: bool = True) -> None:
        """Without `drawing`, each scene is plain.

        `first` has the levels as they were before any correction, since a renamed one keeps its look.
        """
        self._settings, self._matrix = settings, settings.matrix
        self._first = (first or self._matrix).factors
        self._first_names = {
            key: dict(zip(factor.levels, self._first[key].levels, strict=True))
            for key, factor in self._matrix.factors.items()
        }
        self.drawing = drawing and settings.rig.simulated and bool(settings.factors)
        self._kinds = {name: kind for name in settings.factors if self.drawing and (kind := self._kind(name))}
        self._shown = {name: self._read_levels(name, kind) for name, kind in self._kinds.items()}
        cameras = settings.rig.cameras
        movers = {one.moved_by for one in cameras.values()}
        self._movers = {
            view: name
            for name, kind in self._kinds.items()
            for view, camera in cameras.items()
            if kind == "camera" and camera.moved_by == (name if name in movers else "")
        }
        for name in (name for name, kind in self._kinds.items() if kind == "camera"):
            if name not in self._movers.values():
                raise UserError(
                    f'study.toml, factors.{name}: it moves no camera. Give one moved_by = "{name}".'
                )
        for kind in settings.rig.decoys if self.drawing or not settings.factors else ():
            self._check_decoy(kind)

    @property
    def undrawn(self) -> list[str]:
        """The factors whose levels all look alike in the simulator."""
        simulated = self._settings.rig.simulated
        return [name for name in self._settings.factors if simulated and name not in self._kinds]

    @property
    def recording_conditions(self) -> dict[str, object]:
        """What may not change within a dataset. Empty where no factor is drawn."""
        conditions = {"rig.decoys": sorted(set(self._settings.rig.decoys)), "moved_by": self._movers}
        drawn = {"drawn factors": list(self._kinds)} if self.drawing else {}
        return drawn | {key: value for key, value in conditions.items() if value}

    @property
    def trial_conditions(self) -> dict[str, object]:
        """The levels that decoys are drawn from, since another list gives a placement another scene."""
        keys = self._settings.rig.decoy_factors if self.drawing else []
        pools = {key: self._first[key].without_held_out() for key in keys}
        return {
            f"decoys of {key}": [(level, one.positions.get(level)) for level in sorted(one.levels)]
            for key, one in pools.items()
        }

    def of(self, placement: Placement) -> Scene:
        if not self._kinds:
            return PLAIN
        levels = self._matrix.levels_of(placement.condition)
        shown = {name: self._shown[name][levels[name]] for name in self._kinds}
        parts = {name: one for name, one in shown.items() if self._kinds[name] != "camera"}
        parts |= {f"other_{kind}": self._decoy(kind, placement) for kind in self._settings.rig.decoys}
        return Scene(**parts, poses={view: shown[name] for view, name in self._movers.items()})

    def check_rename(self, name: str, old: str, new: str) -> None:
        """A level keeps its look, so it may not take the name of another."""
        if old not in self._shown.get(name, {}):
            return
        kind, look = self._kinds[name], self._shown[name][old]
        kept, named = _read_renamed(name, kind, self._first_names[name][old], new), look
        with suppress(UserError):
            named = _read(name, kind, new)
        if not kept == named == look:
            raise UserError(
                f"A renamed level keeps its look, so {new!r} would still be shown as {old!r} is. "
                "To change the look, change the level in study.toml and run `pairlab edit DIR accept`."
            )

    def _decoy(self, kind: str, placement: Placement) -> Decoy:
        """Each other level and position is as likely, so that the table does not tell which is named."""
        role = DECOY_ROLES[kind]
        level, place = (self._another(key, placement.condition, placement.id) for key in (kind, role))
        return Decoy(self._shown[kind][level], self._matrix.factors[role].positions[place])

    def _another(self, key: str, condition: Condition, seed: str) -> str:
        own = self._matrix.levels_of(condition)[key]
        others = {self._first_names[key][one]: one for one in _shown_in_training(self._matrix.factors[key])}
        return next(others[one] for one in shuffled(others, "decoy", seed, key) if others[one] != own)

    def _kind(self, name: str) -> str | None:
        """None for a factor that only words the instruction."""
        if name in SHAPES or name in LEVELS:
            return name
        if any(camera.moved_by == name for camera in self._settings.rig.cameras.values()):
            return "camera"
        if name in self._settings.task_factors:
            return None
        raise UserError(
            f"study.toml, factors.{name}: the simulator cannot show it, and `task` does not name it, so its "
            f"levels would all be alike. It shows the factors {', '.join([*SHAPES, *LEVELS])}."
        )

    def _read_levels(self, name: str, kind: str) -> dict[str, Any]:
        shown = {one: _read_renamed(name, kind, first, one) for one, first in self._first_names[name].items()}
        for one, other in combinations(shown, 2):
            if shown[one] == shown[other]:
                raise UserError(
                    f"study.toml, factors.{name}: {one!r} and {other!r} look the same in the simulator. "
                    "Take one out."
                )
        return shown

    def _check_decoy(self, kind: str) -> None:
        role, factors = DECOY_ROLES[kind], self._matrix.factors
        for key, table in ((kind, f"[factors.{kind}]"), (role, f"[{role}s]")):
            if key not in factors or len(_shown_in_training(factors[key])) < 2:
                raise UserError(
                    f"study.toml, rig.decoys: a second {kind} needs two levels in {table} that are not held "
                    "out. Add them, or remove it from `decoys`."
                )
        if kind not in self._settings.task_factors:
            raise UserError(
                f"study.toml, rig.decoys: nothing says which {kind} is meant. Write {{{kind}}} in `task`."
            )
        for (one, at), (other, other_at) in combinations(factors[role].positions.items(), 2):
            if dist(at, other_at) < MIN_SPACING[kind] - 1e-9:
                raise UserError(
                    f"study.toml, rig.decoys: {one} and {other} are too close to hold one {kind} each. "
                    f"Keep all [{role}s] at least {MIN_SPACING[kind]} m apart."
                )


def _shown_in_training(factor: Factor) -> tuple[str, ...]:
    return factor.without_held_out().levels


def _read_renamed(name: str, kind: str, first: str, present: str) -> Look | str | int:
    """By its first name, unless that was a typing mistake and so never shown."""
    with suppress(UserError):
        return _read(name, kind, first)
    return _read(name, kind, present)


def _read(name: str, kind: str, level: str) -> Look | str | int:
    words = [_SPELLINGS.get(word, word) for word in level.casefold().split()]
    if kind in SHAPES:
        plain, shapes = PLAIN_LOOKS[kind], SHAPES[kind]
        match words:
            case [colour] if colour in COLOURS:
                return Look(colour, plain.shape)
            case [shape] if shape in shapes:
                return Look(plain.colour, shape)
            case [colour, shape] if colour in COLOURS and shape in shapes:
                return Look(colour, shape)
        choices = (
            f"Give a colour ({', '.join(COLOURS)}), a shape ({', '.join(shapes)}), or both in that order."
        )
    elif (word := " ".join(words)) in LEVELS[kind]:
        return LEVELS[kind].index(word) if kind == "distractors" else word
    else:
        choices = f"Choose from {', '.join(LEVELS[kind])}."
    raise UserError(f"study.toml, factors.{name}: the simulator cannot show {level!r}. {choices}")
