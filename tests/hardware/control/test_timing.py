import numpy as np
import pytest

from hardware.control.timing import Timing
from hardware.robots.rig import TickResult


def flags(count=300, skipped=(), late=(), repeated=()):
    timing = Timing(30)
    for tick in sorted(set(range(count)) - set(skipped)):
        cameras = ("top",) if tick in repeated else ()
        timing.frame({}, TickResult(np.zeros(6), at=tick / 30, delay=0.01 * (tick in late), repeated=cameras))
    return timing.flags


def test_a_late_tick_or_a_repeated_image_now_and_then_is_no_fault():
    assert flags(late=[0, 1, 100], repeated=[0, 50, 51, 200]) == []


@pytest.mark.parametrize(
    ("trouble", "flag"),
    [
        ({"skipped": [40]}, "a frame was dropped"),
        ({"late": range(0, 300, 4)}, "the loop ran slow"),
        ({"repeated": range(100, 106)}, "camera top froze"),
        ({"repeated": range(0, 300, 2)}, "camera top was slow"),
    ],
)
def test_each_trouble_is_flagged_once(trouble, flag):
    assert flags(**trouble) == [flag]
