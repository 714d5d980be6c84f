import json
from types import SimpleNamespace

import numpy as np
import pytest

from deployments.commands.doctor import run_doctor
from hardware.robots import doctor
from hardware.robots.doctor import examine
from hardware.robots.doctor.cameras import check_cameras
from pairlab.errors import UserError
from pairlab.study.presets import init_study
from tests.hardware.emulator.client import REST
from tests.hardware.emulator.servos import MAX, MIN, OFFSET

pytestmark = pytest.mark.slow


@pytest.fixture
def failures(emulated, tmp_path):
    """The failed checks' messages by name. The cameras are left out unless they are asked for."""

    def run(cameras=False):
        settings = emulated.settings(fps=10)
        blank = {"none": settings.cameras["top"].model_copy(update={"source": ""})}
        emulated.clear_log()
        checks = examine(settings if cameras else settings.model_copy(update={"cameras": blank}), tmp_path)
        assert emulated.log() == emulated.log("leader") == []
        return {c.name: c.message for c in checks if c.status == "failed" and c.name != "camera none"}

    return run


def test_a_study_that_is_not_filled_in_gets_every_check_and_its_fixes(tmp_path, capsys):
    init_study(tmp_path, "cube-cup")
    with pytest.raises(
        UserError, match="These checks failed: follower port, follower calibration, leader port"
    ):
        run_doctor(tmp_path, as_json=True)
    checks = {check["name"]: check for check in json.loads(capsys.readouterr().out)["checks"]}
    assert checks["follower voltage"]["status"] == "skipped" and "GB" in checks["disk"]["message"]
    assert "[rig.cameras.wrist]" in checks["camera wrist"]["message"]


def test_the_simulator_passes_unless_the_disk_is_full(tmp_path, capsys, monkeypatch):
    init_study(tmp_path, "sim")
    run_doctor(tmp_path, as_json=False)
    assert capsys.readouterr().out.startswith("ok       simulator")
    monkeypatch.setattr(doctor.shutil, "disk_usage", lambda _: SimpleNamespace(free=2e8))
    with pytest.raises(UserError, match="failed: disk"):
        run_doctor(tmp_path, as_json=False)


def test_several_troubles_of_the_arms_are_reported_together(emulated, failures):
    assert failures() == {}
    emulated.heat("shoulder_lift", 64)
    emulated.supply(3.9)
    emulated.supply(12, "leader")
    emulated.silence("gripper")
    emulated.set_register("elbow_flex", OFFSET, 7, "leader")
    found = failures()
    assert found.keys() == {
        *("follower motors", "follower voltage", "follower temperature"),
        *("leader voltage", "leader calibration"),
    }
    assert "cable into gripper" in found["follower motors"] and "3.9 V" in found["follower voltage"]
    assert "lerobot-calibrate --teleop.type=so101_leader" in found["leader calibration"]


def test_the_motors_are_checked_without_a_calibration_file(emulated, failures):
    (emulated.folder / "follower.json").unlink()
    emulated.heat("gripper", 70)
    emulated.pull_cable("leader")
    assert failures().keys() == {"follower calibration", "follower temperature", "leader port"}


def test_an_offset_between_the_arms_shows_in_their_poses_or_their_ranges(emulated, failures):
    emulated.move_leader(REST + np.array([35, 0, 0, 0, 180, 20]))  # folding fixes none of these
    assert failures() == {}
    emulated.move_leader(REST + np.array([0, 0, 0, 17, 0, 0]))
    assert "wrist_flex, by 17°" in failures()["leader offset"]
    emulated.set_register("elbow_flex", MAX + 1, 10, "leader")
    emulated.write_calibrations()
    assert "ranges for elbow_flex" in (found := failures()["leader offset"]) and "--teleop.id=leader" in found


def test_a_wrapped_calibration_is_blamed_on_its_own_arm_which_does_not_open(emulated, failures, opened):
    for address, value in {MIN: 0, MIN + 1: 0, MAX: 255, MAX + 1: 15}.items():
        emulated.set_register("shoulder_lift", address, value)
    emulated.write_calibrations()
    found = failures()
    assert found.keys() == {"follower calibration"}
    assert "follower.json gives shoulder_lift 360°" in found["follower calibration"]
    with pytest.raises(UserError, match="encoder's seam"):
        opened()


def test_a_table_in_use_is_left_alone_and_a_holding_arm_stays_up(emulated, at_home, failures):
    rig = at_home()
    assert failures().keys() == {"table"}
    rig.close()
    assert failures(cameras=True) == {} and all(emulated.torque())


def test_a_camera_that_a_factor_moves_is_no_fault(emulated, opened, tmp_path):
    opened().close()
    emulated.set_camera("top", shift=(6, 0))
    settings = emulated.settings()
    moved = settings.cameras | {"top": settings.cameras["top"].model_copy(update={"moved_by": "view"})}
    checks = check_cameras(settings.model_copy(update={"cameras": moved}), tmp_path)
    assert {check.name: check.status for check in checks}["camera top view"] == "ok"


def test_moved_swapped_and_slow_cameras(emulated, opened, failures):
    opened().close()
    emulated.set_camera("top", shift=(6, 0))
    emulated.set_camera("wrist", fps=5)
    found = failures(cameras=True)
    assert found.keys() == {"camera top view", "camera wrist"}
    assert "moved by 6 pixels" in found["camera top view"] and "MJPG" in found["camera wrist"]
    assert "exposure_dynamic_framerate=0" in found["camera wrist"]
    emulated.set_camera("top")
    emulated.set_camera("wrist")
    emulated.swap_cameras("top", "wrist")
    assert "shows what the camera 'wrist' should" in failures(cameras=True)["camera top view"]
