"""The figures in docs/real-arm.md: `python -m benchmarks.control_loop`, on an otherwise idle machine.

`pairlab record`, with its Prefect server and its console open in Chromium, and then stock `lerobot-record`,
each record the emulated arm with two 480 x 640 cameras. The emulator runs on the same cores.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from pairlab.design.matrix import Condition
from pairlab.design.placement import Placement
from pairlab.store.folder import Study
from tests.hardware.emulator import EmulatedTable
from tests.hardware.emulator.client import HOME
from tests.support.console import Page, emulated_study, sitting
from tests.support.studies import TINY

FPS, EPISODES, SECONDS = 30, 2, 15
CAMERAS = {"top": (480, 640), "wrist": (480, 640)}
LATE_AFTER = 0.005
PLACEMENT = Placement(Condition("T1", "G1"), 0, (0.22, 0.11), (0.22, -0.08))
STOCK = """
import json, sys, time
from lerobot.cameras.opencv import OpenCVCamera
from lerobot.scripts import lerobot_record as script

# A stream cannot be asked for a size or a rate, and a path would lose a slash of its address.
OpenCVCamera._validate_width_and_height = OpenCVCamera._validate_fps = lambda self: None
make_robot, record_loop, episodes = script.make_robot_from_config, script.record_loop, []

def timed_robot(config):
    robot = make_robot(config)
    for camera in robot.cameras.values():
        camera.index_or_path = str(camera.index_or_path).replace(":/", "://")
    observe = robot.get_observation
    robot.get_observation = lambda: episodes[-1].append(time.perf_counter()) or observe()
    return robot

script.make_robot_from_config = timed_robot
script.record_loop = lambda **options: episodes.append([]) or record_loop(**options)
script.main()
print(json.dumps([ticks for ticks in episodes if ticks]))
"""


def ours(emulator: EmulatedTable, folder: Path) -> tuple[list[np.ndarray], list[float]]:
    """Each episode's tick times, and the seconds from each Keep until Go is offered again."""
    study = Study(emulated_study(folder, emulator, f"{TINY}[recording]\nseconds = {SECONDS}\n"))
    emulator.teach(folder)
    waits = []
    with sync_playwright() as playwright, sitting("record", folder) as command:
        with Page(playwright.chromium.launch(executable_path=shutil.which("chromium")), folder) as console:
            console.click("start")
            for _ in range(EPISODES):
                emulator.place(PLACEMENT)
                emulator.move_leader(HOME)
                console.hit(" ", "go")
                console.wait_for("done")
                emulator.demonstrate(fps=FPS * SECONDS // 4)
                time.sleep(SECONDS)
                console.wait_for("keep")
                waits.append(console.seconds_from(" ", until="go"))
        command.send_signal(signal.SIGINT)
        command.wait()
    frames = pd.read_parquet(study.dataset.root / "data")
    return [one["timing.seconds"].to_numpy() for _, one in frames.groupby("episode_index")], waits


def stock(emulator: EmulatedTable, folder: Path, *flags: str) -> tuple[list[np.ndarray], list[float]]:
    """The same, with no time for a reset, so that all of the wait between episodes is saving."""
    cameras = {
        name: {"type": "opencv", "index_or_path": camera.source, "fps": FPS, "width": 640, "height": 480}
        for name, camera in emulator.settings().cameras.items()
    }
    options = {"robot.cameras": json.dumps(cameras), "play_sounds": "false"}
    for role, arm in ("robot", "follower"), ("teleop", "leader"):
        found = {
            "type": f"so101_{arm}",
            "id": arm,
            "port": emulator.folder / arm,
            "calibration_dir": emulator.folder,
        }
        options |= {f"{role}.{key}": value for key, value in found.items()}
    dataset = {
        "repo_id": "local/stock",
        "root": folder / "dataset",
        "single_task": "Go",
        "push_to_hub": "false",
    }
    dataset |= {"num_episodes": EPISODES, "episode_time_s": SECONDS, "reset_time_s": 0, "fps": FPS}
    options |= {f"dataset.{key}": value for key, value in dataset.items()}
    emulator.place(PLACEMENT)
    emulator.demonstrate(fps=FPS * SECONDS * EPISODES // 5)
    command = [sys.executable, "-c", STOCK, *(f"--{key}={value}" for key, value in options.items()), *flags]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    run = subprocess.run(command, env=offline, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]
    episodes = list(map(np.array, json.loads(run.stdout.splitlines()[-1])))
    return episodes, [later[0] - earlier[-1] for earlier, later in pairwise(episodes)]


def lateness(ticks: np.ndarray) -> np.ndarray:
    """Against a beat that the most punctual of the ten ticks before sets, so that a slip is forgiven."""
    offsets = pd.Series(ticks - np.arange(len(ticks)) / FPS)
    return (offsets - offsets.rolling(10).min()).dropna().to_numpy()


def frames_lost(dataset: Path, ticks: int) -> int:
    counts = dict.fromkeys(CAMERAS, 0)
    for camera in CAMERAS:
        for path in dataset.glob(f"videos/*.{camera}/*/*.mp4"):
            with av.open(path) as video:
                counts[camera] += video.streams.video[0].frames
    return sum(ticks - count for count in counts.values())


def main(*names: str) -> None:
    streaming = "--dataset.streaming_encoding=true", "--dataset.encoder_threads=2"
    recorders = {"pairlab": ours, "stock": stock, "stock-streaming": lambda *both: stock(*both, *streaming)}
    for name in names or recorders:
        with tempfile.TemporaryDirectory() as scratch, EmulatedTable(scratch, CAMERAS) as emulator:
            episodes, waits = recorders[name](emulator, Path(scratch))
            late = np.concatenate([lateness(ticks) for ticks in episodes])
            gaps = np.concatenate([np.diff(ticks) for ticks in episodes])
            lost = frames_lost(Path(scratch, "dataset"), sum(map(len, episodes)))
        on_beat, in_step = np.mean(late <= LATE_AFTER), np.mean(gaps <= 1 / FPS + LATE_AFTER)
        print(
            f"{name}: {1 / gaps.mean():.2f} Hz, {len(gaps)} ticks; within 5 ms of the beat {on_beat:.1%}, "
            f"of the last tick {in_step:.1%}; {lost} frames lost; next episode after {max(waits):.2f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
