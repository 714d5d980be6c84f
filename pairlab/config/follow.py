"""The `[follow]` table of `study.toml`."""

from pydantic import Field

from pairlab.settings import Settings, Unit


class FollowSettings(Settings):
    dataset: str = Field(min_length=1)
    """A LeRobot dataset that grows elsewhere: a folder, counted from the study's, or a Hub repo."""
    labels: str | None = Field(default=None, min_length=1)
    """A sheet with a column for the episode and each factor. Absent: the dataset's `placement.*` columns."""
    calibration: str | None = Field(default=None, min_length=1)
    """The follower's calibration file, where joints from -100 to 100 do not show their ranges."""
    unit: Unit | None = None
    """Of the joints: "degrees", or "percent" for -100 to 100. Absent: as their values show."""
