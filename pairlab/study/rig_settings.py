"""The `[rig]` table of `study.toml`."""

from typing import Annotated, Literal

from pydantic import Field, StrictInt, StringConstraints

from pairlab.settings import Settings

CameraName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Pixels = Annotated[StrictInt, Field(ge=32, le=2160, multiple_of=2)]


class CameraSettings(Settings):
    height: Pixels = 480
    """Pixels; even, as video codecs need."""
    width: Pixels = 640
    """Pixels; even, as video codecs need."""


class RigSettings(Settings):
    kind: Literal["sim", "so101"]
    """The simulated arm, or a real one."""
    fps: StrictInt = Field(default=30, ge=5, le=120)
    """Ticks of the control loop, and frames of the dataset, a second."""
    cameras: dict[CameraName, CameraSettings] = Field(min_length=1)
    """By name. The simulator has `front`, `top` and `side`."""

    @property
    def simulated(self) -> bool:
        return self.kind == "sim"

    @property
    def picture_sizes(self) -> dict[str, tuple[int, int]]:
        return {name: (camera.height, camera.width) for name, camera in self.cameras.items()}
