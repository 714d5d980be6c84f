"""Between spells of work: parking the arm and cutting its torque, each on a key of its own."""

from collections.abc import Callable
from dataclasses import replace

from hardware.console.desk import Desk
from hardware.console.screens import BACK, FORWARD, Key, Screen
from hardware.faults import HaltError
from hardware.rig import Rig

BREAK = Key("break", "Take a break")
PARK = Key("park", "Park the arm", moves=True)
RELEASE = Key("release", "Cut the torque…")
CARRY_ON = Key("carry-on", "Carry on", FORWARD)


def rest(rig: Rig, desk: Desk, screen: Screen, *, unless: Callable[[], object] = lambda: False) -> str | None:
    """As `desk.ask`, with Park and Release on offer meanwhile."""
    while True:
        offered = [*screen.keys, *(() if rig.state().arm == "limp" else (PARK, RELEASE))]
        key = desk.ask(replace(screen, keys=offered), unless=unless)
        if key == PARK.name:
            desk.show(Screen("Parking", "Keep clear of the arm."))
            try:
                rig.park()
                desk.tell("The arm is parked, and still holds.")
            except HaltError as halt:
                desk.tell_halt(halt)
        elif key == RELEASE.name:
            offer_release(rig, desk, "An arm that is not parked falls: hold it first.")
        else:
            return key


def offer_release(rig: Rig, desk: Desk, why: str) -> bool:
    """Its key has no shortcut, so that no pedal can drop the arm."""
    keys = [Key("yes", "Cut the torque now"), Key("no", "Keep holding", BACK)]
    if desk.ask(Screen("Cut the torque?", why, keys)) != "yes":
        return False
    try:
        rig.release()
    except HaltError as halt:
        desk.tell_halt(halt)
        return False
    return True
