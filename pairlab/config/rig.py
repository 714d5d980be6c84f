"""The `[rig]` table of `study.toml`."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictInt, StringConstraints, field_validator, model_validator

from pairlab.settings import Settings

CameraName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Pixels = Annotated[StrictInt, Field(ge=32, le=2160, multiple_of=2)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
DECOY_ROLES = {"object": "target", "container": "goal"}


class ArmSettings(Settings):
    serial_number: Text = ""
    """Of the arm's USB board. It stays the same wherever the arm is plugged in."""
    port: Text = ""
    """For a board without a serial number, such as "/dev/ttyACM0" or "COM3"."""
    calibration: Text = ""
    """The id that `lerobot-calibrate` was given, or the path of its .json file from the study folder."""

    @model_validator(mode="after")
    def _check_one_name(self) -> Self:
        if self.serial_number and self.port:
            raise ValueError("give `serial_number` or `port`, not both.")
        return self

    @property
    def named(self) -> bool:
        return bool(self.serial_number or self.port)


class CameraSettings(Settings):
    source: Text = ""
    """A real camera's device path, its index, or the URL of its stream."""
    on_arm: StrictBool = False
    """Whether it rides on the arm, so that its view is not expected to stay put."""
    moved_by: Text = ""
    """The factor whose levels move it, so that another view is no fault. Nothing is drawn on its image."""
    fourcc: Annotated[str, StringConstraints(pattern=r"^[ -~]{4}$")] = "MJPG"
    """The format asked of a device. Uncompressed, many webcams give only 5 frames a second."""
    height: Pixels = 480
    """Pixels; even, as video codecs need."""
    width: Pixels = 640
    """Pixels; even, as video codecs need."""

    @field_validator("source", mode="before")
    @classmethod
    def _spell_index(cls, source: object) -> object:
        return str(source) if type(source) is int else source


class GuardSettings(Settings):
    speed: float = Field(default=280.0, ge=20, le=360)
    """The fastest that a joint's goal may move, in degrees a second."""
    floor_slack: float = Field(default=0.004, ge=0, le=0.03)
    """Metres by which a goal may lie under the taught table, so that the jaws can still reach it."""
    load: float = Field(default=0.8, ge=0.2, le=1)
    """The share of its full torque at which a joint that strains for a second stops the motion."""
    temperature: StrictInt = Field(default=65, ge=40, le=68)
    """°C at which a motor stops the motion and starts the countdown."""
    countdown: float = Field(default=30.0, ge=1, le=120)
    """Seconds for which the alarm sounds before a motor that stays hot is released."""
    stale_after: float = Field(default=0.5, ge=0.1, le=5)
    """Seconds without a new image after which a camera stops the motion."""


class RigSettings(Settings):
    kind: Literal["sim", "so101", "so100"]
    """The simulated arm, or a real one."""
    fps: StrictInt = Field(default=30, ge=5, le=120)
    """Ticks of the control loop, and frames of the dataset, a second."""
    cameras: dict[CameraName, CameraSettings] = Field(min_length=1)
    """By name. The simulator has `front`, `top` and `side`."""
    decoys: tuple[Literal["object", "container"], ...] = ()
    """The simulator sets out a second level of these factors, so that only the task says which is meant."""
    follower: ArmSettings = ArmSettings()
    leader: ArmSettings = ArmSettings()
    guards: GuardSettings = GuardSettings()

    @model_validator(mode="after")
    def _check_decoys(self) -> Self:
        if self.decoys and not self.simulated:
            raise ValueError("only the simulator sets out `decoys`. Remove the key.")
        return self

    @property
    def decoy_factors(self) -> list[str]:
        """The keys of the factors that have a decoy, and of those that say where it stands."""
        return sorted({key for kind in self.decoys for key in (kind, DECOY_ROLES[kind])})

    @property
    def simulated(self) -> bool:
        return self.kind == "sim"

    @property
    def table_camera(self) -> str:
        """The one named top, or else the first, among those that stay put."""
        return min(
            self.cameras,
            key=lambda name: (self.cameras[name].on_arm, bool(self.cameras[name].moved_by), name != "top"),
        )

    @property
    def image_sizes(self) -> dict[str, tuple[int, int]]:
        return {name: (camera.height, camera.width) for name, camera in self.cameras.items()}
