"""How far a trial got, and what that is worth."""

from typing import Literal, get_args

Stage = Literal["none", "approach", "grasp", "lift", "transport", "place"]
STAGES: tuple[Stage, ...] = get_args(Stage)
DEFAULT_SCORES: dict[Stage, float] = {
    "none": 0.0,
    "approach": 0.0,
    "grasp": 0.5,
    "lift": 0.5,
    "transport": 0.5,
    "place": 1.0,
}
