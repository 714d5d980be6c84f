"""Cameras, each read by a thread of its own that opens it again when it comes back at a stable source."""

import os
import time
from collections import deque
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import cv2
import numpy as np

from pairlab.config.rig import CameraSettings
from pairlab.errors import UserError

PATIENCE = 10.0
"""Seconds for a camera to give its first image."""
REOPEN_EVERY = 0.5
STREAM_TIMEOUTS = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 8000, cv2.CAP_PROP_READ_TIMEOUT_MSEC, 3000]
JITTER = 0.4
"""The share of a tick within which a frame counts as only just arrived."""
STABLE_PATHS = Path("/dev/v4l/by-path")


class Frame(NamedTuple):
    image: np.ndarray
    time: float


class Camera:
    def __init__(self, name: str, settings: CameraSettings, *, fps: int) -> None:
        """Starts to open it. `wait` tells how that went."""
        self.name = name
        self.count = 0
        """Of the images so far that differ from the one before."""
        self.stable = "://" in settings.source or Path(settings.source).is_symlink()
        """Whether its source names the same camera after a reboot or a pulled cable."""
        self._settings = settings
        self._fps = fps
        self._frames: deque[Frame] = deque(maxlen=2)
        self._taken = 0.0
        self._trouble = "gives no image. Plug it in again, and close any other program that uses it."
        self._tried, self._closing = Event(), Event()
        self._thread = Thread(target=self._run, name=f"camera {name}", daemon=True)
        self._thread.start()

    def wait(self) -> None:
        self._tried.wait(PATIENCE)
        if not self._frames:
            raise UserError(f"The camera {self.name!r} {self._trouble}")

    @property
    def latest(self) -> Frame:
        return self._frames[-1]

    @property
    def age(self) -> float:
        return time.perf_counter() - self.latest.time

    def take(self) -> tuple[np.ndarray, bool]:
        """The image for this tick, and whether it was taken before.

        When frames arrive about as ticks do, the latest would be skipped and repeated by turns.
        """
        frames = list(self._frames)
        behind = frames[0].time > self._taken and self.age < JITTER / self._fps
        frame = frames[0] if behind else frames[-1]
        repeated, self._taken = frame.time == self._taken, frame.time
        return frame.image, repeated

    def close(self) -> None:
        self._closing.set()
        self._thread.join(PATIENCE)  # only its own thread may release a capture that is being read

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                capture = self._open()
                try:
                    self._read(capture)
                finally:
                    capture.release()
            except UserError as trouble:
                self._trouble = str(trouble)
            self._tried.set()
            if not self.stable:
                return  # by now its number may be another camera's
            self._closing.wait(REOPEN_EVERY)

    def _open(self) -> cv2.VideoCapture:
        settings, source = self._settings, self._settings.source
        if not source:
            raise UserError(f"has no source. Fill it in under [rig.cameras.{self.name}]; {_on_offer()}")
        if "://" in source:
            return cv2.VideoCapture(source, cv2.CAP_FFMPEG, STREAM_TIMEOUTS)
        if source.isdecimal():
            capture = cv2.VideoCapture(int(source[:4]))
        elif not Path(source).is_char_device():
            raise UserError(f"is not at {source}. Plug it in or fix its `source`; {_on_offer()}")
        elif not os.access(source, os.R_OK | os.W_OK):
            raise UserError("is closed to you. Run `sudo usermod -aG video $USER`, and log in again.")
        else:
            capture = cv2.VideoCapture(source, cv2.CAP_V4L2)
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*settings.fourcc))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        capture.set(cv2.CAP_PROP_FPS, self._fps)
        return capture

    def _read(self, capture: cv2.VideoCapture) -> None:
        while not self._closing.is_set():
            got, raw = capture.read()
            if not got:
                return
            height, width = raw.shape[:2]
            if (height, width) != (self._settings.height, self._settings.width):
                raise UserError(
                    f"gives another size than study.toml asks for. Set height = {height} and width = {width} "
                    "for it, or another size that it offers."
                )
            image = cv2.cvtColor(raw, cv2.COLOR_BGR2RGB)
            # A working sensor is noisy, so the very same image again is a frozen one.
            if not self._frames or not np.array_equal(image, self.latest.image):
                self._frames.append(Frame(image, time.perf_counter()))
                self.count += 1
                self._tried.set()


def _on_offer() -> str:
    # By path and not by id, which twin webcams share. A webcam's other nodes carry no images.
    paths = sorted(map(str, STABLE_PATHS.glob("*-video-index0")))
    return f"plugged in now: {', '.join(paths)}." if paths else "`lerobot-find-cameras opencv` lists them."
