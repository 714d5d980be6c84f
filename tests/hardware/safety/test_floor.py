import numpy as np
import pytest

from hardware.safety.floor import Floor
from tests.hardware.emulator.client import TOUCHING


def test_one_touch_gives_a_level_floor():
    assert Floor([TOUCHING]).clearance(TOUCHING + np.array([60, 0, 0, 0, 0, 0])) == pytest.approx(0, abs=1e-5)


def test_spread_touches_follow_a_tilt_and_none_lies_under_it():
    touches = [TOUCHING + np.array([pan, pan / 20, 0, 0, 0, 0]) for pan in (-40, 0, 40)]
    assert Floor(touches[:1]).clearance(touches[2]) < -0.01
    assert all(-1e-9 <= Floor(touches).clearance(touch) < 0.001 for touch in touches)
