import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.dataset.adoption.units import read_units
from pairlab.errors import UserError
from tests.support.foreign import RANGES, joints, write_calibration

SMOOTH = np.random.default_rng(0).uniform(-90, 90, (200, 6)).astype(np.float32)
TOUCHING = np.vstack([SMOOTH, np.full(6, 100, np.float32)])


def converted(*episodes, calibration=None, stated=None, assume_degrees=False):
    """Each episode's actions in degrees, or what stands in the way."""
    episodes = [{"action": values, "observation.state": values} for values in episodes]
    readings = read_units(episodes, calibration=calibration, stated=stated, assume_degrees=assume_degrees)
    return [one.problem or one.in_degrees(own)["action"] for one, own in zip(readings, episodes, strict=True)]


def recorded(spans, seed, frames=30):
    """The same ticks in percent and in degrees, on a fifth of each range."""
    spans = np.array([*spans, 100])
    ticks = np.random.default_rng(seed).integers(0.6 * spans, 0.8 * spans, (frames, 6))
    percent, degrees = ticks / spans * 200 - 100, (ticks - spans / 2) * 360 / 4095
    degrees[:, -1] = percent[:, -1]
    return percent.astype(np.float32), degrees.astype(np.float32)


@given(st.lists(st.integers(1500, 3400), min_size=10, max_size=10, unique=True), st.integers(0, 10_000))
def test_the_values_fix_the_ranges_even_where_calibrations_and_units_are_merged(spans, seed):
    parts = [recorded(own, seed + n) for n, own in enumerate([spans[:5], spans[:5], spans[5:], spans[:5]])]
    given = [parts[0][0], parts[1][1], parts[2][0], parts[3][0]]
    for found, (_, degrees) in zip(converted(*given), parts, strict=True):
        np.testing.assert_allclose(found, degrees, atol=1e-4)


def test_a_joint_that_never_moves_takes_its_range_from_other_episodes_or_the_calibration(tmp_path):
    still, expected = joints(1, percent=True), joints(1)
    still[:, 3], expected[:, 3] = 100, (RANGES[3][1] - RANGES[3][0]) * 180 / 4095
    assert "wrist_flex moves too little to show its range. Give --calibration" in converted(still)[0]
    calibration = write_calibration(tmp_path / "arm.json")
    for found, *_ in converted(still, joints(2, percent=True)), converted(still, calibration=calibration):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("values", "options", "problem"),
    [
        (np.radians(joints(0)), {"stated": "degrees"}, "radians"),
        (joints(0) + 2048, {}, "motor steps"),
        (SMOOTH, {}, "give --unit degrees"),
        (joints(0, percent=True).round(1), {}, "give --unit degrees"),
        (SMOOTH, {"stated": "percent"}, "Give --calibration"),
        (TOUCHING, {"assume_degrees": True}, "Give --calibration"),
        (TOUCHING, {"stated": "degrees"}, "are in percent"),
        (SMOOTH * 1.2, {"stated": "percent"}, "are in degrees"),
        (joints(0), {"stated": "percent"}, "are in degrees"),
    ],
)
def test_what_cannot_be_converted_is_named(values, options, problem):
    assert problem in converted(values, **options)[0]


@pytest.mark.parametrize(
    ("values", "options"),
    [(SMOOTH, {"stated": "degrees"}), (SMOOTH, {"assume_degrees": True}), (SMOOTH * 1.2, {})],
)
def test_smoothed_degrees_pass_once_they_are_stated_or_leave_the_range_of_percent(values, options):
    np.testing.assert_array_equal(converted(values, **options)[0], values)


def test_smoothed_percent_is_converted_with_the_calibration(tmp_path):
    calibration = write_calibration(tmp_path / "arm.json")
    half = [*((high - low) * 180 / 4095 for low, high in RANGES[:5]), 100]
    for values, stated in (TOUCHING, None), (SMOOTH, "percent"):
        [found] = converted(values, calibration=calibration, stated=stated)
        np.testing.assert_allclose(found, values / 100 * half, atol=1e-4)
    assert "do not show their unit" in converted(SMOOTH, calibration=calibration, assume_degrees=True)[0]


def test_the_right_calibration_converts_to_what_lerobot_would_have_read(tmp_path):
    calibration = write_calibration(tmp_path / "arm.json")
    for number, found in enumerate(converted(joints(1, percent=True), joints(2), calibration=calibration), 1):
        np.testing.assert_allclose(found, joints(number), atol=1e-4)


def test_another_arms_calibration_is_refused(tmp_path):
    other = write_calibration(tmp_path / "leader.json", [(750, 3400), *RANGES[1:]])
    assert "not recorded with leader.json" in converted(joints(1, percent=True), calibration=other)[0]
    other.write_text('{"homing_offset": [1, 2]}')
    with pytest.raises(UserError, match="lerobot-calibrate"):
        converted(joints(1, percent=True), calibration=other)


def test_values_from_a_wrapped_calibration_are_refused_but_for_the_wrists_full_turn():
    [wrapped] = converted(recorded([2600, 4095, 2200, 2300, 3900], 0)[0])
    assert "sweep of shoulder_lift crossed the encoder's seam" in wrapped
    percent, degrees = recorded([2600, 2350, 2200, 2300, 4095], 0)
    np.testing.assert_allclose(converted(percent)[0], degrees, atol=1e-4)
