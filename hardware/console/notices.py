"""What the console says of the rig. Only these words speak of the present, so nothing stays on too long."""

from math import ceil

from hardware.robots.rig import RigState
from hardware.safety.faults import (
    DeadBusError,
    HaltError,
    HeatError,
    LeaderError,
    MotorError,
    StaleCameraError,
)

UNWATCHED = "The arm cannot be watched from here. If it is holding, support it and cut its power."
PAST = {
    DeadBusError: "The follower stopped answering.",
    StaleCameraError: "A camera stopped giving images.",
    HeatError: "A motor grew too hot.",
    LeaderError: "The leader stopped answering.",
}


def alarm(state: RigState | None) -> str | None:
    if state and state.arm == "lost":
        return "The arm does not answer, so it cannot be stopped from here. Support it and cut its power."
    if state and state.release_in is not None:
        seconds = ceil(state.release_in)
        return f"A motor is too hot. Park the arm or support it: that motor's torque is cut in {seconds} s."
    return None


def what_happened(halt: HaltError, state: RigState | None) -> str:
    """In words that stay true. A fault that lasts, and its fix, are shown for as long as the rig has it."""
    if isinstance(halt, MotorError) and state and state.fault:
        return "A motor failed."
    return next((words for kind, words in PAST.items() if isinstance(halt, kind)), str(halt))


def arm_in_words(state: RigState) -> str:
    if state.arm == "lost":
        return ""
    if state.arm == "off":
        return "The arm's torque is off."
    if state.unpowered:
        return f"The arm holds, but for its {', '.join(state.unpowered)}, whose torque is off."
    return "The arm is parked, and still has torque." if state.parked else "The arm holds, and is not parked."
