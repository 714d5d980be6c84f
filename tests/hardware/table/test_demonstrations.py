"""One table on the emulated arm serves all these tests. Each leaves it on the screen that says Go."""

import time

import numpy as np
import pandas as pd
import pytest

from hardware.console.desk import SECONDS_UNTIL_LOST
from hardware.table.client import at_the_table
from hardware.table.demonstrations import in_recording_order
from pairlab.study.episodes import latest_episodes, missing_demonstrations
from pairlab.study.folder import Study, working_on
from pairlab.study.presets import init_study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME
from tests.hardware.emulator.safety import assert_held
from tests.support.console import Operator, Page, emulated_study, table_processes
from tests.support.waiting import wait_until

slow = pytest.mark.slow
ASIDE = HOME + np.array([20, 0, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def sitting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with EmulatedTable(folder) as emulator, working_on(emulated_study(folder, emulator)) as study:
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
    order = in_recording_order(missing_demonstrations(Study(init_study(tmp_path, "sim").parent)))
    passes = [tuple(one.pair for one in order[start : start + 25]) for start in range(0, 100, 25)]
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
    assert in_recording_order(missing)[0].pair.goal in operator.wait_for("go")["panel"]
    assert missing_demonstrations(study) == missing


@slow
def test_a_frozen_camera_flags_the_episode_at_once_and_review_can_reject_it(recording, browser):
    study, emulator, operator = recording
    lead_aside(emulator)
    emulator.set_camera("top", fault="stalled")
    wait_until(lambda: "camera top froze" in str(operator.news()["note"]))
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
        assert operator.news()["arm"] == "moving"
        if how == "closed":
            console.page.close()
        elif how == "escape":
            console.page.keyboard.press("Escape")
        else:
            console.page.locator("#stop").click()
        lost_at = time.monotonic()
        note, _ = operator.wait_for("go")["note"]
    operator.in_view = True
    assert ("page was lost" if how == "closed" else "was stopped") in note
    assert emulator.log()[-1].time < lost_at + SECONDS_UNTIL_LOST + 1
    emulator.move_leader(HOME)
    time.sleep(0.3)
    assert_held(emulator)
    assert abs(emulator.pose() - ASIDE)[0] < 3


@slow
def test_on_a_dead_bus_the_page_says_to_cut_the_power(recording, browser):
    study, emulator, operator = recording
    with Page(browser, study.folder) as console:
        emulator.pull_cable()
        console.page.get_by_role("alert").get_by_text("cut its power").wait_for()
        emulator.plug_in()
        console.page.locator("#alarm").wait_for(state="hidden")
    assert operator.wait_for("go")["arm"] == "holding"
    assert_held(emulator)


@slow
def test_a_hot_motor_raises_the_alarm_with_its_countdown(sitting):
    _, emulator, operator = sitting
    emulator.heat("shoulder_lift", 70)
    assert "goes limp in" in wait_until(lambda: operator.news()["alarm"])
    emulator.heat("shoulder_lift", 30)
    wait_until(lambda: not operator.news()["alarm"])
    assert all(emulator.torque())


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
def test_a_second_flow_attaches_and_its_ctrl_c_holds_the_arm_and_ends_the_table(recording):
    study, emulator, _ = recording
    [process] = table_processes(study.folder)
    with pytest.raises(KeyboardInterrupt), at_the_table(study, "record"):
        assert table_processes(study.folder) == [process]
        lead_aside(emulator)
        raise KeyboardInterrupt
    assert_held(emulator)
    wait_until(lambda: not table_processes(study.folder))
    assert not study.dataset.draft.exists()
