import numpy as np
import pytest

from hardware.so101.lessons import Lessons
from pairlab.errors import UserError
from tests.hardware.emulator.client import HOME, TOUCHING

LOWER = TOUCHING + np.array([0, 3, 0, 0, 0, 0])


@pytest.fixture
def reopen(tmp_path):
    (tmp_path / "arm.json").write_text("{}")
    return lambda: Lessons(tmp_path, tmp_path / "arm.json")


def test_lessons_are_kept_until_the_arm_is_calibrated_again(reopen, tmp_path):
    reopen().learn("home", HOME)
    assert reopen().untaught == ("floor", "rest") and np.allclose(reopen().pose("home"), HOME)
    (tmp_path / "arm.json").write_text('{"other": 1}')
    assert reopen().untaught == ("floor", "home", "rest")


def test_touches_add_up_until_the_floor_is_taught_anew(reopen):
    lessons = reopen()
    lessons.learn("floor", LOWER)
    lessons.learn("floor", TOUCHING)
    assert reopen().floor().clearance(LOWER) > -1e-9
    lessons.learn("home", HOME)
    lessons.learn("floor", TOUCHING)
    assert reopen().floor().clearance(LOWER) < -0.005


def test_a_floor_in_the_air_and_a_home_on_the_table_are_refused(reopen):
    lessons = reopen()
    with pytest.raises(UserError, match="9 cm over the arm's base"):
        lessons.learn("floor", HOME)
    lessons.learn("floor", TOUCHING)
    with pytest.raises(UserError, match="Raise them"):
        lessons.learn("home", TOUCHING)
    assert reopen().untaught == ("home", "rest")


def test_a_damaged_file_is_named(reopen, tmp_path):
    reopen().learn("home", HOME)
    (tmp_path / "table" / "arm.json").write_text('{"calibration": "", "home": [1, NaN]}')
    with pytest.raises(UserError, match=r"arm\.json is damaged"):
        reopen()
