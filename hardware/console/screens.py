"""What the console can show, and what comes back from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from hardware.robots.checks import Check
from pairlab.design.placement import Placement
from pairlab.evaluation.scores import Remarks

FORWARD, BACK = "Space", "←"
"""The two shortcuts that a foot pedal can press."""
Sound = Literal["ready", "start", "end", "warning"]
Spot = tuple[Annotated[float, Field(ge=0, le=1)], Annotated[float, Field(ge=0, le=1)]]
"""Shares of an image's width and height, from its top left corner."""


@dataclass(frozen=True)
class Key:
    name: str
    label: str
    shortcut: str | None = None
    moves: bool = False
    """Pressing it is the operator's word that the arm may move."""
    hint: str = ""
    opens: Sequence["Key"] = ()
    """Keys that it brings up in place of the others. They belong to the same screen."""


GO_BACK = Key("back", "Back", BACK)


@dataclass(frozen=True)
class RemarksSoFar:
    """What the fields for a trial's remarks start with."""

    trial: int
    subject: str
    """Names the trial among those of all studies, for the page to keep what is typed."""
    note: str
    tags: Sequence[str]


@dataclass(frozen=True)
class Screen:
    title: str
    text: str = ""
    keys: Sequence[Key] = ()
    sound: Sound | None = None
    checks: Sequence[Check] = ()
    placement: Placement | None = None
    spots: Mapping[str, Spot] = field(default_factory=dict)
    """Labelled on the table camera's image."""
    wants_click: bool = False
    """A click on that image presses the key named `click`."""
    image: str | None = None
    """A file of the study that stands in for that image."""
    remarks: RemarksSoFar | None = None

    def key(self, name: str) -> Key | None:
        offered = [inner for key in self.keys for inner in key.opens or [key]]
        if self.wants_click:
            offered.append(Key("click", ""))
        return next((key for key in offered if key.name == name), None)


class Press(BaseModel):
    screen: str
    """The screen that the page showed. A press counts on that one alone, and only once."""
    key: str
    heard_at: float | None = None
    """When the page last heard from the table, by its clock."""
    spot: Spot = (0.0, 0.0)
    remarks: Remarks = Remarks()
