"""Putting the arm away: parking it and cutting its torque, each on a key of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hardware.console.notices import arm_in_words
from hardware.console.screens import BACK, FORWARD, GO_BACK, Key, Screen
from hardware.console.state import ConsoleState
from hardware.robots.rig import Rig
from hardware.robots.rigs import open_rig
from hardware.safety.faults import HaltError
from pairlab.store.folder import Study

BREAK = Key("break", "Take a break", "Z")
PARK = Key("park", "Park the arm", "P", moves=True)
RELEASE = Key("release", "Cut the torque…", "X")
CUT = Key("yes", "Cut the torque now", "Y")
"""No pedal has it, so that none can drop the arm."""
CARRY_ON = Key("carry-on", "Carry on", FORWARD)
CHECK_AGAIN = Key("again", "Check again", FORWARD)
PUT_AWAY = "Put the arm away"


def take_rig(study: Study, console: ConsoleState, *, cameras: bool = True) -> Rig:
    """It is watched, with parking in reach from every screen, until `drop_rig`. No failure closes it."""
    drop_rig(console)
    rig = open_rig(study.settings.rig, study.folder, cameras=cameras)
    console.offer_parking = lambda: rest(console, Screen(PUT_AWAY, keys=[GO_BACK]))
    console.rig = rig
    return rig


def drop_rig(console: ConsoleState) -> None:
    rig, console.rig, console.offer_parking = console.rig, None, None
    if rig:
        rig.close()


def rest(
    console: ConsoleState, screen: Screen, *, unless: Callable[[], object] = lambda: False
) -> str | None:
    """As `console.ask`, with the keys that put a real arm away."""
    rig = console.rig
    if rig is None or rig.taught is None:
        return console.ask(screen, unless=unless)

    def park() -> list[Key]:
        return [PARK] if rig.state().parkable else []

    def view() -> Screen:
        state = rig.state()
        # These run the doctor, which would start a hot motor's countdown anew.
        keys = [key for key in screen.keys if state.release_in is None or key not in (CARRY_ON, CHECK_AGAIN)]
        keys += [*park(), RELEASE] if console.powered else []
        return replace(screen, text=f"{screen.text} {arm_in_words(state)}".strip(), keys=keys)

    offer, console.offer_parking = console.offer_parking, None
    try:
        while (key := console.ask(view, unless=unless)) in (PARK.name, RELEASE.name):
            try:
                _put_away(rig, console, key if key == PARK.name else _confirm_release(rig, console, park()))
            except HaltError as halt:
                console.tell_halt(halt)
        return key
    finally:
        console.offer_parking = offer


def all_done(console: ConsoleState, keys: Sequence[Key], *, until: Callable[[], object]) -> str | None:
    """Rest until a key is pressed, or until Review may have made work again."""
    console.ended = True
    carry_on = "" if console.presence.has_command else " Run the command again, so that it takes this up."
    screen = Screen("All done", f"Everything is saved.{carry_on}", keys)
    key = rest(console, screen, unless=lambda: console.presence.was_open() and until())
    console.ended = False
    return key


def _confirm_release(rig: Rig, console: ConsoleState, park: Sequence[Key]) -> str | None:
    why = "The arm is parked." if rig.state().parked else "The arm is not parked, so it falls: hold it first."
    keys = [*park, CUT, Key("no", "Keep holding", BACK)]
    return console.ask(Screen("Cut the torque?", why, keys), unless=lambda: not console.powered)


def _put_away(rig: Rig, console: ConsoleState, key: str | None) -> None:
    if key == PARK.name:
        console.show(Screen("Parking", "Keep clear of the arm."))
        rig.park()
    elif key == CUT.name:
        rig.release()
