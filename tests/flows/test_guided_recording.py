import numpy as np
import pytest

from hardware.console.calibration import calibration_marks
from hardware.operator.address import console_secret
from pairlab.dataset.demonstrations import missing_demonstrations, recorded_episodes
from pairlab.design.order import in_recording_order
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME, SHOWN
from tests.support.console import Page, emulated_study, sitting, table_processes
from tests.support.studies import TINY, edit_study, pairlab
from tests.support.waiting import wait_until
from tests.training.miniatures import save_backbone

pytestmark = pytest.mark.slow
SIZE = (192, 256)
STUDY = TINY.replace("demonstrations = 2", "demonstrations = 1").replace(
    'recipe = "act-positions"\nsteps = 20',
    'recipe = "act-small"\nsteps = 2\nbatch_size = 2\nfrozen_stages = 0\nbackbone = "../resnet"\n'
    'cameras = { top = "top" }',
)


def test_from_the_doctor_to_a_trained_policy(tmp_path, prefect, browser):
    save_backbone(tmp_path)
    with EmulatedTable(tmp_path, {"top": SIZE, "wrist": SIZE}) as emulator:
        folder = emulated_study(tmp_path / "étude 1", emulator, STUDY)
        study = Study(folder)
        edit_study(folder, '/wrist"', '/wirst"')
        with sitting("record", folder, env=prefect.env) as command, Page(browser, folder) as console:
            console.wait_for("again")
            assert "camera wrist" in console.page.locator(".checks .failed").inner_text()
            edit_study(folder, '/wirst"', "/wrist")
            console.hit(" ", "again")
            console.reads("study.toml", ".checks .failed")
            edit_study(folder, "/wrist", '/wrist"')
            console.hit(" ", "again")
            teach(console, emulator)
            console.wait_for("calibrate")
            assert "Still to teach" not in console.page.locator("#panel").text_content()
            calibrate(console, emulator, calibration_marks(study.draws.matrix))
            assert not emulator.log(), "nothing reaches the motors before the first go"
            console.hit(" ", "start")
            for placement in in_recording_order(study.draws.matrix, missing_demonstrations(study)):
                demonstrate(console, emulator, placement)
            output = command.communicate(timeout=120)[0]
            assert command.returncode == 0, output

            # The table outlasts the command, so that an episode can be redone and the arm put away.
            console.page.get_by_role("link", name="Review").click()
            console.page.get_by_role("button", name="Reject").first.click()
            console.page.get_by_text("Rejected").wait_for()
            console.page.get_by_role("link", name="Console").click()
            console.reads("2 of 3")
            console.fits_a_phone()
            demonstrate(console, emulator, *missing_demonstrations(study))
            console.reads("All 3 done")
            console.click("park")
            console.click("release")
            assert all(emulator.torque())
            console.click("yes")
            console.reads("torque is off")
            assert not any(emulator.torque())
        wait_until(lambda: not table_processes(folder))

    [run] = prefect.runs(folder, "record")
    artifacts = prefect.post("/artifacts/filter", flow_runs={"id": {"any_": [run["id"]]}})
    assert [one["data"] for one in artifacts if one["type"] == "progress"].count(100) == 1
    assert "http://127.0.0.1" in str(artifacts)
    assert console_secret(study) not in str(artifacts) + command.opening + output
    assert len(recorded_episodes(study)) == 3
    assert "1 of 1 runs" in pairlab("train", folder, env=prefect.env)


def teach(console, emulator):
    console.hit(" ", "teach")
    for pose in SHOWN.values():
        console.wait_for("here")
        emulator.move_by_hand(pose)
        console.hit(" ", "here")


def calibrate(console, emulator, marks):
    console.hit(" ", "calibrate")
    for mark in marks:
        console.page.locator("#view img[src]").wait_for()
        spot = console.on_page(emulator, mark)
        console.answer(lambda spot=spot: console.page.mouse.click(*spot))
    console.hit(" ", "keep")


def demonstrate(console, emulator, placement):
    emulator.move_leader(HOME)
    console.reads("The leader is at the start pose")
    console.wait_for("go")
    for role, level in zip(("target", "goal"), placement.condition, strict=True):
        assert console.page.locator(f".ends .{role} b").inner_text() == level
        box = console.page.locator(f"#overlay .{role} polyline").first.bounding_box()
        drawn = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        true = np.add(getattr(placement, f"{role}_at"), getattr(placement, f"{role}_shift"))
        three_mm = np.linalg.norm(
            console.on_page(emulator, np.add(true, (0.003, 0))) - console.on_page(emulator, true)
        )
        assert np.linalg.norm(drawn - console.on_page(emulator, true)) < three_mm
    emulator.place(placement)
    console.hit(" ", "go")
    console.wait_for("done")
    emulator.demonstrate()
    while emulator.demonstrating():
        console.page.wait_for_timeout(100)
    console.hit("PageDown", "done")
    assert emulator.stage() == "place"
    console.hit("Enter", "keep")
