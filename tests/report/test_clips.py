"""A clip shows its own episode alone, in Review and in the report, though one file holds them all."""

from functools import partial
from io import BytesIO

import pandas as pd
import pytest
from PIL import Image

from pairlab.analysis.facts import Facts
from pairlab.analysis.trials import complete
from pairlab.evaluation.rollouts import trial_clips
from pairlab.report.clips import clips_by_cell
from pairlab.report.page import render_clips
from tests.support.review import FPS, FRAMES, film_trials, opened, read_pixel, review_page, serving_review
from tests.support.rounds import enter_trial, made_up_round
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
WATCH = """(video) => {
  window.shown = [];
  const note = (_, { mediaTime }) => (shown.push(mediaTime), video.requestVideoFrameCallback(note));
  video.requestVideoFrameCallback(note);
}"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study, planned_trials = made_up_round(tmp_path_factory.mktemp("clips #1"))
    for planned in planned_trials[:3]:
        enter_trial(study, planned, "lift")
    film_trials(study, planned_trials, [1, 2, 3], cameras=("front", "wrist"))
    assert len({cameras["front"].video for cameras in trial_clips(study).values()}) == 1
    return study


def clips_page(study, folder):
    links = {
        str(trial): {camera: clip.link(study.report) for camera, clip in cameras.items()}
        for trial, cameras in trial_clips(study).items()
    }
    rows = [
        {"trial": trial, "policy": "a", "design": "l", "target": "T1", "goal": "G1", "score": 1}
        for trial in links
    ]
    cells = clips_by_cell(complete(pd.DataFrame(rows)), Facts(clips=links), {("a", "l"): "a"})
    folder.mkdir(exist_ok=True)
    (folder / "clips.html").write_text(render_clips("Tiny", cells), encoding="utf-8")
    return (folder / "clips.html").as_uri()


@pytest.fixture(params=["review", "report"])
def page(request, browser, study):
    if request.param == "report":
        with opened(browser, clips_page(study, study.report)) as page:
            yield page
    else:
        with serving_review(study), review_page(browser, study) as page:
            yield page


def wait_for_frame(clip, frame):
    """Until each camera's video stands at this frame of trial 2, whose pixels it must then show."""
    stands = "(video, time) => !video.seeking && Math.abs(video.currentTime - time) < 0.005"
    for video in clip.locator("video").all():
        wait_until(partial(video.evaluate, stands, (FRAMES + frame + 0.5) / FPS))
        image = Image.open(BytesIO(video.screenshot()))
        assert read_pixel(image.getpixel((image.width // 2, image.height // 2))) == (2, frame)


def test_playing_twice_seeking_and_full_screen_stay_within_the_episode(page):
    clip = page.locator("episode-clip").nth(1)
    clip.scroll_into_view_if_needed()
    wait_for_frame(clip, 0)
    clip.locator("video").first.evaluate(WATCH)
    assert "0.0 / 0.6 s" in clip.locator("span").inner_text()
    for _ in range(2):
        clip.get_by_role("button", name="Play").click()
        clip.get_by_role("button", name="Play").wait_for()
        wait_for_frame(clip, FRAMES - 1)
    for key, frame in ("ArrowRight", 19), ("ArrowLeft", 18), ("Home", 0), ("ArrowLeft", 0), ("ArrowRight", 1):
        clip.get_by_role("slider").press(key)
        wait_for_frame(clip, frame)
    clip.get_by_role("button", name="Full screen").press("Enter")
    page.locator("episode-clip:fullscreen").wait_for()
    clip.get_by_role("button", name="Play").press("Space")
    wait_for_frame(clip, FRAMES - 1)
    shown = {round(time * FPS) for time in page.evaluate("shown")}
    assert {FRAMES, 2 * FRAMES - 1} <= shown <= set(range(FRAMES, 2 * FRAMES))
    assert page.locator("video[controls]").count() == 0


def test_a_report_that_was_moved_from_its_videos_says_so(browser, study, tmp_path):
    with opened(browser, clips_page(study, tmp_path / "elsewhere")) as page:
        assert "The video is missing" in page.get_by_role("alert").first.inner_text()
