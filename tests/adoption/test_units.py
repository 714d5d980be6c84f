import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.adoption.units import check_degrees, in_degrees
from pairlab.errors import UserError
from tests.support.foreign import RANGES, joints, write_calibration


def episode(values):
    return {"action": values, "observation.state": values}


def check(values):
    check_degrees(episode(values), name="cubes", episode=0)


@given(st.integers(0, 10_000))
def test_the_two_units_are_told_apart_although_their_ranges_overlap(seed):
    check(joints(seed))
    check(np.random.default_rng(seed).uniform(-90, 90, (200, 6)).astype(np.float32))  # as if smoothed
    with pytest.raises(UserError, match=r"-100 to 100.*--calibration"):
        check(joints(seed, percent=True))


@pytest.mark.parametrize(
    ("values", "unit"), [(np.radians(joints(0)), "radians"), (joints(0) + 2048, "motor steps")]
)
def test_other_units_are_named(values, unit):
    with pytest.raises(UserError, match=unit):
        check(values)


def test_the_right_calibration_converts_to_what_lerobot_would_have_read(tmp_path):
    mixed = [episode(joints(1, percent=True)), episode(joints(2))]
    converted = in_degrees(mixed, name="cubes", calibration=write_calibration(tmp_path / "arm.json"))
    for number, columns in enumerate(converted, 1):
        np.testing.assert_allclose(columns["action"], joints(number), atol=1e-4)


def test_another_arms_calibration_is_refused(tmp_path):
    other = write_calibration(tmp_path / "leader.json", [(750, 3400), *RANGES[1:]])
    with pytest.raises(UserError, match=r"not recorded with leader\.json"):
        in_degrees([episode(joints(1, percent=True))], name="cubes", calibration=other)
    other.write_text('{"homing_offset": [1, 2]}')
    with pytest.raises(UserError, match="lerobot-calibrate"):
        in_degrees([episode(joints(1, percent=True))], name="cubes", calibration=other)
