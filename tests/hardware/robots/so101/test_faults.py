"""Each fault, judged by what reached the bus."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import numpy as np
import pytest

from hardware.control.loop import ticks
from hardware.safety import faults
from pairlab.joints import JOINTS
from tests.hardware.emulator.client import HOME, REST, TOUCHING
from tests.hardware.emulator.safety import REACH, assert_held, assert_safe, height
from tests.hardware.emulator.servos import TORQUE
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
PAN = np.eye(6)[0]


def sway(rig, at_tick_five=lambda: None, *, seconds=20):
    """Swing the arm to and fro, and do something on the way."""
    numbers = count()

    def controller(_observation):
        if (tick := next(numbers)) == 5:
            at_tick_five()
        return HOME + 30 * np.sin(tick / 10) * PAN

    return [sent for _, sent in ticks(rig, controller, seconds=seconds)]


def assert_recovers(rig, table):
    wait_until(lambda: rig.state().fault is None)
    with pytest.raises(faults.StoppedError):
        sway(rig)
    rig.go()
    assert len(sway(rig, seconds=0.1)) == 3
    assert_held(table)


def test_a_target_of_500_degrees_ends_at_the_joints_limit(emulated, at_home):
    targets = iter([HOME] + [HOME + 500 * PAN] * 20)
    run = [sent for _, sent in ticks(at_home(), lambda _: next(targets, None), seconds=5)]
    assert run[1].clamped == ("limits", "step") and run[-1].clamped == ("limits",)
    assert emulated.goals()[:, 0].max() == pytest.approx(REACH[0], abs=0.2)
    assert_held(emulated)


def test_a_target_under_the_table_ends_on_it(emulated, at_home):
    targets = iter([HOME] + [TOUCHING + np.array([0, 25, 0, 0, 0, 0])] * 16)
    run = [sent for _, sent in ticks(at_home(), lambda _: next(targets, None), seconds=5)]
    assert "floor" in run[-1].clamped and height(run[-1].action) < 0
    assert_held(emulated)


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_an_action_that_is_not_finite_never_reaches_the_bus(emulated, at_home, bad):
    targets = iter([HOME, HOME + PAN, np.append(HOME[:5], bad)])
    with pytest.raises(faults.ActionNotFiniteError):
        list(ticks(at_home(), lambda _: next(targets), seconds=1))
    assert len(emulated.goals()) == 3
    assert_held(emulated)


def test_a_stop_holds_at_once_even_while_the_policy_hangs_and_go_does_not_undo_it(emulated, at_home):
    rig, hanging, resume = at_home(), Event(), Event()
    with ThreadPoolExecutor() as pool:
        motion = pool.submit(sway, rig, lambda: (hanging.set(), resume.wait(60)))
        assert hanging.wait(60)
        rig.stop()
        try:
            assert len(emulated.goals()) == 5 + 1
            assert_held(emulated)
            rig.go()
        finally:
            resume.set()
        assert isinstance(motion.exception(), faults.StoppedError)
    assert len(emulated.goals()) == 5 + 1


def test_a_stop_from_another_thread_is_the_last_thing_that_parking_writes(emulated, at_home):
    rig = at_home()
    with ThreadPoolExecutor() as pool:
        motion = pool.submit(rig.park)
        wait_until(lambda: len(emulated.goals()) > 8, every=0.01)
        rig.stop()
        rig.pose()  # its answer shows that the emulator has taken in every write before it
        written = len(emulated.log())
        assert isinstance(motion.exception(), faults.StoppedError)
    assert len(emulated.log()) == written and abs(emulated.goals() - REST).max(axis=1).min() > 5
    assert_held(emulated)


@pytest.mark.parametrize("cut", ["usb", "servo cable"])
def test_a_pulled_cable_tells_the_operator_to_cut_the_power(emulated, at_home, cut):
    rig = at_home()
    pull, fix = {
        "usb": (emulated.pull_cable, emulated.plug_in),
        "servo cable": (lambda: emulated.silence(*JOINTS), emulated.silence),
    }[cut]
    with pytest.raises(faults.DeadBusError, match="cut its power"):
        sway(rig, pull)
    assert rig.state().arm == "lost"
    rig.stop()
    assert len(emulated.goals()) == 5 and all(emulated.torque())
    fix()
    wait_until(lambda: rig.state().arm == "holding")
    assert len(emulated.goals()) == 5 + 1
    assert_held(emulated)
    assert_recovers(rig, emulated)


def test_a_silent_motor_leaves_the_others_holding(emulated, at_home):
    rig = at_home()
    with pytest.raises(faults.MotorError, match="wrist_roll, gripper gave no answer"):
        sway(rig, lambda: emulated.silence("wrist_roll", "gripper"))
    assert_held(emulated, JOINTS[:4])
    assert rig.state().arm == "holding"
    emulated.silence()
    assert_recovers(rig, emulated)


def test_a_pulled_leader_holds_the_follower(emulated, at_home):
    rig = at_home()
    emulated.move_leader(HOME + 40 * PAN)
    with pytest.raises(faults.LeaderError):
        for tick, _ in enumerate(ticks(rig, rig.demonstrator(), seconds=5)):
            if tick == 4:
                emulated.pull_cable("leader")
    assert_held(emulated)
    emulated.plug_in("leader")
    rig.go()
    assert len(list(ticks(rig, rig.demonstrator(), seconds=0.1))) == 3


@pytest.mark.parametrize("fault", ["unplugged", "stalled", "frozen"])
def test_a_dead_camera_holds_the_arm(emulated, at_home, fault):
    rig = at_home(stale_after=1)
    with pytest.raises(faults.StaleCameraError, match="'wrist'"):
        sway(rig, lambda: emulated.set_camera("wrist", fault=fault))
    assert_held(emulated)
    assert "'wrist'" in rig.state().fault and rig.images()["wrist"].shape == (96, 128, 3)
    emulated.set_camera("wrist")
    assert_recovers(rig, emulated)


def test_a_slow_camera_shows_as_repeated_frames(emulated, at_home):
    rig = at_home()
    emulated.set_camera("top", fps=2)
    assert sum("top" in sent.repeated for sent in sway(rig, seconds=0.5)) >= 5


def test_a_blocked_joint_is_an_overload(emulated, at_home):
    rig = at_home()
    emulated.jam("shoulder_pan")
    with pytest.raises(faults.OverloadError, match="shoulder_pan"):
        list(ticks(rig, lambda _: HOME + 20 * PAN, seconds=20))
    wait_until(lambda: emulated.log()[-1].echo)
    assert_held(emulated)


def test_a_hot_motor_holds_then_alone_is_released_after_the_countdown(emulated, at_home, caplog):
    rig = at_home(countdown=2)
    heated = time.monotonic()
    with pytest.raises(faults.HeatError, match="wrist_flex motor is at 69 °C"):
        sway(rig, lambda: emulated.heat("wrist_flex", 69))
    assert 0 <= rig.state().release_in <= 2
    wait_until(lambda: rig.state().release_in is None)
    writes = [write for write in emulated.log() if write.register in ("goal", "torque")]
    assert writes[-2].echo and "\aThe wrist_flex motor" in caplog.text
    assert writes[-1].values == {"wrist_flex": 0} and writes[-1].time > heated + 2
    rig.go()
    with pytest.raises(faults.HeatError, match="torque is off"):
        rig.park()
    assert emulated.torque() == [joint != "wrist_flex" for joint in JOINTS]


def test_an_idle_arm_that_gets_hot_raises_the_alarm_and_can_be_parked(emulated, at_home):
    rig = at_home(countdown=120)
    emulated.heat("shoulder_lift", 66)
    wait_until(lambda: rig.state().release_in)
    with pytest.raises(faults.HeatError):
        rig.home()
    rig.go()
    rig.park()
    assert abs(emulated.goals()[-1] - REST).max() < 0.1 and rig.state().parked
    assert_safe(emulated)
    rig.release()
    wait_until(lambda: rig.state().release_in is None)


def test_a_brown_out_is_the_rigs_fault(emulated, at_home):
    rig = at_home()
    with pytest.raises(faults.MotorError, match=r"only 3\.\d V"):
        sway(rig, lambda: emulated.supply(3.8))
    assert_held(emulated)
    emulated.supply(5)
    wait_until(lambda: rig.state().fault is None)
    rig.go()
    emulated.set_register("gripper", TORQUE, 0)
    wait_until(lambda: rig.state().stopped)


@pytest.mark.parametrize("sag", [0.7, 1.5])
def test_a_stall_that_drags_the_supply_down_counts_against_the_policy(emulated, at_home, sag):
    rig, volts = at_home(), []
    emulated.supply(5, sag=sag)
    emulated.jam("shoulder_pan")
    with pytest.raises(faults.OverloadError, match="shoulder_pan"):
        for _ in ticks(rig, lambda _: HOME + 20 * PAN, seconds=20):
            volts.append(emulated.volts())
    assert min(volts) <= 5 - sag
    wait_until(lambda: rig.state().fault is None and emulated.volts() > 4.5)
    assert_held(emulated)


@pytest.mark.parametrize("ending", ["one motor", "all motors"])
def test_so_does_a_stall_under_which_the_motors_give_out(emulated, at_home, ending):
    rig = at_home()
    emulated.jam("shoulder_pan")
    with pytest.raises(faults.OverloadError, match="shoulder_pan"):
        for _ in ticks(rig, lambda _: HOME + 20 * PAN, seconds=20):
            if rig._watch.stalled:
                emulated.silence(*(JOINTS if ending == "all motors" else ["gripper"]))


SITTING = """
import sys, tomllib, pathlib
from hardware.control.loop import ticks
from hardware.robots.rigs import open_rig
from pairlab.config.rig import RigSettings
rig = open_rig(RigSettings(**tomllib.loads(sys.argv[1])["rig"]), pathlib.Path(sys.argv[2]))
rig.go()
creep = lambda seen: seen["observation.state"] + [0.2, 0, 0, 0, 0, 0]
for tick, _ in enumerate(ticks(rig, creep, seconds=200)):
    if tick == 5:
        print(flush=True)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_or_a_kill_leaves_the_arm_up_and_a_reconnect_neither_drops_nor_jerks_it(
    emulated, opened, tmp_path, ending
):
    emulated.teach(tmp_path)
    emulated.move_by_hand(HOME - np.array([0, 0, 0, 20, 0, 0]))
    with subprocess.Popen(
        [sys.executable, "-c", SITTING, emulated.rig_toml(), tmp_path],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as sitting:
        assert sitting.stdout.readline()
        emulated.clear_log()
        wait_until(lambda: len(emulated.goals()), every=0.01)
        sitting.send_signal(ending)
    assert sitting.returncode == -ending
    (assert_held if ending == signal.SIGINT else assert_safe)(emulated)

    emulated.clear_log()
    rig = opened()
    assert rig.state().arm == "holding" and emulated.log() == [] and all(emulated.torque())
    rig.go()
    rig.home()
    first = emulated.log()[0]
    assert abs(emulated.goals()[0] - first.position).max() < 1
    assert_safe(emulated)


def test_the_emulator_shows_the_drop_that_lerobots_own_connect_causes(emulated, at_home):
    from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig

    at_home().close()
    config = SO101FollowerConfig(
        str(emulated.folder / "follower"), id="follower", calibration_dir=emulated.folder
    )
    with SO101Follower(config):
        pass
    with pytest.raises(AssertionError):
        assert_safe(emulated)
    wait_until(lambda: abs(emulated.pose() - HOME).max() > 5)
