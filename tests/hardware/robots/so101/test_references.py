import cv2
import numpy as np
import pytest

from hardware.robots.so101.references import displacement, has_detail


def table_top(seed):
    grain = np.random.default_rng(seed).integers(120, 230, (20, 40, 1), dtype=np.uint8)
    return cv2.resize(grain.repeat(3, axis=2), (640, 240), interpolation=cv2.INTER_CUBIC)


def test_other_light_and_other_objects_are_no_movement():
    later = (0.7 * table_top(0)).astype(np.uint8)
    later[40:200, 100:300] = (250, 200, 30)
    assert displacement(table_top(0), later) < 0.002


def test_a_shift_is_measured_and_another_view_is_told_apart():
    assert displacement(table_top(0), np.roll(table_top(0), 16, axis=1)) == pytest.approx(16 / 640, abs=0.002)
    assert displacement(table_top(0), table_top(1)) is None


def test_a_plain_view_cannot_be_known_again():
    plain = np.full((240, 640, 3), 200, np.uint8)
    assert not has_detail(plain) and has_detail(table_top(0)) and displacement(plain, plain) is None
