import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.policies.statistics import joint_statistics
from tests.support.foreign import joints
from tests.support.rounds import bounds_of, made_up_checkpoint

SMOOTH = np.random.default_rng(0).uniform(-80, 80, (50, 6))


def reaching(values, end):
    return np.vstack([values, [0, end, 0, 0, 0, 0]])


@given(seed=st.integers(0, 10_000))
def test_bounds_far_inside_both_ranges_prove_their_unit_until_they_are_averaged(seed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    for unit in "degrees", "percent":
        states = joints(seed, percent=unit == "percent").astype(float)
        assert joint_statistics(made_up_checkpoint(folder, bounds_of(states))).unit == unit
        blurred = states + np.random.default_rng(seed).normal(0, 0.1, states.shape)
        for unproved in blurred, states.round(1), states.round():
            assert joint_statistics(made_up_checkpoint(folder, bounds_of(unproved))).unit is None


@pytest.mark.parametrize(
    ("state", "action", "unit"),
    [
        ({"min": [-100] * 6, "max": [100] * 6}, None, "percent"),
        (bounds_of(SMOOTH), bounds_of(reaching(SMOOTH, -100)), "percent"),
        (bounds_of(reaching(SMOOTH, -104.2)), None, "degrees"),
        (bounds_of(reaching(joints(0), -100)), None, "degrees"),  # 100° is a whole number of half ticks
        (bounds_of(reaching(SMOOTH, -100.4)), None, None),
        ({"mean": [0, -40, 35, 80, -20, 7], "std": [10, 58, 57, 11, 16, 10]}, None, None),
        ({"mean": [0, -40, 35, 80, -150, 7], "std": [10] * 6}, None, "degrees"),
    ],
)
def test_what_the_ends_prove(tmp_path, state, action, unit):
    found = joint_statistics(made_up_checkpoint(tmp_path, state, action))
    assert (found.unit, found.fault) == (unit, None)


@pytest.mark.parametrize(
    ("state", "action", "fault"),
    [
        ({}, None, "no statistics of action"),
        ({}, bounds_of(SMOOTH), "no statistics of observation.state"),
        ({"mean": [np.inf] * 6, "std": [np.inf] * 6}, None, "no statistics"),
        ({"mean": [30] * 7, "std": [9] * 7}, None, "six joints"),
        ({"mean": [0] * 6, "std": [1] * 6}, None, "radians"),
        (bounds_of(SMOOTH), bounds_of(np.radians(SMOOTH)), "radians"),
        (bounds_of(SMOOTH + 2048), None, "motor steps"),
    ],
)
def test_statistics_that_cannot_drive_an_arm(tmp_path, state, action, fault):
    assert fault in joint_statistics(made_up_checkpoint(tmp_path, state, action)).fault


def test_relative_actions_are_small_in_any_unit(tmp_path):
    made_up_checkpoint(tmp_path, bounds_of(joints(0)), bounds_of(SMOOTH / 20), use_relative_actions=True)
    assert joint_statistics(tmp_path).unit == "degrees"


def test_pairlabs_training_proves_degrees_unless_the_statistics_say_otherwise(tmp_path):
    for states, unit in (SMOOTH, "degrees"), (reaching(SMOOTH, 100), "percent"):
        assert joint_statistics(made_up_checkpoint(tmp_path, bounds_of(states)), by_pairlab=True).unit == unit


def test_a_damaged_file_is_a_fault(tmp_path):
    next(made_up_checkpoint(tmp_path, bounds_of(SMOOTH)).glob("policy_*.safetensors")).write_text("cut")
    assert "cannot be read" in joint_statistics(tmp_path).fault


def test_a_checkpoint_that_learnt_under_a_wrapped_calibration_cannot_drive(tmp_path):
    spans = np.array([2600, 4095, 2200, 2300, 3900, 1400])
    ends = np.array([[701, 1303, 411, 523, 1001, 7], [1907, 2999, 1801, 1999, 2903, 901]]) / spans * 200 - 100
    found = joint_statistics(made_up_checkpoint(tmp_path, bounds_of(ends)))
    assert "sweep of shoulder_lift crossed" in found.fault
