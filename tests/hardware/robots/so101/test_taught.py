import json

import numpy as np
import pytest

from hardware.robots.so101.taught import POSES, TaughtFile, TaughtPoses
from pairlab.errors import UserError
from pairlab.naming import digest
from tests.hardware.emulator.client import HOME, REST, SHOWN, TOUCHING, taught

LIFT, ROLL = np.eye(6)[[1, 4]]
FOLDED = np.array([-0.7, -104.2, 96.5, 71.9, -89.5, 8.8])


@pytest.fixture
def file(tmp_path):
    (tmp_path / "table").mkdir()
    (tmp_path / "follower.json").write_text("{}")
    return lambda: TaughtFile(tmp_path, tmp_path / "follower.json")


def test_poses_are_kept_until_the_arm_is_calibrated_again(file, tmp_path):
    file().write(taught())
    assert file().read() == taught() and tuple(SHOWN) == tuple(POSES)
    (tmp_path / "follower.json").write_text('{"other": 1}')
    assert file().read().untaught == tuple(POSES)


def test_a_file_from_before_the_wrist_was_taught_keeps_its_poses(file, tmp_path):
    poses = {"floor": [TOUCHING.tolist()], "home": HOME.tolist(), "rest": REST.tolist()}
    (tmp_path / "table" / "arm.json").write_text(json.dumps({"calibration": digest(["{}"])} | poses))
    assert file().read().untaught == ("wrist",)
    assert file().read().with_pose("wrist", SHOWN["wrist"]) == taught()


def test_a_damaged_file_is_named(file, tmp_path):
    (tmp_path / "table" / "arm.json").write_text('{"calibration": "", "home": [1, NaN]}')
    with pytest.raises(UserError, match=r"arm\.json is damaged"):
        file().read()


def test_touches_add_up_in_a_draft_until_the_floor_is_taught_anew():
    old, lower = taught(), TOUCHING + 3 * LIFT
    assert old.with_pose("floor", lower).surface().height(lower) > -1e-9
    assert old == taught() and old.surface().height(lower) < -0.005
    assert old.without("floor").with_pose("floor", lower).floor == (tuple(lower),)


@pytest.mark.parametrize(
    ("name", "pose", "objection"),
    [
        ("wrist", FOLDED, "64° from level"),
        ("floor", FOLDED, "The arm is folded"),
        ("floor", HOME, r"\d cm over the arm's base"),
        ("floor", TOUCHING - 13 * LIFT, "differ in height by 4 cm"),
        ("home", TOUCHING, "Raise them"),
        ("rest", HOME, "would fall"),
        ("rest", TOUCHING, "would fall"),
    ],
)
def test_an_implausible_pose_is_refused(name, pose, objection):
    with pytest.raises(UserError, match=objection):
        taught().with_pose(name, pose)


def test_home_may_be_folded_although_that_seems_to_be_under_the_table():
    poses = taught(home=FOLDED, rest=FOLDED)
    assert poses.home == tuple(FOLDED) and poses.surface().height(FOLDED) < -0.005


def test_a_new_floor_takes_away_the_kept_poses_that_it_makes_implausible():
    old = taught(home=TOUCHING - 10 * LIFT, rest=FOLDED)
    new = old.without("floor").with_pose("floor", TOUCHING - 13 * LIFT)
    assert new.untaught == ("home", "rest")
    assert new.changes_since(old)[-1] == "To teach again before the arm moves: home, rest."
    with pytest.raises(UserError, match=r"under the floor\. Teach the floor again"):
        new.with_pose("rest", FOLDED)


def test_each_change_is_told_in_a_sentence():
    old = taught()
    assert old.changes_since(old) == old.changes_since(TaughtPoses()) == []
    new = taught(floor=TOUCHING - 4 * LIFT, home=HOME - 12 * LIFT)
    assert new.changes_since(old) == [
        "The floor rises by 11 mm.",
        "Home moves by up to 12°, at shoulder_lift.",
    ]
    assert old.changes_since(new)[0] == "The floor sinks by 11 mm."
    turned = taught(wrist=SHOWN["wrist"] + 270 * ROLL)
    assert turned.changes_since(old)[0] == "The wrist's upright position turns by 90°."
