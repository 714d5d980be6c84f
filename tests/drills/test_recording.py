"""Guided recording is killed at random moments, or runs out of disk. No confirmed episode may be lost."""

import multiprocessing
import random
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from hardware.console.screens import Press
from hardware.console.state import ConsoleState
from pairlab.dataset.demonstrations import recorded_episodes
from pairlab.errors import UserError
from pairlab.store.folder import working_on
from tests.support.studies import TINY, write_study

pytestmark = pytest.mark.slow
STUDY = TINY.replace("demonstrations = 2", "demonstrations = 60") + "[recording]\nseconds = 1\n"
FULL_DISK = """mount -t tmpfs -o size="$3" none "$1" && cp -r "$2/." "$1" &&
"$0" -c 'import sys, tests.drills.test_recording as drill; drill.fill(sys.argv[1])' "$1" && cp -r "$1/." "$2"
"""


def record(folder, confirm):
    """The simulated arm under an operator who says go and keep at once. `confirm` gets each count."""
    from hardware.operator.demonstrations import record_demonstrations
    from hardware.robots.rigs import open_rig

    console_state = ConsoleState(simulated=True)

    def operate():
        while True:
            confirm(console_state.progress.done)
            for key in "go", "keep":
                console_state.press(Press(screen=console_state.showing[0], key=key))
            time.sleep(0.002)

    with working_on(folder) as study:
        rig = open_rig(study.settings.rig)
        rig.place(study.draws.plan.placements[0])
        threading.Thread(target=operate, daemon=True).start()
        record_demonstrations(study, rig, console_state)


def record_and_count(folder, count):
    record(folder, lambda done: setattr(count, "value", done))


def fill(folder):
    counts = []
    with pytest.raises(Exception) as failure:
        record(folder, counts.append)
    print(counts[-1], isinstance(failure.value, UserError | OSError), failure.value)


def assert_whole(folder, confirmed):
    """First as the kill left it, and then as pairlab finds it."""
    from lerobot.datasets import LeRobotDataset

    dataset = LeRobotDataset("local/drill", root=folder / "dataset", video_backend="pyav")
    assert dataset.num_episodes >= confirmed
    with working_on(folder) as study:
        episodes = sorted(recorded_episodes(study).values(), key=lambda episode: episode.index)
    assert [episode.index for episode in episodes] == list(range(study.dataset.episode_count()))
    ends = np.cumsum([episode.frames for episode in episodes])
    for episode, end in zip(episodes[: dataset.num_episodes], ends, strict=False):
        frame = dataset[int(end) - 1]
        assert frame["episode_index"] == episode.index
        assert (frame["placement.target"], frame["placement.goal"]) == episode.placement.condition
        assert frame["observation.images.front"].std() > 0


def test_kills_at_random_moments(tmp_path, request):
    folder, chance = write_study(tmp_path, STUDY), random.Random(0)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["hardware.operator.demonstrations", "hardware.robots.sim.rig"])
    count = processes.Value("i", 0, lock=False)
    for _ in range(30 if request.config.getoption("--full-drills") else 3):
        recorder = processes.Process(target=record_and_count, args=(folder, count), daemon=True)
        with working_on(folder) as study:
            before = study.dataset.episode_count()
        recorder.start()
        while count.value <= before:
            assert recorder.is_alive()
            time.sleep(0.005)
        time.sleep(chance.uniform(0, 0.5))
        recorder.kill()
        recorder.join()
        assert_whole(folder, count.value)


def test_a_full_disk(tmp_path, request):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace of its own, for a small disk")
    for size in range(300, 380, 16) if request.config.getoption("--full-drills") else [300]:
        folder, disk = write_study(tmp_path / f"study-{size}", STUDY), tmp_path / f"disk-{size}"
        disk.mkdir()
        command = ["unshare", "-rm", "sh", "-c", FULL_DISK, sys.executable, disk, folder, f"{size}k"]
        run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        confirmed, explained, message = run.stdout.split(maxsplit=2)
        assert int(confirmed) > 0
        assert explained == "True" and ("space" in message or "full" in message), message
        assert_whole(folder, int(confirmed))
