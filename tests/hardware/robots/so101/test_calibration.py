import json

import pytest

from pairlab.config.rig import RigSettings
from pairlab.errors import UserError
from pairlab.joints import JOINTS

pytestmark = pytest.mark.slow  # loads LeRobot
MOTOR = {"drive_mode": 0, "homing_offset": -900, "range_min": 1000, "range_max": 3275}
GOOD = {joint: {"id": number} | MOTOR for number, joint in enumerate(JOINTS, 1)}
OLD = {"homing_offset": [0] * 6, "calib_mode": ["DEGREE"] * 6, "motor_names": JOINTS}


@pytest.fixture
def read(monkeypatch, tmp_path):
    from hardware.robots.so101 import calibration

    monkeypatch.setattr(calibration, "HF_LEROBOT_CALIBRATION", tmp_path)

    def read_one(name, files, kind="so101"):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        settings = RigSettings(kind=kind, cameras={"top": {}}, follower={"calibration": name})
        return calibration.read_calibration("follower", settings, tmp_path / "study", "/dev/ttyACM0")

    return read_one


@pytest.mark.parametrize(
    ("name", "path", "kind"),
    [
        ("blue", "robots/so_follower/blue.json", "so101"),
        ("blue", "robots/so100_follower/blue.json", "so100"),
        ("arms/blue.json", "study/arms/blue.json", "so101"),
    ],
)
def test_an_existing_file_is_found_and_its_command_writes_to_the_same_place(read, tmp_path, name, path, kind):
    found = read(name, {path: GOOD}, kind)
    assert found.path == tmp_path / path and found.travel("elbow_flex") == pytest.approx(200)
    assert f"--robot.type={kind}_follower --robot.port=/dev/ttyACM0 --robot.id=blue" in found.command
    assert (f"--robot.calibration_dir={found.path.parent}" in found.command) == ("so_follower" not in path)


@pytest.mark.parametrize("content", [OLD, [], b"\xff\x00", b"", {"gripper": GOOD["gripper"]}])
def test_an_old_or_broken_file_is_refused_with_the_command_that_fixes_it(read, content):
    with pytest.raises(UserError, match=r"old format.*calibrate again with `lerobot-calibrate .*id=blue`"):
        read("blue", {"robots/so_follower/blue.json": content})


def test_a_missing_file_lists_those_that_exist(read):
    with pytest.raises(UserError, match=r"no calibration file.*one of blue.*lerobot-calibrate"):
        read("bleu", {"robots/so_follower/blue.json": GOOD})


def test_a_joint_that_was_not_moved_while_calibrating_is_refused(read):
    stuck = GOOD | {"wrist_flex": GOOD["wrist_flex"] | {"range_max": 1010}}
    with pytest.raises(UserError, match="wrist_flex only 1° of travel"):
        read("blue", {"robots/so_follower/blue.json": stuck})


@pytest.mark.parametrize("ends", [(0, 4095), (130, 3990), (900, 32800)])
@pytest.mark.parametrize("joint", [joint for joint in JOINTS if joint != "wrist_roll"])
def test_a_sweep_across_the_encoders_seam_is_refused(read, joint, ends):
    wrapped = GOOD | {joint: GOOD[joint] | {"range_min": ends[0], "range_max": ends[1]}}
    with pytest.raises(UserError, match=rf"blue.json gives {joint} \d+° .*seam.*--robot.id=blue"):
        read("blue", {"robots/so_follower/blue.json": wrapped})


def test_wrist_roll_may_span_a_whole_turn(read):
    whole = GOOD | {"wrist_roll": GOOD["wrist_roll"] | {"range_min": 0, "range_max": 4095}}
    assert read("blue", {"robots/so_follower/blue.json": whole}).travel("wrist_roll") == 360


def test_a_key_that_lerobot_cannot_read_is_named_with_its_file(read):
    noted = GOOD | {"wrist_roll": GOOD["wrist_roll"] | {"note_ticks": 12}}
    with pytest.raises(UserError, match=r"blue\.json, because it does not know wrist_roll\.note_ticks"):
        read("blue", {"robots/so_follower/blue.json": noted})
