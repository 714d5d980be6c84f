"""While the arm has torque, the table's process watches it, and the way to park it is in reach."""

import time

import pytest

from hardware.console.presence import SECONDS_BETWEEN_PAGES
from hardware.operator.client import Table, at_the_table
from hardware.robots.rigs import open_rig
from hardware.robots.so101.ports import ArmBusyError
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME, REST
from tests.hardware.emulator.safety import assert_held, assert_safe
from tests.support.console import Operator, Page, emulated_study, sitting, table_processes
from tests.support.studies import edit_study, pairlab, write_study
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def emulator(tmp_path):
    """Its arm was left holding at home."""
    with EmulatedTable(tmp_path) as table:
        table.teach(emulated_study(tmp_path, table, countdown=120))
        table.move_by_hand(HOME)
        rig = open_rig(table.settings(), tmp_path)
        rig.go()
        rig.home()
        rig.close()
        table.clear_log()
        yield table


def test_a_table_that_is_not_ready_stays_with_a_hot_arm_and_gives_way_to_the_doctor(tmp_path, emulator):
    emulator.heat("shoulder_lift", 70)
    with (
        pytest.raises(UserError, match="not ready"),
        working_on(tmp_path) as study,
        at_the_table(study, "record") as table,
    ):
        assert table.status(), "the console listens before its link is given out"
        wait_until(table.keep_up)
    time.sleep(SECONDS_BETWEEN_PAGES + 1)
    assert "too hot" in wait_until(lambda: Table(study).status()["alarm"])
    assert "park" in Operator(tmp_path).poll()["keys"]

    with pytest.raises(ArmBusyError):  # its countdown must not be lost
        open_rig(study.settings.rig, tmp_path)

    emulator.heat("shoulder_lift", 30)
    wait_until(lambda: not Table(study).status()["alarm"])
    emulator.pull_cable()
    time.sleep(SECONDS_BETWEEN_PAGES + 2)
    emulator.plug_in()
    wait_until(lambda: Table(study).status()["arm"] == "holding")
    assert not study.table_is_held(), "so that `adopt` can write"

    assert "is watched" in pairlab("doctor", tmp_path)
    assert Table(study).status()["arm"] == "holding"
    edit_study(tmp_path, "[rig.guards]", "[rig.guardz]")
    with sitting("park", tmp_path) as command:
        edit_study(tmp_path, "[rig.guardz]", "[rig.guards]")
        Operator(tmp_path).press("release")
        Operator(tmp_path).press("yes")
        assert command.wait(120) == 0
    wait_until(lambda: not table_processes(tmp_path))


def test_park_needs_no_camera_and_outlasts_its_page(tmp_path, emulator, browser):
    emulator.set_camera("top", fault="unplugged")
    with sitting("park", tmp_path) as command:
        with Page(browser, tmp_path) as console:
            console.wait_for("park")
            console.page.keyboard.press(" ")
            console.reads("Space is no key on this screen")
        assert not emulator.log()
        with Page(browser, tmp_path) as console:
            console.hit("p", "park")
            console.reads("The arm is parked")
            assert_safe(emulator)
            console.hit("x", "release")
            console.hit("y", "yes")
            assert "torque is off" in command.communicate(timeout=120)[0]
            assert command.returncode == 0
            console.reads("The sitting has ended")
            assert "pairlab park" not in console.page.locator("body").inner_text()
    assert not any(emulator.torque()) and abs(emulator.pose() - REST)[:5].max() < 10
    assert not Study(tmp_path).console_is_open()


def test_park_says_why_it_cannot_reach_the_arm(tmp_path, emulator):
    emulator.pull_cable()
    assert "Plug its USB cable in" in pairlab("park", tmp_path, status=2)
    assert "simulated" in pairlab("park", write_study(tmp_path / "simulated"))


def test_ctrl_c_holds_an_arm_that_follows_its_leader(tmp_path, emulator):
    emulator.move_leader(HOME)
    with (
        Operator(tmp_path) as operator,
        pytest.raises(KeyboardInterrupt),
        working_on(tmp_path) as study,
        at_the_table(study, "record"),
    ):
        operator.press("start")
        operator.press("go")
        assert operator.wait_for("done")["arm"] == "moving"
        raise KeyboardInterrupt
    assert_held(emulator)
