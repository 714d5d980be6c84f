"""Calibrating the table: the operator clicks its marks in the camera's image."""

from hashlib import sha256

from hardware.console.calibration import Calibration, calibration_marks, keep_calibration, placed_levels
from hardware.console.placing import in_words
from hardware.console.screens import FORWARD, GO_BACK, Key, Screen, Spot
from hardware.console.state import ConsoleState
from hardware.robots.so101.references import reference_path
from pairlab.design.matrix import Position
from pairlab.errors import UserError
from pairlab.store.folder import Study

KEEP, CANCEL = Key("keep", "They do", FORWARD), Key("cancel", "Cancel", "X")
BY_KEYS = "Without a mouse: Tab to the image, aim with the arrows (Shift is faster), and press Enter."


def present_view(study: Study) -> str:
    return sha256(reference_path(study.folder, study.settings.rig.table_camera).read_bytes()).hexdigest()


def calibrate(study: Study, console: ConsoleState) -> None:
    """The calibration so far stays until the new one is confirmed."""
    matrix = study.draws.matrix
    marks = {str(number): mark for number, mark in enumerate(calibration_marks(matrix), 1)}
    levels = dict(placed_levels(matrix))
    history: list[dict[str, Spot]] = [{}]
    while history:
        clicks = history[-1]
        if wanted := next((number for number in marks if number not in clicks), None):
            key = console.ask(_ask_for_mark(wanted, marks, levels, clicks))
        else:
            found = Calibration(list(marks.values()), [clicks[one] for one in marks], present_view(study))
            key = console.ask(_verdict(found, levels, clicks))
        if key == KEEP.name:
            return keep_calibration(study, found)
        if key == CANCEL.name:
            break
        if key == GO_BACK.name:
            history.pop()
        elif wanted and console.pressed:
            history.append(clicks | {wanted: console.pressed.spot})
        else:
            history.append({number: click for number, click in clicks.items() if number != key})
    return None


def _ask_for_mark(
    number: str, marks: dict[str, Position], levels: dict[str, Position], clicks: dict[str, Spot]
) -> Screen:
    level = "".join(f" That is {name}." for name, position in levels.items() if position == marks[number])
    text = f"It lies {in_words(marks[number]) or '0 mm'} of the arm's base, and is printed on the mat.{level}"
    title = f"Click mark {number} of {len(marks)}"
    return Screen(title, f"{text} {BY_KEYS}", [GO_BACK, CANCEL], spots=clicks, wants_click=True)


def _verdict(found: Calibration, levels: dict[str, Position], clicks: dict[str, Spot]) -> Screen:
    keys = [*(Key(number, f"Mark {number} again", number) for number in sorted(clicks)), GO_BACK, CANCEL]
    try:
        found.check()
    except UserError as slip:
        return Screen("One click is off", str(slip), keys, "warning", spots=clicks)
    spots = dict(zip(levels, map(tuple, found.spots(list(levels.values()))), strict=True))
    return Screen("Do the dots lie on their places?", keys=[KEEP, *keys], spots=spots)
