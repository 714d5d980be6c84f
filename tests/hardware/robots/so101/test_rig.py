"""A sitting without faults, through LeRobot's own classes."""

import gc
import json
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from hardware.control.loop import ticks
from hardware.robots.rig import RigState
from hardware.robots.rigs import open_rig
from hardware.robots.so101.kinematics import extremities
from hardware.safety.faults import LeaderError, MotorError, StaleCameraError, StoppedError
from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from tests.hardware.emulator.client import HOME, REST, ROLL_ZERO, SHOWN, TOUCHING, taught
from tests.hardware.emulator.safety import assert_held, assert_safe, height
from tests.hardware.emulator.servos import MAX, MIN
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def test_from_teaching_to_a_demonstration_and_back_to_rest(emulated, opened, tmp_path):
    rig = opened()
    assert (rig.state().arm, rig.taught.untaught) == ("off", ("wrist", "floor", "home", "rest"))
    rig.go()
    with pytest.raises(UserError, match="not been taught: wrist, floor, home, rest"):
        rig.home()
    draft = rig.taught
    for name, pose in SHOWN.items():
        emulated.move_by_hand(pose)
        draft = draft.with_pose(name, rig.pose())
    assert rig.taught.untaught and not (tmp_path / "table" / "arm.json").exists()
    rig.teach(draft)
    assert rig.state().parked and not rig.taught.untaught
    assert emulated.log() == []

    rig.home()
    first = emulated.log()[0]
    assert first.register == "goal" and first.echo  # before the torque, or the arm would leap to an old goal
    assert abs(emulated.goals()[-1] - HOME).max() < 0.2 and not rig.state().parked
    emulated.clear_log()
    emulated.place(Placement(Condition("T", "G"), 0, (0.2, 0.09), (0.2, -0.09)))
    script = emulated.demonstrate()
    run = list(ticks(rig, rig.demonstrator(), seconds=len(script) / rig.fps))
    assert emulated.stage() == "place" and rig.stage() is None
    assert not any(sent.clamped or sent.ramping for _, sent in run)
    assert abs(np.array([sent.action for _, sent in run]) - emulated.goals()[:-1]).max() < 0.1
    assert {key: value.shape for key, value in run[0][0].items()} == {
        key: tuple(feature["shape"]) for key, feature in rig.features.items() if key != "action"
    }
    assert run[-1][1].at >= (len(run) - 1) / rig.fps
    assert_held(emulated)

    rig.park()
    assert abs(emulated.goals()[-1] - REST).max() < 0.2 and rig.state().parked
    assert_safe(emulated)
    rig.release()
    assert not any(emulated.torque()) and rig.state().arm == "off"


def test_nothing_is_written_before_the_operator_says_go(emulated, opened, tmp_path):
    emulated.teach(tmp_path)
    rig = opened()
    for motion in (rig.home, rig.park, lambda: list(ticks(rig, lambda _: HOME, seconds=1))):
        with pytest.raises(StoppedError):
            motion()
    rig.hold()
    rig.stop()
    rig.close()
    assert emulated.log() == []


def test_a_far_leader_is_approached_at_the_ramp_speed(emulated, at_home):
    rig = at_home()
    emulated.move_leader(HOME + np.array([29, 0, 0, 0, 0, 0]))
    ramping = [sent.ramping for _, sent in islice(ticks(rig, rig.demonstrator(), seconds=5), 16)]
    assert ramping == [True] * 14 + [False] * 2
    assert np.diff(emulated.goals()[:16, 0]).max() < 2.1
    assert_held(emulated)
    assert not rig.state().stopped  # leaving the loop is no fault


def test_homing_from_the_table_rises_before_it_swings(emulated, opened, tmp_path):
    emulated.teach(tmp_path)
    start = TOUCHING + np.array([30, -2, 0, 0, 0, 0])
    emulated.move_by_hand(start)
    rig = opened()
    rig.go()
    rig.home()
    tips = np.array([extremities(goal, ROLL_ZERO)[2] for goal in emulated.goals()])
    low = tips[tips[:, 2] < 0.08]
    assert (
        len(low) > 3
        and np.linalg.norm(low[:, :2] - extremities(start, ROLL_ZERO)[2, :2], axis=1).max() < 0.005
    )


def test_closing_and_forgetting_the_rig_keep_the_torque_and_free_the_lock(emulated, at_home, opened):
    from hardware.robots.so101.calibration import read_calibration
    from hardware.robots.so101.devices import connect_device

    rig = at_home()
    with pytest.raises(UserError, match="Another pairlab process has the arm"):
        opened()
    rig.close()
    settings = emulated.settings()
    port = settings.follower.port
    connect_device("follower", port, read_calibration("follower", settings, emulated.folder, port))
    gc.collect()
    assert opened().state().arm == "holding"
    assert emulated.log() == []


def test_swapped_ports_are_refused_without_a_write(emulated, at_home, tmp_path):
    from hardware.robots.so101.leader import Leader

    at_home().close()
    emulated.set_register("elbow_flex", 31, 7, "leader")
    emulated.write_calibrations()
    settings = emulated.settings()
    mixed_up = settings.leader.model_copy(update={"port": settings.follower.port})
    with pytest.raises(
        LeaderError, match=r"another calibration.*lerobot-calibrate --teleop.type=so101_leader"
    ):
        Leader(settings.model_copy(update={"leader": mixed_up}), tmp_path).connect()
    assert emulated.log() == [] and all(emulated.torque())


def test_a_joint_outside_its_calibrated_range_is_not_powered(emulated, opened, tmp_path):
    emulated.move_by_hand(HOME + np.array([0, 0, 0, 0, -65, 0]))
    emulated.set_register("wrist_roll", MIN + 1, 2)
    emulated.set_register("wrist_roll", MAX + 1, 13)
    emulated.write_calibrations()
    emulated.teach(tmp_path)
    rig = opened()
    rig.go()
    with pytest.raises(MotorError, match=r"wrist_roll joint is \d+° outside"):
        rig.home()
    assert emulated.log() == []


def test_an_arm_parks_without_its_cameras_and_without_a_taught_wrist(emulated, at_home, tmp_path):
    at_home().close()
    path = tmp_path / "table" / "arm.json"
    path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "wrist"}))
    emulated.set_camera("top", fault="unplugged")
    with closing(open_rig(emulated.settings(), tmp_path, cameras=False)) as rig:
        assert rig.state() == RigState("holding", stopped=True, parkable=True)
        assert rig.taught.untaught == ("wrist",)
        assert rig.images() == {} and rig.image().shape == (96, 128, 3)
        rig.go()
        with pytest.raises(UserError, match="not been taught: wrist"):
            rig.home()
        rig.park()
        assert rig.state().parked
        rig.teach(rig.taught.with_pose("wrist", SHOWN["wrist"]))
        with pytest.raises(UserError, match="can only be parked"):
            rig.home()
    assert_safe(emulated)


def test_both_arms_are_read_without_moving_and_parked_follows_the_hand(emulated, opened, tmp_path):
    emulated.teach(tmp_path)
    rig = opened()
    assert rig.state().parked
    emulated.move_by_hand(HOME)
    wait_until(lambda: not rig.state().parked)
    emulated.move_leader(TOUCHING)
    assert abs(rig.pose() - HOME).max() < 0.2 and abs(rig.leader_pose() - TOUCHING).max() < 0.2
    emulated.pull_cable("leader")
    for _ in range(2):  # while it is connected, and while it is not
        with pytest.raises(LeaderError):
            rig.leader_pose()
    emulated.plug_in("leader")
    assert abs(rig.leader_pose() - TOUCHING).max() < 0.2 and emulated.log() == []


def test_reference_images_are_retaken_only_when_asked_and_never_from_a_dead_camera(
    emulated, opened, tmp_path
):
    rig, path = opened(), tmp_path / "table" / "reference-top.png"
    path.write_bytes(b"old")
    rig.teach(taught())
    emulated.set_camera("wrist", fault="frozen")
    wait_until(lambda: "'wrist'" in (rig.state().fault or ""))
    with pytest.raises(StaleCameraError):
        rig.keep_references()
    assert path.read_bytes() == b"old"
    emulated.set_camera("wrist")
    wait_until(lambda: rig.state().fault is None)
    rig.keep_references()
    assert path.read_bytes().startswith(b"\x89PNG")


def test_a_folded_home_is_reached_and_left_and_an_arm_that_is_there_stays_down(emulated, opened, tmp_path):
    emulated.teach(tmp_path, home=REST)
    emulated.move_by_hand(REST + np.array([12, 2, -1, 0, -20, 0]))
    rig = opened()
    rig.go()
    for motion in (rig.home, rig.park, rig.home):
        motion()
        assert rig.state().parked
    assert max(map(height, emulated.goals())) < 0
    emulated.clear_log()
    emulated.move_leader(HOME)
    assert not list(ticks(rig, rig.demonstrator(), seconds=1.5))[-1][1].ramping
    rig.home()
    assert abs(emulated.goals()[-1] - REST).max() < 0.1 and rig.state().parked
    assert_safe(emulated)


def test_garbled_answers_stop_nothing(emulated, at_home):
    emulated.fail_reads(1)  # as often as the emulator allows: one in 13
    rig = at_home()
    emulated.move_leader(HOME)
    assert len(list(ticks(rig, rig.demonstrator(), seconds=1))) == 30
    assert emulated.failed_reads() > 5 and emulated.failed_reads("leader") > 2 and rig.state().fault is None
    assert_held(emulated)


def test_a_leader_that_rolls_across_the_encoders_seam_does_not_spin_the_follower(emulated, at_home):
    rig = at_home()
    rolls = HOME[4] - np.concatenate([np.arange(0, 120, 6), np.arange(120, 60, -6)])
    poses = np.tile(HOME, (len(rolls), 1))
    poses[:, 4] = (rolls + 180) % 360 - 180
    emulated.play(poses)
    list(ticks(rig, rig.demonstrator(), seconds=len(poses) / 30))
    assert emulated.goals()[:-1, 4] == pytest.approx(rolls.clip(-180), abs=0.2)
