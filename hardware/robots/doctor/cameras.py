"""The checks of the cameras: their real rate, and their view against the study's reference images."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from hardware.robots.checks import Check
from hardware.robots.so101.cameras import STABLE_PATHS, Camera
from hardware.robots.so101.references import displacement, has_detail, read_reference, reference_path
from pairlab.config.rig import RigSettings
from pairlab.errors import UserError

MIN_RATE = 0.9
"""As a share of the study's."""
WINDOW, MAX_WINDOWS = 1.0, 3
"""Seconds of counting, and how often: a webcam is slow while it finds its exposure."""
MAX_DISPLACEMENT = 0.01
"""As a share of the image's width."""


def check_cameras(settings: RigSettings, folder: Path) -> list[Check]:
    """All run together, as in a sitting, because they share the USB's bandwidth."""
    checks, working = [], []
    with ExitStack() as opened:
        cameras = [Camera(name, camera, fps=settings.fps) for name, camera in settings.cameras.items()]
        for camera in cameras:
            opened.callback(camera.close)
        for camera in cameras:
            try:
                camera.wait()
                working.append(camera)
            except UserError as trouble:
                checks.append(Check(f"camera {camera.name}", "failed", str(trouble)))
        rates = _rates(working, settings.fps)
    references = {name: read_reference(folder, name) for name in settings.cameras}
    for camera in working:
        checks.append(_check_rate(camera, rates[camera.name], settings.fps))
        checks.append(_check_view(camera, references, settings, folder))
    return checks


def _rates(cameras: list[Camera], fps: int) -> dict[str, float]:
    rates = {camera.name: 0.0 for camera in cameras}
    for _ in range(MAX_WINDOWS):
        if all(rate >= MIN_RATE * fps for rate in rates.values()):
            break
        before = [(camera.count, camera.latest.time) for camera in cameras]
        time.sleep(WINDOW)
        for camera, (count, since) in zip(cameras, before, strict=True):
            rate = (camera.count - count) / max(camera.latest.time - since, WINDOW - 1 / fps)
            rates[camera.name] = max(rates[camera.name], rate)
    return rates


def _check_rate(camera: Camera, rate: float, fps: int) -> Check:
    name, found = f"camera {camera.name}", f"{rate:.0f} new images a second"
    if rate == 0:
        return Check(name, "failed", "Its image is frozen. Uncover its lens, or plug it in again.")
    if rate < MIN_RATE * fps:
        fix = (
            "In a dim room a webcam halves its rate: give it more light, or on Linux run "
            "`v4l2-ctl -d DEVICE -c exposure_dynamic_framerate=0` with its `source` as DEVICE. Otherwise "
            'keep fourcc = "MJPG", give it a USB port of its own, or make its image smaller.'
        )
        return Check(name, "failed", f"{found}, and the study needs {fps}. {fix}")
    if not camera.stable and STABLE_PATHS.is_dir():
        fix = f"Its number can change at a reboot: make its `source` a path under {STABLE_PATHS}."
        return Check(name, "warning", f"{found}. {fix}")
    return Check(name, "ok", f"{found}.")


def _check_view(
    camera: Camera, references: Mapping[str, np.ndarray | None], settings: RigSettings, folder: Path
) -> Check:
    name, image, own = f"camera {camera.name} view", camera.latest.image, references[camera.name]
    moves = {other: displacement(known, image) for other, known in references.items() if known is not None}
    matches = {other: move for other, move in moves.items() if move is not None}
    nearest = min(matches, key=matches.__getitem__, default=camera.name)
    # Two cameras can see the same table, so only a close match with the other's image is a swap.
    if nearest != camera.name and matches[nearest] < 5 * MAX_DISPLACEMENT:
        fix = "Swap their plugs, or their `source` in study.toml."
        return Check(name, "failed", f"It shows what the camera {nearest!r} should. {fix}")
    if own is None:
        return Check(name, "skipped", "There is no reference image yet. The next sitting keeps one.")
    if mover := "the arm" if settings.cameras[camera.name].on_arm else settings.cameras[camera.name].moved_by:
        return Check(name, "ok", f"It is not swapped with another. Its view moves with {mover}.")
    moved, path = moves[camera.name], reference_path(folder, camera.name)
    if moved is not None and moved <= MAX_DISPLACEMENT:
        return Check(name, "ok", "It matches its reference image.")
    if moved is None and not has_detail(own):
        fix = f"Fix a printed sheet in its view and delete {path}."
        return Check(name, "warning", f"Its view is too plain to tell whether it has moved. {fix}")
    found = (
        "It shows another view" if moved is None else f"It has moved by {moved * image.shape[1]:.0f} pixels"
    )
    fix = f"Aim it as in {path}; or, to accept the new view, delete that file and calibrate the table again."
    return Check(name, "failed", f"{found}. {fix}")
