"""One demonstration: the follower follows the leader to the start pose, through the task, and back."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.console.state import Desk
from hardware.control.loop import ticks
from hardware.control.timing import Timing
from hardware.operator.homing import KEEP_CLEAR, off_home
from hardware.robots.rig import Action, Controller, Observation, Rig, Sent
from hardware.safety.faults import HaltError
from pairlab.dataset.episode import BEGAN_ELSEWHERE
from pairlab.dataset.episode_recorder import Take
from pairlab.dataset.writer import LEAST_FRAMES
from pairlab.store.folder import Study

SECONDS_TO_FOLLOW = 60
"""For how long the follower follows the leader before an episode begins, and after it."""
SECONDS_STILL = 0.3
MIN_MOTION = 1.5
"""Degrees of any joint, or points of the gripper, that end the idle lead-in."""
DONE, KEEP, REDO = Key("done", "Done", FORWARD), Key("keep", "Keep", FORWARD), Key("redo", "Redo", BACK)
ANYWAY = Key("anyway", "Start here, with a flag", "S")
Motion = Iterator[tuple[Observation, Sent]]


def demonstrate(study: Study, rig: Rig, desk: Desk, take: Take) -> tuple[str, ...] | None:
    """The flags of an episode that the operator keeps."""

    def leader(observation: Observation) -> Action | None:
        return None if desk.pressed and desk.pressed.key != ANYWAY.name else demonstrator(observation)

    seconds, flags = study.settings.recording.seconds, list[str]()
    try:
        demonstrator = rig.demonstrator()
        if rig.taught and off_home(rig, rig.pose()) and not off_home(rig, rig.leader_pose()):
            desk.show(Screen("Going home", KEEP_CLEAR))  # straight to the leader, it could sweep the table
            rig.home()
        desk.show(Screen("Hold the leader still", "The follower is joining it.", [REDO]))
        with closing(ticks(rig, leader, seconds=SECONDS_TO_FOLLOW + seconds)) as motion:
            if (start := _lead_to_the_start(rig, desk, motion)) is not None:
                flags = _record(study, rig, desk, take, motion, start)
    except HaltError as halt:
        desk.tell_halt(halt, "Nothing was kept.")
        return None
    take.end()
    if desk.pressed and desk.pressed.key == REDO.name:
        return None
    if take.frames < LEAST_FRAMES:
        desk.tell("The task was not begun, so nothing was kept.", warning=True)
        return None
    length = f"{take.frames / rig.fps:.1f} s{'' if desk.pressed else ', cut off at the time limit'}."
    _tell_flags(desk, flags)
    return tuple(flags) if _ask_to_keep(rig, desk, leader, length) else None


def _lead_to_the_start(rig: Rig, desk: Desk, motion: Motion) -> Action | None:
    """The pose at which the leader has come to rest: at home, or where the operator insists."""
    recent: deque[Action] = deque(maxlen=round(SECONDS_STILL * rig.fps) + 1 if rig.taught else 1)
    leading = False
    for _, sent in motion:
        if sent.ramping:
            continue
        recent.append(sent.action)
        off = off_home(rig, sent.action)
        still = len(recent) == recent.maxlen and np.ptp(recent, axis=0).max() <= MIN_MOTION
        if (pressed := desk.pressed) and pressed.key == REDO.name:
            break
        if pressed or (still and not off):
            return sent.action
        if leading := leading or bool(off):
            text = f"Nothing is recorded yet. {f'Still off: {off}.' if off else 'Hold it still there.'}"
            desk.update(Screen("Lead the arm to the start pose", text, [ANYWAY, REDO], "warning"))
    return None


def _record(study: Study, rig: Rig, desk: Desk, take: Take, motion: Motion, start: Action) -> list[str]:
    seconds, timing = study.settings.recording.seconds, Timing(rig.fps)
    timing.flags += [BEGAN_ELSEWHERE] if off_home(rig, start) else []
    desk.show(Screen("Show the task", study.settings.task, [DONE, REDO], "start"))
    for observation, sent in motion:
        if take.frames or np.abs(sent.action - start).max() > MIN_MOTION:
            if not take.frames:
                desk.count_down(seconds)
            take.add(timing.frame(observation, sent))
            _tell_flags(desk, timing.flags)
            if take.frames >= seconds * rig.fps:
                break
    return timing.flags


def _ask_to_keep(rig: Rig, desk: Desk, leader: Controller, length: str) -> bool:
    def screen(follower: str) -> Screen:
        return Screen("Keep this one?", f"{length} The follower {follower}", [KEEP, REDO], "end")

    desk.show(screen("still follows."))
    try:
        for _, sent in ticks(rig, leader, seconds=SECONDS_TO_FOLLOW):
            off = off_home(rig, sent.action)
            where = f": lead it back. Still off: {off}." if off else ", and is at the start pose."
            desk.update(screen(f"still follows{where}"))
    except HaltError as halt:
        desk.tell_halt(halt)
    desk.update(screen("no longer follows."))
    return desk.answer() == KEEP.name


def _tell_flags(desk: Desk, flags: Sequence[str]) -> None:
    if flags:
        desk.tell(f"Better redo this one: {', '.join(flags)}.", warning=True)
