"""The emulator's own process. Each public method of `World` can be called on `EmulatedTable`."""

import pickle
import select
import sys
import time
from collections import deque

import mujoco
import numpy as np

from hardware.robots.sim import arm
from hardware.robots.sim.cube_cup import CubeCup
from hardware.robots.sim.demonstrator import plan_demonstration
from hardware.robots.so101.kinematics import extremities
from pairlab.joints import JOINTS
from tests.hardware.emulator import servos
from tests.hardware.emulator.cameras import Camera, boxes_of, serve_cameras
from tests.hardware.emulator.client import ERROR, REST, view_of
from tests.hardware.emulator.servos import Servos

PHYSICS_EVERY = 0.02
LONGEST_STEP = 0.5
STIFFNESS = 30.0
"""Newton metres a radian: an outstretched arm sags by a degree."""
LAG = 0.115
"""Seconds. With the half tick for which a goal stands, the follower trails by four ticks at 30 Hz."""
BACKLASH = np.radians(0.5)
VOLTS, SAG = 5.0, 0.7
"""The supply, and what each stalled motor takes off it."""


class World:
    def __init__(self, folder, sizes):
        self.scene = CubeCup()
        self.scene.cube[:3], self.scene.cup[:2] = (0.2, 0.06, 0.0125), (0.2, -0.08)
        model = self.scene.model
        self._damping = model.dof_damping.copy()
        self._hand_gains = np.array([model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 2]])
        self._servo_gains = np.array([np.full(6, STIFFNESS), STIFFNESS * LAG - self._damping[:6]])
        self._gears = np.zeros(6)
        self._clock, self._script, self._placement = time.monotonic(), deque(), None
        self.arms = {
            "follower": Servos(folder / "follower", refresh=lambda _address: self._advance()),
            "leader": Servos(folder / "leader", refresh=self._play),
        }
        self.write_calibrations()
        self.supply(VOLTS)
        self.miscalibrate(ERROR)
        self.move_by_hand(REST)
        self.move_leader(REST)
        self.cameras = {name: Camera(view_of(name), size) for name, size in sizes.items()}
        self.camera_port = serve_cameras(self.cameras, lambda: self._boxes)

    def write_calibrations(self):
        """As `lerobot-calibrate` would: the files come to match the motors."""
        for chain in self.arms.values():
            chain.write_calibration(chain.link.with_suffix(".json"))

    def miscalibrate(self, error):
        """From now on each joint reports this much beyond its true angle."""
        self._error, model = np.asarray(error), self.scene.model
        ends = np.column_stack([self._true(servos.LOWEST), self._true(servos.HIGHEST)])
        model.jnt_range[:6] = model.actuator_ctrlrange[:] = ends

    def place(self, placement):
        """Set the cube and the cup. The arm stays where it is."""
        joints = self.scene.joints.copy()
        self.scene.reset(placement)
        self._placement = placement
        self.scene.joints[:] = joints
        self._show()

    def clear_table(self, height=0.0):
        """Take the objects away, and put the table that many metres over the underside of the arm's base."""
        self.scene.cube[:3], self.scene.cup[:2] = (-1, 0, height + 0.0125), (-1, 1)
        self.scene.model.geom_pos[0, 2] = height
        self.scene.model.geom_sameframe[0] = 0
        mujoco.mj_setConst(self.scene.model, mujoco.MjData(self.scene.model))

    def demonstrate(self, fps=30):
        """The leader shows the placement from HOME, one pose each time it is read. Returns the poses."""
        rehearsal = CubeCup()
        rehearsal.reset(self._placement)
        poses = arm.to_motor_units(plan_demonstration(rehearsal, fps=fps)) + self._error
        self.play(poses)
        return poses

    def play(self, poses):
        """The leader takes the next of these each time it is read."""
        self._script = deque(poses)

    def demonstrating(self):
        return bool(self._script)

    def move_leader(self, pose):
        self._script.clear()
        self.arms["leader"].put_pose(np.asarray(pose))

    def move_by_hand(self, pose):
        """Put the unpowered follower there, and support it until its torque comes on."""
        self._hand = self.scene.joints[:] = self._true(pose)
        self.scene.data.qvel[:6] = 0
        self._show()

    def pose(self):
        return self.arms["follower"].pose(servos.POSITION)

    def jaw_height(self):
        """Metres from the table to the lower jaw's tip, in truth."""
        return extremities(arm.to_motor_units(self.scene.joints))[2:, 2].min()

    def torque(self):
        return self.arms["follower"].torque().tolist()

    def stage(self):
        return self.scene.stage

    def log(self, arm="follower"):
        """Every `Write` that reached the servos."""
        return self.arms[arm].log

    def clear_log(self):
        for chain in self.arms.values():
            chain.log.clear()

    def pull_cable(self, arm="follower"):
        """The USB cable: the port vanishes, and the servos keep their power and their goals."""
        self.arms[arm].unplug()

    def plug_in(self, arm="follower"):
        self.arms[arm].plug()

    def silence(self, *motors, arm="follower"):
        """These motors, and no others, neither hear nor answer."""
        self.arms[arm].silent = set(motors)

    def set_register(self, motor, address, value, arm="follower"):
        self.arms[arm].memory[JOINTS.index(motor)][address] = value

    def heat(self, motor, celsius):
        self.set_register(motor, servos.TEMPERATURE, celsius)

    def supply(self, volts, arm="follower", *, sag=SAG):
        """`volts` without load. Each stalled motor of the follower takes `sag` off that."""
        if arm == "follower":
            self._volts, self._sag = volts, sag
        self._put_volts(volts, arm)

    def volts(self):
        return self.arms["follower"].memory[0][servos.VOLTAGE] / 10

    def fail_reads(self, share):
        for chain in self.arms.values():
            chain.failing = share

    def failed_reads(self, arm="follower"):
        return self.arms[arm].failed_reads

    def jam(self, *motors):
        """These joints, and no others, are blocked."""
        self.scene.model.dof_damping[:] = self._damping
        for motor in motors:
            self.scene.model.dof_damping[JOINTS.index(motor)] = 1e4

    def set_camera(self, name, *, fault=None, fps=30, shift=(0, 0)):
        """`fault`: unplugged, stalled (sends nothing) or frozen (repeats a frame). `shift` is in pixels."""
        camera = self.cameras[name]
        camera.fault, camera.fps, camera.shift = fault, fps, shift

    def swap_cameras(self, one, other):
        self.cameras[one], self.cameras[other] = self.cameras[other], self.cameras[one]

    def _true(self, pose):
        return arm.to_radians(np.asarray(pose) - self._error)

    def _put_volts(self, volts, arm):
        for motor in JOINTS:
            self.set_register(motor, servos.VOLTAGE, max(0, round(10 * volts)), arm)

    def _play(self, address):
        if address == servos.POSITION and self._script and not self.arms["leader"].garbled:
            self.arms["leader"].put_pose(self._script.popleft())

    def _advance(self):
        if (elapsed := time.monotonic() - self._clock) < 0.002:
            return
        self._clock += elapsed
        chain, model, data = self.arms["follower"], self.scene.model, self.scene.data
        powered, goals = chain.torque(), self._true(chain.pose(servos.GOAL))
        self._gears = np.clip(self._gears, goals - BACKLASH / 2, goals + BACKLASH / 2)
        if powered.any():
            self._hand = None
        held = self._hand is not None
        stiffness, damping = self._hand_gains if held else self._servo_gains * powered
        model.actuator_gainprm[:, 0] = stiffness
        model.actuator_biasprm[:, 1:3] = -np.column_stack([stiffness, damping])
        self.scene.advance(self._hand if held else self._gears, seconds=min(elapsed, LONGEST_STEP))
        load = data.actuator_force / model.actuator_forcerange[:, 1] * powered
        chain.put(servos.LOAD, 1000 * abs(load) + 1024 * (load < 0))
        # The supply gives the duty's share of a motor's current. The joint's damping stands for back EMF.
        full = model.actuator_forcerange.max()
        duty, back_emf = data.actuator_force / full * powered, self._damping[:6] * data.qvel[:6] / full
        self._put_volts(self._volts - self._sag * (duty * (duty - back_emf)).clip(0).sum(), "follower")
        self._show()

    def _show(self):
        mujoco.mj_kinematics(self.scene.model, self.scene.data)
        self.arms["follower"].put_pose(arm.to_motor_units(self.scene.joints) + self._error)
        self._boxes = boxes_of(self.scene)


def main():
    calls, answers = sys.stdin.buffer, sys.stdout.buffer
    world = World(*pickle.load(calls))
    answers.write(pickle.dumps(world.camera_port))
    answers.flush()
    while True:
        chains = {chain.port: chain for chain in world.arms.values() if chain.port is not None}
        ready = select.select([*chains, calls], [], [], PHYSICS_EVERY)[0]
        for port in chains.keys() & ready:
            chains[port].serve()
        if not ready:
            world._advance()
        elif calls in ready:
            if not calls.peek(1):
                return
            name, arguments, options = pickle.load(calls)
            world._advance()
            answers.write(pickle.dumps(getattr(world, name)(*arguments, **options)))
            answers.flush()


if __name__ == "__main__":
    main()
