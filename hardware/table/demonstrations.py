"""Guided recording: place, go, keep or redo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hardware.console.desk import Desk
from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.faults import HaltError
from hardware.loop import ticks
from hardware.rig import Action, Controller, Observation, Rig
from hardware.table.resting import BREAK
from hardware.timing import Timing
from pairlab.dataset.episode import TIMING
from pairlab.dataset.take import Take
from pairlab.dataset.writer import LEAST_FRAMES
from pairlab.design.placement import Placement
from pairlab.naming import digest
from pairlab.study.episodes import commit_episodes, missing_demonstrations, wanted_demonstrations
from pairlab.study.folder import Study

SECONDS_TO_FOLLOW = 60
"""For how long the follower follows the leader before an episode begins, and after it."""
SECONDS_DEAF = 1
LEAST_MOTION = 1.5
"""Degrees of any joint, or points of the gripper, that end the idle lead-in."""
GO, DONE = Key("go", "Go", FORWARD, moves=True), Key("done", "Done", FORWARD)
KEEP, REDO = Key("keep", "Keep", FORWARD), Key("redo", "Redo", BACK)


def record_demonstrations(study: Study, rig: Rig, desk: Desk) -> bool:
    """True once none is missing; False for a break."""
    settings, total = study.settings, len(wanted_demonstrations(study))
    dataset = {"fps": rig.fps, "features": rig.features | TIMING, "robot_type": rig.robot_type}
    announced = None
    while True:
        # One that the operator has begun to place stays first, whatever Review has put back meanwhile.
        placements = sorted(
            in_recording_order(missing_demonstrations(study)), key=lambda one: one != announced
        )
        each = settings.recording.seconds_an_episode
        desk.progress.reach(total - len(placements), of=total, seconds_each=each)
        if not placements:
            return True
        with Take(study.dataset, placements[0], task=settings.task, **dataset) as take:
            advice = "Match the leader to the follower, and take your hands off the table."
            if desk.ask(Screen("Place", advice, [GO, BREAK], "ready", placement=placements[0])) != GO.name:
                return False
            flags = _demonstrate(study, rig, desk, take)
            announced = placements[1] if flags is not None and placements[1:] else placements[0]
            if flags is None:
                desk.show(Screen("Place", placement=placements[0]))
                continue
            # The next placement shows while this episode is saved, and its Go key once that is safe.
            desk.show(
                Screen("Place", "Saving…", placement=placements[1]) if placements[1:] else Screen("Saving")
            )
            if episode := take.episode():
                commit_episodes(study, [replace(episode, flags=flags)])


def in_recording_order(placements: list[Placement]) -> list[Placement]:
    """Pass after pass over the pairs, each in an order of its own, so that drift falls on all pairs alike."""
    return sorted(placements, key=lambda placement: (placement.repeat, digest("order", placement.id)))


def _demonstrate(study: Study, rig: Rig, desk: Desk, take: Take) -> tuple[str, ...] | None:
    """The flags of an episode that the operator keeps."""

    def leader(observation: Observation) -> Action | None:
        return None if desk.pressed else demonstrator(observation)

    try:
        demonstrator = rig.demonstrator()
        flags = _record(study, rig, desk, take, leader)
    except HaltError as halt:
        desk.tell_halt(halt, "Nothing was kept.")
        return None
    take.end()
    if desk.pressed and desk.pressed.key == REDO.name:
        return None
    if take.frames < LEAST_FRAMES:
        desk.tell("The leader did not move, so nothing was kept.", warning=True)
        return None
    length = f"{take.frames / rig.fps:.1f} s{'' if desk.pressed else ', cut off at the time limit'}"
    if not desk.pressed:  # a Done that comes too late must not be taken for Keep
        desk.show(Screen("Time is up", sound="warning"))
        _follow(rig, desk, leader, seconds=SECONDS_DEAF)
    advice = "The follower still follows: lead it back to where it starts."
    desk.show(Screen("Keep this one?", f"{length}. {advice}", [KEEP, REDO], "end"))
    if flags:
        _tell_flags(desk, flags)
    _follow(rig, desk, leader, seconds=SECONDS_TO_FOLLOW)
    return flags if desk.answer() == KEEP.name else None


def _follow(rig: Rig, desk: Desk, leader: Controller, *, seconds: float) -> None:
    try:
        for _ in ticks(rig, leader, seconds=seconds):
            pass
    except HaltError as halt:
        desk.tell_halt(halt)


def _record(study: Study, rig: Rig, desk: Desk, take: Take, leader: Controller) -> tuple[str, ...]:
    seconds, timing, resting = study.settings.recording.seconds, Timing(rig.fps), None
    desk.show(Screen("Hold the leader still", "The follower is joining it.", [REDO]))
    for observation, sent in ticks(rig, leader, seconds=SECONDS_TO_FOLLOW + seconds):
        if resting is None:
            if not sent.ramping:
                resting = sent.action
                desk.show(Screen("Show the task", study.settings.task, [DONE, REDO], "start"))
        elif take.frames or np.abs(sent.action - resting).max() > LEAST_MOTION:
            if not take.frames:
                desk.count_down(seconds)
            take.add(timing.frame(observation, sent))
            if timing.flags:
                _tell_flags(desk, timing.flags)
            if take.frames >= seconds * rig.fps:
                break
    return tuple(timing.flags)


def _tell_flags(desk: Desk, flags: Sequence[str]) -> None:
    desk.tell(f"Better redo this one: {', '.join(flags)}.", warning=True)
