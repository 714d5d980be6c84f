"""How a sitting at a real table begins: the doctor, then what the arm and the camera have yet to learn."""

from collections.abc import Sequence
from dataclasses import replace

from hardware.console.calibration import kept_calibration, placed_levels
from hardware.console.notices import UNWATCHED
from hardware.console.screens import FORWARD, Key, Screen
from hardware.console.state import ConsoleState
from hardware.operator.calibrating import calibrate, present_view
from hardware.operator.client import RigEditedError
from hardware.operator.resting import CHECK_AGAIN, drop_rig, rest, take_rig
from hardware.operator.teaching import objection_to_home, teach
from hardware.robots.checks import Check
from hardware.robots.doctor import examine
from hardware.robots.rig import Rig
from hardware.robots.so101.taught import POSES, PoseName
from hardware.robots.start_pose import demonstrated_start
from hardware.safety.faults import HaltError
from pairlab.config.parsing import read_settings
from pairlab.errors import UserError
from pairlab.store.folder import Study

SECONDS_AWAY = 90
"""A browser lets a hidden page poll as seldom as once a minute."""


def prepared_rig(study: Study, console: ConsoleState, *, leader: bool) -> Rig:
    """The caller ends with `drop_rig`."""
    checks = [] if console.simulated else _pass_the_doctor(study, console, leader=leader)
    rig = take_rig(study, console)
    if not console.simulated:
        _get_ready(study, rig, console, checks)
    return rig


def _pass_the_doctor(study: Study, console: ConsoleState, *, leader: bool) -> list[Check]:
    while True:
        console.show(Screen("Checking the table", "Nothing moves."))
        drop_rig(console)
        checks = _check_study_file(study) or examine(study.settings.rig, study.folder, leader=leader)
        failures = [f"{check.name}: {check.message}" for check in checks if check.status == "failed"]
        if not failures:
            return checks
        screen = Screen("Not ready", "", [CHECK_AGAIN], "warning", checks=checks)
        if _nobody_is_there(console) or not _ask_beside_the_arm(study, console, screen):
            raise UserError("\n".join(["The table is not ready.", *failures]))


def _check_study_file(study: Study) -> list[Check]:
    """Most fixes are an edit of [rig], which the flow must learn of too."""
    try:
        rig = read_settings(study.folder).rig
    except UserError as mistake:
        return [Check("study.toml", "failed", str(mistake))]
    if rig != study.settings.rig:
        raise RigEditedError
    return []


def _nobody_is_there(console: ConsoleState) -> bool:
    return not console.presence.was_open(within=SECONDS_AWAY)


def _ask_beside_the_arm(study: Study, console: ConsoleState, screen: Screen) -> str | None:
    """An arm that failed a check may be holding still: it must stay watched, and be possible to park."""
    try:
        take_rig(study, console, cameras=False)
    except (UserError, HaltError):
        screen = replace(screen, text=UNWATCHED)
    return rest(console, screen, unless=lambda: _nobody_is_there(console))


def _get_ready(study: Study, rig: Rig, console: ConsoleState, checks: Sequence[Check]) -> None:
    # What the doctor said of these no longer holds once the rig is open, or taught.
    checks = [check for check in checks if check.status != "skipped" and check.name != "taught poses"]
    start, camera = demonstrated_start(study), study.settings.rig.cameras[study.settings.rig.table_camera]
    while True:
        assert rig.taught
        kept = None if camera.moved_by else kept_calibration(study)
        console.calibration = kept if kept and kept.view == present_view(study) else None
        objection = objection_to_home(rig.taught, start)
        due: list[PoseName] = [n for n in POSES if n in rig.taught.untaught or (objection and n == "home")]
        if due:
            text = f"{objection or ''} Still to teach: {', '.join(due)}.".strip()
            screen = Screen("The arm is not ready", text, [Key("teach", "Teach the arm", FORWARD)])
        else:
            screen = _in_order(study, calibrated=bool(console.calibration), outdated=bool(kept))
        key = console.ask(replace(screen, sound="ready", checks=checks))
        if key == "start":
            return
        if key == "calibrate":
            calibrate(study, console)
        elif teach(rig, console, due or list(POSES), start) and "rest" in due and not console.calibration:
            _retake_references(rig, console)


def _in_order(study: Study, *, calibrated: bool, outdated: bool) -> Screen:
    keys, text, rig = [Key("start", "Start", FORWARD)], "", study.settings.rig
    if calibrated:
        keys.append(Key("calibrate", "Calibrate the table again", "C"))
    elif placed_levels(study.draws.matrix) and not rig.cameras[rig.table_camera].moved_by:
        keys = [Key("calibrate", "Calibrate the table", FORWARD), Key("start", "Start without it", "S")]
        text = "The camera has a new reference image, so the old calibration no longer holds." * outdated
    return Screen("The table is in order", text, [*keys, Key("teach", "Teach the arm again", "T")])


def _retake_references(rig: Rig, console: ConsoleState) -> None:
    """The arm now lies at rest with no hand in view, which the first images need not have shown."""
    try:
        rig.keep_references()
    except HaltError as halt:
        console.tell_halt(halt, "The earlier reference images stay.")
