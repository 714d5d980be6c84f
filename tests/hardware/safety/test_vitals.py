from hardware.safety.vitals import Vitals
from pairlab.config.rig import GuardSettings
from pairlab.joints import JOINTS


def heated(vitals, readings, powered=JOINTS):
    for now, celsius in enumerate(readings):
        vitals.note("Present_Temperature", {"elbow_flex": celsius}, powered=powered, now=now)
    return vitals


def strained(joint, places, load=-900):
    vitals = Vitals(GuardSettings())
    for place in places:
        vitals.note("Present_Position", {joint: place}, powered=JOINTS, now=0)
        vitals.note("Present_Load", {joint: load}, powered=JOINTS, now=0)
    return vitals


def test_one_odd_temperature_decides_nothing():
    vitals = heated(Vitals(GuardSettings()), [40, 40, 150, 40])
    assert vitals.fault is None and not vitals.release_at


def test_the_countdown_runs_from_the_first_heat_and_ends_before_motion_is_allowed_again():
    vitals = heated(Vitals(GuardSettings()), [40, 65, 66, 67, 68])
    assert vitals.release_at == {"elbow_flex": 2 + 30}
    heated(vitals, [63] * 3)
    assert not vitals.release_at and "cool to 60 °C" in str(vitals.fault)
    assert heated(vitals, [60] * 3).fault is None


def test_a_hot_motor_without_torque_needs_no_countdown():
    vitals = heated(Vitals(GuardSettings()), [70] * 3, powered=())
    assert vitals.fault and not vitals.release_at


def test_only_a_joint_that_strains_without_moving_for_a_second_is_overloaded():
    vitals = strained("elbow_flex", [2000] * 4)
    assert "elbow_flex" in str(vitals.overload()) and vitals.overload() is None
    assert strained("elbow_flex", [2000] * 3).overload() is None
    assert strained("elbow_flex", [2000] * 4, load=700).overload() is None
    assert strained("elbow_flex", [20, 22, 24, 26]).overload() is None
    assert strained("gripper", [2000] * 4).overload() is None


def test_a_supply_may_sag_to_four_volts_and_one_low_reading_decides_nothing():
    vitals = Vitals(GuardSettings())
    for tenths in (40, 40, 40, 35, 35, 44, 39, 39):
        vitals.note("Present_Voltage", {"elbow_flex": tenths}, powered=JOINTS, now=0)
        assert vitals.fault is None
    vitals.note("Present_Voltage", {"elbow_flex": 39}, powered=JOINTS, now=0)
    assert "only 3.9 V" in str(vitals.fault)


def test_a_stall_is_noted_long_before_it_is_an_overload():
    assert strained("elbow_flex", [10, 40, 41]).last_stall == ("elbow_flex", 0)
    assert strained("elbow_flex", [10, 40, 70]).last_stall is None
    assert strained("gripper", [10, 10, 10]).last_stall is None
