"""Teaching and calibrating can be left at any step, and replace nothing without a confirmation."""

import numpy as np
import pytest

from hardware.console.calibration import calibration_marks, kept_calibration
from hardware.operator.preparation import prepared_rig
from hardware.robots.so101.taught import TaughtFile
from pairlab.dataset.demonstrations import commit_episodes, missing_demonstrations
from pairlab.dataset.episode import TIMING
from pairlab.dataset.writer import DraftWriter
from pairlab.store.folder import working_on
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME, REST, TOUCHING, taught
from tests.support.console import emulated_study

pytestmark = pytest.mark.slow
SIZE = (192, 256)


@pytest.fixture
def emulator(tmp_path):
    with EmulatedTable(tmp_path, {"top": SIZE}) as table:
        table.teach(emulated_study(tmp_path, table))
        yield table


def prepare(study, console_state):
    prepared_rig(study, console_state, leader=False)


def stored(emulator, folder):
    return TaughtFile(folder, emulator.folder / "follower.json").read()


def show(console, emulator, pose):
    console.wait_for("here")
    emulator.move_by_hand(pose)
    console.hit(" ", "here")


def click_mark(console, emulator, mark, *, off=0):
    console.page.locator("#view img[src]").wait_for()
    spot = console.on_page(emulator, mark)
    console.answer(lambda: console.page.mouse.click(spot[0] + off, spot[1]))


def test_calibrating_and_teaching_again_keep_what_was_there(tmp_path, emulator, in_a_sitting):
    with in_a_sitting(tmp_path, prepare) as table:
        console, marks = table.console, calibration_marks(table.study.draws.matrix)
        console.hit(" ", "calibrate")
        console.wait_for("cancel")
        console.page.mouse.click(*console.on_page(emulator, marks[1]), button="right")
        for number, mark in enumerate(marks, 1):
            console.reads(f"Click mark {number} of 5")
            click_mark(console, emulator, mark, off=60 * (number == 2))
        console.reads("One click is off")
        console.hit("2", "2")
        aim_by_keys(console, (emulator.pixel_of("top", *marks[1]) + 0.5) / SIZE[::-1])
        console.hit(" ", "keep")
        console.wait_for("start")
        calibration, before = kept_calibration(table.study), stored(emulator, tmp_path)

        console.hit("t", "teach")
        console.hit("s", "skip")
        show(console, emulator, REST)
        console.reads("The arm is folded", "#note")
        show(console, emulator, TOUCHING + np.array([0, -4, 0, 0, 0, 0]))
        console.hit("s", "skip")
        show(console, emulator, HOME)
        console.reads("not folded", "#note")
        console.hit("s", "skip")
        console.reads("The floor rises by")
        console.hit("ArrowLeft", "back")
        console.hit("s", "skip")
        console.hit(" ", "discard")
        console.wait_for("start")
        assert stored(emulator, tmp_path) == before

        console.hit("t", "teach")
        console.hit("s", "skip")
        console.hit("s", "skip")
        show(console, emulator, REST)
        show(console, emulator, REST)
        console.hit("r", "replace")
        console.reads("Calibrate the table again")
        assert np.allclose(stored(emulator, tmp_path).home, REST, atol=3)
        assert stored(emulator, tmp_path).floor == before.floor
        assert table.console_state.calibration == calibration is not None
    assert not emulator.log()


def aim_by_keys(console, spot):
    keyboard = console.page.keyboard
    console.wait_for("cancel")
    while console.page.evaluate("document.activeElement.id") != "view":
        keyboard.press("Tab")
    for share, (less, more) in zip(
        spot, [("ArrowLeft", "ArrowRight"), ("ArrowUp", "ArrowDown")], strict=True
    ):
        coarse, fine = divmod(abs(round((share - 0.5) * 640)), 20)
        arrow = more if share > 0.5 else less
        for key in [f"Shift+{arrow}"] * coarse + [arrow] * fine:
            keyboard.press(key)
    console.answer(lambda: keyboard.press("Enter"))


def record_from(folder, pose):
    from lerobot.utils.feature_utils import hw_to_dataset_features

    from hardware.robots.so101.links import MOTORS

    motors = dict.fromkeys(MOTORS, float)
    features = hw_to_dataset_features(motors, "action") | TIMING
    features |= hw_to_dataset_features(motors | {"top": (*SIZE, 3)}, "observation")
    seen = {
        "observation.images.top": np.zeros((*SIZE, 3), np.uint8),
        **dict.fromkeys(TIMING, np.zeros(1, "f")),
    }
    frames = [seen | {"observation.state": at, "action": at} for at in np.linspace(pose, HOME, 9, dtype="f")]
    with working_on(folder) as study:
        writer = DraftWriter(
            study.dataset, study.settings.matrix, fps=30, features=features, robot_type="so_follower"
        )
        episode = writer.add(frames, missing_demonstrations(study)[0], task=study.settings.task)
        writer.finish()
        commit_episodes(study, [episode])


def test_a_home_far_from_the_data_is_refused_and_the_datas_own_is_proposed(tmp_path, emulator, in_a_sitting):
    record_from(tmp_path, REST)
    with in_a_sitting(tmp_path, prepare) as table:
        console = table.console
        console.reads("from the start of the recorded episode")
        assert table.api.poll()["keys"] == ["teach"]
        console.hit(" ", "teach")
        console.hit("ArrowLeft", "back")
        console.hit(" ", "teach")
        show(console, emulator, HOME)
        console.reads("A policy would not know that start")
        console.hit("d", "proposed")
        console.hit("r", "replace")
        console.wait_for("start")
    assert np.allclose(stored(emulator, tmp_path).home, REST, atol=0.01)
    assert stored(emulator, tmp_path).rest == taught().rest
