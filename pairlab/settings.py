"""The base of every table in `study.toml`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from pairlab.errors import suggest

Unit = Literal["degrees", "percent"]
"""Of the arm's joints. In percent, LeRobot's earlier default, each one's range runs from -100 to 100."""


class Settings(BaseModel):
    """Frozen and typed. A field's docstring is its description; a misspelt key gets a suggestion."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}. {suggest(key, cls.model_fields)}")
        return table
