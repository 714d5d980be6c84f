"""A real table behind the `Rig` protocol."""

import atexit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from lerobot.utils.constants import ACTION, OBS_IMAGES, OBS_STATE, OBS_STR
from lerobot.utils.feature_utils import hw_to_dataset_features

from hardware.robots.rig import Action, Controller, Observation, RigState, TickResult
from hardware.robots.so101.calibration import read_calibration
from hardware.robots.so101.cameras import Camera
from hardware.robots.so101.clock import Clock
from hardware.robots.so101.follower import Follower
from hardware.robots.so101.leader import Leader
from hardware.robots.so101.links import MOTORS
from hardware.robots.so101.ports import find_port, lock_port
from hardware.robots.so101.references import keep_reference, read_reference
from hardware.robots.so101.taught import PoseName, TaughtFile, TaughtPoses
from hardware.safety.faults import (
    DeadBusError,
    HaltError,
    HeatError,
    MotorError,
    OverloadError,
    RigError,
    StaleCameraError,
    StoppedError,
)
from hardware.safety.guards import Bounds, Guards
from hardware.safety.route import route
from hardware.safety.watch import Watch
from pairlab.config.rig import RigSettings
from pairlab.config.scene import PLAIN, Scene
from pairlab.design.placement import Placement
from pairlab.errors import UserError
from pairlab.joints import JOINTS

STILL_WITHIN, ARRIVED_WITHIN = 0.3, 10.0
"""Degrees."""
STILL_FOR, SETTLES_WITHIN = 0.1, 2.0
"""Seconds."""


class RealRig:
    def __init__(self, settings: RigSettings, study_folder: Path, *, cameras: bool) -> None:
        self.fps = settings.fps
        self._settings, self._study_folder = settings, study_folder
        self._stopped, self._moving, self._parking = True, False, False
        self._halted: HaltError | None = None
        self._guards: Guards | None = None
        self._clock = Clock(self.fps)
        self._repeated: tuple[str, ...] = ()
        port = find_port("follower", settings.follower)
        self._calibration = read_calibration("follower", settings, study_folder, port)
        self._taught_file = TaughtFile(study_folder, self._calibration.path)
        self.taught = self._taught_file.read()
        wanted = settings.cameras if cameras else {}
        with ExitStack() as opened:
            opened.callback(lock_port(port).release)
            self._cameras = [Camera(name, camera, fps=self.fps) for name, camera in wanted.items()]
            for camera in self._cameras:
                opened.callback(camera.close)
            self._leader = Leader(settings, study_folder)
            opened.callback(self._leader.close)
            self._follower = Follower(settings.follower, port, self._calibration)
            opened.callback(self._follower.close)
            self._watch = Watch(self._follower, settings.guards, self._halt)
            opened.callback(self._watch.close)
            for camera in self._cameras:
                camera.wait()
                if read_reference(study_folder, camera.name) is None:
                    keep_reference(study_folder, camera.name, camera.latest.image)
            self._opened = opened.pop_all()
        atexit.register(self.close)
        self.robot_type = self._follower.robot_type
        motors = dict.fromkeys(MOTORS, float)
        shapes = {name: (*size, 3) for name, size in settings.image_sizes.items()}
        self.features = hw_to_dataset_features(motors, ACTION) | hw_to_dataset_features(
            motors | shapes, OBS_STR
        )

    def go(self) -> None:
        self._stopped = False

    def stop(self) -> None:
        self._halt(StoppedError("The arm was stopped."))

    def state(self) -> RigState:
        fault: object = self._watch.fault or self._stale_camera()
        powered, lost = self._follower.powered, self._follower.lost
        if lost and not powered:  # as when it is switched off at the end of the day
            fault, lost = "The follower does not answer. To go on, check its power and its cable.", False
        return RigState(
            arm="lost" if lost else "moving" if self._moving else "holding" if powered else "off",
            stopped=self._stopped,
            fault=str(fault) if fault else None,
            release_in=None if self._follower.lost else self._watch.release_in,
            parked=self._parked(),
            parkable=bool(self.taught.floor and self.taught.rest) and not self._parking_fault(),
            unpowered=tuple(joint for joint in JOINTS if powered and joint not in powered),
        )

    def pose(self) -> np.ndarray:
        return self._follower.pose()

    def leader_pose(self) -> np.ndarray:
        return self._leader.pose()

    def images(self) -> dict[str, np.ndarray]:
        return {camera.name: camera.latest.image for camera in self._cameras}

    def image(self) -> np.ndarray:
        name = self._settings.table_camera
        if not self._cameras:
            return np.zeros((*self._settings.image_sizes[name], 3), np.uint8)
        return self.images()[name]

    @contextmanager
    def motion(self) -> Iterator[None]:
        with self._under_way(self._usual_bounds()):
            yield
            self.hold()

    def observe(self) -> Observation:
        self._clock.wait()
        self._check()
        observation = {OBS_STATE: self._follower.pose()}
        taken = {camera.name: camera.take() for camera in self._cameras}
        self._repeated = tuple(name for name, (_, repeated) in taken.items() if repeated)
        return observation | {f"{OBS_IMAGES}.{name}": image for name, (image, _) in taken.items()}

    def send(self, action: Action) -> TickResult:
        with self._follower.lock:  # so that no goal follows the hold of a stop from another thread
            self._check()
            self._guards = guards = self._guards or Guards(self._bounds, self._follower.pose(), fps=self.fps)
            goal, clamped = guards.apply(action)
            self._follower.move(goal)
        return TickResult(goal, self._clock.at, self._clock.delay, clamped, guards.ramping, self._repeated)

    def hold(self) -> None:
        with self._follower.lock:
            # Holding each tick anew would follow the arm down as it sags.
            if self._guards:
                self._follower.hold()
                self._guards = None

    def home(self) -> None:
        self._travel("home")

    def park(self) -> None:
        self._parking = True
        try:
            self._travel("rest")
        finally:
            self._parking = False

    def release(self) -> None:
        self.stop()
        self._follower.release()

    def teach(self, poses: TaughtPoses) -> None:
        self._taught_file.write(poses)
        self.taught = poses

    def keep_references(self) -> None:
        if stale := self._stale_camera():
            raise stale
        for name, image in self.images().items():
            keep_reference(self._study_folder, name, image)

    def place(self, placement: Placement, scene: Scene = PLAIN) -> None:
        """The operator does."""

    def demonstrator(self) -> Controller:
        return self._leader.controller()

    def stage(self) -> None:
        return None

    def mistakes(self) -> list[str]:
        return []

    def close(self) -> None:
        atexit.unregister(self.close)
        self.stop()
        self._opened.close()

    def _usual_bounds(self) -> Bounds:
        # An arm that holds must be able to lie down, even to be taught the rest.
        untaught = [name for name in self.taught.untaught if name in ("floor", "rest") or not self._parking]
        if untaught:
            raise UserError(
                f"The arm has not been taught: {', '.join(untaught)}. Teach it in the console first."
            )
        if not (self._cameras or self._parking):
            raise UserError("The rig was opened without its cameras, so the arm can only be parked.")
        reach = np.array([self._calibration.travel(joint) / 2 for joint in JOINTS[:-1]])
        guards = self._settings.guards
        lower, upper = np.append(-reach, 0), np.append(reach, 100)
        return Bounds(lower, upper, self.taught.surface(), -guards.floor_slack, guards.speed)

    @contextmanager
    def _under_way(self, bounds: Bounds) -> Iterator[None]:
        started = False
        try:
            with self._follower.lock:
                self._bounds, self._guards, self._clock = bounds, None, Clock(self.fps)
                self._halted, self._moving = None, True
                self._check()
                self._check_in_range(bounds)
                self._follower.engage()
            started = True
            yield
        except GeneratorExit:  # the caller has left its loop, which is no fault
            self.hold()
            raise
        except BaseException as cause:
            stalled = self._watch.stalled
            self.stop()
            # A stall can drag the supply down, so that motors reset or fall silent before it is an overload.
            if started and stalled and isinstance(cause, MotorError | DeadBusError):
                raise OverloadError(
                    f"The {stalled} motor strained against something until the arm's power failed."
                ) from cause
            raise
        finally:
            self._moving, self._guards = False, None

    def _travel(self, name: PoseName) -> None:
        """It ends on the taught goal and not on a hold, which would let the arm sag a second time."""
        bounds, end = self._usual_bounds(), np.array(getattr(self.taught, name))
        bounds = replace(bounds, lowest=min(bounds.lowest, bounds.floor.clearance(end)))
        with self._under_way(bounds):
            for goal in route(self._follower.pose(), end, bounds, fps=self.fps):
                self.observe()
                self.send(goal)
            poses, span = [], round(STILL_FOR * self.fps) + 2
            for _ in range(round(SETTLES_WITHIN * self.fps)):
                poses.append(self.observe()[OBS_STATE])
                self.send(end)
                if len(poses) >= span and np.ptp(poses[-span:], axis=0).max() < STILL_WITHIN:
                    break
            if (off := abs(poses[-1] - end)[:-1]).max() > ARRIVED_WITHIN:
                raise MotorError(
                    f"The {JOINTS[off.argmax()]} joint stopped {off.max():.0f}° short. Clear its way."
                )

    def _parked(self) -> bool:
        rest, seen = self.taught.rest, self._follower.last_seen
        if rest is None or self._moving or self._follower.lost:
            return False
        return all(
            abs(seen[joint] - rest[index]) <= ARRIVED_WITHIN for index, joint in enumerate(JOINTS[:-1])
        )

    def _parking_fault(self) -> RigError | None:
        """The way to rest needs no camera, and is the fix for a hot motor that still holds."""
        fault = self._watch.fault
        return None if isinstance(fault, HeatError) and len(self._follower.powered) == len(JOINTS) else fault

    def _check(self) -> None:
        fault = self._parking_fault() if self._parking else self._watch.fault or self._stale_camera()
        if halt := self._halted or fault:
            raise halt.with_traceback(None)
        if self._stopped or not self._moving:
            raise StoppedError("The arm waits for the operator's word.")

    def _check_in_range(self, bounds: Bounds) -> None:
        """A servo obeys no goal outside its calibrated range, so it would jump to the range's end."""
        pose = self._follower.pose()
        if (outside := abs(pose - np.clip(pose, bounds.lower, bounds.upper))).max() > ARRIVED_WITHIN:
            raise MotorError(
                f"The {JOINTS[outside.argmax()]} joint is {outside.max():.0f}° outside its calibrated range. "
                f"Turn it back by hand, or calibrate again with `{self._calibration.command}`."
            )

    def _stale_camera(self) -> StaleCameraError | None:
        for camera in self._cameras:
            if camera.age > self._settings.guards.stale_after:
                fix = "Check its cable." if camera.stable else "Check its cable, and start the sitting again."
                return StaleCameraError(f"The camera {camera.name!r} gives no new image. {fix}")
        return None

    def _halt(self, cause: HaltError) -> None:
        """From any thread. The motion stays ended even if `go` comes before its own thread has noticed."""
        self._stopped, self._halted = True, self._halted or cause
        with suppress(RigError):  # `state` tells of it
            self.hold()
