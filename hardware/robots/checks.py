"""What `pairlab doctor` finds."""

from dataclasses import dataclass
from typing import Literal

HOLDING = "All six answer, and their torque is on."


@dataclass(frozen=True)
class Check:
    name: str
    """Such as "follower voltage" or "camera top"."""
    status: Literal["ok", "warning", "failed", "skipped"]
    """Only a failure keeps a sitting from starting."""
    message: str
    """What was found and, unless all is well, its fix."""
