"""One demonstration: the follower follows the leader to the start pose, through the task, and back."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.console.state import ConsoleState
from hardware.control.loop import ticks
from hardware.control.timing import Timing
from hardware.operator.homing import KEEP_CLEAR, off_home
from hardware.robots.rig import Action, Controller, Observation, Rig, TickResult
from hardware.safety.faults import HaltError
from pairlab.dataset.episode import BEGAN_ELSEWHERE
from pairlab.dataset.episode_recorder import EpisodeRecorder
from pairlab.dataset.writer import MIN_FRAMES
from pairlab.store.folder import Study

SECONDS_TO_FOLLOW = 60
"""For how long the follower follows the leader before an episode begins, and after it."""
SECONDS_STILL = 0.3
MIN_MOTION = 1.5
"""Degrees of any joint, or points of the gripper, that end the idle lead-in."""
DONE, KEEP, REDO = Key("done", "Done", FORWARD), Key("keep", "Keep", FORWARD), Key("redo", "Redo", BACK)
ANYWAY = Key("anyway", "Start here, with a flag", "S")
Motion = Iterator[tuple[Observation, TickResult]]


def demonstrate(
    study: Study, rig: Rig, console: ConsoleState, recorder: EpisodeRecorder
) -> tuple[str, ...] | None:
    """The flags of an episode that the operator keeps."""

    def leader(observation: Observation) -> Action | None:
        return None if console.pressed and console.pressed.key != ANYWAY.name else demonstrator(observation)

    seconds, flags = study.settings.recording.seconds, list[str]()
    try:
        demonstrator = rig.demonstrator()
        if rig.taught and off_home(rig, rig.pose()) and not off_home(rig, rig.leader_pose()):
            console.show(Screen("Going home", KEEP_CLEAR))  # straight to the leader, it could sweep the table
            rig.home()
        console.show(Screen("Hold the leader still", "The follower is joining it.", [REDO]))
        with closing(ticks(rig, leader, seconds=SECONDS_TO_FOLLOW + seconds)) as motion:
            if (start := _lead_to_the_start(rig, console, motion)) is not None:
                flags = _record(study, rig, console, recorder, motion, start)
    except HaltError as halt:
        console.tell_halt(halt, "Nothing was kept.")
        return None
    recorder.end()
    if console.pressed and console.pressed.key == REDO.name:
        return None
    if recorder.frames < MIN_FRAMES:
        console.tell("The task was not begun, so nothing was kept.", warning=True)
        return None
    length = f"{recorder.frames / rig.fps:.1f} s{'' if console.pressed else ', cut off at the time limit'}."
    _tell_flags(console, flags)
    return tuple(flags) if _ask_to_keep(rig, console, leader, length) else None


def _lead_to_the_start(rig: Rig, console: ConsoleState, motion: Motion) -> Action | None:
    """The pose at which the leader has come to rest: at home, or where the operator insists."""
    recent: deque[Action] = deque(maxlen=round(SECONDS_STILL * rig.fps) + 1 if rig.taught else 1)
    leading = False
    for _, sent in motion:
        if sent.ramping:
            continue
        recent.append(sent.action)
        off = off_home(rig, sent.action)
        still = len(recent) == recent.maxlen and np.ptp(recent, axis=0).max() <= MIN_MOTION
        if (pressed := console.pressed) and pressed.key == REDO.name:
            break
        if pressed or (still and not off):
            return sent.action
        if leading := leading or bool(off):
            text = f"Nothing is recorded yet. {f'Still off: {off}.' if off else 'Hold it still there.'}"
            console.update(Screen("Lead the arm to the start pose", text, [ANYWAY, REDO], "warning"))
    return None


def _record(
    study: Study, rig: Rig, console: ConsoleState, recorder: EpisodeRecorder, motion: Motion, start: Action
) -> list[str]:
    seconds, timing = study.settings.recording.seconds, Timing(rig.fps)
    timing.flags += [BEGAN_ELSEWHERE] if off_home(rig, start) else []
    console.show(Screen("Show the task", recorder.task, [DONE, REDO], "start"))
    for observation, sent in motion:
        if recorder.frames or np.abs(sent.action - start).max() > MIN_MOTION:
            if not recorder.frames:
                console.count_down(seconds)
            recorder.add(timing.frame(observation, sent))
            _tell_flags(console, timing.flags)
            if recorder.frames >= seconds * rig.fps:
                break
    return timing.flags


def _ask_to_keep(rig: Rig, console: ConsoleState, leader: Controller, length: str) -> bool:
    def screen(follower: str) -> Screen:
        return Screen("Keep this one?", f"{length} The follower {follower}", [KEEP, REDO], "end")

    console.show(screen("still follows."))
    try:
        for _, sent in ticks(rig, leader, seconds=SECONDS_TO_FOLLOW):
            off = off_home(rig, sent.action)
            where = f": lead it back. Still off: {off}." if off else ", and is at the start pose."
            console.update(screen(f"still follows{where}"))
    except HaltError as halt:
        console.tell_halt(halt)
    console.update(screen("no longer follows."))
    return console.answer() == KEEP.name


def _tell_flags(console: ConsoleState, flags: Sequence[str]) -> None:
    if flags:
        console.tell(f"Better redo this one: {', '.join(flags)}.", warning=True)
