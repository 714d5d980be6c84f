"""One table on the emulated arm serves all these tests. Each leaves it on the screen that says Go."""

import time

import numpy as np
import pandas as pd
import pytest

from hardware.operator.client import Table, at_the_table
from pairlab.dataset.demonstrations import latest_episodes, missing_demonstrations
from pairlab.dataset.episode import BEGAN_ELSEWHERE
from pairlab.design.order import in_recording_order
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.study.presets import init_study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME, REST
from tests.hardware.emulator.safety import assert_held
from tests.support.console import Operator, Page, emulated_study, table_processes
from tests.support.waiting import wait_until

slow = pytest.mark.slow
ASIDE = HOME + np.array([20, 0, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def sitting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with (
        EmulatedTable(folder) as emulator,
        working_on(emulated_study(folder, emulator, countdown=120)) as study,
    ):
        emulator.teach(folder)
        emulator.move_by_hand(HOME)
        with at_the_table(study, "record") as table, Operator(folder) as operator:
            operator.press("start")
            yield study, emulator, operator
            table.close()


@pytest.fixture
def recording(sitting):
    """The follower has joined the leader."""
    _, emulator, operator = sitting
    emulator.move_leader(HOME)
    operator.wait_until(lambda polled: "leader is at the start pose" in polled["text"])
    operator.press("go")
    operator.wait_for("done")
    emulator.clear_log()
    return sitting


def lead_aside(emulator):
    emulator.move_leader(ASIDE)
    wait_until(lambda: abs(emulator.pose() - ASIDE)[0] < 2)


def keep(study, operator):
    operator.press("done")
    operator.press("keep")
    operator.wait_for("go")
    return max(latest_episodes(study), key=lambda episode: episode.index)


def test_each_pass_over_the_pairs_has_an_order_of_its_own(tmp_path):
    study = Study(init_study(tmp_path, "sim").parent)
    order = in_recording_order(study.draws.matrix, missing_demonstrations(study))
    passes = [tuple(one.condition for one in order[start : start + 25]) for start in range(0, 100, 25)]
    assert len(set(passes)) == 4
    assert {len(set(one)) for one in passes} == {25}


@slow
def test_the_idle_lead_in_is_trimmed_and_real_timing_is_kept(recording):
    study, emulator, operator = recording
    time.sleep(0.5)
    lead_aside(emulator)
    episode = keep(study, operator)
    frames = pd.read_parquet(study.dataset.root / "data").groupby("episode_index").get_group(episode.index)
    assert frames["action"].iloc[0][0] - HOME[0] > 1.5
    assert np.diff(frames["timing.seconds"]).min() > 0
    assert (frames["timing.seconds"] != frames["timestamp"]).any(), "measured, and not index over rate"


@slow
def test_redo_keeps_nothing_and_asks_for_the_same_placement(recording):
    study, emulator, operator = recording
    missing = missing_demonstrations(study)
    lead_aside(emulator)
    operator.press("done")
    operator.wait_for("keep")
    with working_on(study.folder):  # as a second command would: it must leave the table's draft alone
        assert study.dataset.draft.exists()
    operator.press("redo")
    assert in_recording_order(study.draws.matrix, missing)[0].condition[1] in operator.wait_for("go")["panel"]
    assert missing_demonstrations(study) == missing


@slow
def test_a_frozen_camera_flags_the_episode_at_once_and_review_can_reject_it(recording, browser):
    study, emulator, operator = recording
    lead_aside(emulator)
    emulator.set_camera("top", fault="stalled")
    wait_until(lambda: "camera top froze" in str(operator.poll()["note"]))
    emulator.set_camera("top")
    episode = keep(study, operator)
    assert "camera top froze" in episode.flags

    with Page(browser, study.folder) as console:
        console.page.get_by_role("link", name="Review").click()
        card = console.page.locator(".card", has_text=f"episode {episode.index} ")
        assert "camera top froze" in card.inner_text()
        wait_until(lambda: card.locator("video").evaluate("video => video.videoWidth") == 128)
        card.get_by_role("button", name="Reject").click()
        card.get_by_text("Rejected").wait_for()
    assert episode.placement in missing_demonstrations(study)


@slow
@pytest.mark.parametrize("how", ["closed", "escape", "button"])
def test_the_arm_holds_when_the_page_is_lost_or_says_stop(recording, browser, how):
    study, emulator, operator = recording
    with Page(browser, study.folder) as console:
        console.wait_for("done")
        operator.in_view = False
        lead_aside(emulator)
        assert operator.poll()["arm"] == "moving"
        if how == "closed":
            console.page.close()
        elif how == "escape":
            console.page.keyboard.press("Escape")
        else:
            console.page.locator("#stop").click()
        note, _ = operator.wait_for("go")["note"]
    operator.in_view = True
    assert ("page was lost" if how == "closed" else "was stopped") in note
    writes = len(emulator.log())
    emulator.move_leader(HOME)
    operator.wait_until(lambda polled: "leader is at the start pose" in polled["text"])
    assert_held(emulator)
    assert len(emulator.log()) == writes, "the follower no longer follows"


@slow
def test_on_a_dead_bus_the_page_says_to_cut_the_power(recording, browser):
    study, emulator, operator = recording
    with Page(browser, study.folder) as console:
        emulator.pull_cable()
        console.page.get_by_role("alert").get_by_text("cut its power").wait_for()
        emulator.plug_in()
        console.page.locator("#alarm").wait_for(state="hidden")
        console.wait_for("go")
        assert "power" not in console.page.locator("body").inner_text()
        console.reads("The follower stopped answering. Nothing was kept.")
    assert operator.wait_for("go")["arm"] == "holding"
    assert_held(emulator)


@slow
def test_a_dead_camera_is_named_and_takes_go_away_only_while_it_lasts(recording, browser):
    study, emulator, operator = recording
    with Page(browser, study.folder) as console:
        emulator.set_camera("top", fault="stalled")
        console.reads("gives no new", "#fault")
        assert "go" not in operator.wait_for("break")["keys"]
        emulator.set_camera("top")
        console.wait_for("go")
        assert "gives no new" not in console.page.locator("body").inner_text()


@slow
def test_after_a_stop_the_page_no_longer_says_that_the_follower_follows(recording, browser):
    study, emulator, operator = recording
    with Page(browser, study.folder) as console:
        lead_aside(emulator)
        operator.press("done")
        console.reads("still follows: lead it back. Still off: shoulder pan 20°")
        console.page.keyboard.press("Escape")
        console.reads("The follower no longer follows.")
        console.hit("ArrowLeft", "redo")


@slow
def test_the_operator_is_led_to_the_start_pose_and_an_episode_from_elsewhere_is_flagged(sitting):
    study, emulator, operator = sitting
    emulator.move_leader(ASIDE)
    operator.wait_until(lambda polled: "Bring the leader" in polled["text"] and "pan 20°" in polled["text"])
    operator.press("go")
    assert operator.wait_for("anyway")["title"] == "Lead the arm to the start pose"
    emulator.move_leader(HOME)
    operator.wait_for("done")
    lead_aside(emulator)
    assert BEGAN_ELSEWHERE not in keep(study, operator).flags

    operator.press("undo")
    operator.press("go")
    operator.press("anyway")
    operator.wait_for("done")
    emulator.move_leader(HOME)
    operator.wait_until(lambda polled: BEGAN_ELSEWHERE in str(polled["note"]))
    wait_until(lambda: abs(emulator.pose() - HOME)[0] < 2)
    assert BEGAN_ELSEWHERE in keep(study, operator).flags


@slow
def test_a_follower_left_in_mid_task_goes_home_before_it_joins_the_leader(recording):
    _, emulator, operator = recording
    lead_aside(emulator)
    operator.press("redo")
    operator.wait_for("home")
    emulator.move_leader(HOME)
    operator.wait_until(lambda polled: "Go sends the follower there first" in polled["text"])
    operator.seen.clear()
    operator.press("go")
    operator.press("redo", operator.wait_for("done")["screen"])
    assert "Going home" in str(operator.seen)
    assert "home" not in operator.wait_for("go")["keys"]


@slow
def test_a_heat_alarm_shows_in_review_and_leads_to_parking_on_a_phone(sitting, browser):
    study, emulator, operator = sitting
    with Page(browser, study.folder, viewport={"width": 360, "height": 560}) as console:
        console.page.get_by_role("link", name="Print the mat").click()
        emulator.heat("shoulder_lift", 70)
        console.reads("torque is cut in")
        console.page.get_by_role("link", name="Back").click()
        console.page.get_by_role("link", name="Review").click()
        console.page.wait_for_url("**/review/*")
        console.reads("torque is cut in")
        console.assert_in_view("#alarm, #park")
        console.page.get_by_role("button", name="Park the arm").click()
        console.wait_for("park")
        console.assert_in_view('#alarm, [data-key="park"]')
        console.click("park")
        console.reads("The arm is parked")
        emulator.heat("shoulder_lift", 30)
        console.page.locator("#alarm").wait_for(state="hidden")
        console.hit("ArrowLeft", "back")
    assert all(emulator.torque()) and abs(emulator.pose() - REST)[:5].max() < 10
    operator.press("home")
    assert "home" not in operator.wait_for("go")["keys"]


@slow
def test_switching_an_arm_off_that_has_no_torque_raises_no_alarm(sitting):
    _, emulator, operator = sitting
    operator.request("POST", "call-for-parking")
    operator.press("release")
    operator.press("yes")
    operator.wait_until(lambda polled: polled["arm"] == "off")
    emulator.pull_cable()
    assert not operator.wait_until(lambda polled: polled["fault"])["alarm"]
    emulator.plug_in()
    emulator.move_by_hand(HOME)
    emulator.move_leader(HOME)
    operator.press("back")
    operator.press("go")
    operator.press("redo", operator.wait_for("done")["screen"])
    operator.wait_for("go")


@slow
def test_a_countdown_cannot_be_put_off_by_running_the_doctor_again(sitting):
    study, emulator, operator = sitting
    operator.press("break")
    emulator.heat("shoulder_lift", 70)
    assert "carry-on" not in operator.wait_until(lambda polled: len(polled["keys"]) == 2)["keys"]
    with pytest.raises(UserError, match="too hot"):
        Table(study).open("evaluate", None)
    emulator.heat("shoulder_lift", 30)
    operator.press("carry-on")
    operator.press("start")


@slow
def test_after_a_break_the_doctor_runs_again_and_the_arm_stays_up(sitting):
    _, emulator, operator = sitting
    emulator.clear_log()
    operator.press("break")
    operator.press("carry-on")
    assert "checks passed" in operator.wait_for("start")["panel"]
    operator.press("start")
    assert operator.wait_for("go")["arm"] == "holding"
    assert not emulator.log()


@slow
def test_after_ctrl_c_the_table_still_watches_the_arm_until_it_is_put_away(recording, capsys):
    study, emulator, operator = recording
    [process] = table_processes(study.folder)
    with pytest.raises(KeyboardInterrupt), at_the_table(study, "record"):
        assert table_processes(study.folder) == [process]
        lead_aside(emulator)
        operator.press("redo")
        emulator.silence("wrist_roll")
        operator.wait_until(lambda polled: polled["fault"])
        raise KeyboardInterrupt
    assert operator.wait_for("release")["keys"] == ["release"], "it cannot be parked without that motor"
    emulator.silence()
    operator.wait_until(lambda polled: "park" in polled["keys"])
    assert not study.dataset.draft.exists()
    assert "pairlab park" in capsys.readouterr().err
    operator.press("release")
    operator.press("yes")
    wait_until(lambda: not table_processes(study.folder))
    assert not any(emulator.torque())
