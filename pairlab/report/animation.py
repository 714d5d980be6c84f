"""A trial as a small animated image, for a page that cannot play its video."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from pairlab.dataset.clips import Clip

SIZE = 320, 240
MAX_FRAMES = 120
MAX_BYTES = 700_000
"""In base64 that is under a megabyte, and Prefect's smallest limit, on events, is 1.5."""
MAX_SECONDS = 12
"""A longer trial is shown faster."""
FRAMES_A_SECOND = 10
HOLD_MS = 1500


def animation(clip: Clip, last_frame: Path) -> bytes:
    """A looping WebP with a progress bar. It rests on `last_frame`, if that exists."""
    seconds = clip.end - clip.start
    frames = list(_sampled(clip, min(int(seconds * FRAMES_A_SECOND) + 2, MAX_FRAMES)))
    ending = _fitted(Image.open(last_frame)) if last_frame.exists() else frames[-1]
    for number, frame in enumerate(frames):
        bar = 0, SIZE[1] - 4, SIZE[0] * (number + 1) // len(frames), SIZE[1]
        ImageDraw.Draw(frame).rectangle(bar, fill="orange")
    while True:
        each = max(round(min(seconds, MAX_SECONDS) * 1000 / len(frames)), 1000 // FRAMES_A_SECOND)
        if len(webp := _webp([*frames, ending], [each] * len(frames) + [HOLD_MS])) <= MAX_BYTES:
            return webp
        frames = frames[::2]


def _sampled(clip: Clip, count: int) -> Iterator[Image.Image]:
    with av.open(clip.video, format="mp4") as video:
        stream = video.streams.video[0]
        stream.thread_count = 1  # the other cores are for the arm
        for time in np.linspace(clip.start, clip.end, count).tolist():
            video.seek(round(time * av.time_base))
            frame = next(frame for frame in video.decode(stream) if frame.time > time - 0.5 / clip.fps)
            yield _fitted(frame.to_image())


def _fitted(image: Image.Image) -> Image.Image:
    return ImageOps.pad(image, SIZE, Image.Resampling.BILINEAR)


def _webp(frames: list[Image.Image], milliseconds: list[int]) -> bytes:
    first, *others = frames
    first.save(
        webp := BytesIO(), "WEBP", save_all=True, append_images=others, duration=milliseconds, quality=60
    )
    return webp.getvalue()
