"""The `[retraining]` table of `study.toml`."""

from datetime import datetime
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError
from pydantic import field_validator

from pairlab.errors import suggest
from pairlab.settings import Settings


class RetrainingSettings(Settings):
    cron: str | None = None
    """When to look for something new, such as "0 2 * * *" for 2 at night. Absent: only when asked."""
    timezone: str = "UTC"
    """Where that clock hangs, such as "Europe/Warsaw"."""

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, line: str) -> str:
        try:
            CronSim(line, datetime.now())
        except CronSimError as error:
            raise ValueError(f'{line!r} is no cron line ({error}). Write one such as "0 2 * * *".') from None
        if len(line.split()) != 5:  # programs disagree on where a sixth, for seconds, goes
            raise ValueError("a cron line has five fields: minute, hour, day, month and weekday.")
        return line

    @field_validator("timezone")
    @classmethod
    def _is_timezone(cls, name: str) -> str:
        if name not in (known := available_timezones()):
            raise ValueError(f"there is no time zone {name!r}. {suggest(name, sorted(known))}")
        return name
