"""One camera's images of one episode, as a video."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from lerobot.configs import RGBEncoderConfig

ENCODER = RGBEncoderConfig(vcodec="h264", crf=18, preset="veryfast")
IMAGES_A_SECOND_FOR_STATISTICS = 2
PIXELS_SAMPLED_ACROSS = 32


class Encoder:
    """LeRobot's own would also put every image into histograms, which takes longer than encoding it."""

    def __init__(self, path: Path, shape: tuple[int, ...], fps: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.sample: list[np.ndarray] = []
        """Coarse copies of some of the images."""
        self._shape, self._fps, self._count = shape, fps, 0
        self._video = av.open(path, "w", options={"movflags": "faststart"})
        options = ENCODER.get_codec_options(None, as_strings=True)
        self._stream = self._video.add_stream("h264", fps, options=options)
        self._stream.pix_fmt, self._stream.time_base = ENCODER.pix_fmt, Fraction(1, fps)
        self._stream.height, self._stream.width = shape[:2]

    def add(self, image: np.ndarray) -> None:
        if image.shape != self._shape:
            raise ValueError(f"an image has the shape {image.shape}, and not {self._shape}")
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
        frame.pts, frame.time_base = self._count, Fraction(1, self._fps)
        self._video.mux(self._stream.encode(frame))
        if self._count % max(1, self._fps // IMAGES_A_SECOND_FOR_STATISTICS) == 0:
            self.sample.append(coarse(image))
        self._count += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._video:
            if not failure:  # after a write has failed, as on a full disk, another one crashes FFmpeg
                self._video.mux(self._stream.encode())


def coarse(image: np.ndarray) -> np.ndarray:
    step = max(1, image.shape[1] // PIXELS_SAMPLED_ACROSS)
    return image[step // 2 :: step, step // 2 :: step].copy()
