"""The thread that watches the follower's health, whether it moves or not."""

import itertools
import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from hardware.robots.so101.follower import Follower
from hardware.safety.faults import HaltError, HeatError, MotorError, RigError
from hardware.safety.vitals import READINGS, REGISTERS, Vitals
from pairlab.config.rig import GuardSettings

READ_EVERY = 0.05
"""Seconds. One short read at a time, so that a tick never waits long for the bus."""
TURNS = (*REGISTERS, "Torque_Enable")
STALL_BLAMED_FOR = 2.0
"""Seconds. Finding that a bus has died takes about one."""
logger = logging.getLogger(__name__)


class Watch:
    def __init__(
        self, follower: Follower, settings: GuardSettings, halt: Callable[[HaltError], None]
    ) -> None:
        """`halt` is told of what must end any motion at once. What lasts is in `fault`."""
        self._follower = follower
        self._halt = halt
        self._vitals = Vitals(settings)
        self._closing = Event()
        for register in REGISTERS * READINGS:  # so that a motor that is hot already never starts
            self._note(register)
        self._thread = Thread(target=self._run, name="arm watch", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> RigError | None:
        if not (self._follower.fault or self._thread.is_alive()):
            return RigError("The motors' heat and load are no longer watched. Start the sitting again.")
        return self._follower.fault or self._vitals.fault

    @property
    def release_in(self) -> float | None:
        times = self._vitals.release_at.values()
        return max(0.0, min(times) - time.monotonic()) if times else None

    @property
    def stalled(self) -> str | None:
        """The joint that has just strained without moving."""
        stall = self._vitals.last_stall
        return stall[0] if stall and time.monotonic() - stall[1] < STALL_BLAMED_FOR else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        if self._vitals.release_at:
            logger.warning(
                "\aA motor is too hot and nothing watches it now. Support the arm and cut its power."
            )

    def _run(self) -> None:
        for count, register in enumerate(itertools.cycle(TURNS)):
            if self._closing.wait(READ_EVERY):
                return
            try:
                if self._follower.fault and count % (2 * len(TURNS)) == 0:
                    self._follower.reconnect()
                self._look(register)
            except RigError as fault:
                self._halt(fault)

    def _look(self, register: str) -> None:
        if register in REGISTERS:
            self._note(register)
        elif lost := self._follower.check_torque():
            raise MotorError(f"The follower's {', '.join(lost)} lost its torque. Check the power supply.")
        if overload := self._vitals.overload():
            self._halt(overload)
            self._follower.hold()  # an idle arm can strain too
            logger.warning("%s It is held where it is.", overload)
        if due := [joint for joint, at in self._vitals.release_at.items() if at <= time.monotonic()]:
            fault = HeatError(f"The follower's {', '.join(due)} stayed too hot, and its torque is cut.")
            self._halt(fault)
            self._follower.release(due)
            logger.warning("%s", fault)

    def _note(self, register: str) -> None:
        alarmed = bool(self._vitals.release_at)
        values = self._follower.read(register)
        reachable = [joint for joint in self._follower.powered if joint in values]
        self._vitals.note(register, values, powered=reachable, now=time.monotonic())
        if self._vitals.release_at and not alarmed:  # the bell is for an operator who has no page open
            logger.warning("\a%s That is in %.0f s.", self._vitals.fault, self.release_in)
