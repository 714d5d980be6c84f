"""`pairlab adopt` as a user meets it, with its page in a real browser."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from queue import Queue

import httpx
import numpy as np
import pytest

from deployments.commands import adopt as command
from deployments.commands.adopt import Labelling, adopt_dataset
from hardware.robots.start_pose import demonstrated_start
from pairlab.dataset.demonstrations import counted_episodes
from pairlab.errors import UserError
from pairlab.store.folder import Study
from tests.support.foreign import REAL, joints, record_foreign, write_sheet
from tests.support.review import SCREENS, in_view, opened
from tests.support.studies import pairlab, write_study

pytestmark = pytest.mark.slow


@contextmanager
def asking(monkeypatch, study, source, labelling):
    links = Queue()
    monkeypatch.setattr(command, "_announce", links.put)
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(adopt_dataset, study.folder, str(source), labelling, calibration=None)
        outcome.add_done_callback(lambda _: links.put(None))
        link = links.get() or outcome.result()
        try:
            yield link, outcome
        finally:
            if not outcome.done():
                address, secret = link.split("?secret=")
                httpx.delete(f"{address}labels", headers={"Authorization": f"Bearer {secret}"})


def pairs(study):
    return {one.origin.partition("#")[2]: str(one.placement.condition) for one in counted_episodes(study)}


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name).first.click()


def test_episodes_are_labelled_by_clicking_through_first_frames(monkeypatch, browser, study, source):
    with asking(monkeypatch, study, source, Labelling()) as (link, outcome):
        address = link.partition("?")[0]
        assert {httpx.get(address + path).status_code for path in ("", "labels", "first-frames/front/0")} == {
            401
        }
        page = browser.new_page()
        page.goto(link)
        page.get_by_role("heading", name="Episode 0").wait_for()
        press(page, "T1", "G2")
        page.keyboard.press("s")
        page.reload()
        page.get_by_role("heading", name="Episode 2").wait_for()
        press(page, "Leave out", "G1", "T2")
        page.locator("#frame").evaluate("image => image.decode()")
        assert not study.dataset.root.exists()
        press(page, "Adopt 3 episodes")
        outcome.result()
    assert pairs(study) == {"0": "T1-G2", "1": "T1-G2", "3": "T2-G1"}


def test_a_rules_labels_are_shown_by_pair_and_wait_for_a_yes(monkeypatch, browser, study, source):
    rule, page = Labelling(per_pair=1, order="T1-G1,T1-G2,T1-G1,T2-G2,T2-G1,T2-G1,T1-G1"), browser.new_page()
    with asking(monkeypatch, study, source, rule) as (link, outcome):
        page.goto(link)
        press(page, "Cancel")
        with pytest.raises(UserError, match="nothing was adopted"):
            outcome.result()
    assert not pairs(study)
    with asking(monkeypatch, study, source, rule) as (link, outcome):
        page.goto(link)
        page.get_by_role("heading", name="T2-G2 1 episode, in no design").wait_for()
        assert page.locator("#pairs .card", has_text="T1-G1").locator("button").all_inner_texts() == [
            "0",
            "2",
            "6",
        ]
        press(page, "Episode 3", "T1", "Episode 4", "T1", "G2", "Episode 6", "Leave out", "Adopt 6 episodes")
        outcome.result()
    corrected = {"0": "T1-G1", "1": "T1-G2", "2": "T1-G1", "3": "T1-G2", "4": "T1-G2", "5": "T2-G1"}
    assert pairs(study) == corrected

    with asking(monkeypatch, study, source, rule) as (link, outcome):
        page.goto(link)
        press(page, "Adopt 1 episode")
        outcome.result()
    adopt_dataset(study.folder, str(source), rule, calibration=None)
    assert pairs(study) == corrected | {"6": "T1-G1"}
    another_rule = replace(rule, order=rule.order.replace("T2-G2", "T2-G1"))
    with pytest.raises(UserError, match="Episode 3 of cubes is in the study as T1-G2"):
        adopt_dataset(study.folder, str(source), another_rule, calibration=None)
    (study.folder / "label-corrections.json").write_text("[[3")
    with pytest.raises(UserError, match="is damaged"):
        adopt_dataset(study.folder, str(source), rule, calibration=None)


def test_keys_alone_label_correct_and_adopt(monkeypatch, browser, study, source):
    with asking(monkeypatch, study, source, Labelling()) as (link, outcome), opened(browser, link) as page:

        def keys(names):
            for name in names.split():
                page.keyboard.press(name)

        page.get_by_role("heading", name="Episode 0").wait_for()
        keys("Enter ArrowRight Enter s")
        for _ in range(3):  # held down
            page.keyboard.down("x")
        page.keyboard.up("x")
        keys("ArrowRight Space Space Escape Home ArrowRight Enter ArrowRight Enter Escape")
        assert page.locator(":focus").get_attribute("aria-label") == "Episode 1"
        keys("Shift+Tab Enter")
        outcome.result()
    assert pairs(study) == {"0": "T1-G2", "1": "T2-G2", "3": "T2-G1"}


def test_half_a_label_or_a_stray_cancel_loses_nothing(monkeypatch, browser, study, source):
    with asking(monkeypatch, study, source, Labelling()) as (link, outcome), opened(browser, link) as page:
        press(page, "T1")
        page.get_by_role("button", name="G1").dblclick()
        assert page.get_by_role("button", pressed=True).count() == 0
        press(page, "T2", "Adopt 1 episode")
        assert "Episode 1 has no cup yet" in page.get_by_role("status").inner_text()
        press(page, "Cancel")  # whose question the test's browser answers with no
        press(page, "G2", "Adopt 2 episodes")
        outcome.result()
    assert pairs(study) == {"0": "T1-G1", "1": "T2-G2"}


@pytest.mark.parametrize("screen", SCREENS)
def test_the_editor_opens_in_view_of_the_last_frame(monkeypatch, browser, source, tmp_path, screen):
    text = REAL
    for end in "TG":  # nine levels each, as in the presets
        levels = "".join(f"{end}{n} = [0.3, {n / 50 * (-1) ** (end == 'G')}], " for n in range(3, 10))
        text = text.replace(f"{end}2 = [", f"{levels}{end}2 = [")
    study = Study(write_study(tmp_path / "study", text))
    rule = Labelling(per_pair=1, order=",".join(f"T{n}-G{n}" for n in range(1, 8)))
    with asking(monkeypatch, study, source, rule) as (link, _), opened(browser, link, screen) as page:
        last = page.get_by_role("button", name="Episode 6")
        last.click()
        parts = page.locator("#editor :is(h1, img, button), #adopt").all()
        assert len(parts) == 24 and [part.inner_text() for part in parts if not in_view(part)] == []
        assert page.locator("#frame").bounding_box()["height"] > 150
        press(page, "Close")
        assert in_view(last)


def test_a_dataset_in_percent_needs_no_calibration(tmp_path):
    folder, source = (
        write_study(tmp_path / "study", REAL),
        record_foreign(tmp_path / "old", [0], percent=True),
    )
    rule = "--per-pair", 1, "--order", "T1-G1", "--yes"
    assert "are in percent" in pairlab("adopt", folder, source, *rule, "--unit", "degrees", status=2)
    pairlab("adopt", folder, source, *rule)
    start = demonstrated_start(Study(folder))
    assert start.source == "the adopted episode"
    np.testing.assert_allclose(start.pose, joints(0)[0], atol=1e-4)


def test_the_command_refuses_a_rule_or_a_sheet_that_does_not_fit(source, tmp_path):
    folder = write_study(tmp_path / "study", REAL)
    assert "make 6, but the dataset has 7" in pairlab("adopt", folder, source, "--per-pair", 2, status=2)
    sheet = write_sheet(tmp_path / "labels.csv", ["T1-G1"] * 7, first=1)
    assert "from 0 to 6" in pairlab("adopt", folder, source, "--labels", sheet, status=2)
    assert not (folder / "dataset").exists()
