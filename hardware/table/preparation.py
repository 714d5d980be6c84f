"""How a sitting at a real table begins: the doctor, then what the arm and the camera have yet to learn."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from hashlib import sha256

from hardware.checks import Check
from hardware.console import calibration
from hardware.console.desk import Desk
from hardware.console.placing import in_words
from hardware.console.screens import BACK, FORWARD, Key, Screen, Spot
from hardware.doctor import examine
from hardware.faults import HaltError
from hardware.rig import Rig
from hardware.rigs import open_rig
from hardware.so101.references import reference_path
from hardware.so101.taught import POSES, PoseName
from hardware.table.resting import offer_release, rest
from pairlab.errors import UserError
from pairlab.study.folder import Study

HERE, MORE = Key("here", "It is there", FORWARD), Key("more", "It is there, and I will touch another spot")


@contextmanager
def prepared_rig(study: Study, desk: Desk, *, leader: bool) -> Iterator[Rig]:
    simulated = study.settings.rig.simulated
    checks = [] if simulated else _pass_the_doctor(study, desk, leader=leader)
    with _opened(study, desk) as rig:
        if not simulated:
            _get_ready(study, rig, desk, checks)
        yield rig


@contextmanager
def _opened(study: Study, desk: Desk) -> Iterator[Rig]:
    with closing(open_rig(study.settings.rig, study.folder)) as rig:
        desk.rig = rig
        try:
            yield rig
        finally:
            desk.rig = None


def _pass_the_doctor(study: Study, desk: Desk, *, leader: bool) -> list[Check]:
    while True:
        desk.show(Screen("Checking the table", "Nothing moves."))
        checks = examine(study.settings.rig, study.folder, leader=leader)
        failures = [f"{check.name}: {check.message}" for check in checks if check.status == "failed"]
        if not failures:
            return checks
        screen = Screen(
            "Not ready", keys=[Key("again", "Check again", FORWARD)], sound="warning", checks=checks
        )
        if not (desk.watched and _ask_beside_the_arm(study, desk, screen)):
            raise UserError("\n".join(["The table is not ready.", *failures]))


def _ask_beside_the_arm(study: Study, desk: Desk, screen: Screen) -> str | None:
    """An arm that failed for heat may be holding still: it must stay watched, and be possible to park."""
    with ExitStack() as opened:
        try:
            rig = opened.enter_context(_opened(study, desk))
        except (UserError, HaltError):
            text = "Nothing watches the arm's heat meanwhile. If it is holding, support it and cut its power."
            return desk.ask(replace(screen, text=text), unless=lambda: not desk.watched)
        return rest(rig, desk, screen, unless=lambda: not desk.watched)


def _get_ready(study: Study, rig: Rig, desk: Desk, checks: Sequence[Check]) -> None:
    while True:
        desk.calibration = calibration.kept_calibration(study, _view(study))
        keys = [Key("start", "Start", FORWARD), Key("calibrate", "Calibrate the table again")]
        if untaught := rig.state().untaught:
            keys = [Key("teach", "Teach the arm", FORWARD)]
        elif not study.draws.matrix.has_positions:
            keys = keys[:1]
        elif not desk.calibration:
            keys = [Key("calibrate", "Calibrate the table", FORWARD), Key("start", "Start without it")]
        keys += [] if untaught else [Key("teach", "Teach the arm again")]
        key = desk.ask(Screen("The table is in order", "", keys, "ready", checks=checks))
        if key == "start":
            return
        if key == "teach":
            _teach(study, rig, desk, untaught or tuple(POSES))
        else:
            _calibrate(study, desk)


def _teach(study: Study, rig: Rig, desk: Desk, lessons: Sequence[PoseName]) -> None:
    if rig.state().arm != "limp" and not offer_release(rig, desk, "It is taught by hand. Hold it first."):
        return
    assert rig.taught
    draft = rig.taught
    for lesson in lessons:
        key, draft = None, draft.without(lesson)
        while key != HERE.name:
            key = desk.ask(Screen(*POSES[lesson], [HERE, MORE] if lesson == "floor" else [HERE], "ready"))
            try:
                draft = draft.with_pose(lesson, rig.pose())
                if lesson == "rest":
                    rig.keep_references()
            except (UserError, HaltError) as mistake:
                desk.tell(str(mistake), warning=True)
                key = None
    rig.teach(draft)


def _view(study: Study) -> str:
    return sha256(reference_path(study.folder, study.settings.rig.table_camera).read_bytes()).hexdigest()


def _calibrate(study: Study, desk: Desk) -> None:
    matrix = study.draws.matrix
    marks, levels = (
        calibration.calibration_marks(matrix),
        {**matrix.targets.positions, **matrix.goals.positions},
    )
    clicks: list[Spot] = []
    while len(clicks) < len(marks):
        mark = marks[len(clicks)]
        level = "".join(f" That is {name}." for name, position in levels.items() if position == mark)
        text = f"It lies {in_words(mark) or '0 mm'} of the arm's base, and is printed on the mat.{level}"
        spots = {str(number): click for number, click in enumerate(clicks, 1)}
        title = f"Click mark {len(clicks) + 1} of {len(marks)}"
        if (
            desk.ask(Screen(title, text, [Key("back", "Back", BACK)], spots=spots, wants_click=True))
            == "click"
        ):
            assert desk.pressed
            clicks.append(desk.pressed.spot)
        elif clicks:
            clicks.pop()
        else:
            return
    found = calibration.Calibration(marks, clicks, _view(study))
    try:
        found.check()
    except UserError as slip:
        desk.tell(str(slip), warning=True)
        return
    spots = dict(zip(levels, map(tuple, found.spots(list(levels.values()))), strict=True))
    keys = [Key("keep", "They do", FORWARD), Key("back", "They do not", BACK)]
    if desk.ask(Screen("Do the dots lie on their places?", keys=keys, spots=spots)) == "keep":
        calibration.keep_calibration(study, found)
