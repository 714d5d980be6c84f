"""The one start pose: how far an arm is from it, and sending the follower there."""

from dataclasses import replace

import numpy as np

from hardware.console.screens import Screen
from hardware.console.state import ConsoleState, View
from hardware.robots.rig import Rig
from hardware.safety.faults import HaltError
from pairlab.joints import JOINTS, NEAR_HOME

KEEP_CLEAR = "It rises first. Keep clear of it."


def off_home(rig: Rig, pose: np.ndarray) -> str:
    """The joints that are not near home, such as "elbow flex 31°". Empty if there is none."""
    if not (rig.taught and rig.taught.home):
        return ""
    offsets = zip(JOINTS[:-1], abs(pose - rig.taught.home), strict=False)
    return ", ".join(f"{joint.replace('_', ' ')} {off:.0f}°" for joint, off in offsets if off > NEAR_HOME)


def go_home(rig: Rig, console: ConsoleState) -> bool:
    """After a key that allows it. False if the arm was halted on its way."""
    console.show(Screen("Going home", KEEP_CLEAR))
    try:
        rig.home()
    except HaltError as halt:
        console.tell_halt(halt)
        return False
    return True


def while_sound(console: ConsoleState, asked: Screen | View) -> View:
    """Leave out the keys that move the arm for as long as a fault would halt it at once."""

    def without_motion() -> Screen:
        screen, state = asked() if callable(asked) else asked, console.rig_state
        if state and state.fault:
            keys = [key for key in screen.keys if not key.moves]
            return replace(screen, text="Nothing can start before the fault is gone.", keys=keys, sound=None)
        return screen

    return without_motion
