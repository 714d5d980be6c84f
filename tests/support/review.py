"""The review pages of a study whose episodes can be told apart by their colour."""

from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image, ImageSequence

from hardware.console.review import review_routes
from hardware.operator.address import choose_port, console_links, console_secret, serving_console
from pairlab.evaluation.rollouts import commit_rollouts
from tests.support.studies import tiny_settings

FPS, FRAMES = 30, 20
SCREENS = {"laptop": (1280, 720), "phone": (360, 560), "phone on its side": (740, 340)}


def frames_of(number, size=(48, 64), count=FRAMES):
    """Red, green or blue by its number, and brighter with each frame."""
    for level in np.linspace(100, 250, count):
        image = np.zeros((*size, 3), np.uint8)
        image[..., number % 3] = level
        yield image


def read_pixel(pixel):
    """The number, modulo 3, and the frame that `frames_of` gave this colour."""
    return int(np.argmax(pixel[:3])), round((int(max(pixel[:3])) - 100) / 150 * (FRAMES - 1))


def middle_pixels(animation):
    frames = ImageSequence.Iterator(Image.open(BytesIO(animation)))
    return [frame.convert("RGB").getpixel((frame.width // 2, frame.height // 2)) for frame in frames]


def draft_episodes(store, videos, cameras=("front",)):
    """`videos` are pairs of a placement and its images. They go into one file for each camera."""
    from pairlab.dataset.writer import DraftWriter

    videos = [(placement, list(images)) for placement, images in videos]
    keys = [f"observation.images.{camera}" for camera in cameras]
    feature = {"dtype": "video", "shape": videos[0][1][0].shape, "names": ["height", "width", "channels"]}
    writer = DraftWriter(
        store, tiny_settings().matrix, fps=FPS, features=dict.fromkeys(keys, feature), robot_type="test"
    )
    episodes = [
        writer.add((dict.fromkeys(keys, image) for image in images), placement, task="Go")
        for placement, images in videos
    ]
    writer.finish()
    return episodes


def film_trials(study, planned_trials, trials, cameras=("front",)):
    videos = [(planned_trials[trial - 1].placement, frames_of(trial)) for trial in trials]
    episodes = draft_episodes(study.rollout_dataset, videos, cameras)
    commit_rollouts(study, {episode.index: trial for episode, trial in zip(episodes, trials, strict=True)})


def serving_review(study, *, live=False):
    choose_port(study)
    return serving_console(study, review_routes(study, live=live))


@contextmanager
def opened(browser, address, screen="laptop"):
    """A page that must raise no error."""
    width, height = SCREENS[screen]
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", (errors := []).append)
        page.goto(address)
        yield page
    assert not errors


@contextmanager
def review_page(browser, study, tab="trials", screen="laptop"):
    [link] = console_links(study)
    with opened(browser, f"{link}?secret={console_secret(study)}", screen) as page:
        page.goto(f"{link}review/{tab}")
        yield page


def in_view(locator):
    """Whether all of it can be seen without scrolling, with nothing over its middle."""
    return locator.evaluate("""(element) => new Promise((answer) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      const on_top = element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      new IntersectionObserver(([seen]) => answer(on_top && seen.intersectionRatio > 0.99)).observe(element);
    })""")
