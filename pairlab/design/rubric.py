"""A study's own stages, as `stages` in `[plan]` lists them."""

import re
from collections import Counter
from collections.abc import Sequence

from pydantic import Field, field_validator

from pairlab.settings import Settings
from pairlab.stages import STAGE_MEANINGS

MAX_STAGES = 9
MAX_NAME = 16
"""With `MAX_STAGES`, what the score's keys can show on a phone."""
DEFAULT_STAGES = [{"name": name, "meaning": meaning} for name, meaning in STAGE_MEANINGS.items()]
"""As a plan's record would list them. It leaves these out."""


class StageSettings(Settings):
    name: str
    """What the operator chooses, such as "grasp"."""
    score: float = Field(ge=0, le=1, strict=True)
    """For a trial that reached this stage and no later one."""
    meaning: str = Field(default="", max_length=80)
    """What the arm did, shown beside the name."""
    was: tuple[str, ...] = ()
    """Earlier stages whose trials now count as this one, after a stage was renamed or removed."""

    @field_validator("name", "meaning")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())

    @field_validator("name")
    @classmethod
    def _no_other_answer(cls, name: str) -> str:
        if not 1 <= len(name) <= MAX_NAME:
            raise ValueError(f"give a name of 1 to {MAX_NAME} characters. More words go in `meaning`.")
        if name.casefold() == "void" or re.fullmatch(r"[\d.,+-]+", name):
            raise ValueError(f"{name!r} would be taken for a score or a void trial. Name the stage in words.")
        return name


def check_stages(stages: Sequence[StageSettings]) -> None:
    if not 2 <= len(stages) <= MAX_STAGES:
        raise ValueError(f"give 2 to {MAX_STAGES} stages, from no progress to completion, not {len(stages)}.")
    names = Counter(
        name for stage in stages for name in {stage.name.casefold(), *map(str.casefold, stage.was)}
    )
    for name in (name for name, times in names.items() if times > 1):
        raise ValueError(f"{name!r} names {names[name]} stages. Use each name once, in `name` or in `was`.")
    if stages[0].score:
        raise ValueError(
            f'the first stage stands for no progress. Put {{ name = "none", score = 0 }} '
            f"before {stages[0].name!r}."
        )
    if not stages[-1].score:
        raise ValueError(f"the last stage, {stages[-1].name!r}, is completion. Give it a score, such as 1.")
