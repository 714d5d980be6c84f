"""A simulated SO-101 at a table of objects and containers."""

import os

# Images are ray-cast, and loading Triton (as LeRobot's policies do) after Mesa crashes the process.
os.environ["MUJOCO_GL"] = "disable"
