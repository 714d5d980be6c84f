"""The `[follow]` table of `study.toml`."""

from pydantic import Field

from pairlab.settings import Settings


class FollowSettings(Settings):
    dataset: str = Field(min_length=1)
    """A LeRobot dataset that grows elsewhere: a folder, counted from the study's, or a Hub repo."""
    labels: str | None = Field(default=None, min_length=1)
    """A sheet with the columns episode, target and goal. Absent: the dataset's `placement.*` columns."""
    calibration: str | None = Field(default=None, min_length=1)
    """The follower's calibration file, where the dataset's joints run from -100 to 100."""
