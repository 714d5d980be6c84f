"""A table without hardware: two arms on pseudo-terminals and cameras on loopback, moved by the simulator."""

from tests.hardware.emulator.client import EmulatedTable

__all__ = ["EmulatedTable"]
