"""Six STS3215 servos on a pseudo-terminal, speaking Feetech's protocol."""

import fcntl
import json
import os
import random
import select
import termios
import time
import tty
from dataclasses import dataclass

import numpy as np

from pairlab.joints import JOINTS

PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x82, 0x83
MODEL, MIN, MAX, OFFSET, TORQUE, GOAL, POSITION, LOAD, VOLTAGE, TEMPERATURE = (
    3,
    9,
    11,
    31,
    40,
    42,
    56,
    60,
    62,
    63,
)
VOLTAGE_LIMIT = 14
RANGES = np.array([(703, 3391), (858, 3236), (943, 3151), (907, 3187), (0, 4095), (1421, 2673)])
"""Ticks. As wide as real calibrations: 236°, 209°, 194°, 200°, a whole turn, and 110° for the gripper."""
TICKS_A_UNIT = np.array([*[4095 / 360] * 5, np.ptp(RANGES[-1]) / 100])
ZERO = np.array([*RANGES[:-1].mean(axis=1), RANGES[-1, 0]])
LOWEST, HIGHEST = (RANGES.T - ZERO) / TICKS_A_UNIT
"""The calibrated range, in the units that the bus reports."""
FAILED_READS = 0.005
"""The share of reads whose answer is garbled."""


@dataclass(frozen=True)
class Write:
    """One packet that wrote to the servos."""

    register: str | int
    """`goal`, `torque`, or else the address."""
    values: dict
    """By motor. A goal is in degrees, or 0 to 100 for the gripper."""
    position: np.ndarray
    """Where the arm was at that moment."""
    time: float
    """`time.monotonic()`."""
    echo: bool
    """Whether it gave each servo the very position that the servo last reported."""


class Servos:
    def __init__(self, link, *, refresh):
        """`link` becomes a symlink to the port. `refresh(address)` brings the registers up to date."""
        self.link, self.refresh = link, refresh
        self.log, self.silent, self._reported = [], set(), {}
        self.memory = [bytearray(256) for _ in JOINTS]
        self.port = None
        self.failing, self.failed_reads = FAILED_READS, 0
        self._chance, self._sound_reads = random.Random(link.name), 0
        for index, memory in enumerate(self.memory):
            memory[0], memory[1], memory[5], memory[VOLTAGE], memory[TEMPERATURE] = 3, 10, index + 1, 50, 32
            memory[VOLTAGE_LIMIT] = 80
        self.put(MODEL, [777] * 6)
        self.put(MIN, RANGES[:, 0])
        self.put(MAX, RANGES[:, 1])
        self.put(OFFSET, 100 + np.arange(6))
        self.plug()

    def write_calibration(self, path):
        columns = {"homing_offset": self.get(OFFSET), "range_min": self.get(MIN), "range_max": self.get(MAX)}
        motors = {
            joint: {"id": index + 1, "drive_mode": 0} | {key: int(row[index]) for key, row in columns.items()}
            for index, joint in enumerate(JOINTS)
        }
        path.write_text(json.dumps(motors))

    def get(self, address):
        return np.array([int.from_bytes(memory[address : address + 2], "little") for memory in self.memory])

    def put(self, address, values):
        for memory, value in zip(self.memory, values, strict=True):
            memory[address : address + 2] = round(value).to_bytes(2, "little")

    def pose(self, address):
        return (self.get(address) - ZERO) / TICKS_A_UNIT

    def put_pose(self, pose):
        self.put(POSITION, np.clip(pose * TICKS_A_UNIT + ZERO, 0, 4095))

    def torque(self):
        return np.array([memory[TORQUE] == 1 for memory in self.memory])

    @property
    def garbled(self):
        """Whether the last read failed, so that the next one repeats it."""
        return self.failed_reads > 0 and self._sound_reads == 0

    def plug(self):
        self.port, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        self._unread = b""
        self.link.symlink_to(os.ttyname(self._far_end))

    def unplug(self):
        self.link.unlink()
        os.close(self.port)
        os.close(self._far_end)
        self.port = None

    def serve(self):
        """Act on what has arrived."""
        self._unread += os.read(self.port, 4096)
        # A USB port forgets its exclusive mode when its user is killed. A pseudo-terminal does not.
        fcntl.ioctl(self._far_end, termios.TIOCNXCL)
        reply = b""
        while len(self._unread) > 3 and len(self._unread) >= (size := self._unread[3] + 4):
            packet, self._unread = self._unread[:size], self._unread[size:]
            assert packet[:2] == b"\xff\xff" and packet[-1] == ~sum(packet[2:-1]) & 0xFF, packet
            reply = self._obey(packet[2], packet[4], packet[5:-1])
        # Real servos are never late, so on a busy machine a request that was given up on gets no answer.
        if not select.select([self.port], [], [], 0)[0]:
            os.write(self.port, reply)

    def _obey(self, servo, instruction, body):
        if instruction == PING:
            return self._status(servo)
        self.refresh(body[0] if instruction in (READ, SYNC_READ) else None)
        if instruction in (READ, SYNC_READ):
            servos = [servo] if instruction == READ else body[2:]
            span = slice(body[0], body[0] + body[1])
            return self._garbled_now_and_then(b"".join(self._status(servo, span) for servo in servos))
        if instruction == WRITE:
            self._write(body[0], {servo: body[1:]})
            return self._status(servo)
        assert instruction == SYNC_WRITE, instruction
        step = body[1] + 1
        self._write(body[0], {body[at]: body[at + 1 : at + step] for at in range(2, len(body), step)})
        return b""

    def _garbled_now_and_then(self, answer):
        """Failures lie apart, so that trying again always helps."""
        self._sound_reads += 1
        if not answer or self._sound_reads <= 12 or self._chance.random() >= self.failing:
            return answer
        self._sound_reads, self.failed_reads = 0, self.failed_reads + 1
        return answer[:-1] + bytes([answer[-1] ^ 0xFF])

    def _write(self, address, by_servo):
        values = {}
        echo = all(self._reported.get(servo) == data for servo, data in by_servo.items())
        for servo, data in by_servo.items():
            index, value = servo - 1, int.from_bytes(data, "little")
            if JOINTS[index] in self.silent:
                continue
            self.memory[index][address : address + len(data)] = data
            if address == GOAL:
                self.memory[index][TORQUE] = 1  # the worst case: some firmware wakes at any goal
                value = (value - ZERO[index]) / TICKS_A_UNIT[index]
            values[JOINTS[index]] = value
        if values:
            register = {GOAL: "goal", TORQUE: "torque"}.get(address, address)
            self.log.append(Write(register, values, self.pose(POSITION), time.monotonic(), echo))

    def _status(self, servo, span=slice(0)):
        if not 1 <= servo <= 6 or JOINTS[servo - 1] in self.silent:
            return b""
        data = self.memory[servo - 1][span]
        if span.start == POSITION:
            self._reported[servo] = bytes(data)
        body = bytes([servo, len(data) + 2, 0]) + data
        return b"\xff\xff" + body + bytes([~sum(body) & 0xFF])
